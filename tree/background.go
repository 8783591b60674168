package tree

import (
	"context"
	"fmt"
	"time"
)

// Background returns a leaf that calls work on another goroutine, and is Running
// until that returns Success, Failure or an error. Halting the leaf ends the
// context and discards the result. Work must then return soon: the leaf's next
// run waits for it, and so does [Tree.Run].
func Background(name string, work func(context.Context, *Blackboard) (Status, error)) Node {
	return Define("Background", name, func() Behavior { return &background{work: work} })
}

type background struct {
	work func(context.Context, *Blackboard) (Status, error)
	job  Job[Status]
}

func (b *background) Tick(place *Place) (Status, error) {
	if !b.job.Busy() {
		board := place.Board()
		b.job.Start(place, func(ctx context.Context) (Status, error) { return b.work(ctx, board) })
		return Running, nil
	}
	status, done, err := b.job.Collect()
	switch {
	case !done:
		return Running, nil
	case err == nil && status != Success && status != Failure:
		return Idle, fmt.Errorf("background work returned %v; return Success, Failure or an error", status)
	}
	return status, err
}

func (b *background) Halt(*Place) { b.job.Cancel() }

func (b *background) workReturned() bool { return b.job.returned() }

// Call makes a background leaf of any function, such as another library's model.
// It reads the input when it starts, and fails if that has no value. It writes the
// output on the tick at which it succeeds, so never after an error or a halt.
// Either key may be the zero Key.
func Call[In, Out any](name string, input Key[In], output Key[Out], function func(context.Context, In) (Out, error)) Node {
	return Define("Call", name, func() Behavior { return &call[In, Out]{input: input, output: output, function: function} }).
		With("input", input).With("output", output)
}

type call[In, Out any] struct {
	input    Key[In]
	output   Key[Out]
	function func(context.Context, In) (Out, error)
	job      Job[Out]
}

func (c *call[In, Out]) Tick(place *Place) (Status, error) {
	if !c.job.Busy() {
		input, writes := c.input.Read(place.board)
		if writes == 0 && c.input.name != "" {
			return Failure, nil
		}
		c.job.Start(place, func(ctx context.Context) (Out, error) { return c.function(ctx, input) })
		return Running, nil
	}
	result, done, err := c.job.Collect()
	if !done || err != nil {
		return Running, err
	}
	c.output.Set(place.board, result)
	return Success, nil
}

func (c *call[In, Out]) Halt(*Place) { c.job.Cancel() }

func (c *call[In, Out]) workReturned() bool { return c.job.returned() }

// Poll returns a slow condition that can guard an action under a reactive parent.
//
// A [Background] there would be Running during every check, and so halt the action
// each time. Poll gives its last answer while the next check runs. It is Running
// only until it has the answer of a check that began within maxAge, so set that
// above twice the time of a check and a tick.
func Poll(name string, maxAge time.Duration, check func(context.Context, *Blackboard) (bool, error)) Node {
	return Define("Poll", name, func() Behavior {
		if maxAge <= 0 {
			return broken(fmt.Errorf("maxAge is %v, so no answer could be used; give a positive one", maxAge))
		}
		return &poll{maxAge: maxAge, check: check}
	}).With("max_age", maxAge).Passive()
}

type poll struct {
	maxAge time.Duration
	check  func(context.Context, *Blackboard) (bool, error)

	job             Job[bool]
	answer          Status
	asked, answered time.Time // when the checks of job and of answer began
}

func (p *poll) Tick(place *Place) (Status, error) {
	if holds, done, err := p.job.Collect(); err != nil {
		return Idle, err
	} else if done {
		p.answer, p.answered = statusOf(holds), p.asked
	}
	if !p.job.Busy() {
		p.asked = place.Now()
		p.job.Start(place, func(ctx context.Context) (bool, error) { return p.check(ctx, place.board) })
	}
	if p.answer == Idle || place.Now().Sub(p.answered) > p.maxAge {
		return Running, nil
	}
	place.AsOf(p.answered)
	return p.answer, nil
}

func (p *poll) Halt(*Place) { p.job.Cancel() }
