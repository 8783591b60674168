package openai

import (
	"context"
	"net/http"
	"slices"

	"github.com/sapwood/sapwood/internal/reasoning"
)

// A chatHead is a chat's tokens up to the assistant's reply.
type chatHead struct {
	open   []int          // as the template lays it out
	block  reasoning.Tags // the reasoning that it ends by opening, if any
	closed []int          // with that block closed
}

// tokenizeHead is for the servers that tokenize.
func (m *Model) tokenizeHead(ctx context.Context, messages []wireMessage) (chatHead, error) {
	ids, err := m.tokenizeChat(ctx, messages)
	if err != nil || len(ids) == 0 {
		return chatHead{}, err
	}
	// The last few tokens are the template's own, and seldom change.
	last := ids[max(0, len(ids)-4):]
	tail := m.templateTail.Load()
	if tail == nil || !slices.Equal(tail.last, last) {
		if tail, err = m.readTail(ctx, ids); err != nil {
			return chatHead{}, err
		}
		tail.last = slices.Clone(last)
		m.templateTail.Store(tail)
	}
	if tail.block.IsZero() {
		return chatHead{open: ids, closed: ids}, nil
	}
	return chatHead{open: ids, block: tail.block, closed: slices.Concat(ids[:len(ids)-1], tail.closing)}, nil
}

// A templateTail is what is known of the chats that end with some tokens.
type templateTail struct {
	last    []int
	block   reasoning.Tags
	closing []int // in place of the last token, which may join with what follows it
}

func (m *Model) readTail(ctx context.Context, ids []int) (*templateTail, error) {
	text, err := m.detokenize(ctx, ids[max(0, len(ids)-reasoning.TailTokens):])
	if hasStatus(err, http.StatusNotFound) { // behind a gateway
		return &templateTail{}, nil
	}
	block, closing := reasoning.LeftOpen(text)
	if err != nil || block.IsZero() {
		return &templateTail{}, err
	}
	lastToken, err := m.detokenize(ctx, ids[len(ids)-1:])
	if err != nil {
		return nil, err
	}
	tokens, err := m.spell(ctx, "1", lastToken+closing)
	if err == nil && tokens == nil {
		err = cannot("the model's chat template opens %s, and its tokenizer cannot close it", block.Open)
	}
	return &templateTail{block: block, closing: tokens}, err
}
