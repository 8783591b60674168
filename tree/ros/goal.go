package ros

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
)

// A goal is one use of an action. It outlives its node's run until it is known to have ended.
type goal struct {
	client  *Client
	request request
	sent    time.Time

	wanted context.Context // ends when the goal is to be cancelled
	halt   context.CancelCauseFunc
	over   context.Context // ends when the goal has
	// unblocked ends when rosbridge shows that it reads the socket while the goal runs. It does not
	// with send_action_goals_in_new_thread off, which is the default before Jazzy.
	unblocked context.Context
	unblock   context.CancelFunc
	accepted  atomic.Bool // feedback has come, which is the only sign that rosbridge gives
	abandoned atomic.Bool // it is over only in that nothing more can be done

	answer  chan outcome // from rosbridge
	outcome chan outcome // for the node, which takes the first
}

type outcome struct {
	result frame
	err    error
}

// pursue sends a goal and returns its result. If the context ends first, it cancels the goal, and waits
// up to the timeout for that to end.
func (c *Client) pursue(ctx context.Context, asked request, feedback func(json.RawMessage) error) (frame, error) {
	g := &goal{client: c, request: asked, answer: make(chan outcome, 1), outcome: make(chan outcome, 1)}
	g.wanted, g.halt = context.WithCancelCause(ctx)
	g.unblocked, g.unblock = context.WithCancel(context.Background())
	over, finish := context.WithCancel(context.Background())
	g.over = over

	c.mutex.Lock()
	if c.closing {
		c.mutex.Unlock()
		finish()
		return frame{}, errClosed
	}
	earlier := slices.Clone(c.goals)
	c.goals = append(c.goals, g)
	c.running.Go(func() {
		last := g.run(earlier, feedback)
		c.forget(g)
		finish()
		offer(g.outcome, last)
	})
	c.mutex.Unlock()

	first := <-g.outcome
	g.halt(nil)
	return first.result, first.err
}

func (c *Client) forget(g *goal) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.goals = slices.DeleteFunc(c.goals, func(other *goal) bool { return other == g })
}

// run returns when the goal is over.
func (g *goal) run(earlier []*goal, feedback func(json.RawMessage) error) outcome {
	for _, other := range earlier {
		if err := g.awaitTurn(other); err != nil {
			return outcome{err: err}
		}
	}
	s, err := g.client.take(g.wanted)
	if err != nil {
		return outcome{err: err}
	}
	if g.wanted.Err() != nil {
		g.client.putBack(s)
		return outcome{err: context.Cause(g.wanted)}
	}
	ended := g.follow(s, feedback)
	if ended.err == nil {
		g.client.putBack(s)
		return ended
	}
	s.end(ended.err)
	if !errors.Is(ended.err, errNoServer) {
		g.halt(ended.err)
		offer(g.outcome, ended)
		g.cancelOrphan()
	}
	return ended
}

// awaitTurn waits for an earlier goal of the action that is being cancelled, or that could be cancelled
// only along with this one.
func (g *goal) awaitTurn(other *goal) error {
	if other.request.Action != g.request.Action {
		return nil
	}
	select {
	case <-other.unblocked.Done():
	case <-other.wanted.Done():
	case <-g.wanted.Done():
	}
	if other.wanted.Err() == nil {
		return context.Cause(g.wanted)
	}
	select {
	case <-other.over.Done():
		return nil
	case <-g.wanted.Done():
		return context.Cause(g.wanted)
	case <-time.After(g.client.config.Timeout):
		return fmt.Errorf("no new goal was sent, since %w", other.errUnended())
	}
}

// follow sends the goal. An outcome with no error is rosbridge's answer.
func (g *goal) follow(s *socket, feedback func(json.RawMessage) error) outcome {
	stop := s.listen(g.request.ID, func(received frame) { g.hear(received, feedback) })
	defer stop()
	behind := probe()
	stopProbe := s.listen(behind.ID, func(frame) { g.unblock() })
	defer stopProbe()
	g.sent = time.Now()
	s.send(g.request)
	s.send(behind)
	check := time.AfterFunc(g.client.config.Timeout, g.checkServer)
	defer check.Stop()

	select {
	case answer := <-g.answer:
		return answer
	case <-s.life.Done():
		return outcome{err: s.err()}
	case <-g.wanted.Done():
	}
	answer := g.cancel(s)
	if cause := context.Cause(g.wanted); answer.err == nil && !errors.Is(cause, context.Canceled) {
		offer(g.outcome, outcome{err: cause}) // the node is still running
	}
	return answer
}

func (g *goal) hear(received frame, feedback func(json.RawMessage) error) {
	switch received.Op {
	case "action_result":
		offer(g.answer, outcome{result: received})
	case "action_feedback":
		g.accepted.Store(true)
		if g.wanted.Err() != nil {
			return
		}
		if err := feedback(received.Values); err != nil {
			g.halt(err)
		}
	}
}

func (g *goal) errUnended() error {
	return fmt.Errorf("a goal of %s may still be running: its cancellation has not been confirmed", g.request.Action)
}
