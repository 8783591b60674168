package ros

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/sapwood/sapwood/tree"
)

// A Binding says what a node does in ROS. It has one of Action, Service and Publish.
type Binding struct {
	_ [0]func() // leaves room for fields that == cannot compare

	Action  string `yaml:"action"`
	Service string `yaml:"service"`
	Publish string `yaml:"publish"` // a topic
	// Type is such as "nav2_msgs/action/Spin". A service needs none.
	Type string `yaml:"type"`

	// Send is the goal, the request or the message. In it, "$port" is a port's value, and "$port?" that of
	// a port which an element may leave out. Either may be followed by " as text", " as number", " as duration"
	// or " as pose". "$$" starts a text with "$". If Send is nil, each input is the field of its name.
	Send map[string]any `yaml:"send"`
	// Receive gives the field of the result or the response, such as "path.poses", for a port. A declared
	// output that is not named here or in Feedback gets the field of its name, if there is one.
	Receive map[string]string `yaml:"receive"`
	// Feedback is like Receive, for the feedback of a goal.
	Feedback map[string]string `yaml:"feedback"`
}

func (b Binding) name() string { return cmp.Or(b.Action, b.Service, b.Publish) }

func (b Binding) check() error {
	var mistake error
	switch {
	case b.name() == "" || b.name() != b.Action+b.Service+b.Publish:
		return errors.New("give one of action, service and publish")
	case b.Action == "" && b.Feedback != nil:
		return errors.New("only an action has feedback")
	case b.Publish != "" && b.Receive != nil:
		return errors.New("a node that publishes receives nothing")
	case b.Action != "":
		mistake = checkType("action", b.Type)
	case b.Publish != "":
		mistake = checkType("msg", b.Type)
	}
	_, err := fill(b.Send, func(reference) (any, error) { return nil, nil })
	return errors.Join(checkName(b.name()), mistake, err)
}

var (
	rosName = regexp.MustCompile(`^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$`)
	rosType = regexp.MustCompile(`^\w+(?:/(\w+))?/\w+$`)
)

func checkName(name string) error {
	if !rosName.MatchString(name) {
		return fmt.Errorf("%.80q is not a ROS name, such as /robot1/battery", name)
	}
	return nil
}

func checkType(kind, name string) error {
	match := rosType.FindStringSubmatch(name)
	if match == nil || match[1] != "" && match[1] != kind {
		return fmt.Errorf("the type is %.80q; give one like some_msgs/%s/Name", name, kind)
	}
	return nil
}

// Build makes the node for an element whose ID is in [Config.Nodes]. It starts nothing.
func (c *Client) Build(e *tree.Element) tree.Node {
	binding, isBound := c.config.Nodes[e.ID]
	if !isBound {
		e.Errorf("%s has no ROS binding", e.ID)
		return tree.Node{}
	}
	e.NeedChildren(0, 0)
	ports := mapping{Binding: binding, ports: e.JSONPorts()}
	e.Check(ports.check())
	return tree.Slow("", func(place *tree.Place) (tree.Work, error) {
		message, err := ports.message(place.Board())
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) (tree.Finish, error) {
			finish, err := c.perform(ctx, ports, message, place.Board())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", binding.name(), err)
			}
			return finish, nil
		}, nil
	})
}

func (c *Client) perform(ctx context.Context, m mapping, message json.RawMessage, board *tree.Blackboard) (tree.Finish, error) {
	switch {
	case m.Action != "":
		goal := request{Op: "send_action_goal", ID: newID(), Action: m.Action, ActionType: m.Type, Args: message, Feedback: true}
		result, err := c.pursue(ctx, goal, func(values json.RawMessage) error { return m.write(board, m.Feedback, values) })
		if err != nil {
			return nil, err
		}
		return m.finishGoal(result)
	case m.Service != "":
		response, err := c.call(ctx, serviceCall(m.Service, message))
		if err != nil {
			return nil, err
		}
		return m.finishCall(response)
	}
	return nil, c.publish(ctx, m.Publish, message)
}

// rejection is in rosbridge's refusal of a goal that its server rejected.
const rejection = "goal was rejected"

func (m mapping) finishGoal(result frame) (tree.Finish, error) {
	switch {
	case !result.Result && strings.Contains(string(result.Values), rejection):
		return func(*tree.Place) (tree.Status, error) { return tree.Failure, nil }, nil
	case !result.Result:
		return nil, result.refusal()
	case result.Status == goalSucceeded:
		return m.finish(tree.Success, result.Values), nil
	case result.Status == goalAborted, result.Status == goalCanceled:
		return m.finish(tree.Failure, result.Values), nil
	}
	return nil, fmt.Errorf("the goal ended with status %d, which is not succeeded, canceled or aborted", result.Status)
}

// finishCall heeds the field "success", which std_srvs and many others have.
func (m mapping) finishCall(response frame) (tree.Finish, error) {
	if !response.Result {
		return nil, response.refusal()
	}
	if success, _ := fieldOf(response.Values, "success"); string(success) == "false" {
		return m.finish(tree.Failure, response.Values), nil
	}
	return m.finish(tree.Success, response.Values), nil
}

func (m mapping) finish(status tree.Status, values json.RawMessage) tree.Finish {
	return func(place *tree.Place) (tree.Status, error) { return status, m.writeResult(place.Board(), values) }
}
