package dialog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// A Store keeps one conversation. It gets one call at a time. Package sqlite has one.
type Store interface {
	// Load returns the last record, or the zero one.
	Load(ctx context.Context) (Record, error)
	// Save replaces the record, wholly or not at all.
	Save(ctx context.Context, record Record) error
}

// An Archive is a [Store] that keeps the messages that have left its record.
type Archive interface {
	Store
	// Earlier returns the first so many messages.
	Earlier(ctx context.Context, count int) ([]sapwood.Message, error)
}

// A Record is a conversation as it is stored. Number its messages from Earlier, and
// a number keeps its message until the history is cleared, which stores the zero Record.
type Record struct {
	Summary  string
	Earlier  int // the messages that have been summarised or dropped
	Messages []sapwood.Message
	State    []byte // the rest, such as a Conversation's fields and position, as JSON
}

// A margin is what a history stores beside its messages. It is one member of the
// record's State, so any Store keeps it, and in the same save as the messages.
type margin struct {
	Waiting []string `json:"waiting,omitempty"`
	Asides  []aside  `json:"asides,omitempty"`
	// Full says that the summary was written because a context was full.
	Full bool `json:"full,omitempty"`
}

const marginMember = "history"

// maxRestoredBytes is the most text that comes back from behind a periodic summary or a
// window. Whatever does not fit must then be summarised while the person waits.
const maxRestoredBytes = 32 << 10

// read fills a new history from its store.
func (h *History) read(ctx context.Context) (err error) {
	if h.record, err = h.options.Store.Load(ctx); err != nil {
		return err
	}
	h.stored = h.record.Earlier + len(h.record.Messages)
	if err := h.splitState(); err != nil {
		return err
	}
	if err := h.readPast(ctx); err != nil {
		return err
	}
	restores := h.options.verbatim() && !h.margin.Full
	needsEvidence := versionOf(h.record.State) == 1
	if !restores && !needsEvidence {
		return nil
	}
	earlier, err := h.earlier(ctx, h.record.Earlier)
	if err != nil || earlier == nil {
		return err
	}
	if restores && turn.Size(earlier) <= maxRestoredBytes {
		h.record = Record{Messages: slices.Concat(earlier, h.record.Messages), State: h.record.State}
	} else if needsEvidence {
		h.evidence = earlier
	}
	return nil
}

// readPast has what the store holds embedded in the background, if some has left the memory.
func (h *History) readPast(ctx context.Context) (err error) {
	if h.past == nil {
		return nil
	}
	type ranger interface {
		Between(ctx context.Context, from, to int) ([]sapwood.Message, error)
	}
	var earlier []sapwood.Message
	if store, ok := h.options.Store.(ranger); ok {
		earlier, err = store.Between(ctx, max(h.record.Earlier-turn.MaxPassages, 0), h.record.Earlier)
	} else {
		earlier, err = h.earlier(ctx, h.record.Earlier)
	}
	h.past.Add(slices.Concat(earlier, h.record.Messages)...)
	if len(earlier) > 0 {
		h.past.Index()
	}
	return err
}

// earlier returns the first messages, or nil unless the store has them all.
func (h *History) earlier(ctx context.Context, count int) ([]sapwood.Message, error) {
	archive, ok := h.options.Store.(Archive)
	if !ok || count == 0 {
		return nil, nil
	}
	messages, err := archive.Earlier(ctx, count)
	if len(messages) != count {
		return nil, err
	}
	return messages, err
}

// splitState takes the margin out of the record. It leaves a damaged state for a
// Conversation to report.
func (h *History) splitState() (err error) {
	var members map[string]json.RawMessage
	if json.Unmarshal(h.record.State, &members) != nil || members[marginMember] == nil {
		return nil
	}
	if err := json.Unmarshal(members[marginMember], &h.margin); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	delete(members, marginMember)
	h.record.State = nil
	if len(members) > 0 {
		h.record.State, err = json.Marshal(members)
	}
	return err
}

// joinState returns the record as it is stored. The caller holds the mutex.
func (h *History) joinState() (record Record, err error) {
	record = h.record
	if len(h.margin.Waiting) == 0 && len(h.margin.Asides) == 0 && !h.margin.Full {
		return record, nil
	}
	var members map[string]json.RawMessage
	if record.State != nil {
		if err := json.Unmarshal(record.State, &members); err != nil {
			return record, fmt.Errorf("the saved conversation is damaged: %w", err)
		}
	}
	joined := map[string]any{marginMember: h.margin}
	for name, value := range members {
		joined[name] = value
	}
	record.State, err = json.Marshal(joined)
	return record, err
}

// change edits the history and stores it.
func (h *History) change(ctx context.Context, edit func()) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	return h.changeInTurn(ctx, edit)
}

// changeInTurn is change for a caller that holds saving.
func (h *History) changeInTurn(ctx context.Context, edit func()) error {
	h.mutex.Lock()
	if !h.closed {
		edit()
	}
	record, err := h.joinState()
	h.unsaved = false
	h.mutex.Unlock()
	if err == nil {
		err = h.write(ctx, record)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err != nil {
		h.unsaved = true
		return err
	}
	h.stored = record.Earlier + len(record.Messages)
	return nil
}

// write stores a record, even if ctx ends meanwhile. The caller holds saving.
func (h *History) write(ctx context.Context, record Record) error {
	h.mutex.Lock()
	closed := h.closed
	h.mutex.Unlock()
	if closed {
		return fmt.Errorf("the history was %w", sapwood.ErrClosed)
	}
	if h.options.Store == nil {
		return nil
	}
	if err := h.options.Store.Save(context.WithoutCancel(ctx), record); err != nil {
		return fmt.Errorf("save the conversation: %w", err)
	}
	return nil
}

// flush stores what checkpoints have changed.
func (h *History) flush(ctx context.Context) error {
	if err := h.saveIfChanged(ctx); err != nil {
		return err
	}
	return h.tidy(ctx)
}

func (h *History) saveIfChanged(ctx context.Context) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	h.mutex.Lock()
	unsaved := h.unsaved
	h.mutex.Unlock()
	if !unsaved {
		return nil
	}
	return h.changeInTurn(ctx, func() {})
}
