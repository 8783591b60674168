package server

import (
	"context"
	"slices"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

const twoTools = `"tools": [
	{"type": "function", "function": {"name": "weather", "description": "Gives the forecast.", "parameters": {"properties": {"city": {"enum": ["Oslo"]}}, "required": ["city"]}}},
	{"type": "function", "function": {"name": "none", "parameters": {"type": "object", "properties": {}}}}]`

func TestServedToolIsCalledAndItsResultIsRead(t *testing.T) {
	var answered sapwood.Prompt
	model := &puppet{pick: "weather", generate: func(_ context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
		if r.Schema != nil {
			return sapwood.Reply{Text: `{"city": "Oslo"}`, Finish: sapwood.FinishEnd}, nil
		}
		answered = r.Prompt
		return sapwood.Reply{Finish: sapwood.FinishEnd}, r.Stream(sapwood.Chunk{Text: "It rains."})
	}}
	h := New(model, Options{})
	const (
		question = `{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Weather in Oslo?"}`
		result   = `, {"role": "assistant", "content": null, "tool_calls": [{"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{\"city\":\"Oslo\"}"}}]},
			{"role": "tool", "tool_call_id": "1", "content": "rain.)\n<b>"}`
	)
	ask := func(messages, more string) wire.ChatChoice {
		return servedAs[chatResponse](t, h, chatPath, `{"messages": [`+messages+`], `+twoTools+more+`}`).Choices[0]
	}
	calls := func(c wire.ChatChoice) bool {
		return *c.FinishReason == "tool_calls" && c.Message.Content == nil && c.Message.ToolCalls[0].Function == wire.Call{Name: "weather", Arguments: `{"city":"Oslo"}`}
	}
	if first := ask(question, `, "tool_choice": null`); !calls(first) {
		t.Errorf("got %+v", first)
	}
	// The model would repeat itself, and so it answers.
	want := []sapwood.Message{
		{Role: sapwood.System, Content: "Be brief."},
		{Role: sapwood.User, Content: "Weather in Oslo?\n\n" + `(The tool weather {"city":"Oslo"} returned "rain.)\n<b>".)`},
	}
	if second := ask(question+result, ""); second.Message.Content.Text() != "It rains." || *second.FinishReason != "stop" || !slices.Equal(answered.Messages, want) {
		t.Errorf("got %+v, from %+v", second, answered)
	}
	if !calls(ask(question+result, `, "tool_choice": "required"`)) || !calls(ask(question+result+`, {"role": "user", "content": "And now?"}`, "")) {
		t.Error("it did not call again when it had to, or when the user had spoken")
	}
	if calls(ask(question, `, "tool_choice": "none"`)) {
		t.Error("it called against tool_choice")
	}
	model.pick = sapwood.None
	if ask(question, "").Message.Content.Text() != "It rains." {
		t.Error("it did not answer when it needed no tool")
	}
}

func TestServedToolAsksForAnArgumentThatTheModelInvented(t *testing.T) {
	h := New(&puppet{pick: "pay", generate: func(context.Context, sapwood.GenerateRequest) (sapwood.Reply, error) {
		return sapwood.Reply{Text: `{"amount": 100, "to": "Bo"}`}, nil
	}}, Options{})
	const body = `{"messages": [{"role": "user", "content": "Pay Bo"}], "tools": [{"type": "function", "function": {"name": "pay",
		"parameters": {"properties": {"amount": {"type": "number"}, "to": {"type": "string"}}, "required": ["amount", "to"]}}}]`
	asking := servedAs[chatResponse](t, h, chatPath, body+"}").Choices[0]
	if asking.Message.ToolCalls != nil || asking.Message.Content.Text() != "Please tell me the amount." || *asking.FinishReason != "stop" {
		t.Errorf("got %+v", asking.Message)
	}
	forced := servedAs[chatResponse](t, h, chatPath, body+`, "tool_choice": "required"}`).Choices[0]
	if forced.Message.ToolCalls[0].Function.Arguments != `{"to":"Bo"}` {
		t.Errorf("a forced call is %+v", forced.Message)
	}
}

func TestServedArgumentsKeepToTheirSchemaOrAreLeftOut(t *testing.T) {
	h := New(openForServing(t, 0), Options{})
	for name, want := range map[string]string{"weather": `{"city":"Oslo"}`, "none": "{}"} {
		named := twoTools + `, "stop": "}", "tool_choice": {"type": "function", "function": {"name": "` + name + `"}}`
		part := servedEvents[chatResponse](t, h, chatPath, chatWith(named+`, "stream": true`))[0].Choices[0]
		if call := part.Delta.ToolCalls[0]; call.Function != (wire.Call{Name: name, Arguments: want}) || *call.Index != 0 || call.ID == "" || part.Delta.Role != "assistant" || *part.FinishReason != "tool_calls" {
			t.Errorf("got %+v", part.Delta)
		}
	}
	cut := servedAs[chatResponse](t, h, chatPath, chatWith(twoTools+`, "max_tokens": 2, "tool_choice": {"type": "function", "function": {"name": "weather"}}`)).Choices[0]
	if *cut.FinishReason != "length" || cut.Message.ToolCalls != nil {
		t.Errorf("got %+v", cut)
	}
}
