package tokenizer

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// normalize is the tokenizers library's BertNormalizer.
func (rules *WordPieceRules) normalize(text string) string {
	var cleaned strings.Builder
	for _, r := range text {
		switch {
		case rules.Clean && isControl(r):
		case rules.SplitChinese && unicode.Is(chinese, r):
			cleaned.WriteString(" " + string(r) + " ")
		default:
			cleaned.WriteRune(r)
		}
	}
	text = cleaned.String()
	if rules.StripAccents {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if rules.Lowercase {
		text = strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) // the one letter that becomes two
	}
	return text
}

// splitWords is its BertPreTokenizer: white space parts words, and each sign is a word.
func splitWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for field := range strings.FieldsSeq(text) {
			for field != "" {
				end := strings.IndexFunc(field, isSign)
				if end < 0 {
					end = len(field)
				}
				if end == 0 {
					_, end = utf8.DecodeRuneInString(field)
				}
				if !yield(field[:end]) {
					return
				}
				field = field[end:]
			}
		}
	}
}

// The library's categories are those of Unicode 8. To it, a later character is like a letter,
// and six have the category that they had then.
var unicode8 = rangetable.Assigned("8.0.0")

func isControl(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(unicode8, r)
}

func dropAccent(r rune) rune {
	switch r {
	case 0x1734:
		return -1
	case 0x1885, 0x1886, 0xA9BD, 0x111C9:
		return r
	}
	if unicode.Is(unicode.Mn, r) && unicode.Is(unicode8, r) {
		return -1
	}
	return r
}

func isSign(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return r == 0x166D || r == 0x111C9 || unicode.IsPunct(r) && unicode.Is(unicode8, r)
}

// chinese is the blocks of CJK ideographs. The library starts extension E at 2B920, not 2B820.
var chinese = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4DBF, Stride: 1}, {Lo: 0x4E00, Hi: 0x9FFF, Stride: 1}, {Lo: 0xF900, Hi: 0xFAFF, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1}, {Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1}, {Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}
