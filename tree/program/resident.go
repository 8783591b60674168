package program

import (
	"context"
	"time"

	"github.com/sapwood/sapwood/tree"
)

func (p *program) condition(e *tree.Element) tree.Node {
	return e.Define(func() tree.Behavior { return &resident{program: p, ports: e.JSONPorts(), isAsked: true} })
}

func (p *program) sensor(e *tree.Element) tree.Node {
	return e.Define(func() tree.Behavior { return &resident{program: p, ports: e.JSONPorts()} })
}

// A resident is a condition or a sensor: a leaf whose process outlasts its runs.
type resident struct {
	*program
	ports   []tree.JSONPort
	isAsked bool // a condition is, and a sensor is not

	job     tree.Job[struct{}]
	process *process
	began   time.Time // when the present wait for an answer did
	started bool      // whether the process has printed anything
}

// Tick uses the system's time and not the tree's, since the world goes on during a pause.
func (r *resident) Tick(place *tree.Place) (tree.Status, error) {
	if _, ended, err := r.job.Collect(); ended {
		return tree.Idle, err
	}
	now := time.Now()
	inputs := readInputs(r.ports, place.Board())
	if !r.job.Busy() || !r.isAsked && r.process.differ(inputs, r.process.first.inputs) {
		r.start(place)
	}
	answer, err := r.process.deliver(place.Board())
	if err != nil {
		return tree.Idle, err
	}
	if r.isAsked {
		r.process.ask(question{inputs, now})
	}

	isFresh := now.Sub(answer.asked) <= r.MaxAge
	isOutdated := !r.AllowLag && r.process.differ(inputs, answer.inputs)
	if isFresh && !isOutdated {
		r.started = true
		return answer.status, nil
	}
	isFirstLine := !r.started && answer.status != tree.Idle
	if place.Status() != tree.Running || isFirstLine {
		r.began = now
	}
	r.started = r.started || isFirstLine
	return tree.Running, r.checkWait(now.Sub(r.began), answer, isFresh)
}

// Halt has nothing to stop: the process ends with the tree's other background work.
func (r *resident) Halt(*tree.Place) {}

func (r *resident) start(place *tree.Place) {
	started := r.newProcess(place.Node().Kind(), r.ports, place.Board())
	started.isResident = true
	if r.isAsked {
		started.questions = make(chan question, 1)
	}
	r.process = started
	r.started = false
	r.job.Start(place, func(ctx context.Context) (struct{}, error) {
		outcome, err := started.run(ctx)
		if err == nil {
			err = started.errorf("%s, though it should run for as long as the tree does", outcome.Cause)
		}
		return struct{}{}, err
	})
}

// checkWait says why there is no answer, once the node has waited too long for one.
func (r *resident) checkWait(waited time.Duration, last answer, isFresh bool) error {
	switch {
	case !r.started && waited > r.StartTimeout && r.isAsked:
		return r.process.errorf(`has not answered in its first %v; it must print and flush "success" for each line`, r.StartTimeout)
	case !r.started && waited > r.StartTimeout:
		return r.process.errorf("has printed nothing in its first %v; it must flush, and its inputs must hold still", r.StartTimeout)
	case !r.started || waited <= r.Timeout:
		return nil
	case isFresh:
		return r.process.errorf("has had new inputs before each answer for %v; to take such answers, allow lag", r.Timeout)
	case r.isAsked && last.asked.After(r.began) && last.took > r.MaxAge/2:
		took := last.took.Round(time.Millisecond)
		return r.process.errorf("takes %v to answer, which is too long for a max age of %v", took, r.MaxAge)
	}
	return r.process.errorf("has gone silent, and has given no fresh answer for %v", r.Timeout)
}
