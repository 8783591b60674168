package tree

import (
	"sync"
	"time"
)

// A Clock paces [Tree.Run] and answers [Place.Now], and so drives every timer
// of the tree. A simulator or a test can supply its own. [Tree.Pause] and
// [Tree.Resume] call Now on their caller's goroutine.
type Clock interface {
	Now() time.Time
	After(wait time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                            { return time.Now() }
func (systemClock) After(wait time.Duration) <-chan time.Time { return time.After(wait) }

// Pause stops the tree after the current tick, and its timers with it. The next
// tick halts the running actions, as a hold does. Until [Tree.Resume], a tick
// returns Running and ticks no node. Any goroutine may call it.
func (t *Tree) Pause() { t.time.set(&t.time.paused, true) }

// Resume ends a pause, and the halted actions start again. Any goroutine may call it.
func (t *Tree) Resume() { t.time.set(&t.time.paused, false) }

// Paused reports whether the tree is paused. Any goroutine may call it.
func (t *Tree) Paused() bool {
	t.time.mutex.Lock()
	defer t.time.mutex.Unlock()
	return t.time.paused
}

// A stopwatch tells the clock's time, less all that the tree spent stopped.
type stopwatch struct {
	clock Clock

	mutex        sync.Mutex
	paused, held bool // by Pause, and by an observer
	since        time.Time
	lost         time.Duration
}

// set changes one of the reasons to stand still.
func (s *stopwatch) set(reason *bool, value bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now := s.clock.Now()
	if s.paused || s.held {
		s.lost += now.Sub(s.since)
	}
	*reason, s.since = value, now
}

func (s *stopwatch) read() (now time.Time, paused bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.clock.Now().Add(-s.lost), s.paused
}
