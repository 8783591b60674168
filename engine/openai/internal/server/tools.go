package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/toolcall"
)

const maxTools = 128

var toolName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// maxArgumentTokens bounds a call's arguments, in a request with no limit of its own.
const maxArgumentTokens = 2048

// A toolbox is what a chat asks of package toolcall.
type toolbox struct{ toolcall.Request }

// newToolbox reads a request whose messages have been checked.
func newToolbox(asked *wire.ChatRequest, maxTokens int) (*toolbox, error) {
	if len(asked.Tools) > maxTools {
		return nil, rejectParam("tools", "has %d entries, and the limit is %d", len(asked.Tools), maxTools)
	}
	box := &toolbox{toolcall.Request{MaxTokens: cmp.Or(maxTokens, maxArgumentTokens)}}
	for i, tool := range asked.Tools {
		param := fmt.Sprintf("tools[%d]", i)
		function := tool.Function
		function.Parameters = schemaOfArguments(function.Parameters)
		if tool.Type != "function" {
			return nil, rejectParam(param+".type", "is %.40q, and must be function", tool.Type)
		}
		if !toolName.MatchString(function.Name) || box.find(function.Name) >= 0 {
			return nil, rejectParam(param+".function.name", "is %.40q; give each tool a name of its own, of up to 128 letters, digits, _, . or -", function.Name)
		}
		box.Tools = append(box.Tools, toolcall.Tool{Name: function.Name, Description: function.Description, Schema: function.Parameters})
	}
	if err := box.narrow(asked.ToolChoice); err != nil {
		return nil, err
	}
	if len(box.Tools) > 0 && asked.ContinueFinalMessage {
		return nil, rejectParam("continue_final_message", "cannot go with tools")
	}
	return box, box.split(asked.Messages)
}

// schemaOfArguments gives a function that names no parameters none, where a schema would allow any.
func schemaOfArguments(parameters json.RawMessage) json.RawMessage {
	var keywords map[string]any
	if parameters != nil && json.Unmarshal(parameters, &keywords) != nil {
		return parameters
	}
	idle := map[string]any{"type": "object", "properties": map[string]any{}, "required": []any{}}
	for keyword, value := range keywords {
		isAnnotation := slices.Contains([]string{"title", "description", "$schema", "$id", "$comment"}, keyword)
		if !isAnnotation && value != nil && !reflect.DeepEqual(value, idle[keyword]) {
			return parameters
		}
	}
	return json.RawMessage(`{"type": "object", "additionalProperties": false}`)
}

func (box *toolbox) find(name string) int {
	return slices.IndexFunc(box.Tools, func(tool toolcall.Tool) bool { return tool.Name == name })
}

// narrow applies tool_choice.
func (box *toolbox) narrow(choice json.RawMessage) error {
	var mode string
	var named wire.Tool
	_ = json.Unmarshal(choice, &mode) // it is one or the other
	_ = json.Unmarshal(choice, &named)
	switch i := box.find(named.Function.Name); {
	case choice == nil || mode == "auto":
	case mode == "none":
		box.Tools = nil
	case mode == "required" && len(box.Tools) > 0:
		box.Forced = true
	case named.Type == "function" && i >= 0:
		box.Tools = box.Tools[i : i+1]
		box.Forced = true
	default:
		return rejectParam("tool_choice", "must be auto, none or, where there are tools, required or one of their functions")
	}
	return nil
}

// split parts the calls since the user last spoke, with their results, from the conversation before them.
func (box *toolbox) split(messages []wire.Message) (err error) {
	firstCall := len(messages)
	for i, message := range slices.Backward(messages) {
		if message.Role == "user" {
			break
		}
		if len(message.ToolCalls) > 0 {
			firstCall = i
		}
	}
	indexes := map[string]int{} // in Done, by id
	for _, message := range messages[firstCall:] {
		for _, call := range message.ToolCalls {
			indexes[call.ID] = len(box.Done)
			box.Done = append(box.Done, toolcall.Result{Tool: call.Function.Name, Arguments: []byte(asJSON(call.Function.Arguments))})
		}
		if message.Role == "tool" {
			box.Done[indexes[message.ToolCallID]].Report = message.Content.Text()
		}
	}
	box.Messages, err = conversationOf(messages[:firstCall])
	return err
}
