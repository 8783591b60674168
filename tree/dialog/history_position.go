package dialog

import (
	"bytes"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// These methods are for a Conversation, whose messages must be stored together with the
// position that they led to.

// take notes that a line has been received, and reports whether it was waiting.
func (h *History) take(line string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	waited := h.taken < len(h.margin.Waiting) && turn.Clean(h.margin.Waiting[h.taken]) == turn.Clean(line)
	if waited {
		h.taken++
	}
	return waited
}

// note adds a message. It is stored with the next checkpoint.
func (h *History) note(message sapwood.Message) { h.noteEntry(entry{Message: message}) }

func (h *History) noteEntry(e entry) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.pending = append(h.pending, e)
}

// withdraw turns a message that was just noted into an aside.
func (h *History) withdraw(message sapwood.Message) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if i := slices.Index(h.pending, entry{Message: message}); i >= 0 {
		h.pending[i].aside = true
	}
}

// A position is a conversation's state, which holds until the history is cleared.
type position struct {
	state   []byte
	clears  uint64
	hearing int // how many of the waiting lines that it took have yet to be dealt with
}

// advance makes a position and what was noted before it part of the record, at once.
func (h *History) advance(to position) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	pending := h.pending
	h.pending = nil
	if to.clears != h.clears {
		return
	}
	h.unsaved = h.unsaved || len(pending) > 0 || !bytes.Equal(to.state, h.record.State)
	for _, e := range pending {
		h.append(e)
	}
	dealtWith := max(h.taken-to.hearing, 0)
	h.margin.Waiting = h.margin.Waiting[dealtWith:]
	h.taken -= dealtWith
	h.record.State = to.state
	h.evidence = nil
}

// rewind is for a conversation that stops between checkpoints. The lines that were
// waiting wait again, and other messages stay in the memory.
func (h *History) rewind() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.taken == 0 {
		for _, e := range h.pending {
			h.append(e)
		}
	}
	h.pending = nil
	h.taken = 0
}

// saved returns the last position to a new conversation, and the messages that led to
// it, with whether those are all. It drops what an old one noted after stopping.
func (h *History) saved() (state []byte, said []sapwood.Message, complete bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.pending = nil
	return h.record.State, slices.Concat(h.evidence, h.record.Messages), len(h.evidence) == h.record.Earlier
}
