package tokenizer

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isMarker reports whether the token structures a prompt, as <|im_end|> and
// </think> do, and so must never come from a user's text. Other added tokens,
// such as runs of spaces, are ordinary words.
func (a AddedToken) isMarker() bool {
	text := strings.TrimSpace(a.Content)
	bracketed := strings.ContainsRune("<[", firstRune(text)) && strings.ContainsRune(">]", lastRune(text))
	return a.Special || bracketed && len(text) > 2
}

// id returns the id of the token spelt text, or none. It is for a few look-ups.
func (d *Description) id(text string) int32 {
	if text == "" {
		return none
	}
	for _, token := range d.Added {
		if token.Content == text {
			return token.ID
		}
	}
	return int32(slices.Index(d.Tokens, text))
}

// specialIDs is id for all the Special tokens, of which there may be thousands.
func (d *Description) specialIDs() map[string]int32 {
	ids := map[string]int32{}
	for _, text := range d.Special {
		ids[text] = none
	}
	for _, token := range d.Added {
		if ids[token.Content] == none {
			ids[token.Content] = token.ID
		}
	}
	if slices.Contains(slices.Collect(maps.Values(ids)), none) {
		for id, text := range d.Tokens {
			if ids[text] == none {
				ids[text] = int32(id)
			}
		}
	}
	return ids
}

// allAdded returns the added tokens, with the Special ones made control tokens.
func (d *Description) allAdded() ([]AddedToken, error) {
	byID := map[int32]AddedToken{}
	for _, token := range d.Added {
		if token.ID < 0 || token.ID >= maxTokens {
			return nil, fmt.Errorf("the added token %q has the id %d, outside 0 to %d", token.Content, token.ID, maxTokens-1)
		}
		if token.Content != "" {
			byID[token.ID] = token
		}
	}
	for text, id := range d.specialIDs() {
		// A letter of the alphabet, such as a pad token "!", must stay one.
		if id != none && utf8.RuneCountInString(text) > 1 {
			token := byID[id]
			token.ID = id
			token.Content = text
			token.Special = true
			byID[id] = token
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b AddedToken) int { return cmp.Compare(a.ID, b.ID) }), nil
}

type addedTokens struct {
	raw, normalized   matcher       // by the stage at which they are looked for
	markers           matcher       // of both stages, as they are written
	normalizedMarkers bool          // there are some
	markerTexts       string        // every marker, each followed by a NUL
	markerStarts      map[rune]bool // their first visible characters

	strips bool           // some token swallows white space
	joins  [256][256]bool // a token may hold, or depend on, these two bytes in a row
}

func newAddedTokens(tokens []AddedToken, normalizer normalizer) *addedTokens {
	a := &addedTokens{markerStarts: map[rune]bool{}}
	var markerTexts strings.Builder
	for _, token := range tokens {
		a.strips = a.strips || token.LeftStrip || token.RightStrip
		a.noteJoins(token.Content, token.SingleWord)
		if token.Normalized {
			text := normalizer.prepend + normalizer.apply(token.Content)
			a.normalized.add(text, token)
			a.noteJoins(text, token.SingleWord)
		} else {
			a.raw.add(token.Content, token)
		}
		if token.isMarker() {
			a.markers.add(token.Content, AddedToken{ID: token.ID, Content: token.Content, Special: true})
			a.normalizedMarkers = a.normalizedMarkers || token.Normalized
			// A guard after white space would keep templates from trimming it.
			a.markerStarts[firstRune(cmp.Or(strings.TrimSpace(token.Content), token.Content))] = true
			markerTexts.WriteString(token.Content + "\x00")
		}
	}
	a.markerTexts = markerTexts.String()
	return a
}

func (a *addedTokens) noteJoins(text string, singleWord bool) {
	for i := 1; i < len(text); i++ {
		a.joins[text[i-1]][text[i]] = true
	}
	if singleWord {
		for other := range 256 {
			a.joins[other][text[0]] = true
			a.joins[text[len(text)-1]][other] = true
		}
	}
}

// mayJoin reports whether an added token could reach from left into right.
func (a *addedTokens) mayJoin(left, right string) bool {
	return a.joins[left[len(left)-1]][right[0]] ||
		a.strips && (unicode.IsSpace(lastRune(left)) || unicode.IsSpace(firstRune(right)))
}

// A permission says whether text[start:end] may be read as a marker.
type permission func(start, end int) bool

func anywhere(_, _ int) bool { return true }
func nowhere(_, _ int) bool  { return false }

// A matcher finds added tokens in text.
type matcher struct {
	// tokens have as Content the text that is looked for, and as Special whether
	// they need permission.
	tokens  map[string]*AddedToken
	lengths [256][]int // of the tokens that begin with each byte, ascending
}

func (m *matcher) add(text string, token AddedToken) {
	if m.tokens == nil {
		m.tokens = map[string]*AddedToken{}
	}
	token.Special = token.isMarker()
	token.Content = text
	m.tokens[text] = &token
	if at, found := slices.BinarySearch(m.lengths[text[0]], len(text)); !found {
		m.lengths[text[0]] = slices.Insert(m.lengths[text[0]], at, len(text))
	}
}

// longest returns the longest permitted token that begins at start, or nil.
func (m *matcher) longest(text string, start int, allows permission) *AddedToken {
	if start >= len(text) {
		return nil
	}
	for _, length := range slices.Backward(m.lengths[text[start]]) {
		end := start + length
		if end > len(text) {
			continue
		}
		token := m.tokens[text[start:end]]
		if token != nil && (!token.Special || allows(start, end)) {
			return token
		}
	}
	return nil
}

// A span is an added token, or a stretch of other text whose id is none.
type span struct {
	start, end int
	id         int32
}

// cut yields all of text as spans, none of them an empty stretch.
func (m *matcher) cut(text string, allows permission) iter.Seq[span] {
	return func(yield func(span) bool) {
		done := 0
		for at := 0; at < len(text) && m.tokens != nil; {
			token := m.longest(text, at, allows)
			if token == nil {
				at++
				continue
			}
			start, end := at, at+len(token.Content)
			at = end
			if token.SingleWord && (inWord(lastRune(text[:start])) || inWord(firstRune(text[end:]))) {
				continue
			}
			if token.LeftStrip && start > done {
				start = done + len(strings.TrimRightFunc(text[done:start], unicode.IsSpace))
			}
			if token.RightStrip {
				end = len(text) - len(strings.TrimLeftFunc(text[max(end, done):], unicode.IsSpace))
			}
			if start > done && !yield(span{done, start, none}) {
				return
			}
			if !yield(span{start, end, token.ID}) {
				return
			}
			done = end
		}
		if done < len(text) {
			yield(span{done, len(text), none})
		}
	}
}

// inWord is Unicode's \w.
func inWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control)
}
