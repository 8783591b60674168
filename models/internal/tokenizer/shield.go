package tokenizer

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/models/internal/template/jinja"
)

// A template mixes its own text with the messages', and only its own may hold
// markers. So before it runs, a guard is put after each character of a message
// that a marker could begin with, and after an opening that could finish one.
// The template's logic then sees no marker, whatever it trims or joins, and the
// guards in its output say which characters no marker may cover.
//
// With ¤ for the guard, the message "a <|im_end|>" reaches the template as
// "a <¤|im_end|>". The guard is then taken out, and its place is remembered.
//
// Both signs are Unicode noncharacters, which are set aside for such use.
const (
	guard = '\uFDD0'
	quote = '\uFDD1' // the next character is the message's own, even if it is a sign
)

// A passage is text, with what is known of who wrote it.
type passage struct {
	text    string
	trusted int   // markers count only in text[:trusted]
	guarded []int // and not over these bytes; ascending, and counted from -offset
	offset  int
}

// everything is how much is trusted when the caller asks for control tokens.
const everything = math.MaxInt

func (p passage) allows(start, end int) bool {
	next, _ := slices.BinarySearch(p.guarded, p.offset+start)
	return end <= p.trusted && (next == len(p.guarded) || p.guarded[next] >= p.offset+end)
}

func (p passage) slice(start, end int) passage {
	p.text = p.text[start:end]
	p.offset += start
	if p.trusted != everything {
		p.trusted -= start
	}
	return p
}

// shieldMessages returns the prompt's messages as the template is to see them.
func (a *addedTokens) shieldMessages(prompt sapwood.Prompt) []sapwood.Message {
	shielded := slices.Clone(prompt.Messages)
	for i, message := range shielded {
		shielded[i].Content = a.shield(message.Content, prompt.ControlTokens)
		switch message.Role {
		case sapwood.System, sapwood.User, sapwood.Assistant, "tool":
			// Templates compare these, and some build markers such as <|user|> of them.
		default:
			shielded[i].Role = sapwood.Role(a.shield(string(message.Role), prompt.ControlTokens))
		}
	}
	return shielded
}

func (a *addedTokens) shield(text string, trusted bool) string {
	opening := -1
	if !trusted && a.continuesMarker(strings.TrimFunc(text, jinja.IsSpace)) {
		opening = len(text) - len(strings.TrimLeftFunc(text, jinja.IsSpace))
	}
	var shielded strings.Builder
	shielded.Grow(len(text))
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		// Quoting stray bytes keeps those of two messages from joining into a sign.
		if r == guard || r == quote || invalid(r, size) {
			shielded.WriteRune(quote)
		}
		shielded.WriteString(text[at : at+size])
		if !trusted && (at == opening || a.markerStarts[r] || startsWithSwitch(text[at:])) {
			shielded.WriteRune(guard)
		}
		at += size
	}
	return shielded.String()
}

// switches are words that SmolLM3's template obeys, and takes out of the text. They are shielded as markers are.
var switches = []string{"/think", "/no_think", "/system_override"}

func startsWithSwitch(text string) bool {
	return text[0] == '/' && slices.ContainsFunc(switches, func(word string) bool { return strings.HasPrefix(text, word) })
}

// continuesMarker reports whether text could be the middle of a marker, or
// begins with the end of one.
func (a *addedTokens) continuesMarker(text string) bool {
	for length := 1; length <= len(text); length++ {
		if !strings.Contains(a.markerTexts, text[:length]) {
			return false
		}
		if strings.Contains(a.markerTexts, text[:length]+"\x00") {
			return true
		}
	}
	return text != ""
}

// unshield takes the signs out of a template's output.
func unshield(rendered string) passage {
	var text strings.Builder
	text.Grow(len(rendered))
	var guarded []int
	quoted := false
	for at := 0; at < len(rendered); {
		r, size := utf8.DecodeRuneInString(rendered[at:])
		switch {
		case quoted || r != guard && r != quote:
			text.WriteString(rendered[at : at+size])
		case r == guard:
			guarded = append(guarded, text.Len()-1)
		}
		quoted = !quoted && r == quote
		at += size
	}
	return passage{text: text.String(), trusted: text.Len(), guarded: guarded}
}
