package dialog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
)

// Value returns a leaf that has the model make a T from an instruction and the
// conversation, such as "The user's name, or 'friend' if they gave none". The
// instruction is a template, so it can quote fields and entries. The leaf fails if the
// value does not fit in the model's context or in 512 tokens.
func Value[T any](instruction string, output tree.Key[T]) tree.Node {
	schema, err := sapwood.SchemaFor[T]()
	return marked(value(output.Name(), instruction, schema, func(place *tree.Place, data []byte) error {
		var result T
		err := json.Unmarshal(data, &result)
		if err == nil {
			output.Set(place.Board(), result)
		}
		return err
	}).With("output", output), err)
}

// Fill is a [Value] for a field, such as "context.order", with a JSON Schema in place
// of a type.
func Fill(field, instruction string, schema json.RawMessage) tree.Node {
	var err error
	if !json.Valid(schema) {
		err = errors.New("the schema is not JSON")
	}
	return marked(value(field, instruction, schema, func(place *tree.Place, data []byte) error {
		result, err := decode(data)
		return cmp.Or(err, Set(place, field, result))
	}), err, checkWritable(field))
}

func value(name, instruction string, schema json.RawMessage, set func(*tree.Place, []byte) error) tree.Node {
	parsed, err := template.Parse(instruction)
	return marked(slow("Value", name, func(c *conversation, place *tree.Place) (work, error) {
		if c.Generator == nil {
			return nil, errNoGenerator
		}
		instruction, err := parsed.Render(c.scopes(place), template.Plain)
		history := c.History.Load()
		return func(ctx context.Context) (action, error) {
			data, err := c.structured(ctx, history, schema, func(transcript string) []sapwood.Message {
				return append(slices.Clip(workedValues), sapwood.Message{Role: sapwood.User, Content: strings.TrimSpace(transcript + "\n" + instruction)})
			})
			return func(_ *conversation, place *tree.Place) (tree.Status, error) {
				if data == nil {
					return tree.Failure, nil
				}
				return tree.Success, set(place, data)
			}, err
		}, err
	}).With("instruction", instruction), err)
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
	schema, err := asAnswer(schema)
	if err != nil {
		return nil, err
	}
	var reply sapwood.Reply
	request := func(history []sapwood.Message) sapwood.GenerateRequest {
		prompt := sapwood.Chat(ask(transcriptOf(history))...)
		return sapwood.GenerateRequest{Prompt: prompt, Schema: schema, MaxTokens: valueTokens, Reserve: valueTokens / 8}
	}
	alone := func() sapwood.GenerateRequest { return request(history[max(0, len(history)-1):]) }
	err = c.fitting(ctx, history, alone, func(history []sapwood.Message) (err error) {
		reply, err = c.Generator.Generate(ctx, request(history))
		return err
	})
	if tooLong(err) || errors.Is(err, sapwood.ErrUnfinished) {
		return nil, nil
	} else if err != nil {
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
