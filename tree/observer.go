package tree

// An Observer watches a tree. Any of its functions may be nil. They are called
// on the goroutine that ticks, and must not block.
type Observer struct {
	// BeforeTick and AfterTick surround each tick of the tree. A paused tree
	// calls neither.
	BeforeTick func()
	AfterTick  func(Status, error)

	// Enter is called before a place is ticked, ahead of its hooks. To hold the
	// tree there, as a debugger does, return a channel: the running actions are
	// halted, and the tick waits until that yields or the tick's context ends. A
	// place that is ticked to clean up after a halt is never held, and has no Enter.
	Enter func(*Place) (hold <-chan struct{})
	// Held is called when a hold or a pause has halted the running actions, with
	// all those that now wait to start again.
	Held func(halted []*Place)
	// Leave is called after each tick of a place, also where the status is the
	// same as before. After a halt or an error, the new status is Idle; a halt
	// comes with no Enter. An action that waits to start again has no Leave.
	Leave func(place *Place, from, to Status)
}

// Observe adds an observer for the life of the tree. Call it before the first
// tick, or between ticks on the goroutine that ticks.
func (t *Tree) Observe(observer Observer) { t.observers = append(t.observers, observer) }

func (p *Place) enter() error {
	if p.tree.halting > 0 {
		return nil
	}
	for _, observer := range p.tree.observers {
		if observer.Enter == nil {
			continue
		}
		if hold := observer.Enter(p); hold != nil {
			if err := p.tree.hold(hold); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Place) leave(to Status) {
	from := p.status
	p.status = to
	for i := range p.tree.observers {
		if leave := p.tree.observers[i].Leave; leave != nil {
			leave(p, from, to)
		}
	}
}
