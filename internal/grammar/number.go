package grammar

import (
	"encoding/json"
	"fmt"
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

// A number is a range of decimals. Its bounds are magnitudes, padded to all their
// digits with no point, so that they compare as strings.
type number struct {
	fraction           int // the most digits after the point
	positive, negative [2]string
	exact              map[string]*big.Rat // the bounds by keyword, for a number with an exponent
}

var anyNumber = (&subschema{}).number(false)

func (s *subschema) number(integer bool) *number {
	n := &number{}
	one := big.NewInt(1)
	if !integer {
		n.fraction = fractionDigits
		n.exact = map[string]*big.Rat{}
		for _, keyword := range []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"} {
			if bound := s.bound(keyword, 0); bound != nil {
				n.exact[keyword] = bound
			}
		}
	}
	most, _ := new(big.Int).SetString(strings.Repeat("9", wholeDigits+n.fraction), 10)
	// Each bound, in steps of the last digit, is the highest value or the lowest one negated.
	highest := func(sign int64, inclusive, exclusive string) *big.Int {
		result := most
		for _, keyword := range []string{inclusive, exclusive} {
			if bound := s.bound(keyword, n.fraction); bound != nil {
				steps := new(big.Int).Mul(bound.Num(), big.NewInt(sign))
				steps.Div(steps, bound.Denom())
				if keyword == exclusive && bound.IsInt() {
					steps.Sub(steps, one)
				}
				if steps.Cmp(result) < 0 {
					result = steps
				}
			}
		}
		return result
	}
	high, minusLow := highest(1, "maximum", "exclusiveMaximum"), highest(-1, "minimum", "exclusiveMinimum")
	magnitudes := func(least, minusFrom, to *big.Int) (bounds [2]string) {
		from := new(big.Int).Neg(minusFrom)
		if from.Cmp(least) < 0 {
			from = least
		}
		if width := wholeDigits + n.fraction; from.Cmp(to) <= 0 {
			bounds = [2]string{fmt.Sprintf("%0*d", width, from), fmt.Sprintf("%0*d", width, to)}
		}
		return bounds
	}
	n.positive, n.negative = magnitudes(new(big.Int), minusLow, high), magnitudes(one, high, minusLow)
	if n.positive[0] == "" && n.negative[0] == "" {
		s.fail("its bounds leave no number of at most %d digits before the point, and %d after", wholeDigits, n.fraction)
	}
	return n
}

// maxBoundBytes is room for the largest float64, written out. Exact arithmetic is quadratic.
const maxBoundBytes = 400

// bound returns a keyword's value times 10 to a power, or nil.
func (s *subschema) bound(keyword string, power int) *big.Rat {
	if len(s.fields[keyword]) > maxBoundBytes {
		s.fail("%q has more than the limit of %d characters", keyword, maxBoundBytes)
	}
	var rough float64
	s.read(keyword, "a number", &rough)
	if !s.has(keyword) || s.err != nil {
		return nil
	}
	if rough == 0 { // whatever its exponent
		return new(big.Rat)
	}
	var text json.Number
	s.read(keyword, "a number", &text)
	exact, _ := new(big.Rat).SetString(text.String())
	return exact.Mul(exact, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(power)), nil)))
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
	if !hasMantissa || n.fraction == 0 || signs > 1 || len(digits) > exponentDigits || strings.Trim(digits, "0123456789") != "" {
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
	for keyword, bound := range n.exact {
		beyond := value.Cmp(bound)
		if strings.HasSuffix(keyword, "inimum") {
			beyond = -beyond
		}
		if beyond > 0 || beyond == 0 && strings.HasPrefix(keyword, "exclusive") {
			return false
		}
	}
	return true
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
		starts = least <= bounds[1] && most >= bounds[0]
		is = is || starts && more == 0 && least >= bounds[0] && point == (fraction != "")
	}
	return starts, is
}
