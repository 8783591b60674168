package whisper

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// maxHintBytes of a hint's end are kept, which is more than the decoder has room for.
const maxHintBytes = 2048

// hintWord cuts text as GPT-2's tokenizer does, once its spaces are single.
var hintWord = regexp.MustCompile(`'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^ \pL\pN]+`)

// hintTokens returns what goes before the start of a transcript: <|startofprev|>, and as much of
// the end of a hint as fills half of the decoder. They are all text, whatever the hint spells.
func (m *Model) hintTokens(hint string) []int32 {
	most := m.source.Context/2 - 1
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

// withHint returns the better of a reading without a hint and one with it, which may be empty.
func withHint(plain, hinted, hint string) string {
	names := wordsOf(hint)
	countNames := func(text string) int {
		return len(slices.DeleteFunc(wordsOf(text), func(word string) bool { return !slices.Contains(names, word) }))
	}
	// Otherwise the hint could only have done harm, as in "Harriet" for "carry it".
	if countNames(hinted) > countNames(plain) && respells(hinted, plain) {
		plain = hinted
	}
	return partPrepositions(plain, names)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// joinedPreposition matches a word that starts with an English preposition, before a letter or a number.
var joinedPreposition = regexp.MustCompile(`\b((?i:to|for|in|on|at|by|up))(\pL{2,}?)s? (\p{Lu}|\d+)\b`)

// partPrepositions writes "to ward A" for "toward A", if "ward A" is among the names. The two sound
// the same, and Whisper often keeps the usual word whatever its hint.
func partPrepositions(text string, names []string) string {
	hint := " " + strings.Join(names, " ") + " "
	return joinedPreposition.ReplaceAllStringFunc(text, func(joined string) string {
		parts := joinedPreposition.FindStringSubmatch(joined)
		if !strings.Contains(hint, strings.ToLower(" "+parts[2]+" "+parts[3]+" ")) {
			return joined
		}
		return strings.Join(parts[1:], " ")
	})
}

// respells reports whether a reading with a hint is another spelling of the one without. Given a
// hint, Whisper may also recite it, or leave out words that it takes to have been written already.
func respells(hinted, plain string) bool {
	a := []rune(strings.Join(wordsOf(hinted), ""))
	b := []rune(strings.Join(wordsOf(plain), ""))
	const unheard = 3 // the most letters that another spelling may gain or lose; "don't" has more
	if len(a) > len(b)+unheard || len(b) > len(a)+unheard {
		return false
	}
	return 2*levenshtein.ComputeDistance(string(a), string(b)) <= len(b)
}
