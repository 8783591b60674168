package program

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// action is a [tree.Slow] leaf, so a pause does not repeat a run that has just ended. Its
// guard writes what the program prints on the way.
func (p *program) action(e *tree.Element) tree.Node {
	ports := e.JSONPorts()
	var running sync.Map // the process of each place

	begin := func(place *tree.Place) (tree.Work, error) {
		started := p.newProcess(e.ID, ports, place.Board())
		running.Store(place, started)
		return started.act, nil
	}
	deliver := func(place *tree.Place) (tree.Status, error) {
		started, isRunning := running.Load(place)
		if !isRunning {
			return tree.Idle, nil
		}
		_, err := started.(*process).deliver(place.Board())
		return tree.Idle, err
	}
	forget := func(place *tree.Place, _ tree.Status) error {
		running.Delete(place)
		return nil
	}
	return tree.Slow("", begin).Guard(deliver).OnEnd(forget)
}

// act runs an action's program to its end.
func (c *process) act(ctx context.Context) (tree.Finish, error) {
	c.silence = time.AfterFunc(math.MaxInt64, func() { // run sets the time, once the process may start
		const advice = "if it was not stuck, have it print a line now and then, or bind it with a longer timeout"
		c.fail(c.errorf("has neither ended nor printed a line for %v, and was stopped; %s", c.Timeout, advice))
	})
	defer c.silence.Stop()
	outcome, err := c.run(ctx)
	if err != nil {
		return nil, err
	}
	status := tree.Success
	switch outcome.Code {
	case 0:
	case 1:
		status = tree.Failure
		if strings.Contains(c.stderrTail(), "Traceback (most recent call last)") {
			c.Report(c.id, fmt.Sprintf("warning: %s seems to have crashed, but it exited with 1, which is Failure", c.name))
		}
	default:
		return nil, c.errorf("%s", outcome.Cause)
	}
	return func(place *tree.Place) (tree.Status, error) {
		_, err := c.deliver(place.Board())
		return status, err
	}, nil
}
