package grammar

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strings"
)

// A number is written with at most so many digits before and after its point, and in
// its exponent, which an integer does not have. So an integer fits in 64 bits, and every number ends.
const (
	wholeDigits    = 18
	fractionDigits = 9
	exponentDigits = 2
)

// A bound is one end of a range. With no value, it bounds nothing.
type bound struct {
	value     *big.Rat
	exclusive bool
}

// bounds are what a schema asks of a number.
type bounds struct {
	low, high bound
	integer   bool
	step      *big.Rat // of which it is a multiple, or nil
}

// tighter returns the bound that is further in a direction: 1 for up, or -1.
func tighter(a, b bound, direction int) bound {
	if a.value == nil {
		return b
	}
	if b.value == nil {
		return a
	}
	if order := direction * a.value.Cmp(b.value); order > 0 || order == 0 && a.exclusive {
		return a
	}
	return b
}

func (a bounds) intersect(b bounds) bounds {
	return bounds{tighter(a.low, b.low, 1), tighter(a.high, b.high, -1), a.integer || b.integer, commonMultiple(a.step, b.step)}
}

// commonMultiple returns the least one. A nil step asks for nothing.
func commonMultiple(a, b *big.Rat) *big.Rat {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	times := new(big.Rat).Quo(a, b).Denom()
	return new(big.Rat).Mul(a, new(big.Rat).SetInt(times))
}

func (a bounds) isEmpty() bool {
	if a.low.value == nil || a.high.value == nil {
		return false
	}
	order := a.low.value.Cmp(a.high.value)
	return order > 0 || order == 0 && (a.low.exclusive || a.high.exclusive)
}

func (a bounds) hold(value *big.Rat) bool {
	if value == nil || a.step != nil && !new(big.Rat).Quo(value, a.step).IsInt() {
		return false
	}
	only := bounds{low: bound{value: value}, high: bound{value: value}}
	return (value.IsInt() || !a.integer) && !a.intersect(only).isEmpty()
}

// outside returns the ranges below and above.
func (a bounds) outside() (ranges []bounds) {
	if a.low.value != nil {
		ranges = append(ranges, bounds{high: bound{a.low.value, !a.low.exclusive}})
	}
	if a.high.value != nil {
		ranges = append(ranges, bounds{low: bound{a.high.value, !a.high.exclusive}})
	}
	return ranges
}

// A number is a range of decimals. Its limits are magnitudes, padded to all their
// digits with no point, so that they compare as strings.
type number struct {
	fraction           int // the most digits after the point
	positive, negative [2]string
	exponent           bool // whether it may have one
	exact              bounds
	step               *big.Int // in units of the last digit, or nil
}

// newNumber returns nil if the bounds leave no number that has so few digits.
func newNumber(b bounds, exponent bool) *number {
	n := &number{exact: b}
	if !b.integer {
		n.fraction = fractionDigits
		n.exponent = exponent && b.step == nil
	}
	if b.step != nil {
		n.step = new(big.Rat).Mul(b.step, big.NewRat(int64(math.Pow10(n.fraction)), 1)).Num()
	}
	one := big.NewInt(1)
	most, _ := new(big.Int).SetString(nines[:wholeDigits+n.fraction], 10)
	// Each bound, in steps of the last digit, is the highest value or the lowest one negated.
	highest := func(end bound, sign int64) *big.Int {
		if end.value == nil {
			return most
		}
		scaled := new(big.Rat).Mul(end.value, big.NewRat(sign*int64(math.Pow10(n.fraction)), 1))
		steps := new(big.Int).Div(scaled.Num(), scaled.Denom())
		if end.exclusive && scaled.IsInt() {
			steps.Sub(steps, one)
		}
		if steps.Cmp(most) > 0 {
			return most
		}
		return steps
	}
	high, minusLow := highest(b.high, 1), highest(b.low, -1)
	magnitudes := func(least, minusFrom, to *big.Int) (limits [2]string) {
		from := new(big.Int).Neg(minusFrom)
		if from.Cmp(least) < 0 {
			from = least
		}
		from = n.roundUp(from)
		if width := wholeDigits + n.fraction; from.Cmp(to) <= 0 {
			limits = [2]string{fmt.Sprintf("%0*d", width, from), fmt.Sprintf("%0*d", width, to)}
		}
		return limits
	}
	n.positive = magnitudes(new(big.Int), minusLow, high)
	n.negative = magnitudes(one, high, minusLow)
	if n.positive[0] == "" && n.negative[0] == "" {
		return nil
	}
	return n
}

// roundUp returns the first multiple of the step from a magnitude on.
func (n *number) roundUp(magnitude *big.Int) *big.Int {
	if n.step == nil {
		return magnitude
	}
	short := new(big.Int).Neg(magnitude)
	short.Mod(short, n.step)
	return short.Add(short, magnitude)
}

// hasMultiple reports whether there is one of the step between two padded magnitudes.
func (n *number) hasMultiple(least, most string) bool {
	if n.step == nil {
		return true
	}
	from, _ := new(big.Int).SetString(least, 10)
	to, _ := new(big.Int).SetString(most, 10)
	return n.roundUp(from).Cmp(to) <= 0
}

var zeros, nines = strings.Repeat("0", wholeDigits+fractionDigits), strings.Repeat("9", wholeDigits+fractionDigits)

// judge says whether text starts a number of the range, and whether it is one.
func (n *number) judge(text string) (starts, is bool) {
	at := strings.IndexAny(text, "eE")
	if at < 0 {
		return n.judgeDecimal(text)
	}
	_, hasMantissa := n.judgeDecimal(text[:at])
	digits := strings.TrimLeft(text[at+1:], "+-")
	signs := len(text[at+1:]) - len(digits)
	if !hasMantissa || !n.exponent || signs > 1 || len(digits) > exponentDigits || strings.Trim(digits, "0123456789") != "" {
		return false, false
	}
	if digits == "" { // an exponent of 0 leaves the mantissa, which is in the range
		return true, false
	}
	is = n.holds(text)
	starts = is
	for next := '0'; next <= '9' && !starts && len(digits) < exponentDigits; next++ {
		starts = n.holds(text + string(next))
	}
	return starts, is
}

// holds says whether a well-formed number is within the bounds.
func (n *number) holds(text string) bool {
	value, _ := new(big.Rat).SetString(text)
	return n.exact.hold(value)
}

func (n *number) judgeDecimal(text string) (starts, is bool) {
	text, negative := strings.CutPrefix(text, "-")
	bounds := n.positive
	if negative {
		bounds = n.negative
	}
	whole, fraction, point := strings.Cut(text, ".")
	switch {
	case bounds[0] == "", strings.Trim(whole+fraction, "0123456789") != "", len(whole) > 1 && whole[0] == '0',
		len(whole) > wholeDigits, len(fraction) > n.fraction, point && (whole == "" || n.fraction == 0):
		return false, false
	case text == "":
		return true, false
	}
	// With so many more digits before the point, the text can become least to most.
	for more := 0; more == 0 || !starts && !point && whole != "0" && len(whole)+more <= wholeDigits; more++ {
		head := zeros[:wholeDigits-len(whole)-more] + whole + fraction
		rest := more + n.fraction - len(fraction)
		least, most := head+zeros[:rest], head+nines[:rest]
		starts = least <= bounds[1] && most >= bounds[0] && n.hasMultiple(max(least, bounds[0]), min(most, bounds[1]))
		if starts && more == 0 && point == (fraction != "") {
			is = least >= bounds[0] && n.hasMultiple(least, least)
		}
	}
	return starts, is
}
