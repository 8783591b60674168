package ros

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

const (
	// rosbridge drops a cancellation that comes before the goal is accepted, and does not tell when that is.
	// So it is repeated, after waits that double from the first to the last.
	firstRepeat = 5 * time.Millisecond
	lastRepeat  = 50 * time.Millisecond
	// blockedAfter is how long the probe behind a goal may go unanswered before the socket counts as blocked.
	blockedAfter = 250 * time.Millisecond
)

func (g *goal) cancellation() request {
	return request{Op: "cancel_action_goal", ID: g.request.ID, Action: g.request.Action}
}

// cancel asks until the goal's result comes. Past the timeout it lets the node go.
func (g *goal) cancel(s *socket) outcome {
	overdue := time.After(g.client.config.Timeout)
	longestWait := lastRepeat
	for wait := firstRepeat; ; wait = min(2*wait, longestWait) {
		s.send(g.cancellation())
		if g.unblocked.Err() == nil && time.Since(g.sent) > blockedAfter {
			_, _ = g.cancelAll() // only the goal's result counts
		}
		select {
		case answer := <-g.answer:
			return answer
		case <-s.life.Done():
			return outcome{err: s.err()}
		case <-time.After(wait):
		case <-overdue:
			if !g.accepted.Load() { // rosbridge 2.1 never answers a goal that was rejected
				return outcome{err: g.errUnended()}
			}
			g.client.config.Logger.Warn(g.errUnended().Error())
			offer(g.outcome, outcome{err: g.errUnended()})
			longestWait = time.Second
		}
	}
}

// cancelService is how ROS itself cancels. An empty request means every goal of the action.
func (g *goal) cancelService() string { return g.request.Action + "/_action/cancel_goal" }

// cancelAll cancels from another socket. Only some versions of rosbridge know the goal's id there, and
// none tells its UUID, so that takes all the action's goals. It reports whether the server agreed.
func (g *goal) cancelAll() (agreed bool, err error) {
	response, err := g.client.call(g.client.life, g.cancellation(), serviceCall(g.cancelService(), json.RawMessage("{}")))
	if err != nil || !response.Result {
		return false, err
	}
	var values struct {
		ReturnCode int `json:"return_code"`
	}
	err = json.Unmarshal(response.Values, &values)
	return err == nil && values.ReturnCode == 0, err
}

// cancelOrphan stops a goal whose result can no longer come, since rosbridge leaves it running. It tries for as
// long as there is no connection, and then for the timeout, as a new rosbridge must first discover the server.
func (g *goal) cancelOrphan() {
	c := g.client
	connected := time.Now()
	for time.Since(connected) < c.config.Timeout {
		mayYetBeAccepted := !g.accepted.Load() && time.Since(g.sent) < c.config.Timeout/2
		agreed, err := g.cancelAll()
		if agreed && !mayYetBeAccepted {
			return
		}
		wait := lastRepeat
		if errors.Is(err, ErrLost) {
			connected = time.Now()
			wait = retryPeriod
		}
		if !sleep(c.life, wait) {
			return
		}
	}
	g.abandoned.Store(true)
	c.config.Logger.Warn(g.errUnended().Error())
}

var errNoServer = errors.New("there is no such action server; see `ros2 action list`")

// checkServer ends a goal that went to nobody, of which rosbridge 2.1 says nothing. It asks the server
// to cancel a goal that it cannot have.
func (g *goal) checkServer() {
	if g.accepted.Load() {
		return
	}
	uuid := make([]byte, 16)
	_, _ = rand.Read(uuid)
	encoded, _ := json.Marshal(uuid)
	args := fmt.Appendf(nil, `{"goal_info":{"goal_id":{"uuid":%s}}}`, encoded)
	response, err := g.client.call(g.wanted, serviceCall(g.cancelService(), args))
	if err == nil && !response.Result && !g.accepted.Load() {
		_, _ = g.client.call(g.wanted, g.cancellation(), probe())
		offer(g.answer, outcome{err: errNoServer})
	}
}
