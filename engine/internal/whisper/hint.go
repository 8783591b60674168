package whisper

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// hintWord cuts text as GPT-2's tokenizer does, once its spaces are single.
var hintWord = regexp.MustCompile(`'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^ \pL\pN]+`)

// hintTokens returns what goes before the start of a transcript: <|startofprev|>, and as much of
// the end of a hint as fills half of the decoder. They are all text, whatever the hint spells.
func (m *Model) hintTokens(hint string) []int32 {
	const bytesPerToken = 16 // more than any text has
	most := m.source.Context/2 - 1
	hint = hint[max(0, len(hint)-most*bytesPerToken):]
	var tokens []int32
	for _, word := range hintWord.FindAllString(" "+strings.Join(strings.Fields(hint), " "), -1) {
		tokens = append(tokens, m.spell(word)...)
	}
	startOfPrevious := m.source.NoSpeech - 1
	return append([]int32{startOfPrevious}, tokens[max(0, len(tokens)-most):]...)
}

// spell is byte-pair encoding. Whisper's tokens are numbered in the order of their merges.
func (m *Model) spell(word string) (tokens []int32) {
	if m.ids == nil {
		m.ids = map[string]int32{}
		for id, piece := range m.source.Pieces {
			m.ids[piece] = int32(id)
		}
	}
	var pieces []string
	for i := range len(word) {
		pieces = append(pieces, word[i:i+1])
	}
	for {
		best, lowest := -1, m.source.End
		for i := range len(pieces) - 1 {
			if id, ok := m.ids[pieces[i]+pieces[i+1]]; ok && id < lowest {
				best, lowest = i, id
			}
		}
		if best < 0 {
			break
		}
		pieces = slices.Replace(pieces, best, best+2, pieces[best]+pieces[best+1])
	}
	for _, piece := range pieces {
		tokens = append(tokens, m.ids[piece])
	}
	return tokens
}

// respells reports whether a reading with a hint is another spelling of the one without. Given a
// hint, Whisper may also recite it, or leave out words that it takes to have been written already.
func respells(hinted, plain string) bool {
	letters := func(text string) []rune {
		return slices.DeleteFunc([]rune(strings.ToLower(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	a, b := letters(hinted), letters(plain)
	const unheard = 3 // the most letters that another spelling may gain or lose; "don't" has more
	if len(a) > len(b)+unheard || len(b) > len(a)+unheard {
		return false
	}
	return 2*levenshtein.ComputeDistance(string(a), string(b)) <= len(b)
}
