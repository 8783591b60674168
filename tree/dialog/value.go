package dialog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
	"github.com/sapwood/sapwood/tree/internal/service"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

var (
	valueInstruction = textPort("instruction", "A template that says what is wanted.")
	valueField       = textPort("field", "Such as context.name, or volatile.x for the entry x.")
	valueType        = schemaPort("type", "string, number, integer, boolean, list or a JSON Schema.").Default("string")
)

var valueModel = inner.Declare(tree.ActionNode, "Value", "Has the model fill a field from the conversation.", func(e *tree.Element) tree.Node {
	e.Check(checkWritable(valueField.Value(e)))
	return buildValue(e, func(place *tree.Place, data []byte) error {
		result, err := decode(data)
		if err != nil {
			return err
		}
		return Set(place, valueField.Value(e), result)
	})
}, service.Generator, valueInstruction, valueField, valueType)

// Value returns a leaf that has the model make a T from an instruction and the
// conversation, such as "The user's name, or 'friend' if they gave none". The
// instruction is a template, so it can quote fields and entries. The leaf fails if the
// value does not fit in the model's context or in 512 tokens.
//
// The output is a field if it is named like one, as in "context.name", and otherwise a
// blackboard entry.
func Value[T any](instruction string, output tree.Key[T]) tree.Node {
	schema, err := sapwood.SchemaFor[T]()
	if fieldName.MatchString(output.Name()) && err == nil {
		return Fill(output.Name(), instruction, schema)
	}
	typed := *valueModel
	typed.Build = func(e *tree.Element) tree.Node {
		e.Check(err)
		return buildValue(e, func(place *tree.Place, data []byte) error {
			var result T
			if err := json.Unmarshal(data, &result); err != nil {
				return err
			}
			output.Set(place.Board(), result)
			return nil
		})
	}
	return typed.New(output.Name(), nil, valueInstruction.Is(instruction), valueField.Is("volatile."+output.Name()), valueType.Is(schema))
}

// Fill is a [Value] with a JSON Schema in place of a Go type.
func Fill(field, instruction string, schema json.RawMessage) tree.Node {
	return valueModel.New(field, nil, valueInstruction.Is(instruction), valueField.Is(field), valueType.Is(schema))
}

func buildValue(e *tree.Element, set func(*tree.Place, []byte) error) tree.Node {
	if !json.Valid(valueType.Value(e)) {
		e.Check(errors.New("the schema is not JSON"))
	}
	parsed := templateOf(e, valueInstruction.Value(e))
	names, values := decision.Enum(valueType.Value(e))
	question := sapwood.Question{Kind: sapwood.OneOf, Text: valueInstruction.Value(e)}
	question.Keep = names != nil && isLiteral(question.Text)
	for _, name := range names {
		question.Options = append(question.Options, sapwood.Option{Name: name})
	}
	return slow(func(c *conversation, place *tree.Place) (tree.Work, error) {
		instruction, err := parsed.Render(c.scopes(place), template.Plain)
		history := upToConfirmed(c.History.Load(), c.confirmedText())
		return func(ctx context.Context) (_ tree.Finish, err error) {
			var data []byte
			if names != nil && c.decider != nil {
				asked := question
				asked.Text = instruction
				data, err = c.listedValue(ctx, place, history, asked, values)
			} else {
				data, err = c.structured(ctx, history, valueType.Value(e), func(transcript string) []sapwood.Message {
					task := sapwood.Message{Role: sapwood.User, Content: strings.TrimSpace(transcript + "\n" + instruction)}
					return append(slices.Clip(workedValues), task)
				})
			}
			return orDoubt(func(place *tree.Place) (tree.Status, error) {
				if data == nil {
					return tree.Failure, nil
				}
				return tree.Success, set(place, data)
			}, err)
		}, err
	}).WarmUp(warming(question))
}

// isLiteral reports whether a template can hold nothing that a person said.
func isLiteral(source string) bool { return !strings.Contains(source, "{{") }

// listedValue has the model decide among an enum's values, from as much of the conversation as
// fits. It returns nil if not even the last message does.
func (c *conversation) listedValue(ctx context.Context, place *tree.Place, history []sapwood.Message, question sapwood.Question,
	values []json.RawMessage,
) ([]byte, error) {
	for history = upToLastHeard(history); ; history = history[len(history)/2:] {
		index, err := c.pickOne(ctx, place, sapwood.Input{Messages: history}, question)
		if !turn.TooLong(err) {
			return values[index], err
		}
		if len(history) <= 1 {
			return nil, nil
		}
	}
}

const valueTokens = 512

// workedValues come before each task. Without them, a small model takes any way out
// that the instruction offers.
var workedValues = []sapwood.Message{
	{Role: sapwood.User, Content: "User: \"I have a bike.\"\n\nWhat make is the bike? Answer 'not sure' if they did not say."},
	{Role: sapwood.Assistant, Content: `{"answer": "not sure"}`},
	{Role: sapwood.User, Content: "Assistant: \"What happened?\"\nUser: \"It's Ravi. My bike has a flat tyre and a bent wheel.\"\n\nList the faults that the user reported."},
	{Role: sapwood.Assistant, Content: `{"answer": ["flat tyre", "bent wheel"]}`},
	{Role: sapwood.User, Content: "User: \"The red one is mine.\"\n\nWhat colour is the user's bike? Answer 'none' if they did not say."},
	{Role: sapwood.Assistant, Content: `{"answer": "red"}`},
	{Role: sapwood.User, Content: "User: \"Morning, this is Jo. Can Sam mend it by noon?\"\n\nWho is speaking? Answer 'unknown' if they gave no name."},
	{Role: sapwood.Assistant, Content: `{"answer": "Jo"}`},
}

// structured has the model write a value about the conversation. It returns nil if
// there is no room for one.
func (c *conversation) structured(ctx context.Context, history []sapwood.Message, schema json.RawMessage, ask func(transcript string) []sapwood.Message) ([]byte, error) {
	if c.Generator == nil {
		return nil, errNoGenerator
	}
	schema, err := asAnswer(schema)
	if err != nil {
		return nil, err
	}
	prompt := c.prompt(history, func(history []sapwood.Message) sapwood.GenerateRequest {
		return sapwood.GenerateRequest{Prompt: sapwood.Chat(ask(turn.Quote(history))...), Schema: schema, MaxTokens: valueTokens, Reserve: valueTokens / 8}
	})
	reply, err := c.turns.Fit(ctx, prompt, c.turns.Notify, nil)
	if turn.TooLong(err) || errors.Is(err, sapwood.ErrUnfinished) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var whole struct{ Answer json.RawMessage }
	if err := json.Unmarshal([]byte(reply.Text), &whole); err != nil || whole.Answer == nil {
		return nil, fmt.Errorf("the model did not keep to the schema, and wrote %.80q", reply.Text)
	}
	return whole.Answer, nil
}

// asAnswer puts a value inside an object, where small models write it best.
func asAnswer(schema json.RawMessage) (json.RawMessage, error) {
	return around(map[string]any{"type": "object", "properties": map[string]any{"answer": schema}, "required": []string{"answer"}, "additionalProperties": false}, schema)
}

// around returns a schema that holds others, with their definitions where their
// references now look.
func around(outer map[string]any, inners ...json.RawMessage) (json.RawMessage, error) {
	for _, name := range []string{"$defs", "definitions"} {
		all := map[string]json.RawMessage{}
		for _, inner := range inners {
			var keywords, definitions map[string]json.RawMessage
			if json.Unmarshal(inner, &keywords) == nil && json.Unmarshal(keywords[name], &definitions) == nil {
				maps.Copy(all, definitions)
				outer[name] = all
			}
		}
	}
	return json.Marshal(outer)
}
