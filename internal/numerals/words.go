package numerals

import (
	"slices"
	"strconv"
	"strings"
)

var (
	units = strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
		sixteen seventeen eighteen nineteen`)
	unitOrdinals = strings.Fields(`zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
		thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth`)
	tens        = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	tenOrdinals = strings.Fields("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth")

	respellings = map[string]string{"fourty": "forty", "ninty": "ninety", "nought": "zero", "naught": "zero"} //nolint:misspell // as people type it

	scales = map[string]float64{
		"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "grand": 1e3, "lakh": 1e5,
		"million": 1e6, "mn": 1e6, "crore": 1e7, "billion": 1e9, "bn": 1e9, "trillion": 1e12,
	}
	denominators = map[string]float64{
		"half": 2, "halves": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4, "fourth": 4, "fourths": 4,
		"fifth": 5, "fifths": 5, "sixth": 6, "sixths": 6, "eighth": 8, "eighths": 8, "tenth": 10, "tenths": 10,
	}
)

// noLimit is above every scale.
const noLimit = 1e15

// amount reads a number without its sign.
func (p *parser) amount() (float64, bool) {
	if fraction, ok := p.fraction(); ok {
		return fraction * p.scaleOfFraction(), true
	}
	if decimals := p.decimals(); decimals != "" {
		return p.scaled(withDecimals(0, decimals)), true
	}
	if code, ok := p.code(); ok {
		return code, true
	}
	whole, ok := p.cardinal(noLimit)
	if !ok || p.ordinal {
		return whole, ok
	}
	if decimals := p.decimals(); decimals != "" {
		return p.scaled(withDecimals(whole, decimals)), true
	}

	// The half in "a dozen and a half" is of a dozen.
	lastScale := max(scales[p.peek(-1)], 1)
	afterWhole := p.next
	if p.accept("and") || isFigure(p.peek(-1)) && isFigure(p.peek(0)) {
		if fraction, ok := p.fraction(); ok {
			return p.scaled(whole + fraction*lastScale), true
		}
	}
	p.next = afterWhole
	return whole, true
}

// scaled applies the scale that follows a value, if there is one.
func (p *parser) scaled(value float64) float64 {
	scale := scales[p.peek(0)]
	if scale == 0 {
		return value
	}
	p.next++
	return times(value, scale)
}

// times multiplies without the noise of binary fractions: 1.1 thousand is 1100.
func times(value, scale float64) float64 {
	product, _ := strconv.ParseFloat(strconv.FormatFloat(value*scale, 'g', 15, 64), 64)
	return product
}

// fraction reads "half", "a quarter", "two thirds", "3/4" or "½".
func (p *parser) fraction() (float64, bool) {
	if value, ok := typedFraction(p.peek(0)); ok {
		p.next++
		return value, true
	}
	if p.peek(0) == "half" || p.peek(0) == "quarter" {
		p.next++
		return 1 / denominators[p.peek(-1)], true
	}
	numerator := slices.Index(units[:10], p.peek(0))
	if p.peek(0) == "a" || p.peek(0) == "an" {
		numerator = 1
	}
	denominator := denominators[p.peek(1)]
	plural := strings.HasSuffix(p.peek(1), "s")
	if numerator < 1 || denominator == 0 || plural != (numerator > 1) {
		return 0, false
	}
	p.next += 2
	return float64(numerator) / denominator, true
}

// scaleOfFraction reads the end of "half a dozen" or of "a quarter of a million".
func (p *parser) scaleOfFraction() float64 {
	afterFraction := p.next
	p.accept("of")
	p.accept("a")
	if scales[p.peek(0)] == 0 {
		p.next = afterFraction
	}
	return p.scaled(1)
}

// decimals reads "point two five", and returns its digits.
func (p *parser) decimals() string {
	if !p.accept("point") && !p.accept("dot") {
		return ""
	}
	digits := strings.Join(p.spokenGroups(), "")
	if digits == "" && isDigits(p.peek(0)) && p.next-1 > p.first {
		digits = p.peek(0)
		p.next++
	}
	if digits == "" {
		p.next--
	}
	return digits
}

func withDecimals(whole float64, decimals string) float64 {
	value, _ := strconv.ParseFloat(strconv.FormatFloat(whole, 'f', 0, 64)+"."+decimals, 64) // past the range, it is infinite
	return value
}

// cardinal reads a number whose scales are all under a limit.
func (p *parser) cardinal(limit float64) (float64, bool) {
	value, ok := p.leadingPart()
	if !ok {
		return 0, false
	}
	for lastScale := 1.0; !p.ordinal; {
		name, ordinal := strings.CutSuffix(p.peek(0), "th")
		scale := scales[name]
		if scale <= lastScale || scale >= limit {
			break
		}
		p.next++
		p.ordinal = ordinal
		value = times(value, scale) + p.remainder(scale)
		lastScale = scale
	}
	return value, true
}

// leadingPart reads what multiplies a scale, or stands alone.
func (p *parser) leadingPart() (float64, bool) {
	switch {
	case isFigure(p.peek(0)):
		return p.figure(), true
	case p.next > p.first+1: // inside a number, "a" and a bare scale start another
	case p.peek(0) == "a" && scales[p.peek(1)] > 0 && p.peek(1) != "grand":
		p.next++
		return 1, true
	case slices.Contains([]string{"dozen", "hundred", "thousand", "million"}, p.peek(0)):
		return 1, true
	}
	value, ok := p.underHundred()
	return float64(value), ok
}

// remainder reads the end of "two hundred and five", after its scale.
func (p *parser) remainder(scale float64) float64 {
	if p.ordinal || scale < 100 {
		return 0
	}
	afterScale := *p
	p.accept("and")
	value, ok := p.cardinal(scale)
	if !ok || value >= scale {
		*p = afterScale
		return 0
	}
	// "Two million five" may be short for 2,500,000.
	if scale > 1000 && value < 10 && afterScale.peek(0) != "and" {
		p.doubtful = true
	}
	return value
}

// underHundred reads words for 0 to 99, which may end in an ordinal.
func (p *parser) underHundred() (int, bool) {
	word := p.peek(0)
	if respelled, ok := respellings[word]; ok {
		word = respelled
	}
	value, ordinal, ok := oneWord(word)
	if !ok {
		return 0, false
	}
	p.next++
	p.ordinal = ordinal
	if value < 20 || value%10 != 0 || ordinal {
		return value, true
	}
	unit, ordinal, ok := oneWord(p.peek(0))
	if !ok || unit < 1 || unit > 9 {
		return value, true
	}
	p.next++
	p.ordinal = ordinal
	// As in "a thirty second timer" and "twenty first class seats".
	if noun := p.peek(0); ordinal && unit <= 2 && !IsLabel(noun) && !endsNumber(noun) {
		p.doubtful = true
	}
	return value + unit, true
}

// oneWord reads "seven", "seventh", "seventy" or "seventyfive".
func oneWord(word string) (value int, ordinal, ok bool) {
	if unit := slices.Index(units, word); unit >= 0 {
		return unit, false, true
	}
	if unit := slices.Index(unitOrdinals, word); unit >= 0 {
		return unit, true, true
	}
	if ten := slices.Index(tenOrdinals, word); ten >= 0 {
		return 20 + 10*ten, true, true
	}
	for ten, name := range tens {
		rest, found := strings.CutPrefix(word, name)
		unit := slices.Index(units[:10], rest)
		if found && (rest == "" || unit > 0) {
			return 20 + 10*ten + max(unit, 0), false, true
		}
	}
	return 0, false, false
}

// endsNumber reports whether the word after a number is surely not what it counts.
func endsNumber(word string) bool {
	return slices.Contains([]string{"", "please", "thanks", "thank", "of", "and", "or", "i", "no", "not", "sorry", "is", "was"}, word)
}
