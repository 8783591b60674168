package rostest

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// An Action is an action server.
type Action struct {
	_ [0]func() // leaves room for fields that == cannot compare

	Type string
	// Fields, if not nil, is a goal with every field. A goal with another field, or with a text where this
	// has a number or the like, is refused as rosbridge refuses it.
	Fields Message
	// Accept, if not nil, decides on each goal. Until it returns, the goal cannot be cancelled.
	Accept func(Message) bool
	// Run carries a goal out, and returns its result. The context ends when the goal is cancelled. With no
	// error the goal has succeeded. With one it is canceled if the context has ended, and otherwise aborted.
	Run func(ctx context.Context, goal *Goal) (any, error)
}

// A Goal is one that an action has accepted.
type Goal struct {
	Args Message

	request request
	client  *client
	cancel  context.CancelFunc
}

// Feedback sends feedback, if the client asked for it.
func (g *Goal) Feedback(values any) {
	if r := g.request; r.Feedback {
		g.client.send(r.ID, encode(Message{"op": "action_feedback", "id": r.ID, "action": r.Action, "values": values}))
	}
}

// Action adds an action, and the hidden service that cancels its goals.
func (s *Server) Action(name string, action Action) {
	s.Service(name+"/_action/cancel_goal", func(request Message) (any, error) { return s.cancelAll(name, request), nil })
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.actions[name] = action
}

// Goals returns how many goals are running.
func (s *Server) Goals() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.goals)
}

// The values of action_msgs/msg/GoalStatus.
const (
	unknown   = 0
	succeeded = 4
	canceled  = 5
	aborted   = 6
)

func (c *client) pursue(r request) {
	s := c.server
	answer := func(status int, values any) {
		result := Message{"op": "action_result", "id": r.ID, "action": r.Action, "values": values, "status": status, "result": status != unknown}
		c.send(r.ID, encode(result))
	}
	hangUnlessLater := func(reason string) {
		if s.options.Later {
			answer(unknown, reason)
		} else {
			<-c.life.Done()
		}
	}
	s.mutex.Lock()
	action, exists := s.actions[r.Action]
	s.mutex.Unlock()
	if !exists {
		hangUnlessLater("No action server available")
		return
	}
	if err := action.check(r); err != nil {
		answer(unknown, err.Error())
		return
	}
	if action.Accept != nil && !action.Accept(r.Args) {
		hangUnlessLater("Action goal was rejected")
		return
	}
	answer(s.run(action, &Goal{Args: r.Args, request: r, client: c}))
}

func (s *Server) run(action Action, goal *Goal) (status int, result any) {
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	goal.cancel = cancel
	s.mutex.Lock()
	s.goals[goal.request.ID] = goal
	s.mutex.Unlock()
	result, err := action.Run(ctx, goal)
	s.mutex.Lock()
	delete(s.goals, goal.request.ID)
	s.mutex.Unlock()
	if result == nil {
		result = Message{}
	}
	switch {
	case err == nil:
		return succeeded, result
	case ctx.Err() != nil:
		return canceled, result
	}
	return aborted, result
}

func (a Action) check(r request) error {
	if r.ActionType != a.Type {
		return fmt.Errorf("unable to import %s", r.ActionType)
	}
	if a.Fields == nil {
		return nil
	}
	return checkFields(a.Type, "", a.Fields, r.Args)
}

func checkFields(messageType, path string, fields, given Message) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field, exists := fields[name]
		if !exists {
			return fmt.Errorf("Message type %s does not have a field %s", messageType, path+name)
		}
		if kindOf(field) != kindOf(given[name]) {
			return fmt.Errorf("%s message requires a %s for field %s, but got a %s", messageType, kindOf(field), path+name, kindOf(given[name]))
		}
		if inner, isMessage := field.(Message); isMessage {
			if err := checkFields(messageType, path+name+".", inner, given[name].(Message)); err != nil {
				return err
			}
		}
	}
	return nil
}

func kindOf(value any) string {
	switch value.(type) {
	case int, float64:
		return "number"
	case Message:
		return "message"
	}
	return fmt.Sprintf("%T", value)
}

func (c *client) cancel(id string) {
	s := c.server
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if goal := s.goals[id]; goal != nil && (goal.client == c || !s.options.Later) {
		goal.cancel()
	}
}

// cancelAll answers an action_msgs/srv/CancelGoal. No client knows a goal's UUID, so one that is given is unknown.
func (s *Server) cancelAll(action string, request Message) Message {
	const none, unknownGoal = 0, 2
	canceling := []Message{}
	if len(request) > 0 {
		return Message{"return_code": unknownGoal, "goals_canceling": canceling}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, goal := range s.goals {
		if goal.request.Action == action {
			goal.cancel()
			canceling = append(canceling, Message{})
		}
	}
	return Message{"return_code": none, "goals_canceling": canceling}
}
