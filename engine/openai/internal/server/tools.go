package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/grammar"
)

const maxTools = 128

var toolName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// A toolbox is the tools that a reply may call. The model needs no training in them:
// which to call is a choice, and its arguments are a value of its schema.
type toolbox struct {
	tools    []wire.Function
	optional bool        // whether the model may answer instead
	made     []wire.Call // since the user last spoke
}

func newToolbox(asked *wire.ChatRequest) (*toolbox, error) {
	if len(asked.Tools) > maxTools {
		return nil, rejectParam("tools", "has %d entries, and the limit is %d", len(asked.Tools), maxTools)
	}
	box := &toolbox{}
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
		if _, err := grammar.Compile(function.Parameters); err != nil {
			return nil, rejectParam(param+".function.parameters", "cannot be used: %v", err)
		}
		box.tools = append(box.tools, function)
	}
	for _, message := range asked.Messages {
		if message.Role == "user" {
			box.made = nil
		}
		for _, call := range message.ToolCalls {
			box.made = append(box.made, compactCall(call.Function))
		}
	}
	if err := box.narrow(asked.ToolChoice); err != nil {
		return nil, err
	}
	if len(box.tools) > 0 && asked.ContinueFinalMessage {
		return nil, rejectParam("continue_final_message", "cannot go with tools")
	}
	return box, nil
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
	return slices.IndexFunc(box.tools, func(tool wire.Function) bool { return tool.Name == name })
}

// narrow applies tool_choice.
func (box *toolbox) narrow(choice json.RawMessage) error {
	var mode string
	var named wire.Tool
	_ = json.Unmarshal(choice, &mode) // it is one or the other
	_ = json.Unmarshal(choice, &named)
	switch i := box.find(named.Function.Name); {
	case choice == nil || mode == "auto":
		box.optional = true
	case mode == "none":
		box.tools = nil
	case mode == "required" && len(box.tools) > 0:
	case named.Type == "function" && i >= 0:
		box.tools = box.tools[i : i+1]
	default:
		return rejectParam("tool_choice", "must be auto, none or, where there are tools, required or one of their functions")
	}
	return nil
}

// call returns the call that the model makes, or nil if it is to answer. That is also
// what it does when it would only repeat a call.
func (box *toolbox) call(ctx context.Context, h *handler, request sapwood.GenerateRequest) (*wire.ToolCall, sapwood.Reply, error) {
	if len(box.tools) == 0 {
		return nil, sapwood.Reply{}, nil
	}
	prompt, completions := box.question(request.Prompt)
	var choice sapwood.Choice
	if len(completions) > 1 {
		var err error
		choice, err = h.model.Choose(ctx, sapwood.ChooseRequest{Prompt: prompt, Completions: completions})
		if err != nil || choice.Index == len(box.tools) {
			return nil, sapwood.Reply{}, err
		}
	}
	tool := box.tools[choice.Index]
	prompt.ReplyStart += completions[choice.Index] + "Arguments:\n"
	request.Prompt = prompt
	request.Schema = tool.Parameters
	request.Stop = nil
	request.LogProbs = false
	reply, err := h.generate(ctx, sapwood.TokenRequest{GenerateRequest: request})
	call := wire.Call{Name: tool.Name, Arguments: reply.Text}
	repeats := box.optional && slices.Contains(box.made, compactCall(call))
	if err != nil || repeats {
		return nil, reply, err
	}
	return &wire.ToolCall{ID: "call_" + rand.Text(), Type: "function", Function: call}, reply, nil
}

// compactCall lets calls be compared, whatever their spacing.
func compactCall(call wire.Call) wire.Call {
	return wire.Call{Name: call.Name, Arguments: asJSON(call.Arguments)}
}

// question asks which tool is needed. The last completion is for none, if that is allowed.
func (box *toolbox) question(prompt sapwood.Prompt) (_ sapwood.Prompt, completions []string) {
	var list strings.Builder
	list.WriteString("Pick the tool that is needed to answer the user. The tools are:")
	for _, tool := range box.tools {
		fmt.Fprintf(&list, "\n%s: %s Its arguments have the schema %s", tool.Name, strings.Join(strings.Fields(tool.Description), " "), asJSON(string(tool.Parameters)))
		completions = append(completions, " "+tool.Name+"\n")
	}
	if box.optional {
		none := "none"
		for box.find(none) >= 0 {
			none += "_"
		}
		fmt.Fprintf(&list, "\n%s: No tool is needed, or its result is here already.", none)
		completions = append(completions, " "+none+"\n")
	}
	system := sapwood.Message{Role: sapwood.System, Content: list.String()}
	rest := prompt.Messages
	if len(rest) > 0 && rest[0].Role == sapwood.System {
		system.Content = rest[0].Content + "\n\n" + system.Content
		rest = rest[1:]
	}
	prompt.Messages = append([]sapwood.Message{system}, rest...)
	prompt.ReplyStart = "Tool:"
	return prompt, completions
}
