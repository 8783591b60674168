package spoken

import (
	"regexp"
	"strings"
)

// english fixes what espeak-ng reads wrongly. Plain numbers stay digits, which
// it reads well.
func english(text string) string {
	text = rewrite(money, apply(moneyRange, text), sayMoney)
	text = rewrite(clock, text, sayTime)
	text = rewrite(cross, apply(shorthand, text), sayCross)
	text = sayUnits(plainFractions(text))
	text = rewrite(fraction, text, sayFraction)
	return sayRoman(text)
}

var shorthand = []rule{
	replace(`(^|[\s(])(?:#|No\. ?|№ ?)(\d)`, "${1}number $2"),
	replace(`\b([A-G])#`, "$1 sharp"),
	replace(`(^|[\s(<>=≤≥≈~±−])\.(\d)`, "${1}0.$2"),
	replace(`\b(\d(?:\.\d+)?)[eE]([-+]?\d{1,3})\b`, "$1 × 10^$2"),
	replace(`(^|[^:\d])(\d+):(\d)([^:\d]|$)`, "$1$2 to $3$4"), // a ratio; a time has two digits
	replace(`\+/[-−]|±`, " plus or minus "),
}

var cross = regexp.MustCompile(`\b(` + number + `(?: ?(?:[cm]?m|ft|in))?) ?x( ?\d|\b)`)

// sayCross reads the letter in "3x faster", "2 x 3 = 6" and "4 x 6 cm".
func sayCross(m match) string {
	left, right := m.groups[1], m.groups[2]
	isSum := strings.Contains(m.after, "=") || sumBefore.MatchString(m.before) || sumAfter.MatchString(strings.TrimLeft(m.after, "0123456789"))
	switch {
	case left == "0", right == "" && (isSum || strings.Contains(m.before, "=") || operatorAfter.MatchString(m.after)): // "0x1F", "2x + 1"
		return m.groups[0]
	case right == "", isSum:
		return left + " times " + right
	}
	return left + " by " + right
}
