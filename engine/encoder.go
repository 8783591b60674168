package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/engine/internal/encoder"
	"github.com/sapwood/sapwood/internal/disk/kept"
)

// An Encoder is an open sentence encoder. It is safe for concurrent use.
type Encoder struct {
	model    *encoder.Model
	tokenize func(text string) []int32
	store    *kept.Store  // nil if nothing is kept on disk
	fixed    Stats        // those that are known at OpenEncoder
	computed atomic.Int64 // tokens
	closed   atomic.Bool
}

var (
	_ sapwood.Embedder = (*Encoder)(nil)
	_ sapwood.Embedder = (*Model)(nil)
)

// Embed implements [sapwood.Embedder]. On one CPU, a text has the same bits alone or among others.
//
// A call with one text, or with up to 128 tokens in all, is as urgent as a decision. A longer
// one gives way to decisions.
func (e *Encoder) Embed(ctx context.Context, request sapwood.EmbedRequest) (sapwood.Embeddings, error) {
	if e.closed.Load() {
		return sapwood.Embeddings{}, sapwood.ErrClosed
	}
	var usage sapwood.Usage
	texts := make([][]int32, len(request.Texts))
	for i, text := range request.Texts {
		tokens, err := e.tokens(ctx, text)
		if err != nil {
			return sapwood.Embeddings{}, fmt.Errorf("embed text %d: %w", i+1, err)
		}
		texts[i] = tokens
		usage.PromptTokens += len(tokens)
	}
	var key string
	if request.Keep {
		key = fmt.Sprint("vectors ", texts)
		if vectors, found := e.restore(key, len(texts)); found {
			usage.CachedTokens = usage.PromptTokens
			return sapwood.Embeddings{Vectors: vectors, Usage: usage}, nil
		}
	}
	vectors, err := e.model.Embed(ctx, texts)
	if err != nil {
		return sapwood.Embeddings{}, err
	}
	for _, vector := range vectors {
		if math.IsNaN(float64(vector[0])) { // normalising spreads a NaN to every value
			return sapwood.Embeddings{}, errNotFinite
		}
	}
	e.computed.Add(int64(usage.PromptTokens))
	if request.Keep {
		e.store.Put(key, encodeRows(vectors))
	}
	return sapwood.Embeddings{Vectors: vectors, Usage: usage}, nil
}

// restore returns the vectors that an earlier call kept.
func (e *Encoder) restore(key string, count int) (vectors [][]float32, found bool) {
	data, found := e.store.Get(key)
	if !found {
		return nil, false
	}
	for range count {
		vectors = append(vectors, make([]float32, e.model.Width()))
	}
	return vectors, decodeRows(vectors, data)
}

func (e *Encoder) tokens(ctx context.Context, text string) ([]int32, error) {
	limit := e.fixed.Context
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(text) > max(bytesAlwaysCounted, mostBytesAToken*limit) {
		return nil, &sapwood.ContextError{Limit: limit}
	}
	tokens := e.tokenize(text)
	if len(tokens) > limit {
		return nil, &sapwood.ContextError{Tokens: len(tokens), Limit: limit}
	}
	return tokens, nil
}

// Stats returns the figures so far. Its cache holds keys and values only during a pass.
func (e *Encoder) Stats() Stats {
	stats := e.fixed
	for _, loaded := range []*device.Loaded{e.model.Short, e.model.Bulk} {
		work := loaded.Lane.Stats()
		stats.Passes += work.Passes
		stats.BusyTime += work.Busy
	}
	stats.ComputedTokens = e.computed.Load()
	return stats
}

// Close finishes writing what calls asked to keep, and frees the encoder. Calls in progress,
// and later ones, fail with [sapwood.ErrClosed]. Closing it again does nothing.
func (e *Encoder) Close() error {
	if e.closed.Swap(true) {
		return nil
	}
	return e.model.Close()
}

// Embed implements [sapwood.Embedder], with the encoder that [Options.Encoder] named. If it
// named none, the error is [errors.ErrUnsupported].
func (m *Model) Embed(ctx context.Context, request sapwood.EmbedRequest) (sapwood.Embeddings, error) {
	if m.encoder == nil {
		err := fmt.Errorf("%w: the model was opened with no encoder; name one, such as %s", errors.ErrUnsupported, DefaultEncoder)
		return sapwood.Embeddings{}, err
	}
	return m.encoder.Embed(ctx, request)
}
