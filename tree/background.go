package tree

import (
	"context"
	"fmt"
	"time"
)

// Work is what a [Slow] leaf does on another goroutine. It returns what is left to do
// on the goroutine that ticks, or nil for the leaf to succeed.
type Work func(context.Context) (Finish, error)

// A Finish writes the results of some [Work], and gives its leaf's status.
type Finish func(*Place) (Status, error)

// Slow returns a leaf that calls begin when it starts, and is Running during the work
// that begin returns. With no work, it fails at once. Halting the leaf cancels the work
// and drops its Finish, so work that writes only there leaves no trace after a halt.
func Slow(name string, begin func(*Place) (Work, error)) Node {
	return slow("Slow", name, begin)
}

func slow(kind, name string, begin func(*Place) (Work, error)) Node {
	return Define(kind, name, func() Behavior { return &slowLeaf{begin: begin} })
}

type slowLeaf struct {
	begin func(*Place) (Work, error)
	job   Job[Finish]
}

func (s *slowLeaf) Tick(place *Place) (Status, error) {
	if !s.job.Busy() {
		work, err := s.begin(place)
		if work == nil || err != nil {
			return Failure, err
		}
		s.job.Start(place, work)
		return Running, nil
	}
	finish, done, err := s.job.Collect()
	if !done || err != nil {
		return Running, err
	}
	if finish == nil {
		return Success, nil
	}
	return finish(place)
}

func (s *slowLeaf) Halt(*Place) { s.job.Cancel() }

// Background returns a leaf that calls work on another goroutine, and is Running
// until that returns Success, Failure or an error. Halting the leaf ends the
// context and discards the result. Work must then return soon: the leaf's next
// run waits for it, and so does [Tree.Run].
func Background(name string, work func(context.Context, *Blackboard) (Status, error)) Node {
	return slow("Background", name, func(place *Place) (Work, error) {
		return func(ctx context.Context) (Finish, error) {
			status, err := work(ctx, place.board)
			if err == nil && !status.finished() {
				err = fmt.Errorf("background work returned %v; return Success, Failure or an error", status)
			}
			return func(*Place) (Status, error) { return status, nil }, err
		}, nil
	})
}

// Call makes a background leaf of any function, such as another library's model.
// It reads the input when it starts, and fails if that has no value. It writes the
// output on the tick at which it succeeds, so never after an error or a halt.
// Either key may be the zero Key.
func Call[In, Out any](name string, input Key[In], output Key[Out], function func(context.Context, In) (Out, error)) Node {
	return slow("Call", name, func(place *Place) (Work, error) {
		argument, writes := input.Read(place.board)
		if writes == 0 && input.name != "" {
			return nil, nil
		}
		return func(ctx context.Context) (Finish, error) {
			result, err := function(ctx, argument)
			return output.Finish(result), err
		}, nil
	}).With("input", input).With("output", output)
}

// Finish returns the end of some [Work] that writes the entry, and succeeds.
func (k Key[T]) Finish(result T) Finish {
	return func(place *Place) (Status, error) {
		k.Set(place.board, result)
		return Success, nil
	}
}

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
	holds, done, err := p.job.Collect()
	if err != nil {
		return Idle, err
	}
	if done {
		p.answer = statusOf(holds)
		p.answered = p.asked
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
