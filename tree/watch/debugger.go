package watch

import (
	"sync"
	"sync/atomic"

	"github.com/sapwood/sapwood/tree"
)

// A debugger decides where a tick waits. The tick calls stopsAt and holdAt, and
// the page calls the rest.
type debugger struct {
	breakpoints []atomic.Bool // by place
	next        atomic.Int32  // where to stop besides
	held        atomic.Pointer[hold]
	unattended  atomic.Bool // the last page has left, so breakpoints stop nothing
	retired     atomic.Bool

	editing sync.Mutex  // orders an edit and a restore; the tick never takes it
	edited  atomic.Bool // a breakpoint has been set or cleared in this run
}

const (
	nowhere int32 = iota
	nextNode
	nextTick
)

type hold struct {
	place   int
	release chan struct{}
}

func (d *debugger) stopsAt(place *tree.Place) bool {
	next := d.next.Load()
	stepping := next == nextNode || next == nextTick && place.ID() == 0
	return (stepping || d.breaksAt(place)) && !d.retired.Load()
}

// breaksAt passes a node that is running already, or continuing would never get
// further than the next tick.
func (d *debugger) breaksAt(place *tree.Place) bool {
	return d.breakpoints[place.ID()].Load() && place.Status() != tree.Running && !d.unattended.Load()
}

func (d *debugger) holdAt(place *tree.Place) <-chan struct{} {
	hold := &hold{place.ID(), make(chan struct{})}
	d.held.Store(hold)
	if !d.stopsAt(place) { // it was told to go on before there was a hold to release
		d.release()
	}
	return hold.release
}

func (d *debugger) release() {
	if hold := d.held.Swap(nil); hold != nil {
		close(hold.release)
	}
}

func (d *debugger) pause() { d.next.Store(nextNode) }

func (d *debugger) runTo(next int32) {
	d.next.Store(next)
	d.release()
}

func (d *debugger) edit(places []int, breaks bool) {
	d.editing.Lock()
	defer d.editing.Unlock()
	for _, place := range places {
		d.breakpoints[place].Store(breaks)
	}
	d.edited.Store(true)
}

// restore sets the breakpoints that a page kept from an earlier run, unless someone
// has made newer choices.
func (d *debugger) restore(places []int) {
	d.editing.Lock()
	defer d.editing.Unlock()
	if d.edited.Load() {
		return
	}
	for _, place := range places {
		d.breakpoints[place].Store(true)
	}
}

// retire lets the tree go for good, whatever commands are still on their way.
func (d *debugger) retire() {
	d.retired.Store(true)
	d.release()
}
