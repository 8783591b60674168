package spoken

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const measures = `cup|teaspoon|tablespoon|pint|quart|gallon|stick|pound|ounce|inch|foot|yard|mile|second|minute|hour|day|turn|tablet|\pL*(?:metre|meter|litre|liter|gram)`

var (
	vulgar = compile(`[¼-¾⅐-⅞]`)
	// fraction takes in all of a longer run, in order to leave it be.
	fraction = compile(`(\b\d{1,3}[ -])?\b(\d+)/(\d+)\b((?:[/.]\d+)*)`)

	parts = map[int]unit{
		2: {"half", "halves"}, 3: regular("third"), 4: regular("quarter"), 5: regular("fifth"), 6: regular("sixth"), 7: regular("seventh"),
		8: regular("eighth"), 9: regular("ninth"), 10: regular("tenth"), 16: regular("sixteenth"),
	}
	measureAfter  = compile(`^[ -](?:` + measures + `)\b`)
	measuresAfter = compile(`^ (?:` + measures + `)e?s\b`)
	vowelSound    = before(`[aeiou]\pL*|hour`)
	positionLabel = after(`step|page|part|slide|question|item|attempt|try|round|day|stage`)
	scoreLabel    = after(`rated|rating|rate it|scored?|got|gets|give it|gave it|pain`)
	scoreAfter    = before(`stars?|points?|correct|passed|tests?`)
	dateBefore    = after(`on|due|until|since|dated|see you`)
	periodBefore  = after(`from|between|through|\d/\d+ (?:to|and)`)
	shareAfter    = before(`of|power|speed|full|throttle|volume`)
	addressLabel  = after(`flat|apartment|unit|room|suite`)
	ratingAfter   = before(`volts?|watts?|hertz`)
	pluralAfter   = compile(`^ (?:\p{Ll}{3,}[^s\PL]s|people)\b`)
)

// plainFractions writes "1½" as "1 1/2".
func plainFractions(text string) string {
	text = rewrite(vulgar, text, func(m match) string {
		if strings.HasSuffix(m.before, " ") {
			return norm.NFKC.String(m.groups[0])
		}
		return " " + norm.NFKC.String(m.groups[0])
	})
	return strings.ReplaceAll(text, "⁄", "/")
}

func sayFraction(m match) string {
	whole, top, bottom := m.groups[1], m.groups[2], m.groups[3]
	numerator, _ := strconv.Atoi(top)
	denominator, _ := strconv.Atoi(bottom)
	part, hasName := parts[denominator]
	isMeasure := measureAfter.MatchString(m.after)
	isDate := whole == "" && !isMeasure && isDayOfMonth(numerator, denominator, m)
	isAddress := whole == "" && addressLabel.MatchString(m.before) && phraseEnds.MatchString(m.after)
	isEither := denominator > 64 && ratingAfter.MatchString(m.after)                                                   // "110/220 volts"
	isCount := whole == "" && numerator > 1 && pluralAfter.MatchString(m.after) && !measuresAfter.MatchString(m.after) // "3/5 games"
	switch {
	case m.groups[4] != "", strings.HasSuffix(m.before, "."):
		return m.groups[0]
	case top+"/"+bottom == "24/7", top == "50" && bottom == "50", top == "9" && bottom == "11":
		return whole + top + " " + bottom
	case positionLabel.MatchString(m.before) && !isMeasure:
		return whole + top + " of " + bottom
	case isDate, isAddress, isEither:
		return whole + top + " slash " + bottom
	case numerator > denominator:
		return m.groups[0]
	case !hasName, numerator == 0, numerator == denominator, scoreLabel.MatchString(m.before) && !isMeasure, scoreAfter.MatchString(m.after), isCount:
		return whole + top + " out of " + bottom
	}

	words := top + " " + part.many
	if numerator == 1 {
		words = "one " + part.one
	}
	isHalf := numerator == 1 && denominator == 2
	switch {
	case whole != "" && isHalf:
		return whole[:len(whole)-1] + " and a half"
	case whole != "":
		return whole[:len(whole)-1] + " and " + words
	case isHalf && (article.MatchString(m.before) || strings.HasPrefix(m.after, " of ")):
		return "half"
	case !isMeasure || article.MatchString(m.before):
		return words
	case isHalf:
		return "half " + indefinite(m.after)
	}
	return words + " of " + indefinite(m.after)
}

// isDayOfMonth reports whether a fraction may be a date, as in "due 3/4" and "from 3/6 to 3/19".
func isDayOfMonth(numerator, denominator int, m match) bool {
	if shareAfter.MatchString(m.after) || scoreAfter.MatchString(m.after) {
		return false
	}
	isUsualFraction := numerator < denominator && slices.Contains([]int{2, 3, 4, 8}, denominator)
	fitsACalendar := min(numerator, denominator) <= 12 && max(numerator, denominator) <= 31
	return dateBefore.MatchString(m.before) || periodBefore.MatchString(m.before) && fitsACalendar && !isUsualFraction
}

func indefinite(noun string) string {
	if vowelSound.MatchString(strings.TrimPrefix(noun, "-")) {
		return "an"
	}
	return "a"
}
