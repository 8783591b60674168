package numerals

import (
	"slices"
	"strconv"
	"strings"
)

// code reads a number that is said in groups of digits, as rooms and years are:
// "three oh five", "one twenty two", "nineteen eighty four", "3 0 5".
func (p *parser) code() (float64, bool) {
	if p.peek(0) == "oh" || p.peek(0) == "o" { // an exclamation
		return 0, false
	}
	start := *p
	groups := p.spokenGroups()
	if len(groups) == 0 {
		groups = p.typedDigits()
	}
	if len(groups) < 2 {
		*p = start
		return 0, false
	}
	if scales[p.peek(0)] > 0 || !p.isSureCode(groups) {
		p.doubtful = true
	}
	value, _ := strconv.ParseFloat(strings.Join(groups, ""), 64) // past the range, it is infinite
	return value, true
}

// spokenGroups reads words for 0 to 99 in a row, and returns the digits of each.
func (p *parser) spokenGroups() []string {
	var groups []string
	for {
		start := *p
		repeats := 1
		if p.accept("double") {
			repeats = 2
		} else if p.accept("triple") {
			repeats = 3
		}
		value, ok := 0, p.accept("oh") || p.accept("o")
		if p.peek(0) == "clock" {
			ok = false
		} else if !ok {
			value, ok = p.underHundred()
		}
		if !ok || p.ordinal {
			*p = start
			return groups
		}
		groups = append(groups, slices.Repeat([]string{strconv.Itoa(value)}, repeats)...)
	}
}

// typedDigits reads three or more single digits in a row.
func (p *parser) typedDigits() []string {
	var digits []string
	for len(p.peek(len(digits))) == 1 && isDigits(p.peek(len(digits))) {
		digits = append(digits, p.peek(len(digits)))
	}
	if len(digits) < 3 {
		return nil
	}
	p.next += len(digits)
	return digits
}

// isSureCode reports whether groups that have just been read can only be one number.
func (p *parser) isSureCode(groups []string) bool {
	before, after := p.wordAt(p.first-1), p.peek(0)
	first, last := groups[0], groups[len(groups)-1]
	isTime := before == "at" || before == "by" || after == "am" || after == "pm"
	switch {
	case IsLabel(before), p.wordAt(p.first) == "double" && after == "":
		return true
	case len(groups) == 2 && len(last) == 2 && (first == "19" || first == "20"): // a year
		return true
	case isTime:
		return false
	case len(groups) > 2:
		return true
	case len(first) == 2 || len(last) == 1: // "fifteen fifty" and "two three" may be second thoughts
		return false
	case strings.HasSuffix(last, "0") || strings.HasSuffix(last, "5") || last == "99": // a time or a price
		return false
	}
	return endsNumber(after) // not "two twelve inch pizzas"
}
