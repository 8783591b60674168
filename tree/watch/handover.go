package watch

import (
	"sync"
	"sync/atomic"
	"time"
)

// handoverTime is three of a disconnected page's attempts to connect; see page/stream.js.
const handoverTime = 600 * time.Millisecond

// A handover gives a page that is open from the last run the time to find this one.
// Without it, a tree would pass its first breakpoints before the page had set them
// again, and a run that failed at once would leave the last run's result on show.
type handover struct {
	limit    time.Duration
	deadline atomic.Pointer[time.Time] // nil unless the port is one that a page could know

	connected latch // a page is reading the events
	restored  latch // it has sent its breakpoints
}

func newHandover() *handover {
	return &handover{limit: handoverTime, connected: newLatch(), restored: newLatch()}
}

func (h *handover) begin() { h.deadline.Store(new(time.Now().Add(h.limit))) }

// awaitPage reports whether a page came.
func (h *handover) awaitPage() bool {
	deadline := h.deadline.Load()
	return deadline != nil && h.connected.await(time.Until(*deadline))
}

func (h *handover) awaitBreakpoints() {
	if h.awaitPage() {
		h.restored.await(2 * h.limit)
	}
}

// A latch opens once, and stays open.
type latch struct {
	opened chan struct{}
	open   func()
}

func newLatch() latch {
	opened := make(chan struct{})
	return latch{opened, sync.OnceFunc(func() { close(opened) })}
}

func (l latch) await(limit time.Duration) bool {
	select {
	case <-l.opened:
	case <-time.After(limit):
	}
	return l.isOpen()
}

func (l latch) isOpen() bool {
	select {
	case <-l.opened:
		return true
	default:
		return false
	}
}
