package spoken

import (
	"strconv"
	"strings"
)

// clock takes in all of a longer run such as 1:02:03, in order to leave it be.
var clock = compile(`(?i)\b(\d{1,2})((?::\d+)*)(?:\s?([ap])(?:m\b|\.m\b(?:\.\s)?))?`)

func sayTime(m match) string {
	groups := m.groups
	hour, _ := strconv.Atoi(groups[1])
	minutes, half := strings.TrimPrefix(groups[2], ":"), strings.ToUpper(groups[3])
	isTime := (len(minutes) == 2 && minutes < "60") || (minutes == "" && half != "")
	if !isTime || hour > 24 {
		return groups[0]
	}
	words := strconv.Itoa(hour)
	switch {
	case minutes == "" || (minutes == "00" && half != ""):
	case minutes == "00" && hour >= 1 && hour <= 12:
		words += " o'clock"
	case minutes == "00":
		words += " hundred"
	case minutes[0] == '0':
		words += " oh " + minutes[1:]
	default:
		words += " " + minutes
	}
	if half != "" {
		words += " " + half + "M "
	}
	return words
}
