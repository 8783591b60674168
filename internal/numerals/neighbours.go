package numerals

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var (
	determiners = strings.Fields("a an another any each every her his my no our some that the their this which your")
	// These end a noun phrase, so that a determiner before them is not that of a "one" after.
	phraseEnds = strings.Fields("am and are at be but for have in is just like make makes need not of on only or to want was with")
	vague      = strings.Fields("couple few many several some")
	nonCounts  = strings.Fields("another day moment question sec thing")
)

// isPronoun reports whether the numeral is a "one" that counts nothing, as in "the blue
// one" and "one more thing".
func (p *parser) isPronoun() bool {
	if p.next != p.first+1 || p.peek(-1) != "one" || IsLabel(p.peek(-2)) {
		return false
	}
	noun := p.peek(0)
	if noun == "more" || noun == "last" || noun == "other" {
		noun = p.peek(1)
	}
	if slices.Contains(nonCounts, noun) && (noun != "day" || !endsNumber(p.peek(1))) {
		return true
	}
	if p.peek(-2) == "that" && p.peek(-3) == "make" || p.peek(-2) == "the" && p.peek(-3) == "just" && endsNumber(noun) {
		return false
	}
	const longestNounPhrase = 4
	for index := p.first - 1; index >= p.first-longestNounPhrase; index-- {
		word := p.wordAt(index)
		if slices.Contains(determiners, word) {
			return true
		}
		if word == "" || slices.Contains(phraseEnds, word) {
			break
		}
	}
	return false
}

// checkNeighbours doubts a numeral that the words around it show to be part of something more.
func (p *parser) checkNeighbours() {
	first := p.words[p.first]
	before, after := p.wordAt(p.first-1), p.peek(0)
	isFraction := denominators[p.peek(-1)] > 0 && !p.ordinal
	doubts := []bool{
		// a few hundred
		scales[first.text] > 0 && (slices.Contains(vague, before) || before == "of"),
		// 3 plus 1; 10 minus 2
		before == "plus" || first.text == "minus" && isFigure(before),
		// half past seven; a quarter to five
		after == "past" || before == "past" || isFraction && after == "to",
		// an hour and a half
		isFraction && before == "and",
		//
		first.gap == "-" && before != "" && !IsLabel(before) && isFigure(first.text) && !isFigure(before),
		// 2x3; 10²
		p.isGlued() && strings.ContainsFunc(after, func(r rune) bool { return isFigure(string(r)) }),
		// twnety five; two hundrd
		isMisspelt(before) || isMisspelt(after),
	}
	if slices.Contains(doubts, true) {
		p.doubtful = true
	}
}

var longNumberWords = slices.Concat(tens, []string{"hundred", "thousand", "million"})

// isMisspelt reports whether a word is nearly one of those that build larger numbers.
func isMisspelt(word string) bool {
	if len(word) < 5 || len(word) > 10 {
		return false
	}
	if _, _, isNumber := oneWord(word); isNumber || scales[word] > 0 {
		return false
	}
	return slices.ContainsFunc(longNumberWords, func(right string) bool {
		distance := levenshtein.ComputeDistance(word, right)
		return distance == 1 || distance == 2 && sameLetters(word, right)
	})
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
