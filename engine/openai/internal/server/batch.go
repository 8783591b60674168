package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// A batch gathers the choices of one request, or streams their parts.
type batch[Choice any] struct {
	*exchange
	settings *wire.Sampling

	mutex    sync.Mutex
	response wire.Response[Choice]
}

func newBatch[Choice any](h *handler, x *exchange, settings *wire.Sampling, idPrefix, object string) *batch[Choice] {
	return &batch[Choice]{exchange: x, settings: settings, response: wire.Response[Choice]{
		ID: idPrefix + rand.Text(), Object: object, Created: x.began.Unix(), Model: h.name(),
	}}
}

// run makes n choices for each prompt, a few at a time, and answers. In a stream, what
// choose returns is the last part of its choice.
func (b *batch[Choice]) run(prompts int, choose func(ctx context.Context, index int) (Choice, sapwood.Usage, error)) error {
	n := valueOr(b.settings.N, 1)
	choices := make([]Choice, prompts*n)
	group, ctx := errgroup.WithContext(b.request.Context())
	group.SetLimit(choicesAtOnce)
	for i := range choices {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			var usage sapwood.Usage
			choices[i], usage, err = choose(ctx, i)
			b.add(usage, i%n == 0)
			if err != nil || !b.settings.Stream {
				return err
			}
			return b.send(choices[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	b.response.Usage = wire.UsageOf(b.usage)
	if !b.settings.Stream {
		b.response.Choices = choices
		return b.answer(b.response)
	}
	if valueOr(b.settings.StreamOptions, wire.StreamOptions{}).IncludeUsage {
		b.response.Choices = []Choice{}
		if err := b.event(b.response); err != nil {
			return err
		}
	}
	return b.eventOf([]byte("[DONE]"))
}

// add counts a prompt once, however many choices it has.
func (b *batch[Choice]) add(usage sapwood.Usage, first bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.usage.CompletionTokens += usage.CompletionTokens
	if first {
		b.usage.PromptTokens += usage.PromptTokens
		b.usage.CachedTokens += usage.CachedTokens
	}
}

func (b *batch[Choice]) send(part Choice) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	event := b.response
	event.Choices = []Choice{part}
	return b.event(event)
}

// A draft is what a model has written, and the client is yet to be sent.
type draft struct {
	text, reasoning strings.Builder
	tokens          []sapwood.Token
	top             [][]sapwood.Token
}

// receive adds a chunk to a choice's draft and, in a stream, sends what take makes of that.
func (b *batch[Choice]) receive(chunk sapwood.Chunk, d *draft, take func() Choice) error {
	b.mutex.Lock()
	b.firstToken = cmp.Or(b.firstToken, time.Since(b.began))
	b.mutex.Unlock()
	d.text.WriteString(chunk.Text)
	d.reasoning.WriteString(chunk.Reasoning)
	d.tokens = append(d.tokens, chunk.Tokens...)
	d.top = append(d.top, chunk.Top...)
	if !b.settings.Stream {
		return nil
	}
	return b.send(take())
}

// topAt returns the alternatives to a token, if any were asked for.
func (d *draft) topAt(i int) []sapwood.Token {
	if i >= len(d.top) {
		return nil
	}
	return d.top[i]
}
