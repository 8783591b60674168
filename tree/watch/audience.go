package watch

import (
	"sync"
	"time"
)

// patience is long enough to reload the page.
const patience = 5 * time.Second

// An audience counts the open pages, so that a forgotten breakpoint does not stop a
// tree that nobody is there to continue.
type audience struct {
	patience time.Duration
	// changed is called with true when a page joins, and with false when there has
	// been none for the patience.
	changed func(present bool)

	mutex sync.Mutex
	pages int
	timer *time.Timer
}

func (a *audience) join() (leave func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.timer != nil {
		a.timer.Stop()
	}
	a.pages++
	a.changed(true)
	return a.leave
}

func (a *audience) leave() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.pages--
	if a.pages == 0 {
		a.timer = time.AfterFunc(a.patience, a.giveUp)
	}
}

func (a *audience) giveUp() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.pages == 0 {
		a.changed(false)
	}
}

// dismiss stops the timer for good, by counting a page that never leaves.
func (a *audience) dismiss() { a.join() }
