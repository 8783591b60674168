package piper

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// The symbols that frame a phrase and separate its phonemes.
const begin, pad, end = "^", "_", "$"

// maxPhonemes bounds one inference, at about 11 seconds of sound. Memory and the
// wait for the first sound grow with it, and voices garble what is much longer.
const maxPhonemes = 200

// symbols splits IPA as the voice was trained: one symbol for each code point
// of the decomposed form, but for its vowel clusters.
func (c *config) symbols(ipa string) []string {
	var symbols []string
	for rest := strings.Split(norm.NFD.String(ipa), ""); len(rest) > 0; {
		length := 1
		for _, cluster := range c.VowelClusters {
			if len(cluster) > length && slices.Equal(cluster, rest[:min(len(cluster), len(rest))]) {
				length = len(cluster)
			}
		}
		symbol := strings.Join(rest[:length], "")
		if mapped, ok := c.PhonemeMap[symbol]; ok {
			symbols = append(symbols, mapped...)
		} else {
			symbols = append(symbols, symbol)
		}
		rest = rest[length:]
	}
	return symbols
}

// letters prepares text for a voice that reads letters. Piper once folded their case
// before training and now keeps it, so a capital stays where the voice has one.
func (c *config) letters(text string) string {
	return strings.Map(func(letter rune) rune {
		if c.lookUp(string(letter)) != nil {
			return letter
		}
		return unicode.ToLower(letter)
	}, norm.NFD.String(text))
}

// lookUp returns nil for a symbol that the graph has no embedding for.
func (c *config) lookUp(symbol string) []int64 {
	ids := c.PhonemeIDs[symbol]
	if len(ids) == 0 || slices.Min(ids) < 0 || slices.Max(ids) >= c.Symbols {
		return nil
	}
	return ids
}

// ids returns the graph's input for symbols, and those that it had to skip.
func (c *config) ids(symbols []string) (ids []int64, skipped []string) {
	padding := c.lookUp(pad)
	ids = slices.Concat(c.lookUp(begin), padding)
	for _, symbol := range symbols {
		if own := c.lookUp(symbol); own != nil {
			ids = append(append(ids, own...), padding...)
		} else {
			skipped = append(skipped, symbol)
		}
	}
	return append(ids, c.lookUp(end)...), skipped
}

// phrases cuts symbols into runs of at most maxPhonemes: after a clause if it
// can, and else between words near an even share, so that none is a stub.
func phrases(symbols []string) [][]string {
	var runs [][]string
	for len(symbols) > maxPhonemes {
		share := len(symbols) / ((len(symbols) + maxPhonemes - 1) / maxPhonemes)
		clause, word := 0, share
		for i := maxPhonemes / 5; i < maxPhonemes; i++ {
			if symbols[i] == " " && strings.Contains(",;:.!?", symbols[i-1]) {
				clause = i
			} else if symbols[i] == " " && i <= share {
				word = i
			}
		}
		cut := word
		if clause > 0 {
			cut = clause
		}
		runs, symbols = append(runs, symbols[:cut]), symbols[cut:]
		if symbols[0] == " " {
			symbols = symbols[1:]
		}
	}
	if len(symbols) > 0 {
		runs = append(runs, symbols)
	}
	return runs
}
