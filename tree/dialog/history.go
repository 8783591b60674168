package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// HistoryOptions configure a [History]. The zero value keeps every message word for
// word, in memory, until a model's context is full: see [History.Shorten].
type HistoryOptions struct {
	_ [0]func() // leaves room for fields that == cannot compare

	// Window, if positive, is how many of the latest turns to keep, or [AllTurns]. A
	// window is never summarised.
	Window int

	// Summarizer, if not nil, folds the turns into one short summary, in the
	// background. The latest turn also stays as it is.
	Summarizer sapwood.Generator
	// Every is the number of turns between the Summarizer's summaries: by default 3.
	// With [WhenFull], it writes only those of [History.Shorten].
	Every int
	// Prompt replaces the instruction for a summary.
	Prompt string

	// Embedder, if not nil, finds the turns that have left the memory or the context again:
	// see [History.Recall].
	Embedder sapwood.Embedder

	// Store, if not nil, is read at the start and written after each change.
	Store Store
}

const (
	// AllTurns is the [HistoryOptions.Window] that keeps every turn.
	AllTurns = math.MaxInt32
	// WhenFull is the [HistoryOptions.Every] that waits for the context to be full.
	WhenFull = -1
)

// periodic reports whether summaries are written every few turns.
func (o *HistoryOptions) periodic() bool { return o.Summarizer != nil && o.Every != WhenFull }

// verbatim reports whether turns stay as they are for as long as they fit.
func (o *HistoryOptions) verbatim() bool { return o.Window == 0 && !o.periodic() }

// A History is the memory of what was said. It is safe for concurrent use.
type History struct {
	options HistoryOptions
	past    *turn.Past // or nil
	saving  sync.Mutex // keeps the records in order

	mutex    sync.Mutex
	record   Record // whose State is a Conversation's alone
	margin   margin
	pending  []entry           // of a Conversation, since its last checkpoint
	taken    int               // how many of the waiting messages it has received
	stored   int               // how many messages the store has seen
	evidence []sapwood.Message // for a state of version 1, the messages before the record's
	unsaved  bool              // a checkpoint has changed the record since the last save began
	clears   uint64
	closed   bool
	folding  *folding // or nil
}

// OpenHistory returns a history with what its store holds. Options may be nil.
func OpenHistory(ctx context.Context, options *HistoryOptions) (*History, error) {
	o := *cmp.Or(options, &HistoryOptions{})
	if o.Window < 0 || o.Every < WhenFull {
		return nil, errors.New("a history's Window and Every cannot be negative")
	}
	if o.Window > 0 && o.Summarizer != nil {
		return nil, errors.New("a history takes a Window or a Summarizer, and not both")
	}
	o.Every = cmp.Or(o.Every, 3)
	h := &History{options: o, past: turn.PastFor(o.Embedder)}
	if o.Store != nil {
		if err := h.read(ctx); err != nil {
			h.past.Close()
			return nil, fmt.Errorf("load the conversation: %w", err)
		}
	}
	h.trim()
	return h, nil
}

// Load returns the messages that are kept. If there is a summary, it comes first, as
// a system message.
func (h *History) Load() []sapwood.Message {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	var messages []sapwood.Message
	if h.record.Summary != "" {
		messages = append(messages, turn.SummaryMessage(h.record.Summary))
	}
	messages = append(messages, h.record.Messages...)
	for _, e := range h.pending {
		if !e.aside {
			messages = append(messages, e.Message)
		}
	}
	return messages
}

// Recall is given the messages of a prompt. It returns up to six sentences that were said in this
// conversation, are not among them, and bear on the last. [Reply] and agent.Chat call it
// themselves. Without an Embedder, or if that fails, it returns none.
func (h *History) Recall(ctx context.Context, shown []sapwood.Message) []sapwood.Message {
	return h.past.Recall(ctx, shown)
}

// Add adds the user's or the assistant's messages, and returns when they are stored.
// It waits for the summariser only if that is far behind.
func (h *History) Add(ctx context.Context, messages ...sapwood.Message) error {
	for _, m := range messages {
		if m.Role != sapwood.User && m.Role != sapwood.Assistant {
			return fmt.Errorf("a history keeps the messages of the user and the assistant, and not of %q", m.Role)
		}
	}
	err := h.change(ctx, func() {
		for _, m := range messages {
			h.stopWaitingFor(m)
			h.append(entry{Message: m})
		}
	})
	if err != nil {
		return err
	}
	return h.tidy(ctx)
}

// tidy keeps the history to its size, after messages have been stored.
func (h *History) tidy(ctx context.Context) error {
	h.mutex.Lock()
	h.trim()
	h.fold()
	behind := h.folding != nil && turns(h.record.Messages) > backlog*h.options.Every
	h.mutex.Unlock()
	if behind {
		return h.Wait(ctx)
	}
	return nil
}

// turns counts the user's messages, or else the agent's in threes.
func turns(messages []sapwood.Message) int {
	users := 0
	for _, m := range messages {
		if m.Role == sapwood.User {
			users++
		}
	}
	return max(users, (len(messages)-users)/turn.RepliesInATurn)
}

// keepLast drops the messages before so many turns, among the first count.
func (h *History) keepLast(keep, count int) {
	start := count
	seen := map[sapwood.Role]int{}
	for start > 0 && seen[sapwood.User] < keep && seen[sapwood.Assistant]/turn.RepliesInATurn < keep {
		start--
		seen[h.record.Messages[start].Role]++
	}
	h.drop(start)
}

// drop takes the oldest messages out of the record, but none that the store has yet to see.
func (h *History) drop(count int) {
	count = min(count, h.stored-h.record.Earlier)
	if count > 0 {
		h.record.Earlier += count
		h.record.Messages = slices.Clone(h.record.Messages[count:])
	}
}

func (h *History) trim() {
	if h.options.Window > 0 {
		h.keepLast(h.options.Window, len(h.record.Messages))
	} else if h.options.periodic() {
		h.trimBacklog()
	}
}

// Clear forgets everything, in the store too. A [Conversation] that uses the history
// forgets its fields, and starts again. If the store refuses, nothing is forgotten.
func (h *History) Clear(ctx context.Context) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	if err := h.write(ctx, Record{}); err != nil {
		return err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.record = Record{}
	h.margin = margin{}
	h.pending = nil
	h.evidence = nil
	h.taken = 0
	h.stored = 0
	h.past.Clear()
	h.clears++
	if h.folding != nil {
		h.folding.cancel()
	}
	return nil
}

// Close abandons any summary in progress, and waits for it. It leaves the store open.
func (h *History) Close() error {
	h.mutex.Lock()
	h.closed = true
	if h.folding != nil {
		h.folding.cancel()
	}
	h.mutex.Unlock()
	h.past.Close()
	return h.Wait(context.Background())
}

func (h *History) timesCleared() uint64 {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.clears
}
