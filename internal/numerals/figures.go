package numerals

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func isDigits(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// isFigure reports whether a word is typed in digits, or is a sign such as ½.
func isFigure(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsNumber(first)
}

// notations are the ways to write a figure, each with the rewriting that gives Go's
// own. The first that matches is taken.
var notations = []struct {
	pattern *regexp.Regexp
	rewrite *strings.Replacer // nil if the figure has two readings
}{
	{regexp.MustCompile(`^[1-9]\d{0,2}\.\d\d0$`), nil}, // 1.500
	{regexp.MustCompile(`^\d+(\.\d+)?(e[-+]?\d+)?$`), strings.NewReplacer()},
	{regexp.MustCompile(`^[1-9]\d{0,2}(,\d\d\d?)*,\d{3}(\.\d+)?$`), strings.NewReplacer(",", "")}, // 1,200.5 and 1,00,000
	{regexp.MustCompile(`^[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`), strings.NewReplacer(".", "", ",", ".")},
	{regexp.MustCompile(`^[1-9]\d{0,2}( \d{3})+([.,]\d+)?$`), strings.NewReplacer(" ", "", ",", ".")},
	{regexp.MustCompile(`^\d+,\d\d?$|^0,\d+$`), strings.NewReplacer(",", ".")},
	{regexp.MustCompile(`^\d\d?:00$`), strings.NewReplacer(":00", "")},
}

var (
	groupSeparators = strings.NewReplacer("'", " ", "’", " ", "\u00a0", " ", "\u2009", " ", "\u202f", " ")
	leadingGroup    = regexp.MustCompile(`^[1-9]\d{0,2}$`)
	laterGroup      = regexp.MustCompile(`^\d{3}([.,]\d+)?$`)
)

// figure reads a number in digits, with the ending of an ordinal if it has one.
func (p *parser) figure() float64 {
	text := p.peek(0)
	if p.startsWithPoint() {
		text = "0." + text
	}
	p.next++
	if leadingGroup.MatchString(text) {
		text += p.spacedGroups()
	}
	if p.isGlued() && slices.Contains([]string{"st", "nd", "rd", "th"}, p.peek(0)) {
		p.next++
		p.ordinal = true
	}

	text = groupSeparators.Replace(text)
	for _, notation := range notations {
		if !notation.pattern.MatchString(text) {
			continue
		}
		if notation.rewrite == nil {
			break
		}
		value, _ := strconv.ParseFloat(notation.rewrite.Replace(text), 64) // past the range, it is infinite
		return value
	}
	p.doubtful = true
	return 0
}

// spacedGroups reads the rest of "10 000".
func (p *parser) spacedGroups() string {
	var groups strings.Builder
	for laterGroup.MatchString(p.peek(0)) && p.words[p.next].gap == " " {
		groups.WriteString(" " + p.peek(0))
		p.next++
	}
	// As in "2 500 ml bottles".
	if groups.Len() == len(" 500") && p.peek(-1) != "000" && !endsNumber(p.peek(0)) {
		p.doubtful = true
	}
	return groups.String()
}

// isGlued reports whether the next word follows the last with nothing between them.
func (p *parser) isGlued() bool { return p.next < len(p.words) && p.words[p.next].gap == "" }

var (
	pointBefore = regexp.MustCompile(`(^|[^.\pL\d])\.$`)
	// A dash is a minus sign only where it starts a word: not in 10-12.
	minusBefore = regexp.MustCompile(`(?:^|[^-\pL\d])([-−–][$€£¥]?\.?)$`)
)

// textBefore returns enough of the text before a word to hold its sign.
func (p *parser) textBefore(index int) string {
	start := p.words[index].start
	return p.text[max(start-16, 0):start]
}

func (p *parser) startsWithPoint() bool { return pointBefore.MatchString(p.textBefore(p.next)) }

// typedStart returns where the numeral starts, with any sign or point that is typed before it.
func (p *parser) typedStart() (start int, minus bool) {
	first := p.words[p.first]
	if !isFigure(first.text) {
		return first.start, false
	}
	before := p.textBefore(p.first)
	if sign := minusBefore.FindStringSubmatch(before); sign != nil {
		return first.start - len(sign[1]), true
	}
	if pointBefore.MatchString(before) {
		return first.start - 1, false
	}
	return first.start, false
}

// typedFraction reads "3/4" or "¾". It leaves out what may be a date or a mark, such as 8/10.
func typedFraction(word string) (float64, bool) {
	if !isFigure(word) {
		return 0, false
	}
	top, bottom, _ := strings.Cut(strings.ReplaceAll(norm.NFKC.String(word), "⁄", "/"), "/")
	numerator, _ := strconv.Atoi(top)
	denominator, _ := strconv.Atoi(bottom)
	isSign := utf8.RuneCountInString(word) == 1
	isUsual := slices.Contains([]string{"2", "3", "4", "8", "16", "32"}, bottom)
	if numerator < 1 || numerator >= denominator || !isSign && !isUsual {
		return 0, false
	}
	return float64(numerator) / float64(denominator), true
}
