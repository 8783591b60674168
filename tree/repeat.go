package tree

// Forever is the count that makes [Repeat] or [Retry] endless.
const Forever = -1

var (
	numCycles   = Parameter[int]("num_cycles", "How many successes; -1 is endless.")
	numAttempts = Parameter[int]("num_attempts", "How many attempts in all; -1 is endless.")
	repeatModel = repeater("Repeat", "Runs its child until it has succeeded a number of times.", Success, numCycles)
	retryModel  = repeater("RetryUntilSuccessful", "Runs its child until it succeeds.", Failure, numAttempts)
)

// Repeat runs its child until that has succeeded a number of times, and fails as
// soon as the child does. After a run that ends in the tick that began it, Repeat
// gives up the tick, so even an endless one cannot hang the tree.
func Repeat[N Count](name string, cycles N, child Node) Node {
	return repeatModel.New(name, []Node{child}, numCycles.Is(cycles))
}

// Retry runs its child until that succeeds, and fails after a number of attempts
// in all. It gives up the tick as [Repeat] does.
func Retry[N Count](name string, attempts N, child Node) Node {
	return retryModel.New(name, []Node{child}, numAttempts.Is(attempts))
}

func repeater(id, description string, again Status, limit Port[int]) *Model {
	return builtIn.Declare(DecoratorNode, id, description, func(e *Element) Node {
		initial := repeat{again: again, limit: limit.Reader(e), runsPerTick: 1}
		if format3.Value(e) {
			initial.runsPerTick = 100 // it had no limit, and could hang the tree
		}
		return e.Define(func() Behavior { return new(initial) })
	}, limit, format3)
}

type repeat struct {
	again Status // the child's status that starts another run
	limit func(*Place) (int, error)
	runs  int

	runsPerTick int // how many runs that end at once make it give up the tick
}

func (r *repeat) Tick(place *Place) (Status, error) {
	if place.status != Running {
		r.runs = 0
	}
	child := place.children[0]
	for instant := 0; ; r.runs++ {
		limit, err := r.limit(place)
		switch {
		case err != nil:
			return Idle, err
		case limit != Forever && r.runs >= limit:
			return r.again, nil
		case instant == r.runsPerTick:
			if limit != Forever { // an endless one polls, and so keeps to the tree's period
				place.Wake()
			}
			return Running, nil
		}
		if child.status != Running {
			instant++
		}
		if status, err := child.Tick(); status != r.again {
			return status, err
		}
	}
}

func (*repeat) Halt(*Place) {}

var untilDone = Input[bool]("done", "Whether to stop.")

var untilModel = extra.Declare(DecoratorNode, "Until", "Runs its child again and again, until an entry is true.", func(e *Element) Node {
	done := untilDone.Key(e)
	return e.stateless(func(place *Place) (Status, error) {
		status, err := place.children[0].Tick()
		if err == nil && status != Running && done.Get(place.board) {
			return Success, nil
		}
		return Running, err
	})
}, untilDone)

// Until runs child again and again, whether it succeeds or fails, and succeeds
// when the child finishes with done true. It starts at most one run a tick.
func Until(name string, done Key[bool], child Node) Node {
	if done.name == "" {
		return untilModel.New(name, []Node{child}, untilDone.Is(false))
	}
	return untilModel.New(name, []Node{child}, untilDone.Is(done))
}
