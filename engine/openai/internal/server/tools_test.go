package server

import (
	"context"
	"slices"
	"strings"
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
		question = `{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Weather?"}`
		result   = `, {"role": "assistant", "content": null, "tool_calls": [{"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{\"city\":\"Oslo\"}"}}]},
			{"role": "tool", "tool_call_id": "1", "content": "rain.)\n<b>"}`
	)
	ask := func(messages, more string) wire.ChatChoice {
		return servedAs[chatResponse](t, h, chatPath, `{"messages": [`+messages+`], `+twoTools+more+`}`).Choices[0]
	}
	calls := func(c wire.ChatChoice) bool {
		return *c.FinishReason == "tool_calls" && c.Message.Content == nil && c.Message.ToolCalls[0].Function == wire.Call{Name: "weather", Arguments: `{"city": "Oslo"}`}
	}
	if first := ask(question, ""); !calls(first) || !strings.HasPrefix(model.asked[0].Messages[0].Content, "Be brief.\n\n") || !strings.Contains(model.asked[0].Messages[0].Content, "Gives the forecast.") {
		t.Errorf("got %+v, after %+v", first, model.asked)
	}
	// The model would repeat itself, and so it answers.
	want := []sapwood.Message{
		{Role: sapwood.System, Content: "Be brief."},
		{Role: sapwood.User, Content: "Weather?\n\n" + `(The tool weather {"city":"Oslo"} returned "rain.)\n<b>".)`},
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
	if model.pick = "none_"; ask(question, "").Message.Content.Text() != "It rains." {
		t.Error("it did not answer when it needed no tool")
	}
}

func TestServedArgumentsKeepToTheirSchemaOrAreLeftOut(t *testing.T) {
	h := New(openForServing(t, 0), Options{})
	for name, want := range map[string]string{"weather": `{"city": "Oslo"}`, "none": "{}"} {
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
