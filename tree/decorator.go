package tree

import (
	"fmt"
	"slices"

	"github.com/sapwood/sapwood/tree/internal/port"
)

var (
	inverterModel     = converter("Inverter", "Swaps success and failure.", Failure, Success, Skipped)
	forceSuccessModel = converter("ForceSuccess", "Succeeds when its child finishes.", Success, Success, Skipped)
	forceFailureModel = converter("ForceFailure", "Fails when its child finishes.", Failure, Failure, Skipped)
	keepRunningModel  = converter("KeepRunningUntilFailure", "Runs its child again until it fails.", Running, Failure, Running)
)

// Inverter swaps its child's Success and Failure.
func Inverter(name string, child Node) Node { return inverterModel.New(name, []Node{child}) }

// ForceSuccess succeeds when its child finishes, either way.
func ForceSuccess(name string, child Node) Node { return forceSuccessModel.New(name, []Node{child}) }

// ForceFailure fails when its child finishes, either way.
func ForceFailure(name string, child Node) Node { return forceFailureModel.New(name, []Node{child}) }

// KeepRunningUntilFailure runs its child again, on the next tick, until it fails.
func KeepRunningUntilFailure(name string, child Node) Node {
	return keepRunningModel.New(name, []Node{child})
}

// converter declares a decorator that replaces each of three statuses.
func converter(id, description string, success, failure, skipped Status) *Model {
	results := [...]Status{Running: Running, Success: success, Failure: failure, Skipped: skipped}
	return builtIn.Declare(DecoratorNode, id, description, func(e *Element) Node {
		return e.stateless(func(place *Place) (Status, error) {
			status, err := place.children[0].Tick()
			return results[status], err
		})
	})
}

var thenSkip = Parameter[bool]("then_skip", "Whether to be skipped afterwards, and not repeat the result.").Default("true")

var runOnceModel = builtIn.Declare(DecoratorNode, "RunOnce", "Runs its child once in the life of the tree.", func(e *Element) Node {
	skips := thenSkip.Reader(e)
	return e.Define(func() Behavior {
		result := Idle
		return action(func(place *Place) (_ Status, err error) {
			if !result.finished() {
				result, err = place.children[0].Tick()
				return result, err
			}
			if skip, err := skips(place); skip || err != nil {
				return Skipped, err
			}
			return result, nil
		})
	})
}, thenSkip)

// RunOnce runs its child until that has finished once in the life of the tree.
// From then on it is Skipped, or without skip gives the child's result again.
func RunOnce[F Flag](name string, skip F, child Node) Node {
	return runOnceModel.New(name, []Node{child}, thenSkip.Is(skip))
}

var (
	preconditionIf   = Port[bool]{port.Script[bool]("if", "The script that must hold.")}
	preconditionElse = statusPort("else", "The status if it does not.").Default("FAILURE")
)

var preconditionModel = builtIn.Declare(DecoratorNode, "Precondition", "Starts its child if a script holds.", func(e *Element) Node {
	check := preconditionIf.Reader(e)
	otherwise := preconditionElse.Reader(e)
	return e.stateless(func(place *Place) (Status, error) {
		if place.children[0].status != Running {
			holds, err := check(place)
			if err != nil {
				return Idle, err
			}
			if !holds {
				return otherwise(place)
			}
		}
		return place.children[0].Tick()
	})
}, preconditionIf, preconditionElse)

// Precondition starts its child if a flag holds, and if not gives a status of its
// own. The flag is not read while the child runs.
func Precondition[F Flag, O Outcome](name string, holds F, otherwise O, child Node) Node {
	return preconditionModel.New(name, []Node{child}, preconditionIf.Is(holds), preconditionElse.Is(otherwise))
}

var preemptModel = extra.Declare(DecoratorNode, "Preempt", "Starts its child only when the action that it replaces has stopped.", func(e *Element) Node {
	return e.Define(newPreempt)
})

// Preempt makes sure that the old action has stopped before its child starts.
//
// A reactive control halts the running child only after ticking an earlier one,
// so for a moment both act. Preempt first halts what the reactive controls above
// it are about to abandon. It is then Running until all the background work that
// has been cancelled in the tree has returned, and only then ticks its child.
func Preempt(name string, child Node) Node { return preemptModel.New(name, []Node{child}) }

func newPreempt() Behavior {
	var stopping []*task
	return action(func(place *Place) (Status, error) {
		if place.status != Running {
			for branch := place; branch.parent != nil; branch = branch.parent {
				if control, ok := branch.parent.behavior.(*series); ok && control.reactive {
					branch.parent.haltChildrenBut(branch)
				}
			}
			stopping = append(stopping[:0], place.tree.tasks...)
		}
		stopping = slices.DeleteFunc(stopping, func(t *task) bool { return !t.released || t.finished() })
		if len(stopping) > 0 {
			return Running, nil
		}
		return place.children[0].Tick()
	})
}

var (
	historyInput = Input[any]("input", "The value to keep.")
	historyList  = InOut[[]any]("history", "The values so far.")
	historyLimit = Parameter[int]("limit", "How many values to keep.").Default("100")
	historyModel = extra.Declare(DecoratorNode, "History", "Appends a value to a list each time that its child starts.",
		buildHistory[any], historyInput, historyList, historyLimit)
)

// History appends the input's value to a list each time that its child starts,
// and keeps the newest limit values. An input with no value adds nothing.
func History[T any, L Count](name string, input Key[T], history Key[[]T], limit L, child Node) Node {
	return historyModel.typed(buildHistory[T]).New(name, []Node{child}, historyInput.Is(input), historyList.Is(history), historyLimit.Is(limit))
}

func buildHistory[T any](e *Element) Node {
	input := Port[T](historyInput).Key(e)
	history := Port[[]T](historyList).Key(e)
	readLimit := historyLimit.Reader(e, func(limit int) error {
		if limit < 1 {
			return fmt.Errorf("limit is %d; say how many values to keep", limit)
		}
		return nil
	})
	return e.stateless(func(place *Place) (Status, error) {
		if value, writes := input.Read(place.board); writes > 0 && place.status != Running {
			limit, err := readLimit(place)
			if err != nil {
				return Idle, err
			}
			history.Update(place.board, func(values []T) []T {
				return append(values[max(len(values)+1-limit, 0):], value)
			})
		}
		return place.children[0].Tick()
	})
}
