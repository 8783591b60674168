package spoken

import "strings"

// english fixes what espeak-ng reads wrongly. Plain numbers stay digits, which
// it reads well.
func english(text string) string {
	text = sayPrices(rewrite(spacedThousands, text, joinThousands))
	text = rewrite(clock, rewrite(ratio, text, sayRatio), sayTime)
	text = rewrite(cross, apply(shorthand, text), sayCross)
	text = sayUnits(plainFractions(text))
	text = rewrite(fraction, text, sayFraction)
	return sayRoman(text)
}

var shorthand = []rule{
	replace(`^No\. (\d+(?: (?:is|was|has)\b| \p{Lu}|[,;.]|$))`, "number $1"),
	replace(`((?:^\PL*|: |["“])No|\b(?:is|was|said|says?) no)\. (\d+ \pL)`, "$1, $2"), // an answer, as in "No. 3 doors are open"
	replace(`(^|[\s(])(?:#|No\. ?|№ ?)(\d)`, "${1}number $2"),
	replace(`(^|\pL )#([\s.,?]|$)`, "${1}number$2"),
	replace(`(^|\s)(AB|[A-DO])-([,;.!?)]|$)`, "$1$2 minus$3"), // a grade or a blood group
	replace(`(\b(?i:grade|type|group|an?|is|am|are) )(AB|[A-DO])- `, "$1$2 minus "),
	replace(`\b(AB|[ABO])- (blood|donor)`, "$1 minus $2"),
	replace(`(^|[\s(])[Ww]/[Oo]\b`, "${1}without"),
	replace(`(^|[\s(])[Ww]/ `, "${1}with "),
	replace(`\b([A-G])#`, "$1 sharp"),
	replace(`(^|[\s(<>=≤≥≈~±−])\.(\d)`, "${1}0.$2"),
	replace(`\b(\d(?:\.\d+)?)e([-+]?\d{1,3})\b|\b(\d\.\d+)E([-+]?\d{1,3})\b|\b(\d)E([-+]\d{1,3})\b`, "$1$3$5 × 10^$2$4$6"), // and not seat "3E4"
	replace(`\+/[-−]|±`, " plus or minus "),
}

// spacedThousands finds "10 000". Other groups of three may be a telephone number's.
var spacedThousands = compile(`(^|[^\d\s.,+] ?)([1-9]\d{0,2}(?: \d{3})* 000)\b`)

func joinThousands(m match) string {
	return m.groups[1] + strings.ReplaceAll(m.groups[2], " ", ",")
}

var (
	// ratio takes in all of a longer run, in order to leave it be.
	ratio       = compile(`\b(\d+):(\d+)((?::\d+)*)`)
	ratioBefore = compile(`(?i)\b(?:ratio|scale|odds|dilution|diluted?(?: \pL+)?)(?: of| is| are|:)? $`)
	ratioAfter  = before(`ratio|scale|odds|dilution`)
)

// sayRatio leaves a time, which has two digits after its colon.
func sayRatio(m match) string {
	left, right := m.groups[1], m.groups[2]
	isNamed := ratioBefore.MatchString(m.before) || ratioAfter.MatchString(m.after)
	if m.groups[3] != "" || len(right) == 2 && !isNamed {
		return m.groups[0]
	}
	return left + " to " + right
}

// factorAfter finds the rest of "2 x 500 mg" and "2/3 x 1/9", which are no sizes.
var factorAfter = compile(`^[\d.]*(?:/\d| ?(?:[mk]?g|m?[lL]|mcg|oz)\b)`)

var cross = compile(`\b(` + number + `(?: ?(?:[cm]?m|ft|in))?) ?x( ?\d|\b)`)

// sayCross reads the letter in "3x faster", "2 x 3 = 6" and "4 x 6 cm".
func sayCross(m match) string {
	left, right := m.groups[1], m.groups[2]
	isSum := strings.Contains(m.after, "=") || sumBefore.MatchString(m.before) || sumAfter.MatchString(strings.TrimLeft(m.after, "0123456789"))
	switch {
	case left == "0", right == "" && (isSum || strings.Contains(m.before, "=") || operatorAfter.MatchString(m.after)): // "0x1F", "2x + 1"
		return m.groups[0]
	case right == "", isSum, factorAfter.MatchString(m.after):
		return left + " times " + right
	}
	return left + " by " + right
}
