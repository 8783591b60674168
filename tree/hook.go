package tree

import (
	"context"
	"slices"
)

// hooks are what a node calls around its behavior.
type hooks struct {
	setup          []func(*Place) error
	warmUps        []func(context.Context, *Place)
	before, halted []func(*Place)
	guards         []func(*Place) (Status, error)
	after          []func(*Place, Status)
	ended          []func(*Place, Status) error
}

// Setup returns a copy of the node for which [New] also calls hook, once in each
// place, parents first. It can declare or write blackboard entries. If it returns
// an error or panics, that is the error of every tick of the place.
func (n Node) Setup(hook func(*Place) error) Node {
	n.setup = append(slices.Clip(n.setup), hook)
	return n.altered()
}

// WarmUp returns a copy of the node that has work to do ahead of its first tick, such as
// having a model read its examples. From the tree's first tick until it is halted, the work
// of one place after another runs in the background. The node must do without it too.
func (n Node) WarmUp(work func(context.Context, *Place)) Node {
	n.warmUps = append(slices.Clip(n.warmUps), work)
	return n.altered()
}

// Before returns a copy of the node that also calls hook before each tick.
func (n Node) Before(hook func(*Place)) Node {
	n.before = append(slices.Clip(n.before), hook)
	return n.altered()
}

// Guard returns a copy of the node that also asks check before each tick. Idle
// lets the tick go ahead. Success, Failure or Skipped is the result in its
// stead, and halts the node if it is running. A pre-condition that applies only
// at the start returns Idle while the place's status is Running.
//
// Guards are asked in the order that they were added, after the Before hooks.
func (n Node) Guard(check func(*Place) (Status, error)) Node {
	n.guards = append(slices.Clip(n.guards), check)
	return n.altered()
}

// After returns a copy of the node that also calls hook with the status of each
// tick. A tick that ends in an error has no status, and does not call it.
func (n Node) After(hook func(*Place, Status)) Node {
	n.after = append(slices.Clip(n.after), hook)
	return n.altered()
}

// OnHalt returns a copy of the node that also calls hook when it is halted.
func (n Node) OnHalt(hook func(*Place)) Node {
	n.halted = append(slices.Clip(n.halted), hook)
	n.passive = false
	return n.altered()
}

// OnEnd returns a copy of the node that also calls hook as a post-condition: with
// Success or Failure, even where a guard gave it, or with Idle after a halt. The
// hook's error is an error of the tree.
func (n Node) OnEnd(hook func(*Place, Status) error) Node {
	n.ended = append(slices.Clip(n.ended), hook)
	return n.altered()
}

// altered is for a node that no longer does just what its model says.
func (n Node) altered() Node {
	n.model = nil
	return n
}
