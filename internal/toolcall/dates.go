package toolcall

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	dateValue = regexp.MustCompile(`^(\d{4})-(\d\d)-(\d\d)`)
	timeValue = regexp.MustCompile(`(?:^|T)(\d\d):(\d\d):(\d\d)`)
	figures   = regexp.MustCompile(`\d+`)
)

// saysFigure reports whether the texts have a number, even as a part of 14.03.2026 or 09:30.
func (e evidence) saysFigure(digits string) bool {
	wanted, _ := strconv.Atoi(digits) // a pattern has matched them
	isWanted := func(figure string) bool { return strings.TrimLeft(figure, "0") == strings.TrimLeft(digits, "0") }
	said := figures.FindAllString(strings.Join(e.phrases, ""), -1)
	return slices.Contains(e.numbers, float64(wanted)) || slices.ContainsFunc(said, isWanted)
}

// spellsMoment reports whether the texts have each part of a date, a time or both, as
// "14 March 2026 at 3:30 pm" has of 2026-03-14T15:30:00Z. The zone is the model's choice.
func (e evidence) spellsMoment(value string) bool {
	date := dateValue.FindStringSubmatch(value)
	if date != nil {
		number, _ := strconv.Atoi(date[2])
		month := time.Month(number).String() // never shorter than May
		saysMonth := e.saysFigure(date[2]) || e.holds(month) || e.holds(month[:3])
		if !e.saysFigure(date[1]) || !saysMonth || !e.saysFigure(date[3]) {
			return false
		}
	}
	clock := timeValue.FindStringSubmatch(value)
	if clock == nil || date != nil && clock[0] == "T00:00:00" {
		return date != nil
	}
	hour, _ := strconv.Atoi(clock[1])
	saysHour := e.saysFigure(clock[1]) && (hour >= 12 || !e.holds("pm")) || hour > 12 && e.saysFigure(strconv.Itoa(hour-12)) && e.holds("pm")
	isSaid := func(digits string) bool { return digits == "00" || e.saysFigure(digits) }
	return saysHour && isSaid(clock[2]) && isSaid(clock[3])
}

// mayMeanMoment reports whether the conversation has what it takes to work out a value. "Tomorrow"
// gives no date unless something, such as the system's message, says which year it is.
func (c *checker) mayMeanMoment(value string) bool {
	date := dateValue.FindStringSubmatch(value)
	return date == nil || c.current.saysFigure(date[1]) || c.earlier.saysFigure(date[1])
}
