package tokenizer

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// WordPieceRules are all of a [WordPiece] but its tokens.
type WordPieceRules struct {
	// Normalisation, in this order.
	Clean        bool // drops control characters
	SplitChinese bool // makes each Chinese character a word
	StripAccents bool
	Lowercase    bool

	Prefix       string // of a token that continues a word: "##"
	MaxWordRunes int    // a longer word is Unknown
	Unknown      int32  // stands for a whole word that cannot be spelt
	First, Last  int32  // go around every text
}

// maxWordRunes bounds MaxWordRunes, which is 100 in every known model. A word costs its square.
const maxWordRunes = 1000

// A WordPiece is BERT's tokenizer. It cuts a text into words and signs, and spells each with
// the longest tokens that it can:
//
//	"Unlocké it!"
//	"unlocke" "it" "!"                       wordpiece_words.go
//	[CLS] [unlock] [##e] [it] [!] [SEP]
//
// It never changes, so it is safe for concurrent use.
type WordPiece struct {
	rules         WordPieceRules
	starts, rests map[string]int32 // tokens that start a word, and those that continue one
}

// NewWordPiece takes the tokens by id. A control token must be "", so that no text can spell it.
func NewWordPiece(tokens []string, rules WordPieceRules) (*WordPiece, error) {
	for _, id := range []int32{rules.Unknown, rules.First, rules.Last} {
		if id < 0 || int(id) >= len(tokens) {
			return nil, fmt.Errorf("the vocabulary of %d tokens lacks one that starts a text, ends it or stands for an unknown word", len(tokens))
		}
	}
	if rules.MaxWordRunes > maxWordRunes {
		return nil, fmt.Errorf("max_input_chars_per_word is %d, and the limit is %d", rules.MaxWordRunes, maxWordRunes)
	}
	w := &WordPiece{rules: rules, starts: make(map[string]int32, len(tokens)), rests: map[string]int32{}}
	for id, token := range tokens {
		w.starts[token] = int32(id)
		if rest, continues := strings.CutPrefix(token, rules.Prefix); continues {
			w.rests[rest] = int32(id)
		}
	}
	return w, nil
}

// Tokenize returns a text's tokens, between First and Last.
func (w *WordPiece) Tokenize(text string) []int32 {
	ids := []int32{w.rules.First}
	for word := range splitWords(w.rules.normalize(text)) {
		ids = w.appendWord(ids, word)
	}
	return append(ids, w.rules.Last)
}

func (w *WordPiece) appendWord(ids []int32, word string) []int32 {
	if utf8.RuneCountInString(word) > w.rules.MaxWordRunes {
		return append(ids, w.rules.Unknown)
	}
	before := len(ids)
	for tokens := w.starts; word != ""; tokens = w.rests {
		id, size := longestPrefix(tokens, word)
		if size == 0 {
			return append(ids[:before], w.rules.Unknown)
		}
		ids = append(ids, id)
		word = word[size:]
	}
	return ids
}

// longestPrefix returns the longest token that word starts with, or a size of zero.
func longestPrefix(tokens map[string]int32, word string) (id int32, size int) {
	for size = len(word); size > 0; size-- {
		if id, found := tokens[word[:size]]; found {
			return id, size
		}
	}
	return none, 0
}
