package tree

var (
	sequenceModel           = series{passes: Success}.declare("Sequence", "Runs its children until one fails.")
	fallbackModel           = series{passes: Failure}.declare("Fallback", "Runs its children until one succeeds.")
	reactiveSequenceModel   = series{passes: Success, reactive: true}.declare("ReactiveSequence", "A Sequence that starts over on every tick.")
	reactiveFallbackModel   = series{passes: Failure, reactive: true}.declare("ReactiveFallback", "A Fallback that starts over on every tick.")
	asyncSequenceModel      = series{passes: Success, yields: true}.declare("AsyncSequence", "A Sequence that gives up the tick between children.")
	asyncFallbackModel      = series{passes: Failure, yields: true}.declare("AsyncFallback", "A Fallback that gives up the tick between children.")
	sequenceWithMemoryModel = series{passes: Success, yields: true, remembers: true}.declare("SequenceWithMemory", "A Sequence that keeps its place after a failure or a halt.")
)

// Sequence ticks its children in order until one fails, and succeeds if none
// does. The next tick resumes at a child that is running. Like all its variants,
// it steps over a child that is skipped, and is Skipped if all are.
func Sequence(name string, children ...Node) Node { return sequenceModel.New(name, children) }

// Fallback ticks its children in order until one succeeds, and fails if none
// does. The next tick resumes at a child that is running.
func Fallback(name string, children ...Node) Node { return fallbackModel.New(name, children) }

// ReactiveSequence is a [Sequence] that starts at its first child on every
// tick. If an earlier child then fails or runs, the later one is halted.
func ReactiveSequence(name string, children ...Node) Node {
	return reactiveSequenceModel.New(name, children)
}

// ReactiveFallback is a [Fallback] that starts at its first child on every
// tick. If an earlier child then succeeds or runs, the later one is halted.
func ReactiveFallback(name string, children ...Node) Node {
	return reactiveFallbackModel.New(name, children)
}

// AsyncSequence is a [Sequence] that gives up the tick after each child that
// succeeds at once, so that a reactive parent can step in between the children.
func AsyncSequence(name string, children ...Node) Node { return asyncSequenceModel.New(name, children) }

// AsyncFallback is a [Fallback] that gives up the tick after each child that
// fails at once.
func AsyncFallback(name string, children ...Node) Node { return asyncFallbackModel.New(name, children) }

// SequenceWithMemory is an [AsyncSequence] that keeps its place after a failure
// or a halt, so the children that succeeded do not run again until all have.
func SequenceWithMemory(name string, children ...Node) Node {
	return sequenceWithMemoryModel.New(name, children)
}

type series struct {
	passes                      Status // the status that moves on to the next child
	reactive, yields, remembers bool
	haltRewinds                 bool

	next    int // the child at which the last tick stopped
	skipped int // how many children were, in this run
}

func (s series) declare(id, description string) *Model {
	return builtIn.Declare(ControlNode, id, description, func(e *Element) Node {
		initial := s
		if s.remembers && format3.Value(e) { // a SequenceStar
			initial.yields = false
			initial.haltRewinds = true
		}
		return e.Define(func() Behavior { return new(initial) })
	}, format3)
}

func (s *series) Tick(place *Place) (Status, error) { return s.tick(place, place.children) }

func (s *series) tick(place *Place, children []*Place) (Status, error) {
	previous := s.next
	if place.status != Running || s.reactive {
		s.skipped = 0
		if !s.remembers {
			s.next = 0
		}
	}
	for s.next < len(children) {
		child := children[s.next]
		instant := child.status != Running
		status, err := child.Tick()
		if err != nil {
			return Idle, err
		}
		if status != s.passes && status != Skipped {
			if previous > s.next {
				children[previous].Halt()
			}
			return status, nil
		}
		s.next++
		if status == Skipped {
			s.skipped++
		} else if s.yields && instant && s.next < len(children) {
			place.Wake()
			return Running, nil
		}
	}
	s.next = 0
	if s.skipped > 0 && s.skipped == len(children) {
		return Skipped, nil
	}
	return s.passes, nil
}

func (s *series) Halt(*Place) {
	if s.haltRewinds {
		s.next = 0
	}
}
