package engine

import (
	"slices"
	"strings"
	"sync"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/sample"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// An openEncoder is a tokenizer that can leave open the block of reasoning that its
// template ends with. Encode always closes it.
type openEncoder interface {
	EncodeOpen(sapwood.Prompt) ([]int32, error)
}

// encodeForReply returns the tokens of a request's prompt.
func (m *Model) encodeForReply(request sapwood.GenerateRequest) ([]int32, error) {
	prompt := request.Prompt
	if encoder, ok := m.tokenizer.(openEncoder); ok && reasoning.Wanted(request) {
		if err := m.checkInput(prompt, nil); err != nil {
			return nil, err
		}
		ids, err := encoder.EncodeOpen(prompt)
		if err != nil {
			return nil, err
		}
		return m.expandImages(ids, imagesOf(prompt))
	}
	ids, _, err := m.tokenize(prompt, nil)
	return ids, err
}

// tagTokens are the tags of reasoning in a model's vocabulary, found at the first chat.
type tagTokens struct {
	once    sync.Once
	markers map[int32]string           // the tags that are one token, which may have no text of its own
	endings map[reasoning.Tags][]int32 // what closes each kind of block
}

func (m *Model) reasoningTags() *tagTokens {
	t := &m.tags
	t.once.Do(func() {
		t.markers = map[int32]string{}
		t.endings = map[reasoning.Tags][]int32{}
		word := sapwood.Prompt{Text: "a", ControlTokens: true}
		for _, tags := range reasoning.Known {
			t.endings[tags] = m.spellAfter(word, tags.Ending())
			for _, tag := range []string{tags.Open, tags.Close} {
				if ids := m.spellAfter(word, tag); len(ids) == 1 && slices.Contains([]string{"", tag}, m.tokenizer.Piece(ids[0])) {
					t.markers[ids[0]] = tag
				}
			}
		}
	})
	return t
}

// A reasoner keeps the reasoning of one reply out of its text.
type reasoner struct {
	*reasoning.Splitter
	tags   *tagTokens
	text   sample.Text // of the reasoning, which no stop string ends
	budget int         // of the reply's tokens
}

// newReasoner returns nil where there is no reasoning: after literal text, and under a schema.
func (m *Model) newReasoner(request sapwood.GenerateRequest, prompt []int32, room int) *reasoner {
	if len(request.Prompt.Messages) == 0 || request.Schema != nil {
		return nil
	}
	r := &reasoner{tags: m.reasoningTags(), budget: reasoning.Budget(request, room)}
	if start := request.Prompt.ReplyStart; start != "" {
		r.Splitter = reasoning.NewSplitter(reasoning.Unfinished(start))
		return r
	}
	var tail strings.Builder
	for _, id := range prompt[max(0, len(prompt)-reasoning.TailTokens):] {
		if tag, isMarker := r.tags.markers[id]; isMarker {
			tail.WriteString(tag)
		} else {
			tail.WriteString(m.tokenizer.Piece(id))
		}
	}
	open, _ := reasoning.LeftOpen(tail.String())
	r.Splitter = reasoning.NewSplitter(open)
	return r
}

// split takes a token with its text, and whether it is the reply's last.
func (r *reasoner) split(id int32, piece string, last bool) (reasoned, answer string) {
	if tag, isMarker := r.tags.markers[id]; isMarker {
		reasoned, answer = r.WriteMarker(tag)
	} else {
		reasoned, answer = r.Write(piece)
	}
	if last {
		heldReasoning, heldAnswer := r.Flush()
		reasoned += heldReasoning
		answer += heldAnswer
	}
	reasoned, _ = r.text.Write(reasoned)
	return reasoned, answer
}

// inBlock reports whether the model is reasoning. A nil reasoner never is.
func (r *reasoner) inBlock() bool { return r != nil && !r.Inside().IsZero() }

// ending returns the tokens that close the block, or nil unless they leave some of the room.
func (r *reasoner) ending(room int) []int32 {
	if tokens := r.tags.endings[r.Inside()]; len(tokens) < room {
		return tokens
	}
	return nil
}
