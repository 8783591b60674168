package tree

// Action returns a leaf that calls tick, which must not block. If it can return
// Running, give it a way to stop with [Node.OnHalt].
func Action(name string, tick func(*Place) (Status, error)) Node {
	return stateless("Action", name, tick)
}

// Condition returns a leaf that succeeds if holds returns true, and otherwise
// fails.
func Condition(name string, holds func(*Place) bool) Node {
	return stateless("Condition", name, func(place *Place) (Status, error) { return statusOf(holds(place)), nil })
}

var (
	alwaysSuccessModel = builtIn.Declare(ActionNode, "AlwaysSuccess", "Succeeds.", always(Success))
	alwaysFailureModel = builtIn.Declare(ActionNode, "AlwaysFailure", "Fails.", always(Failure))
)

// AlwaysSuccess returns a leaf that succeeds.
func AlwaysSuccess(name string) Node { return alwaysSuccessModel.New(name, nil) }

// AlwaysFailure returns a leaf that fails.
func AlwaysFailure(name string) Node { return alwaysFailureModel.New(name, nil) }

func always(status Status) func(*Element) Node {
	return func(e *Element) Node { return e.stateless(func(*Place) (Status, error) { return status, nil }) }
}

// An action is a behavior with nothing of its own to halt.
type action func(*Place) (Status, error)

func (a action) Tick(place *Place) (Status, error) { return a(place) }
func (action) Halt(*Place)                         {}

// stateless returns a node whose places can all share one behavior.
func stateless(kind, name string, tick action, children ...Node) Node {
	return Define(kind, name, func() Behavior { return tick }, children...)
}

// broken stands in for a behavior that could not be made.
func broken(err error) action { return func(*Place) (Status, error) { return Idle, err } }

func statusOf(holds bool) Status {
	if holds {
		return Success
	}
	return Failure
}
