// Package deciding ties a decision to its place in a tree: whose question it is, and where a doubt goes.
package deciding

import (
	"context"
	"math"

	"github.com/sapwood/sapwood/tree"
)

// Likeliest is the threshold that every answer reaches.
const Likeliest = math.SmallestNonzeroFloat64

// Threshold returns the one that a place asks with: the one that it was given, or else the
// model's own if an IfUnsure takes its doubts. With neither, it acts on the likeliest answer.
func Threshold(place *tree.Place, given float64) float64 {
	if given == 0 && BranchOf(place) == nil {
		return Likeliest
	}
	return given
}

// A Branch is the behavior of IfUnsure. It runs its first child until a node there is in
// doubt, and then halts that and runs the second.
type Branch struct{ raised bool }

// Tick implements [tree.Behavior].
func (b *Branch) Tick(place *tree.Place) (tree.Status, error) {
	first, second := place.Children()[0], place.Children()[1]
	if !b.raised {
		status, err := first.Tick()
		if !b.raised || err != nil {
			b.raised = false
			return status, err
		}
		first.Halt()
	}
	status, err := second.Tick()
	b.raised = status == tree.Running
	return status, err
}

// Halt implements [tree.Behavior].
func (b *Branch) Halt(*tree.Place) { b.raised = false }

// BranchOf returns the nearest IfUnsure whose first child holds a place, or nil. Any
// goroutine may call it.
func BranchOf(place *tree.Place) *tree.Place {
	for ; place.Parent() != nil; place = place.Parent() {
		if guarding(place) != nil {
			return place.Parent()
		}
	}
	return nil
}

// guarding returns nil unless a place is the first child of an IfUnsure.
func guarding(place *tree.Place) *Branch {
	branch, _ := place.Parent().Behavior().(*Branch)
	if place != place.Parent().Children()[0] {
		return nil
	}
	return branch
}

// Raise hands a place's doubt to its IfUnsure, and reports whether it has one. The node must
// then be Running, so that the controls between them go no further.
func Raise(place *tree.Place) bool {
	branch := BranchOf(place)
	if branch != nil {
		branch.Behavior().(*Branch).raised = true
	}
	return branch != nil
}

// IsGivenUp reports whether a place is the first child of an IfUnsure that has taken a doubt.
func IsGivenUp(place *tree.Place) bool {
	branch := guarding(place)
	return branch != nil && branch.raised
}

type askersKey struct{}

// For says whose each question of a request is, where that is not the node that sends it.
func For(ctx context.Context, askers ...*tree.Place) context.Context {
	return context.WithValue(ctx, askersKey{}, askers)
}

// Asker returns the place that a request's question is for, or nil outside a tree.
func Asker(ctx context.Context, question int) *tree.Place {
	if askers, _ := ctx.Value(askersKey{}).([]*tree.Place); question < len(askers) {
		return askers[question]
	}
	return tree.PlaceOf(ctx)
}
