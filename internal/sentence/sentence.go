// Package sentence splits text into sentences while it is being written.
//
// A sentence is a stretch of the text, unchanged but for the space around it.
// It is never empty, never spans lines, and holds at most [MaxBytes].
package sentence

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// MaxBytes bounds a sentence, at about 20 seconds of English. A longer run is
// cut after a clause, or else at a space.
const MaxBytes = 300

// Split returns the sentences of text.
func Split(text string) []string {
	var splitter Splitter
	return append(splitter.Write(text), splitter.Flush()...)
}

// A Splitter splits text that arrives in pieces. Where the pieces are cut, even
// inside a character, makes no difference. The zero value is ready to use.
type Splitter struct {
	pending []byte // the unfinished sentence, from its first non-space
	partial string // the first bytes of an unfinished character
}

// Write adds a piece of text, and returns the sentences that it completes.
func (s *Splitter) Write(piece string) []string {
	var sentences []string
	text := s.partial + piece
	for utf8.FullRuneInString(text) {
		next, size := utf8.DecodeRuneInString(text)
		sentences = s.add(sentences, next, text[:size])
		text = text[size:]
	}
	s.partial = text
	return sentences
}

// Flush ends the text, returns what is left of it, and readies s for another.
func (s *Splitter) Flush() []string {
	var sentences []string
	if s.partial != "" {
		sentences = s.add(sentences, utf8.RuneError, s.partial)
		s.partial = ""
	}
	return s.cut(sentences, len(s.pending))
}

// add takes one character. Its bytes come too, since they may not be valid.
func (s *Splitter) add(sentences []string, next rune, encoded string) []string {
	if endsBefore(s.pending, next) {
		sentences = s.cut(sentences, len(s.pending))
	}
	for len(s.pending)+len(encoded) > MaxBytes {
		sentences = s.cut(sentences, pause(s.pending))
	}
	if len(s.pending) > 0 || !unicode.IsSpace(next) {
		s.pending = append(s.pending, encoded...)
	}
	return sentences
}

// cut moves the first n pending bytes to sentences.
func (s *Splitter) cut(sentences []string, n int) []string {
	if sentence := bytes.TrimSpace(s.pending[:n]); len(sentence) > 0 {
		sentences = append(sentences, string(sentence))
	}
	s.pending = append(s.pending[:0], bytes.TrimLeftFunc(s.pending[n:], unicode.IsSpace)...)
	return sentences
}

// pause returns the best place to cut a run that is too long.
func pause(run []byte) int {
	clause := 0
	for _, mark := range []string{", ", "; ", ": ", "，", "、", "；"} {
		if at := bytes.LastIndex(run, []byte(mark)); at >= 0 {
			clause = max(clause, at+len(mark))
		}
	}
	if clause > len(run)/3 {
		return clause
	}
	if space := bytes.LastIndexFunc(run, unicode.IsSpace); space > 0 {
		return space
	}
	if tag := bytes.LastIndexByte(run, '<'); tag > 0 { // half of one would be taken for words
		return tag
	}
	return len(run)
}
