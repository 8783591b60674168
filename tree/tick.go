package tree

import (
	"errors"
	"fmt"
)

// Tick ticks the place, and is for its parent's [Behavior] to call. After an
// error, the place is Idle and nothing runs below it.
func (p *Place) Tick() (status Status, err error) {
	returned := false
	defer func() {
		if returned && err == nil {
			return
		}
		if value := recover(); value != nil {
			err = recovered(value)
		}
		if err != nil {
			status, err = Idle, p.fail(err)
		}
	}()
	status, err = p.tick()
	returned = true
	return status, err
}

func (p *Place) tick() (status Status, err error) {
	if p.tree.observers != nil {
		if err := p.enter(); err != nil {
			return Idle, err
		}
	}
	if p.suspended {
		if p.tree.staleGuards {
			return Running, nil
		}
		p.endSuspension()
	}
	if p.status != Running {
		p.runs++
	}
	if p.hooked {
		if status, err = p.prepare(); err != nil {
			return Idle, err
		}
	}
	if status == Idle {
		if status, err = p.behavior.Tick(p); err != nil {
			return Idle, err
		}
	}
	switch status {
	case Running:
	case Success, Failure, Skipped:
		p.haltChildren()
	default:
		return Idle, fmt.Errorf("the tick returned %v; return Running, Success, Failure, Skipped or an error", status)
	}
	p.leave(status)
	if p.hooked {
		err = p.conclude(status)
	}
	return status, err
}

// prepare returns the status that a guard gives in place of the tick, or Idle.
func (p *Place) prepare() (Status, error) {
	if assumed := p.assumed; assumed != Idle && assumed != Running {
		p.assumed = Idle
		p.Halt()
		return assumed, nil
	}
	for _, hook := range p.node.before {
		hook(p)
	}
	for _, check := range p.node.guards {
		switch status, err := check(p); {
		case err != nil:
			return Idle, err
		case status == Running:
			return Idle, errors.New("a guard returned running; return Idle, Success, Failure, Skipped or an error")
		case status != Idle:
			p.Halt()
			return status, nil
		}
	}
	return Idle, nil
}

func (p *Place) conclude(status Status) error {
	if status.finished() {
		for _, hook := range p.node.ended {
			if err := hook(p, status); err != nil {
				return err
			}
		}
	}
	for _, hook := range p.node.after {
		hook(p, status)
	}
	return nil
}

// fail leaves the place Idle, and gives an error its path.
func (p *Place) fail(err error) error {
	wasRunning := p.status == Running
	p.Halt()
	if !wasRunning {
		p.safely(func(p *Place) { p.leave(Idle) })
	}
	return p.blame(err)
}

// Halt stops whatever runs at and below the place, deepest first. It is for
// its parent's [Behavior] to call.
func (p *Place) Halt() {
	p.haltChildren()
	if p.suspended {
		p.endSuspension()
	}
	if p.status != Running {
		return
	}
	p.safely(func(p *Place) { p.leave(Idle) })
	p.tree.halting++
	p.safely(p.behavior.Halt)
	p.tree.halting--
	p.haltChildren() // it may have ticked one, to clean up
	for _, hook := range p.node.halted {
		p.safely(hook)
	}
	for _, hook := range p.node.ended {
		p.safely(func(p *Place) { p.setAside(hook(p, Idle)) })
	}
}

func (p *Place) haltChildren() { p.haltChildrenBut(nil) }

func (p *Place) haltChildrenBut(spared *Place) {
	for _, child := range p.children {
		if child.status == Running && child != spared {
			child.Halt()
		}
	}
}

// safely sets a panic aside, so that the other nodes are still halted.
func (p *Place) safely(call func(*Place)) {
	defer func() {
		if value := recover(); value != nil {
			p.setAside(recovered(value))
		}
	}()
	call(p)
}

// setAside keeps an error of halting until the tick or the halt is over.
func (p *Place) setAside(err error) {
	if err != nil {
		p.tree.haltErrors = errors.Join(p.tree.haltErrors, p.blame(err))
	}
}

// blame gives an error this place's path, unless it came from a child.
func (p *Place) blame(err error) error {
	if _, blamed := errors.AsType[*Error](err); blamed && len(p.children) > 0 {
		return err
	}
	blamed := &Error{Path: p.Path(), Err: err}
	if panicked, ok := errors.AsType[*panicError](err); ok {
		blamed.Stack = panicked.stack
	}
	return blamed
}
