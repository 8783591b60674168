package btxml

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/grammar"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

// schemaOf reads a JSON Schema, or the name of a type.
func schemaOf(e *Element, port Port[string]) json.RawMessage {
	switch text := strings.TrimSpace(port.Value(e)); text {
	case "":
		return nil
	case "string", "number", "integer", "boolean":
		return json.RawMessage(`{"type": "` + text + `"}`)
	case "list":
		return json.RawMessage(`{"type": "array", "items": {"type": "string"}}`)
	default:
		if !json.Valid([]byte(text)) {
			e.Errorf("%s is %.40q; give string, number, integer, boolean, list or a JSON Schema", port.name, text)
			return json.RawMessage("true")
		}
		// A remote model may take more keywords, so only a check refuses them.
		if e.builder.checking {
			if _, err := grammar.Compile([]byte(text)); err != nil {
				e.Errorf("%s is a schema that a local model refuses: %v", port.name, err)
			}
		}
		return json.RawMessage(text)
	}
}

func (a Agent) writingModels() []Model {
	instruction, field := verbatim("instruction", "A template that says what is wanted."), verbatim("field", "Such as context.name, or volatile.x for the entry x.")
	kind := verbatim("type", "string, number, integer, boolean, list or a JSON Schema.").Default("string")
	purpose, steps := verbatim("description", "A template that says what the plan is for."), Constant[int]("max_steps", "The longest plan.").Default("5")
	skill, does := verbatim("action", "Its name, which the model reads."), verbatim("description", "What it does.")
	argument := verbatim("argument", "The type of message.argument, if the model is to give one.").Default("")
	return []Model{
		a.replyModel(),
		spoken(Action, "Value", "Has the model fill a field from the conversation.", func(e *Element) tree.Node {
			need(a, e, "Generator", a.Generator)
			return dialog.Fill(field.Value(e), instruction.Value(e), schemaOf(e, kind))
		}, instruction, field, kind),
		spoken(Control, "Improvise", "Has the model plan a sequence of its children, and runs it.", func(e *Element) tree.Node {
			need(a, e, "Generator", a.Generator)
			return dialog.Improvise("", dialog.Improvisation{Description: purpose.Value(e), MaxSteps: steps.Value(e)}, e.Children...)
		}, purpose, steps),
		spoken(Decorator, "Allow", "An action that Improvise may plan.", func(e *Element) tree.Node {
			return dialog.Allow(dialog.Skill{Name: skill.Value(e), Description: does.Value(e), Argument: schemaOf(e, argument)}, e.Children[0])
		}, skill, does, argument),
	}
}

func (a Agent) replyModel() Model {
	instructions, tools := verbatim("instructions", "A template to add to the conversation's.").Default(""), verbatim("tools", "The program's tools that it may call, with | between them.").Default("")
	steps, tokens := Constant[int]("max_steps", "The most calls of tools.").Default("4"), Constant[int]("max_tokens", "The longest reply.").Default("256")
	return spoken(Action, "Reply", "Has the model go on with the conversation.", func(e *Element) tree.Node {
		need(a, e, "Generator", a.Generator)
		options := &dialog.ReplyOptions{Instructions: instructions.Value(e), MaxSteps: steps.Value(e)}
		most := tokens.Value(e)
		if most < 1 {
			e.Errorf("max_tokens is %d, and must be at least 1", most)
		}
		options.Adjust = func(request *sapwood.GenerateRequest) { request.MaxTokens = most }
		for _, name := range items(tools.Value(e)) {
			need(a, e, "Chooser", a.Chooser)
			if i := slices.IndexFunc(a.Tools, func(t dialog.Tool) bool { return t.Name() == name }); i >= 0 {
				options.Tools = append(options.Tools, a.Tools[i])
			} else if !e.builder.checking {
				e.Errorf("there is no tool %s; a Go program gives its own in btxml.Agent.Tools", name)
			}
		}
		return dialog.Reply("", options)
	}, instructions, tools, steps, tokens)
}
