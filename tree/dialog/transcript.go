package dialog

import (
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
)

// An entry is a line of the transcript.
type entry struct {
	sapwood.Message
	aside bool // it is for the person alone, and no model reads it
}

// An aside is such an entry as it is stored.
type aside struct {
	Before int          `json:"before"` // the number of the message that it comes before
	Role   sapwood.Role `json:"role"`
	Text   string       `json:"text"`
}

// maxAsideBytes bounds the asides, which every save writes. The oldest go first.
const maxAsideBytes = 1 << 20

// Transcript returns the conversation as the person saw it: every message, with those
// of [History.SetAside] in their places, and no summary. A notice is a system message.
// Unless the store is an [Archive], a notice stands for the messages that have left the memory.
func (h *History) Transcript(ctx context.Context) ([]sapwood.Message, error) {
	h.saving.Lock()
	defer h.saving.Unlock()
	h.mutex.Lock()
	record, asides := h.record, h.margin.Asides
	h.mutex.Unlock()
	earlier, err := h.earlier(ctx, record.Earlier)
	if err != nil {
		return nil, fmt.Errorf("load the conversation: %w", err)
	}

	var all []sapwood.Message
	first := record.Earlier - len(earlier)
	if first > 0 {
		all = append(all, sapwood.Message{Role: sapwood.System, Content: fmt.Sprintf("%d earlier messages are not kept.", first)})
	}
	addAsides := func(number int) {
		for ; len(asides) > 0 && asides[0].Before <= number; asides = asides[1:] {
			all = append(all, sapwood.Message{Role: asides[0].Role, Content: asides[0].Text})
		}
	}
	for i, m := range slices.Concat(earlier, record.Messages) {
		addAsides(first + i)
		all = append(all, m)
	}
	addAsides(record.Earlier + len(record.Messages))
	return all, nil
}

// Receive stores a line that a channel has accepted and is about to pass on. The line
// is among [History.Waiting] until the save that adds it as the user's message, so after
// a crash it is neither lost nor answered twice. After an error it is not kept.
func (h *History) Receive(ctx context.Context, line string) error {
	h.saving.Lock()
	defer h.saving.Unlock()
	added := false
	err := h.changeInTurn(ctx, func() {
		h.margin.Waiting = append(h.margin.Waiting, line)
		added = true
	})
	if err != nil && added {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.margin.Waiting = h.margin.Waiting[:len(h.margin.Waiting)-1]
	}
	return err
}

// Waiting returns the lines of [History.Receive] that have been neither added nor set
// aside, and that no running [Conversation] has taken. Give them to a new tree first.
func (h *History) Waiting() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.margin.Waiting[h.taken:])
}

// SetAside stores a message for the [History.Transcript] alone: a notice, or a line of
// the user's that got no answer, which then waits no longer.
func (h *History) SetAside(ctx context.Context, message sapwood.Message) error {
	return h.change(ctx, func() {
		h.stopWaitingFor(message)
		if len(h.pending) > 0 {
			h.pending = append(h.pending, entry{message, true})
		} else {
			h.append(entry{message, true})
		}
	})
}

func (h *History) stopWaitingFor(m sapwood.Message) {
	i := slices.Index(h.margin.Waiting[h.taken:], m.Content)
	if i >= 0 && m.Role == sapwood.User {
		h.margin.Waiting = slices.Delete(h.margin.Waiting, h.taken+i, h.taken+i+1)
	}
}

// append adds an entry to what is stored. The caller holds the mutex.
func (h *History) append(e entry) {
	if !e.aside {
		h.record.Messages = append(h.record.Messages, e.Message)
		h.past.Add(e.Message)
		return
	}
	asides := append(h.margin.Asides, aside{h.record.Earlier + len(h.record.Messages), e.Role, e.Content})
	first, bytes := len(asides)-1, len(e.Content)
	for first > 0 && bytes+len(asides[first-1].Text) <= maxAsideBytes {
		first--
		bytes += len(asides[first].Text)
	}
	h.margin.Asides = asides[first:]
}
