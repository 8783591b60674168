package spoken

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

var (
	superscript = compile(`[⁺⁻]?[⁰¹²³⁴-⁹]+`)
	// afterWord finds a footnote's place. A power follows a digit, a bracket or a short symbol.
	afterWord = compile(`(?:\pL{4}|[.,;:!?])$`)
	power     = compile(`([\pL\d)]) ?\^ ?([-−+]?[\pL\d(]\d*(?:[.,]\d+)?)`)
	minusSign = compile(`(^|[\s(\[{"“'‘|=<>≤≥≈~:;,/×^])(?:[-–]([$€£₹¥]?)|([$€£₹¥])[-–−])([.,]?\d)`)
	roughly   = compile(`[~∼] ?([-−$€£₹¥]?\d)`)
	chevrons  = compile(`(^|\D\s|[^\d\s])(?:<<+|>>+)`)
	slashed   = compile(`\d+(?: ?[/⁄] ?\d+)+`)
)

// saySigns puts the signs of comparison and arithmetic into words.
func (c *Cleaner) saySigns(text string) string {
	words := c.vocabulary
	text = rewrite(superscript, text, func(m match) string {
		if afterWord.MatchString(m.before) {
			return ""
		}
		return "^" + norm.NFKC.String(m.groups[0])
	})
	text = rewrite(power, text, c.sayPower)
	text = rewrite(slashed, text, c.saySlashed)
	text = roughly.compiled().ReplaceAllString(text, "≈$1")
	text = chevrons.compiled().ReplaceAllString(text, "$1, ")

	var pairs []string
	for _, sign := range []struct{ forms, word string }{ // the longer forms come first
		{"+/- +/− ±", words.plus + " " + words.minus},
		{"<= =< ≤ ⩽ ≦", words.atMost},
		{">= ≥ ⩾ ≧", words.atLeast},
		{"!== != =/= <> ≠", words.notEqual},
		{"~= ≈ ≃ ≅", words.about},
		{"=== == =", words.equals},
		{"<< < ≪", words.less},
		{">> > ≫", words.greater},
		{"+", words.plus},
		{"−", words.minus},
		{"× ⋅ ∗", words.times},
		{"÷", words.divided},
		{"°", words.degrees},
	} {
		for form := range strings.FieldsSeq(sign.forms) {
			pairs = append(pairs, form, " "+sign.word+" ")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (c *Cleaner) sayPower(m match) string {
	base, exponent := m.groups[1], m.groups[2]
	switch {
	case c.english && exponent == "2":
		return base + " squared "
	case c.english && exponent == "3":
		return base + " cubed "
	}
	return base + " " + c.vocabulary.power + " " + strings.Replace(exponent, "-", "−", 1)
}

// saySlashed reads a division. Three numbers with no spaces are a date.
func (c *Cleaner) saySlashed(m match) string {
	text := strings.ReplaceAll(m.groups[0], "⁄", "/")
	switch {
	case strings.Contains(text, " "):
		return strings.ReplaceAll(text, "/", " "+c.vocabulary.divided+" ")
	case strings.Count(text, "/") == 1:
		return strings.ReplaceAll(text, "/", " "+c.vocabulary.over+" ")
	}
	return text
}
