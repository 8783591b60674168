package spoken

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	monthNames = `January|February|March|April|May|June|July|August|September|October|November|December|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept|Sep|Oct|Nov|Dec`
	dayNames   = `(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tues|Tue|Wed|Thurs|Thu|Fri|Sat|Sun`
)

var (
	timestamp = []rule{
		replace(`\b(\d{4}-\d\d-\d\d)T(\d\d:\d\d)`, "$1 at $2"),
		replace(`(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)Z\b`, "$1 UTC"),
	}
	// numericDate takes in all of a longer run, in order to leave it be.
	numericDate   = compile(`\b(\d{1,4})([-/.])(\d{1,2})([-/.])(\d{1,4})\b((?:[-/.]\d+)*)`)
	isYear        = compile(`^(?:1[5-9]|2[01])\d\d$`)
	versionBefore = after(`version|release|build|firmware`)
	yearAndMonth  = compile(`(^|\s)((?:19|20)\d\d)-(0[1-9])([\s,;.]|$)`)
	nameRange     = compile(`\b(` + monthNames + `|` + dayNames + `)\.? ?[-–—] ?(` + monthNames + `|` + dayNames + `)\b`)
	dateRange     = compile(`\b((?:` + monthNames + `) \d\d?(?:\pL\pL)?(?:, \d{4})?) ?[-–—] ?((?:` + monthNames + `) \d)`)
	shortMonth    = compile(`\b(Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept|Sep|Oct|Nov|Dec)\.? (\d)`)
)

// sayDates puts dates into English words.
func sayDates(text string) string {
	text = rewrite(numericDate, apply(timestamp, text), sayNumericDate)
	text = rewrite(yearAndMonth, text, func(m match) string {
		year, _ := strconv.Atoi(m.groups[2])
		month, _ := strconv.Atoi(m.groups[3])
		if month == year%100+1 { // a season, as in 2004-05
			return m.groups[0]
		}
		return fmt.Sprint(m.groups[1], time.Month(month), " ", m.groups[2], m.groups[4])
	})
	text = rewrite(shortMonth, text, func(m match) string { return fullName(m.groups[1]) + " " + m.groups[2] })
	text = rewrite(nameRange, text, func(m match) string { return fullName(m.groups[1]) + " to " + fullName(m.groups[2]) })
	return dateRange.compiled().ReplaceAllString(text, "$1 to $2")
}

func sayNumericDate(m match) string {
	first, separator, second, last := m.groups[1], m.groups[2], m.groups[3], m.groups[5]
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second)
	c, _ := strconv.Atoi(last)
	endsInYear := len(first) <= 2 && (len(last) == 4 || len(last) == 2 && separator == "/")
	isVersion := separator == "." && (len(first)+len(second)+len(last) < 8 && !isYear.MatchString(last) || versionBefore.MatchString(m.before))
	said := ""
	switch {
	case separator != m.groups[4], m.groups[6] != "", isVersion:
	case isYear.MatchString(first) && len(last) <= 2:
		said = sayDate(first, b, c)
	case !endsInYear:
	case a > 12, a == b, separator == ".":
		said = sayDate(last, b, a)
	case b > 12:
		said = sayDate(last, a, b)
	default: // the day and the month could be either way round, so neither is guessed
		said = fmt.Sprintf("%d, %d, %s", a, b, last)
	}
	if said == "" {
		return m.groups[0]
	}
	return said
}

// sayDate returns "" if there is no such day.
func sayDate(year string, month, day int) string {
	const leapYear = 2000
	if date := time.Date(leapYear, time.Month(month), day, 0, 0, 0, 0, time.UTC); int(date.Month()) != month || date.Day() != day {
		return ""
	}
	return fmt.Sprintf("%v %s, %s", time.Month(month), ordinal(day), year)
}

func ordinal(n int) string {
	suffix := "th"
	if isTeen := n%100/10 == 1; !isTeen && n%10 >= 1 && n%10 <= 3 {
		suffix = []string{"st", "nd", "rd"}[n%10-1]
	}
	return strconv.Itoa(n) + suffix
}

// fullName returns the month or the weekday that starts so.
func fullName(short string) string {
	for name := range strings.SplitSeq(monthNames+"|Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday", "|") {
		if strings.HasPrefix(name, short) {
			return name
		}
	}
	return short
}
