package tree

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sapwood/sapwood/internal/background"
)

// Options configure a [Tree]. The zero value works, and so does nil.
type Options struct {
	_ [0]func() // leaves room for fields that == cannot compare

	Board *Blackboard // by default a new one
	Clock Clock       // by default the system's
}

// A Tree runs a node.
type Tree struct {
	root      *Place
	places    []*Place
	board     *Blackboard
	clock     Clock
	time      stopwatch
	observers []Observer
	cold      []*Place // those whose warm-ups have yet to start

	ctx        context.Context // of the current tick
	now        time.Time       // when it began
	woken      bool            // whether it asked for the next at once
	haltErrors error           // not yet reported
	halting    int             // how many calls of Behavior.Halt are under way
	tasks      []*task         // background work that is unfinished or uncollected

	lastHeld    time.Time // the now of the last tick before or in a hold
	staleGuards bool      // whether the current tick rests on answers from before a hold
	pauseBegun  bool      // whether the last tick found the tree paused
}

// New returns a tree that has not been ticked.
func New(root Node, options *Options) *Tree {
	if options == nil {
		options = &Options{}
	}
	tree := &Tree{board: options.Board, clock: options.Clock}
	if tree.board == nil {
		tree.board = &Blackboard{}
	}
	if tree.clock == nil {
		tree.clock = systemClock{}
	}
	tree.time.clock = tree.clock
	tree.root = tree.grow(nil, tree.board, root)
	for _, place := range tree.places {
		for _, hook := range place.node.setup {
			place.setUp(hook)
		}
		if len(place.node.warmUps) > 0 && place.node.mistake == nil {
			tree.cold = append(tree.cold, place)
		}
	}
	return tree
}

// setUp keeps a hook's error or panic for the place's ticks to report.
func (p *Place) setUp(hook func(*Place) error) {
	defer func() {
		if value := recover(); value != nil {
			p.behavior = broken(recovered(value))
		}
	}()
	if err := hook(p); err != nil {
		p.behavior = broken(err)
	}
}

// Board returns the tree's blackboard. Any goroutine may call it.
func (t *Tree) Board() *Blackboard { return t.board }

// Places returns every place, depth first from the root, so each comes before its
// children. Any goroutine may call it. Do not change the slice.
func (t *Tree) Places() []*Place { return t.places }

// Tick ticks the root once. Background work that the tick starts outlives it,
// and ends with ctx. After an error, or if ctx has ended, the tree is halted.
func (t *Tree) Tick(ctx context.Context) (Status, error) {
	t.woken = false
	if err := ctx.Err(); err != nil {
		return Idle, t.haltAfter(err)
	}
	now, paused := t.time.read()
	if paused {
		return t.tickPaused()
	}
	t.ctx = ctx
	t.now = now
	if !t.lastHeld.IsZero() && !now.After(t.lastHeld) { // or AsOf could not tell old answers from new
		t.now = t.lastHeld.Add(time.Nanosecond)
	}
	t.staleGuards = false
	t.pauseBegun = false
	for _, observer := range t.observers {
		if observer.BeforeTick != nil {
			observer.BeforeTick()
		}
	}
	status, err := t.root.Tick()
	if t.cold != nil && err == nil {
		t.warmUp()
	}
	if err != nil || t.haltErrors != nil {
		status, err = Idle, t.haltAfter(err)
	}
	for _, observer := range t.observers {
		if observer.AfterTick != nil {
			observer.AfterTick(status, err)
		}
	}
	return status, err
}

// warmUp takes one place at a time, so that the work which a node waits for has little to compete with.
func (t *Tree) warmUp() {
	places := t.cold
	t.cold = nil
	var job Job[struct{}]
	job.Start(t.root, func(ctx context.Context) (struct{}, error) {
		for _, place := range places {
			for _, work := range place.node.warmUps {
				if ctx.Err() == nil {
					work(background.With(ctx), place)
				}
			}
		}
		return struct{}{}, nil
	})
}

// maxWakes bounds the extra ticks of one period, so that a node which always
// wakes the tree neither takes a whole core nor stops a simulated clock.
const maxWakes = 100

// Run ticks the tree once a period until the root is no longer running, there is
// an error, or ctx ends. Ticks that fall behind are dropped, not made up.
// [Place.Wake] adds up to 100 ticks to a period.
//
// Before it returns, Run halts the tree and waits for the cancelled work to
// return, so whatever the leaves use can then be closed.
func (t *Tree) Run(ctx context.Context, period time.Duration) (Status, error) {
	if period <= 0 {
		return Idle, fmt.Errorf("run %s: the period is %v; give a positive one, such as 20ms", t.root.Name(), period)
	}
	defer t.Wait(context.WithoutCancel(ctx)) //nolint:errcheck // only its context can fail it
	for due := t.clock.Now(); ; {
		status, err := t.Tick(ctx)
		for wakes := 0; status == Running && t.woken && wakes < maxWakes; wakes++ {
			status, err = t.Tick(ctx)
		}
		if status != Running {
			return status, t.haltAfter(err)
		}
		now := t.clock.Now()
		due = due.Add(period)
		if late := now.Sub(due); late > 0 {
			due = due.Add(late.Truncate(period) + period)
		}
		select {
		case <-t.clock.After(due.Sub(now)):
		case <-ctx.Done():
		}
	}
}

// Halt halts every running node and cancels all background work, without
// waiting for it. The error is that of a node that failed or panicked while halting.
func (t *Tree) Halt() error {
	t.root.Halt()
	for _, task := range t.tasks {
		task.release()
	}
	err := t.haltErrors
	t.haltErrors = nil
	return err
}

// haltAfter keeps err comparable with == where halting adds nothing to it.
func (t *Tree) haltAfter(err error) error {
	if halting := t.Halt(); halting != nil {
		return errors.Join(err, halting)
	}
	return err
}

// Wait returns when all background work has returned, or ctx ends. A program
// that calls [Tree.Tick] itself ends with [Tree.Halt] and Wait.
func (t *Tree) Wait(ctx context.Context) error {
	for _, task := range t.tasks {
		select {
		case <-task.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
