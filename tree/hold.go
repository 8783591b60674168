package tree

import (
	"errors"
	"time"
)

// Passive returns a copy of a leaf that goes on while the tree is held or paused,
// where any other running leaf is halted. It is for a leaf that moves nothing: one
// that waits, computes or asks a model. A later [Node.OnHalt] takes it back, since
// the leaf then has something to stop.
func (n Node) Passive() Node {
	if n.passive {
		return n
	}
	n.passive = true
	return n.altered()
}

// AsOf says that the result of the place's current tick rests on what was known at
// an earlier [Place.Now]. It is for a guard that gives its last answer while it works
// on the next. The tree's time stands still in a hold and the world's does not, so an
// answer from before a hold restarts none of the actions that the hold halted.
func (p *Place) AsOf(known time.Time) {
	t := p.tree
	if known.Before(t.now) && !known.After(t.lastHeld) {
		t.staleGuards = true
	}
}

var errNotHalted = errors.New("the tree was not held here, since halting a node failed")

// hold makes the current tick wait.
func (t *Tree) hold(until <-chan struct{}) error {
	t.time.set(&t.time.held, true)
	defer t.time.set(&t.time.held, false)
	if !t.suspendActions() {
		return errNotHalted
	}
	select {
	case <-until:
		return nil
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
}

// tickPaused is the whole of a paused tree's tick.
func (t *Tree) tickPaused() (Status, error) {
	if t.pauseBegun {
		return Running, nil
	}
	t.pauseBegun = true
	if !t.suspendActions() {
		return Idle, t.Halt()
	}
	return Running, nil
}

// suspendActions halts the running actions, since no guard or timer is about to be
// ticked. It reports whether every halt went well.
func (t *Tree) suspendActions() bool {
	t.lastHeld = t.now
	t.staleGuards = true
	var suspended []*Place
	for _, place := range t.places {
		if place.acting() {
			place.suspend()
		}
		if place.suspended {
			suspended = append(suspended, place)
		}
	}
	if t.haltErrors != nil {
		return false
	}
	for _, observer := range t.observers {
		if observer.Held != nil {
			observer.Held(suspended)
		}
	}
	return true
}

// acting reports whether the place is an action that is under way.
func (p *Place) acting() bool {
	if p.status != Running || p.suspended || len(p.children) > 0 || p.node.passive {
		return false
	}
	// Halting work that is complete would stop nothing, and have it done twice.
	slow, isSlow := p.behavior.(*slowLeaf)
	return !isSlow || !slow.job.returned()
}

// suspend halts a leaf and leaves its status at Running. That status is how controls
// know where they were, so none of them loses its place.
func (p *Place) suspend() {
	p.Halt()
	p.status = Running
	p.suspended = true
}

// endSuspension leaves a suspended leaf as any other halt would have.
func (p *Place) endSuspension() {
	p.status = Idle
	p.suspended = false
}
