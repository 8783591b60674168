package dialog

import (
	"context"
	"log/slog"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// Shorten makes room after a [sapwood.ContextError]: it replaces the oldest quarter of
// the text, in whole turns, with a summary, and returns how many messages that was. The
// history's Summarizer writes it, or else the given model. [Reply] and agent.Chat call
// it themselves. A history with a Window, or with summaries every few turns, returns 0.
func (h *History) Shorten(ctx context.Context, model sapwood.Generator) (int, error) {
	if !h.options.verbatim() {
		return 0, nil
	}
	if h.options.Summarizer != nil {
		model = h.options.Summarizer
	}
	h.mutex.Lock()
	before := h.record
	clears := h.clears
	storedMessages := before.Messages[:h.stored-before.Earlier]
	h.mutex.Unlock()

	summarizer := turn.Summarizer{Model: model, Prompt: h.options.Prompt}
	summary, count, err := summarizer.Shorten(ctx, before.Summary, storedMessages)
	if count == 0 || err != nil {
		return 0, err
	}
	return count, h.change(ctx, func() {
		if h.clears == clears && h.record.Earlier == before.Earlier { // or another call has made room
			h.record.Summary = summary
			h.margin.Full = true
			h.drop(count)
		}
	})
}

// backlog is how many periodic summaries' worth of turns may wait before Add does too.
const backlog = 4

// A folding is a periodic summary being made.
type folding struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// Wait returns when no summary is being made in the background.
func (h *History) Wait(ctx context.Context) error {
	for {
		h.mutex.Lock()
		f := h.folding
		h.mutex.Unlock()
		if f == nil {
			return nil
		}
		select {
		case <-f.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// fold starts a summary if one is due. The caller holds the mutex.
func (h *History) fold() {
	due := h.options.Every
	if h.record.Summary != "" {
		due++ // for the turn that stayed
	}
	if !h.options.periodic() || h.folding != nil || h.closed || turns(h.record.Messages) < due {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	f := &folding{cancel, make(chan struct{})}
	record := h.record
	h.folding = f
	go func() {
		defer close(f.done)
		defer cancel()
		err := h.summarise(ctx, record)
		if err != nil && ctx.Err() == nil {
			slog.Warn("the conversation could not be summarised; that is tried again after the next turn", "error", err)
		}
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.folding = nil
		if err == nil && h.record.Earlier > record.Earlier {
			h.fold()
		}
	}()
}

func (h *History) summarise(ctx context.Context, record Record) error {
	summarizer := turn.Summarizer{Model: h.options.Summarizer, Prompt: h.options.Prompt}
	summary, count, err := summarizer.Fold(ctx, record.Summary, record.Messages)
	if err != nil {
		return err
	}
	return h.change(ctx, func() {
		if ctx.Err() == nil {
			h.record.Summary = summary
			h.margin.Full = false
			h.keepLast(1, count)
		}
	})
}

// trimBacklog bounds the turns that a failing summariser leaves.
func (h *History) trimBacklog() {
	keep := backlog * h.options.Every
	if h.folding == nil && turns(h.record.Messages) > 2*keep {
		slog.Warn("the conversation's oldest turns have no summary, and are dropped", "kept", keep)
		h.keepLast(keep, len(h.record.Messages))
	}
}
