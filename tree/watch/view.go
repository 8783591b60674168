package watch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// A view is the state of a tree, as its ticks leave it for other goroutines. They
// share only atomics, so that no reader can make a tick wait.
type view struct {
	tree     *tree.Tree
	began    time.Time
	reporter *reporter
	debugger debugger
	nodes    []nodeView     // by place
	outline  func() outline // made for the first page

	ticks         atomic.Uint64 // finished
	last, slowest atomic.Int64  // nanoseconds in a tick that was not held
	fault         atomic.Pointer[fault]
	started       atomic.Bool
	lastActive    atomic.Int64          // when a tick last ended, or was seen to have a reason not to
	halted        atomic.Pointer[[]int] // the places that a hold or a pause has halted; nil until it has

	// The rest belongs to the goroutine that ticks.
	tick      uint64 // counts from 1
	tickBegan time.Duration
	wasHeld   bool
}

type nodeView struct {
	mark                       atomic.Uint64 // the tick that last left it, times 256, plus the status
	successes, failures, halts atomic.Uint64
	since                      time.Duration // when it began to run; the tick's own
}

func (n *nodeView) read() (tick uint64, status tree.Status) {
	mark := n.mark.Load()
	return mark >> 8, tree.Status(mark)
}

// A fault is the latest error of the tree.
type fault struct {
	Tick    uint64 `json:"tick"`
	Path    string `json:"path"`
	Message string `json:"message"`
}

func newView(watched *tree.Tree, began time.Time, reporter *reporter) *view {
	places := len(watched.Places())
	v := &view{tree: watched, began: began, reporter: reporter, nodes: make([]nodeView, places)}
	v.outline = sync.OnceValue(func() outline { return outlineOf(watched) })
	v.debugger.breakpoints = make([]atomic.Bool, places)
	v.started.Store(watched.Places()[0].Status() == tree.Running)
	v.lastActive.Store(int64(time.Since(began)))
	return v
}

// boards yields the tree's blackboard, and then each subtree's with its path.
func (v *view) boards(yield func(string, *tree.Blackboard) bool) {
	if !yield("", v.tree.Board()) {
		return
	}
	for _, place := range v.tree.Places() {
		if _, isSubTree := place.Node().Scope(); isSubTree && !yield(place.Path(), place.Children()[0].Board()) {
			return
		}
	}
}

func (v *view) observer() tree.Observer {
	return tree.Observer{BeforeTick: v.beforeTick, AfterTick: v.afterTick, Enter: v.enter, Held: v.held, Leave: v.leave}
}

func (v *view) beforeTick() {
	v.started.Store(true)
	v.halted.Store(nil)
	v.tick++
	v.tickBegan, v.wasHeld = time.Since(v.began), false
}

func (v *view) enter(place *tree.Place) <-chan struct{} {
	if !v.debugger.stopsAt(place) {
		return nil
	}
	v.wasHeld = true
	v.halted.Store(nil)
	return v.debugger.holdAt(place)
}

func (v *view) held(halted []*tree.Place) { v.halted.Store(new(each(halted, (*tree.Place).ID))) }

func (v *view) leave(place *tree.Place, from, to tree.Status) {
	node := &v.nodes[place.ID()]
	if previous, _ := node.read(); from != tree.Running && previous+1 < v.tick {
		from = tree.Idle // after a rest, even the same result is news
	}
	node.mark.Store(v.tick<<8 | uint64(to))
	switch {
	case to == tree.Success:
		node.successes.Add(1)
	case to == tree.Failure:
		node.failures.Add(1)
	case to == tree.Idle && from == tree.Running:
		node.halts.Add(1)
	}
	if from == to || !v.reporter.active() {
		return
	}
	now := time.Since(v.began)
	if from != tree.Running {
		node.since = now
	}
	v.reporter.send(event{kind: transition, place: place, tick: v.tick, from: from, to: to, began: node.since, ended: now})
}

func (v *view) afterTick(_ tree.Status, err error) {
	now := time.Since(v.began)
	v.ticks.Store(v.tick)
	v.lastActive.Store(int64(now))
	if v.wasHeld {
		v.debugger.held.Store(nil) // its context may have ended the hold
	} else {
		took := int64(now - v.tickBegan)
		v.last.Store(took)
		v.slowest.Store(max(took, v.slowest.Load()))
	}
	if v.reporter.trace != nil {
		v.reporter.send(event{kind: wholeTick, tick: v.tick, held: v.wasHeld, began: v.tickBegan, ended: now})
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		fault := &fault{Tick: v.tick, Message: clip(err.Error(), maxValue)}
		if blamed, ok := errors.AsType[*tree.Error](err); ok {
			fault.Path = blamed.Path
		}
		v.fault.Store(fault)
		v.reporter.send(event{kind: treeError, tick: v.tick, fault: fault, began: now, ended: now})
	}
}
