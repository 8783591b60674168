package openai

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/choice"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// A tokenServer gives and takes token ids: vLLM, SGLang or llama.cpp.
type tokenServer interface {
	// settings are the sampling fields that it names in its own way, for a chat.
	settings(r sapwood.GenerateRequest) fields
	// textSettings are those for literal text or tokens.
	textSettings(r sapwood.GenerateRequest) (fields, error)

	// tokenizeText adds the token that starts a document, if asked to and the model has one.
	tokenizeText(ctx context.Context, text string, start bool) ([]int, error)
	// tokenizeChat ends with the opening of the assistant's turn.
	tokenizeChat(ctx context.Context, messages []wire.Message) ([]int, error)
	// detokenize spells control tokens too.
	detokenize(ctx context.Context, ids []int) (string, error)
	// readLogProbs fills in the texts' tokens.
	readLogProbs(ctx context.Context, texts []*scoredText) error
}

// tokenizing is the dialect of any tokenServer. It builds prompts from tokens as the engine
// does, so that it can count them, close a block of reasoning, and score.
type tokenizing struct {
	*remote
	server tokenServer

	// These are learned as the model is used.
	endOfTurn    atomic.Pointer[int]
	templateTail atomic.Pointer[templateTail]
}

// requestsAtOnce bounds the texts that one call has tokenized at a time.
const requestsAtOnce = 8

// templateOptions turn reasoning off, as the engine does.
var templateOptions = fields{"enable_thinking": false}

func (s *remote) tokenize(ctx context.Context, request fields) ([]int, error) {
	var answer struct{ Tokens []int }
	request["model"] = s.name
	if err := s.ask(ctx, s.root+"/tokenize", request, &answer); err != nil {
		return nil, err
	}
	if answer.Tokens == nil {
		return nil, errors.New("the answer from /tokenize has no tokens")
	}
	return answer.Tokens, nil
}

// spell returns a text's tokens as they are after an anchor, where SentencePiece adds no
// space. It returns nil if the tokenizer will not keep the two apart.
func (t *tokenizing) spell(ctx context.Context, anchor, text string) ([]int, error) {
	before, err := t.server.tokenizeText(ctx, anchor, false)
	if err != nil {
		return nil, err
	}
	joined, err := t.server.tokenizeText(ctx, anchor+text, false)
	if err != nil || choice.CommonPrefix(before, joined) < len(before) {
		return nil, err
	}
	return joined[len(before):], nil
}

func (t *tokenizing) fit(tokens int) error {
	if t.context > 0 && tokens > t.context {
		return &sapwood.ContextError{Tokens: tokens, Limit: t.context}
	}
	return nil
}

// A tokenizedPrompt has a chat's template tokenized once, and apart from the reply.
type tokenizedPrompt struct {
	sapwood.Prompt
	// These are a chat's tokens up to the assistant's reply, and are empty for literal text.
	open   []int          // as the template lays it out
	block  reasoning.Tags // the reasoning that it ends by opening, if any
	closed []int          // with that block closed
}

// tokenizePrompt takes the completions that the prompt will be joined with.
func (t *tokenizing) tokenizePrompt(ctx context.Context, p sapwood.Prompt, completions []string) (tokenizedPrompt, error) {
	prompt := tokenizedPrompt{Prompt: p}
	if err := t.learnMarkers(ctx, p, completions); err != nil || p.Messages == nil {
		return prompt, err
	}
	ids, err := t.server.tokenizeChat(ctx, messagesOf(t.markers.escapePrompt(p)))
	if err != nil || len(ids) == 0 {
		return prompt, err
	}
	tail, err := t.tailOf(ctx, ids)
	if err != nil {
		return prompt, err
	}
	prompt.open = ids
	prompt.block = tail.block
	prompt.closed = slices.Concat(ids[:len(ids)-1], tail.closing)
	return prompt, nil
}

// join returns the tokens of a prompt and a completion, which is never inside reasoning.
func (t *tokenizing) join(ctx context.Context, p tokenizedPrompt, completion string) ([]int, error) {
	text := t.markers.escape(p.Prompt, p.Text+p.ReplyStart+completion)
	if text == "" && p.closed != nil {
		return p.closed, nil
	}
	ids, err := t.server.tokenizeText(ctx, text, p.closed == nil)
	return slices.Concat(p.closed, ids), err
}

// A templateTail is what is known of the chats that end with some tokens.
type templateTail struct {
	last    []int
	block   reasoning.Tags // that they open, if any
	closing []int          // in place of the very last token, which may join with the text that closes the block
}

// tailOf asks the server only if a chat ends otherwise than the one before. Its last few
// tokens are the template's own, and seldom change.
func (t *tokenizing) tailOf(ctx context.Context, ids []int) (*templateTail, error) {
	last := slices.Clone(ids[max(0, len(ids)-4):])
	if known := t.templateTail.Load(); known != nil && slices.Equal(known.last, last) {
		return known, nil
	}
	text, err := t.server.detokenize(ctx, ids[max(0, len(ids)-reasoning.TailTokens):])
	if err != nil && !hasStatus(err, http.StatusNotFound) { // a gateway may hide the route
		return nil, err
	}
	block, closing := reasoning.LeftOpen(text)
	tail := &templateTail{last: last, block: block, closing: last[len(last)-1:]}
	if !block.IsZero() {
		lastToken, err := t.server.detokenize(ctx, tail.closing)
		if err != nil {
			return nil, err
		}
		if tail.closing, err = t.spell(ctx, "1", lastToken+closing); err != nil {
			return nil, err
		}
		if tail.closing == nil {
			return nil, cannot("the model's chat template opens %s, and its tokenizer cannot close it", block.Open)
		}
	}
	t.templateTail.Store(tail)
	return tail, nil
}
