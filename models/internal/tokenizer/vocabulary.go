package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A vocabulary is the BPE model. No marker can be reached through it.
type vocabulary struct {
	pieces  string   // every token's bytes, in order of id
	offsets []uint32 // id's are pieces[offsets[id]:offsets[id+1]]

	bytes       [256]int32       // each byte's token, or none
	characters  map[rune]int32   // nil if byte-level
	merges      map[uint64]merge // by pair of ids
	whole       map[string]int32 // the words that skip merging, if any do
	joined      map[uint64]bool  // pairs of characters that some merge joins; nil if not worked out
	unknown     int32
	fuseUnknown bool
}

type merge struct{ rank, id int32 }

func pair(left, right int32) uint64 { return uint64(uint32(left))<<32 | uint64(uint32(right)) }

// byteLetters is GPT-2's alphabet: a visible Latin-1 byte stands for itself, and
// the others take the code points from 256 on. letterBytes is its inverse.
var byteLetters, letterBytes = func() (letters [256]rune, bytes [256 + 68]byte) {
	next := rune(256)
	for b := range rune(256) {
		letters[b] = b
		if b <= ' ' || 0x7F <= b && b <= 0xA0 || b == 0xAD {
			letters[b] = next
			next++
		}
		bytes[letters[b]] = byte(b)
	}
	return letters, bytes
}()

func newVocabulary(d *Description, added []AddedToken) (*vocabulary, error) {
	if len(d.Tokens) == 0 {
		return nil, errors.New("the vocabulary is empty")
	}
	ids := make(map[string]int32, len(d.Tokens))
	for id, token := range d.Tokens {
		if token != "" {
			ids[token] = int32(id)
		}
	}
	size := len(d.Tokens)
	if len(added) > 0 {
		size = max(size, int(added[len(added)-1].ID)+1)
	}
	marker := make([]bool, size)
	for _, token := range added {
		marker[token.ID] = token.isMarker()
	}

	v := &vocabulary{unknown: none, fuseUnknown: d.FuseUnknown}
	if d.Unknown != "" {
		v.unknown = d.id(d.Unknown)
		if v.unknown == none {
			return nil, fmt.Errorf("the unknown token %q is not in the vocabulary", d.Unknown)
		}
	}
	byteOf := v.findAlphabet(d, ids, marker)
	v.spellPieces(d, added, byteOf, size)
	if d.IgnoreMerges {
		v.whole = make(map[string]int32, len(d.Tokens))
		for id, token := range d.Tokens {
			if marker[id] {
				continue
			}
			if d.ByteLevel {
				v.whole[v.piece(int32(id))] = int32(id)
			} else {
				v.whole[strings.Clone(token)] = int32(id)
			}
		}
	}
	return v, v.addMerges(d, ids, marker, byteOf)
}

// findAlphabet finds the tokens that words start out as. It returns the byte
// that each fallback token stands for.
func (v *vocabulary) findAlphabet(d *Description, ids map[string]int32, marker []bool) map[int32]byte {
	byteOf := map[int32]byte{}
	for b := range v.bytes {
		v.bytes[b] = none
		if id, found := ids[string(byteLetters[b])]; found && d.ByteLevel {
			v.bytes[b] = id
		} else if id, found := ids[fmt.Sprintf("<0x%02X>", b)]; found && d.ByteFallback {
			v.bytes[b] = id
			byteOf[id] = byte(b)
		}
	}
	if !d.ByteLevel {
		v.characters = map[rune]int32{}
		for id, token := range d.Tokens {
			if r, size := utf8.DecodeRuneInString(token); size > 0 && size == len(token) && !marker[id] {
				v.characters[r] = int32(id)
			}
		}
	}
	return byteOf
}

// spellPieces works out each token's bytes. added is in order of id.
func (v *vocabulary) spellPieces(d *Description, added []AddedToken, byteOf map[int32]byte, size int) {
	space := cmp.Or(d.SpaceSymbol, d.Metaspace, " ")
	var pieces []byte
	v.offsets = make([]uint32, size+1)
	for id := range int32(size) {
		b, isByte := byteOf[id]
		isAdded := len(added) > 0 && added[0].ID == id
		switch {
		case isByte:
			pieces = append(pieces, b)
		case isAdded && !added[0].Special:
			pieces = append(pieces, strings.ReplaceAll(added[0].Content, space, " ")...)
		case isAdded || int(id) >= len(d.Tokens):
		case d.ByteLevel:
			pieces = appendBytes(pieces, d.Tokens[id])
		default:
			pieces = append(pieces, strings.ReplaceAll(d.Tokens[id], space, " ")...)
		}
		if isAdded {
			added = added[1:]
		}
		v.offsets[id+1] = uint32(len(pieces))
	}
	v.pieces = string(pieces)
}

// appendBytes appends the bytes that token spells in GPT-2's alphabet. A token
// that is not in that alphabet stands for itself.
func appendBytes(bytes []byte, token string) []byte {
	start := len(bytes)
	for _, r := range token {
		if int(r) >= len(letterBytes) || byteLetters[letterBytes[r]] != r {
			return append(bytes[:start], token...)
		}
		bytes = append(bytes, letterBytes[r])
	}
	return bytes
}

func (v *vocabulary) addMerges(d *Description, ids map[string]int32, marker []bool, byteOf map[int32]byte) error {
	v.merges = make(map[uint64]merge, len(d.Merges))
	if !d.ByteLevel && !d.IgnoreMerges && len(d.Patterns) == 0 {
		v.joined = map[uint64]bool{}
	}
	var text []byte
	var id int32
	for rank, parts := range d.Merges {
		text = append(append(text[:0], parts[0]...), parts[1]...)
		left, hasLeft := ids[parts[0]]
		right, hasRight := ids[parts[1]]
		// Training numbers tokens as it merges them, which saves the coldest look-up.
		id++
		hasResult := int(id) < len(d.Tokens) && d.Tokens[id] == string(text)
		if !hasResult {
			id, hasResult = ids[string(text)]
		}
		if !hasLeft || !hasRight || !hasResult {
			return fmt.Errorf("merge %d, of %q and %q, needs a token that is not in the vocabulary", rank+1, parts[0], parts[1])
		}
		if marker[id] {
			continue
		}
		v.merges[pair(left, right)] = merge{int32(rank), id}
		if v.joined != nil {
			v.joined[pair(lastRune(parts[0]), firstRune(parts[1]))] = true
			_, leftByte := byteOf[left]
			_, rightByte := byteOf[right]
			if leftByte || rightByte || left == v.unknown || right == v.unknown {
				v.joined = nil // these tokens are not spelt as the text is
			}
		}
	}
	return nil
}

func (v *vocabulary) size() int { return len(v.offsets) - 1 }

func (v *vocabulary) piece(id int32) string {
	if id < 0 || int(id) >= v.size() {
		return ""
	}
	return v.pieces[v.offsets[id]:v.offsets[id+1]]
}

// splitUnmergeable cuts text between characters that no merge joins, which changes
// no token. SentencePiece has no words, and would otherwise have to merge a
// whole prompt at once, and again for each completion.
func (v *vocabulary) splitUnmergeable(text string) []string {
	if v.joined == nil {
		return []string{text}
	}
	var words []string
	start, previous := 0, rune(0)
	for at, r := range text {
		if at > 0 && !v.joined[pair(previous, r)] && v.canSpell(previous) && v.canSpell(r) {
			words = append(words, text[start:at])
			start = at
		}
		previous = r
	}
	return append(words, text[start:])
}

// canSpell reports whether r is sure not to become the unknown token, which
// fuses with its like, or to be left out, which lets its neighbours meet.
func (v *vocabulary) canSpell(r rune) bool {
	_, known := v.characters[r]
	return r != utf8.RuneError && (known || v.hasBytes(string(r)))
}

func (v *vocabulary) hasBytes(character string) bool {
	for i := range len(character) {
		if v.bytes[character[i]] == none {
			return false
		}
	}
	return true
}

// appendLetters appends the tokens that word is before any merge.
func (v *vocabulary) appendLetters(ids []int32, word string) []int32 {
	for at := 0; at < len(word); {
		r, size := utf8.DecodeRuneInString(word[at:])
		character := word[at : at+size]
		at += size
		id, known := v.characters[r]
		switch {
		case known && !invalid(r, size):
			ids = append(ids, id)
		case invalid(r, size) && !v.hasBytes(character):
			ids = v.appendLetters(ids, string(utf8.RuneError))
		case v.characters == nil || v.hasBytes(character):
			for i := range size {
				if id := v.bytes[character[i]]; id != none {
					ids = append(ids, id)
				} else {
					ids = v.appendUnknown(ids)
				}
			}
		default:
			ids = v.appendUnknown(ids)
		}
	}
	return ids
}

func (v *vocabulary) appendUnknown(ids []int32) []int32 {
	if v.unknown == none || v.fuseUnknown && len(ids) > 0 && ids[len(ids)-1] == v.unknown {
		return ids
	}
	return append(ids, v.unknown)
}
