package spoken

import (
	"strconv"
	"strings"
)

// A dash between numbers may be a range, a subtraction, a pause or a part of a code.

const amount = `[-−]?[$€£₹¥]?` + number + `(?:[:/]\d+)?`

var (
	dash = compile(` ?[-–—~〜] ?`)
	// An operand on the left may have its unit: "5 km - 10 km".
	leftOperand  = compile(`(?:^|[^\pL\d])(` + amount + `)( ?(?:[%€$£½¼¾]|°?\pL[\pL/.]{0,9}|°))?$|\p{Han}(` + number + `)$`)
	rightOperand = compile(`^(` + amount + `)( ?(?:[%€$£]|°?\pL[\pL/.]{0,9}|°))?`)
	chainBefore  = compile(`\d-\d+$`)
	chainAfter   = compile(`^\d+-\d`)
	thousands    = compile(`[.,](\d{3})\b`)

	operatorBefore = compile(`(?:[+×÷]|\d -) ?\(?$`)
	operatorAfter  = compile(`^\)? ?(?:[=+×÷]|- \d|minus \d)`)
	sumBefore      = after(`what is|what's|calculate|compute|solve|how much is|result of|subtract`)
	sumAfter       = compile(`^ (?:equals|(?:is|makes|gives|leaves) [-−]?\d)`)
	label          = after(`step|room|day|item|option|table|gate|seat|floor|line|level|platform|apartment|flat|unit|bay|row|exit|zone|number|` +
		`bus|route|highway|flight|terminal|track|class|grade|hall|block|building|ward|suite|locker|aisle|section|figure`)
	// codeBefore is for any numbers, and longCodeBefore only for long ones: "order 2-3 pizzas".
	codeBefore     = after(`(?:code|pin|password|passcode|id|serial|reference|extension|flight|room|flat|apartment|suite)(?: number)?(?: is)?`)
	longCodeBefore = after(`(?:order|ticket|invoice|part|model|number|phone|call|dial|boeing)(?: is)?`)
	leadingZero    = compile(`^0\d+$`)
	// A formula may have letters for operands, as in "3x - 1".
	variableBefore = compile(`(?:^|[\s\d(])[nxyz]$`)
	variableAfter  = compile(`^\d*[nxyz]\b`)
	termBefore     = compile(`(?:^|\PL)\pL$|[\d)²³]$`)
	termAfter      = compile(`^(?:[\d(]|\pL(?:\PL|$))`)
	scoreBefore    = compile(`(?i)\b(?:won|wins?|lost|beat|lead|leads|led|drew|score|scored?|voted?)\b`)
	rangeBefore    = after(`from|open|hours`)
)

// sayDashes puts each dash that stands for "to" or "minus" into words.
func (c *Cleaner) sayDashes(text string) string {
	text = rewrite(dash, text, func(m match) string {
		word := c.dashWord(m)
		if word == "" {
			return m.groups[0]
		}
		return " " + word + " "
	})
	return minusSign.compiled().ReplaceAllString(text, "$1 "+c.vocabulary.minus+" $2$3$4")
}

// A span is a dash between two operands.
type span struct {
	dash                string
	low, high           string
	lowUnit, highUnit   string
	before, after       string // the text around the operands' numbers
	hyphenated, chained bool
}

func findSpan(m match) (s span, found bool) {
	left, right := leftOperand.compiled().FindStringSubmatch(m.before), rightOperand.compiled().FindStringSubmatch(m.after)
	isSign := m.groups[0][0] == ' ' && !strings.HasSuffix(m.groups[0], " ") // as in "5 -10"
	if left == nil || right == nil || isSign {
		return s, false
	}
	s = span{dash: m.groups[0], low: left[1] + left[3], high: right[1], lowUnit: strings.TrimSpace(left[2]), highUnit: strings.TrimSpace(right[2])}
	s.before, s.after = strings.TrimSuffix(m.before, s.low+left[2]), m.after[len(s.high):]
	s.hyphenated = s.dash == "-"
	s.chained = s.hyphenated && (chainBefore.MatchString(m.before) || chainAfter.MatchString(m.after))
	return s, true
}

// dashWord returns "" for a dash that is to stay as it is.
func (c *Cleaner) dashWord(m match) string {
	s, found := findSpan(m)
	switch {
	case isInFormula(m, s):
		return c.vocabulary.minus
	case !found, s.chained: // a date or a code
		return ""
	case s.isTimes():
		return c.vocabulary.to
	case s.lowUnit != "" && s.lowUnit != strings.TrimRight(s.highUnit, ".") && s.lowUnit+"s" != strings.TrimRight(s.highUnit, "."):
		return ""
	case s.isSum():
		return c.vocabulary.minus
	case s.isCode():
		return ""
	case strings.HasPrefix(s.dash, " ") && label.MatchString(s.before) && s.highUnit != "": // "Step 1 - 2 eggs"
		return ""
	case s.ascends(), s.lowUnit != "", !strings.ContainsAny(s.dash, "- "), scoreBefore.MatchString(s.before), rangeBefore.MatchString(s.before):
		return c.vocabulary.to
	case s.dash == " - " && s.highUnit == "":
		return c.vocabulary.minus
	}
	return ""
}

// isInFormula reports whether a spaced dash subtracts from a variable, or in an equation.
// The span is empty unless both operands are numbers.
func isInFormula(m match, s span) bool {
	betweenTerms := m.groups[0] == " - " && termBefore.MatchString(m.before) && termAfter.MatchString(m.after)
	hasVariable := variableBefore.MatchString(m.before) || variableAfter.MatchString(m.after)
	isEquation := strings.Contains(m.before+m.after, "=") && s.highUnit == ""
	return betweenTerms && (hasVariable || isEquation)
}

func (s span) isCode() bool {
	isTelephone := len(s.low) == 3 && len(s.high) == 4 && !strings.HasSuffix(s.high, "00")
	isPadded := len(s.low) != 4 && (leadingZero.MatchString(s.low) || leadingZero.MatchString(s.high)) // and not "2004-05"
	isLong := len(s.low) >= 3 && len(s.high) >= 3
	isNamed := codeBefore.MatchString(s.before) || isLong && longCodeBefore.MatchString(s.before)
	return s.hyphenated && (isTelephone || (isPadded || isNamed) && !s.isQuantity())
}

// isQuantity reports whether the numbers measure or count, as in "the code is 4-6 digits".
func (s span) isQuantity() bool {
	_, hasUnit := units[strings.TrimRight(s.highUnit, ".")]
	isRound := strings.HasSuffix(s.low, "0") && strings.HasSuffix(s.high, "0")
	return hasUnit && s.highUnit != "in" || isRound || pluralAfter.MatchString(s.after) || rangeBefore.MatchString(s.before)
}

func (s span) isTimes() bool {
	isTime := func(number, unit string) bool {
		half := strings.ToLower(strings.ReplaceAll(unit, ".", ""))
		return strings.Contains(number, ":") || half == "am" || half == "pm"
	}
	return isTime(s.high, s.highUnit) && (s.lowUnit == "" || isTime(s.low, s.lowUnit))
}

func (s span) isSum() bool {
	return operatorBefore.MatchString(s.before) || operatorAfter.MatchString(s.after) ||
		sumAfter.MatchString(s.after) || sumBefore.MatchString(s.before) && s.highUnit == ""
}

func (s span) ascends() bool {
	if len(s.low) == 4 && len(s.high) == 2 { // years, as in 1990-95
		return s.low[2:] < s.high
	}
	return value(s.low) < value(s.high)
}

// value is near enough to compare by, whichever way a language separates thousands.
func value(amount string) float64 {
	plain := strings.NewReplacer("−", "-", ",", ".", "$", "", "€", "", "£", "", "₹", "", "¥", "").Replace(thousands.compiled().ReplaceAllString(amount, "$1"))
	top, bottom, isFraction := strings.Cut(plain, "/")
	value, _ := strconv.ParseFloat(top, 64)
	if isFraction {
		divisor, _ := strconv.ParseFloat(bottom, 64)
		return value / divisor
	}
	return value
}
