package agent

import (
	"context"
	"errors"

	"github.com/sapwood/sapwood/tree"
)

// A slowLeaf reads the blackboard when it starts, works in the background, and
// writes the blackboard on the tick at which it succeeds. So work that failed or
// was halted leaves no trace there, which tree.Background cannot promise.
type slowLeaf[T any] struct {
	// begin returns nil to fail at once.
	begin  func(*tree.Blackboard) work[T]
	finish func(*tree.Blackboard, T)
	job    tree.Job[T]
}

type work[T any] func(context.Context) (T, error)

// errFailure is how work makes its leaf fail, which is no error of the tree.
var errFailure = errors.New("failure")

// defineSlow returns a leaf that asks a model, speaks or listens. None of those moves
// anything, and a restart would lose or repeat words, so it goes on in a held tree.
func defineSlow[T any](kind, name string, begin func(*tree.Blackboard) work[T], finish func(*tree.Blackboard, T)) tree.Node {
	return tree.Define(kind, name, func() tree.Behavior { return &slowLeaf[T]{begin: begin, finish: finish} }).Passive()
}

func (s *slowLeaf[T]) Tick(place *tree.Place) (tree.Status, error) {
	if !s.job.Busy() {
		work := s.begin(place.Board())
		if work == nil {
			return tree.Failure, nil
		}
		s.job.Start(place, work)
		return tree.Running, nil
	}
	result, done, err := s.job.Collect()
	if errors.Is(err, errFailure) {
		return tree.Failure, nil
	} else if !done || err != nil {
		return tree.Running, err
	}
	if s.finish != nil {
		s.finish(place.Board(), result)
	}
	return tree.Success, nil
}

func (s *slowLeaf[T]) Halt(*tree.Place) { s.job.Cancel() }
