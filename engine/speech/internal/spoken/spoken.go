// Package spoken rewrites text that was written for the eye as a person would
// read it aloud.
package spoken

import (
	"html"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Line is a sentence of a text.
type Line struct {
	Text string
	End  int // its place in the whole text, which a Cleaner only passes on; 0 for a part that more follows
}

// A Cleaner rewrites the sentences of one text, in order.
type Cleaner struct {
	english    bool
	vocabulary *vocabulary
	pronounces func(symbol rune) bool

	reasoning reasoningFilter
	code      codeFilter
	spoke     bool // some line has had words
}

// NewCleaner returns a cleaner for a voice. The language is espeak-ng's code, such as
// "en-us". Pronounces reports whether the voice has a name for a symbol.
func NewCleaner(language string, pronounces func(symbol rune) bool) *Cleaner {
	code, _, _ := strings.Cut(strings.ToLower(language), "-")
	return &Cleaner{english: code == "en", vocabulary: vocabularyOf(code), pronounces: pronounces}
}

// Add takes the next sentence, and returns those that are ready, with what to say for
// each, which may be nothing. Sentences wait while they may turn out to be inside
// reasoning or code.
func (c *Cleaner) Add(sentence Line) []Line {
	return c.clean(c.code.add(c.reasoning.add(sentence)))
}

// Flush ends the text. A block that was never closed was not one, so it is said.
func (c *Cleaner) Flush() []Line {
	lines := c.code.add(c.reasoning.release())
	return c.clean(append(lines, c.code.release()...))
}

func (c *Cleaner) clean(lines []Line) []Line {
	for i := range lines {
		lines[i].Text = c.say(lines[i].Text)
		c.spoke = c.spoke || lines[i].Text != ""
	}
	return lines
}

func (c *Cleaner) say(text string) string {
	text = withoutMarkup(plainCharacters(text), c.vocabulary)
	text = c.sayPictures(text)
	if c.english {
		text = sayDates(text)
	}
	text = c.sayDashes(text)
	if c.english {
		text = english(text)
	}
	text = c.saySigns(text)
	text = c.nameUnknownSymbols(apply(pauses, text))
	return strings.Join(strings.Fields(text), " ")
}

// entity needs its semicolon, or "this&nothing" would lose its "not".
var entity = compile(`&#?\w+;`)

func plainCharacters(text string) string {
	var plain strings.Builder
	for _, r := range norm.NFC.String(entity.compiled().ReplaceAllStringFunc(text, html.UnescapeString)) {
		switch {
		case r == '\u200c': // part of Persian spelling
			plain.WriteRune(r)
		case unicode.In(r, unicode.Cf, unicode.Me, unicode.Variation_Selector): // these only steer the display
		case unicode.IsSpace(r):
			plain.WriteByte(' ')
		case unicode.Is(disguised, r):
			plain.WriteString(norm.NFKC.String(string(r)))
		default:
			plain.WriteRune(r)
		}
	}
	return strings.TrimSpace(lookalikes.Replace(plain.String()))
}

// lookalikes are the typesetter's slash and hyphens, which espeak-ng would skip.
var lookalikes = strings.NewReplacer("\u2215", "/", "\u2010", "-", "\u2011", "-", "\u2012", "-", "\ufe63", "-")

// disguised holds the characters that are other forms of letters, digits and signs.
var disguised = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x2080, Hi: 0x2089, Stride: 1}, // subscripts
		{Lo: 0x2103, Hi: 0x2109, Stride: 6}, // ℃ ℉
		{Lo: 0x2160, Hi: 0x217f, Stride: 1}, // Roman numerals
		{Lo: 0x2460, Hi: 0x24ea, Stride: 1}, // ① ⓐ
		{Lo: 0x3380, Hi: 0x33df, Stride: 1}, // ㎏ ㎞
		{Lo: 0xff03, Hi: 0xff06, Stride: 1}, // from here, full-width forms but for punctuation
		{Lo: 0xff0a, Hi: 0xff0b, Stride: 1},
		{Lo: 0xff0d, Hi: 0xff19, Stride: 1},
		{Lo: 0xff1c, Hi: 0xff1e, Stride: 1},
		{Lo: 0xff20, Hi: 0xff5e, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0x1d400, Hi: 0x1d7ff, Stride: 1}}, // bold and italic letters
}

// pauses turns what layout is left into commas, and tidies those.
var pauses = []rule{
	replace(`[_#~\\^]+`, " "),
	replace(`^[\s|]+|[\s|]+$`, ""),
	replace(`\s*(?:\||—|\s--?\s|\s–\s)\s*`, ", "),
	replace(`\s+([,;:.!?]+(?:\s|$))`, "$1"),
	replace(`([,;:(])(?:\s*,)+`, "$1"),
	replace(`,+\s*([;:.!?)](?:\D|$))`, "$1"),
	replace(`^(?:[,;:!?]|\.+(?:\s|$)|\s)+`, ""),
}
