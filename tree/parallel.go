package tree

import "fmt"

// All is the threshold of [Parallel] or [ParallelAll] that means every child. One
// less means all but one, and so on.
const All = -1

var (
	successCount = Parameter[int]("success_count", "How many children must succeed; -1 is all.").Default("-1")
	failureCount = Parameter[int]("failure_count", "How many failures make it fail; -1 is all.").Default("1")
	maxFailures  = Parameter[int]("max_failures", "How many failures make it fail; -1 is all.").Default("1")

	parallelModel = builtIn.Declare(ControlNode, "Parallel", "Runs its children together, until enough succeed or fail.",
		buildParallel, successCount, failureCount, format3)
	parallelAllModel = builtIn.Declare(ControlNode, "ParallelAll", "Runs its children together, until all have finished.",
		buildParallelAll, maxFailures)
)

// Parallel ticks every unfinished child on each tick, in order, on the one
// goroutine. It succeeds as soon as that many children have succeeded, and fails
// as soon as that many have failed or too few are left to succeed. Then it halts
// the rest. Skipped children are ticked again, and count as successes only where
// that threshold is negative.
func Parallel[S, F Count](name string, successes S, failures F, children ...Node) Node {
	return parallelModel.New(name, children, successCount.Is(successes), failureCount.Is(failures))
}

func buildParallel(e *Element) Node {
	readSuccesses := threshold(e, successCount)
	readFailures := threshold(e, failureCount)
	isFormat3 := format3.Value(e)
	return e.stateless(func(place *Place) (Status, error) {
		successes, relative, err := readSuccesses(place)
		if err != nil {
			return Idle, err
		}
		failures, _, err := readFailures(place)
		if err != nil {
			return Idle, err
		}
		if isFormat3 {
			return tickParallel3(place, successes, failures)
		}
		count := tallyFinished(place)
		for _, child := range place.children {
			if err := count.tick(child); err != nil {
				return Idle, err
			}
			switch {
			case count[Success] >= successes, relative && count[Success]+count[Skipped] >= successes:
				return Success, nil
			case count[Failure] >= failures, len(place.children)-count[Failure] < successes:
				return Failure, nil
			}
		}
		if count[Skipped] == len(place.children) {
			return Skipped, nil
		}
		return Running, nil
	})
}

// tickParallel3 counts a child that has finished earlier only when its turn comes, so those
// before it get one more tick. It never reaches a threshold of zero.
func tickParallel3(place *Place, successes, failures int) (Status, error) {
	var count tally
	for _, child := range place.children {
		if finishedInThisRun(child) {
			count[child.status]++
		} else if err := count.tick(child); err != nil {
			return Idle, err
		}
		cannotSucceed := len(place.children)-count[Failure] < successes
		switch {
		case child.status == Success && count[Success] == successes:
			return Success, nil
		case child.status == Failure && (count[Failure] == failures || cannotSucceed):
			return Failure, nil
		}
	}
	return Running, nil
}

// ParallelAll is a [Parallel] that lets every child finish, and then fails if at
// least that many of them failed.
func ParallelAll[F Count](name string, failures F, children ...Node) Node {
	return parallelAllModel.New(name, children, maxFailures.Is(failures))
}

func buildParallelAll(e *Element) Node {
	readFailures := threshold(e, maxFailures)
	return e.stateless(func(place *Place) (Status, error) {
		failures, _, err := readFailures(place)
		if err != nil {
			return Idle, err
		}
		count := tallyFinished(place)
		for _, child := range place.children {
			if err := count.tick(child); err != nil {
				return Idle, err
			}
		}
		switch {
		case count[Skipped] == len(place.children):
			return Skipped, nil
		case count[Running] > 0:
			return Running, nil
		case count[Failure] >= failures:
			return Failure, nil
		}
		return Success, nil
	})
}

// threshold reads a number of children, and whether it was counted from All.
func threshold(e *Element, p Port[int]) func(*Place) (count int, relative bool, err error) {
	children := len(e.Children)
	read := p.Reader(e, func(count int) error {
		if count > children {
			return fmt.Errorf("%s is %d, and there are only %d children", p.Name, count, children)
		}
		return nil
	})
	return func(place *Place) (int, bool, error) {
		count, err := read(place)
		if count < 0 {
			return max(children+count+1, 0), true, err
		}
		return count, false, err
	}
}

// A tally counts a parallel node's children by status. A node that is running has
// ticked them all, so their own statuses are all the memory that it needs.
type tally [Skipped + 1]int

func tallyFinished(place *Place) (count tally) {
	for _, child := range place.children {
		if finishedInThisRun(child) {
			count[child.status]++
		}
	}
	return count
}

func finishedInThisRun(child *Place) bool {
	return child.parent.status == Running && child.status.finished()
}

func (t *tally) tick(child *Place) error {
	if finishedInThisRun(child) {
		return nil
	}
	status, err := child.Tick()
	t[status]++
	return err
}
