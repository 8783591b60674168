// Package numerals finds numbers in English text, as people say and type them.
//
//	room three oh five      305
//	twenty first            21, an ordinal
//	1 1/2, 5k, 1.500,50     1.5, 5000, 1500.5
//	at seven thirty, 7:30   doubtful: there is a number, but not one sure reading of it
package numerals

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

// A Numeral is a number, and the bytes of the text that it takes.
type Numeral struct {
	Value      float64
	Start, End int
	Ordinal    bool
	// Doubtful says that the words have several readings, or are no single number, as
	// a date is not. Value is then zero.
	Doubtful bool
}

// maxExact is the size past which a float64 loses digits.
const maxExact = 1 << 53

// labels are the nouns that come before a number to name something, as in "room 12".
var labels = strings.Fields(`aisle apartment bay bed berth block booth building bus cabin car carriage channel chapter code desk dock
	door exit extension flat flight floor gate house lane level line locker number office option order page pin platform rack room route
	row seat shelf size slot stage station stop suite table terminal track unit ward zone`)

// IsLabel reports whether a noun, in lower case, names things by a number, as "room" does.
func IsLabel(word string) bool { return slices.Contains(labels, word) }

// Find returns the numbers of a text, in order.
func Find(text string) []Numeral {
	var found []Numeral
	for _, phrase := range phrases(text) {
		p := parser{text: text, words: phrase}
		for p.next < len(phrase) {
			numeral, ok := p.numeral()
			if ok {
				found = append(found, numeral)
			}
		}
	}
	return found
}

// A word is a run of letters, or a figure such as 1,200.5.
type word struct {
	text       string // in lower case
	gap        string // what stands between it and the word before
	start, end int
}

var wordPattern = regexp.MustCompile(`\d+(?:[.,'’:/⁄\x{a0}\x{2009}\x{202f}]\d+)*(?:[eE][-+]?\d+)?|\p{No}|\pL[\pL\d]*(?:['’]\pL+)?`)

// phrases splits a text at the punctuation that no number spans.
func phrases(text string) [][]word {
	var all [][]word
	var previous word
	for _, span := range wordPattern.FindAllStringIndex(text, -1) {
		current := word{text: strings.ToLower(text[span[0]:span[1]]), gap: text[previous.end:span[0]], start: span[0], end: span[1]}
		if len(all) == 0 || !joins(previous, current) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], current)
		previous = current
	}
	return all
}

func joins(before, after word) bool {
	switch strings.Trim(after.gap, " \t\u00a0") {
	case "":
		return true
	case "-", "‑":
		return len(after.gap) == len(strings.TrimSpace(after.gap))
	case ",": // one thousand, two hundred
		return scales[before.text] >= 1000 && !isFigure(after.text)
	}
	return false
}

// A parser reads the numerals of one phrase.
type parser struct {
	text  string
	words []word
	next  int // the first word that has not been read

	// Of the numeral that is being read:
	first             int // its first word
	ordinal, doubtful bool
}

// peek returns the word at an offset from the next, or "" outside the phrase.
func (p *parser) peek(offset int) string { return p.wordAt(p.next + offset) }

func (p *parser) wordAt(index int) string {
	if index < 0 || index >= len(p.words) {
		return ""
	}
	return p.words[index].text
}

// accept reads the next words if they are these.
func (p *parser) accept(words ...string) bool {
	for i, word := range words {
		if p.peek(i) != word {
			return false
		}
	}
	p.next += len(words)
	return true
}

// numeral reads one numeral, or else passes over one word.
func (p *parser) numeral() (Numeral, bool) {
	p.first = p.next
	p.ordinal = false
	p.doubtful = false

	negative := p.accept("minus") || p.accept("negative")
	value, ok := p.amount()
	if !ok || p.isPronoun() {
		p.next = p.first + 1
		return Numeral{}, false
	}
	if p.accept("below", "zero") {
		negative = true
	}
	p.checkNeighbours()

	start, typedMinus := p.typedStart()
	if negative || typedMinus {
		value = 0 - value // -value would make a negative zero
	}
	numeral := Numeral{Value: value, Start: start, End: p.words[p.next-1].end, Ordinal: p.ordinal}
	if p.doubtful || !(math.Abs(value) <= maxExact) {
		numeral.Value = 0
		numeral.Doubtful = true
	}
	return numeral, true
}
