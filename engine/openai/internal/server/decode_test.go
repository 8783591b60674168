package server

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

func chatWith(params string) string { return "{" + saysHello + ", " + params + "}" }

func showing(address string) string {
	image := `{"type": "image_url", "image_url": {"url": "` + address + `"}}`
	return `{"messages": [{"role": "user", "content": [{"type": "text", "text": "a"}, ` + image + `, ` + image + `, {"type": "text", "text": "b"}]}]}`
}

func TestServerHandsOnImagesInTheirPlaces(t *testing.T) {
	var got []sapwood.Message
	h := New(&puppet{generate: func(_ context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
		got = r.Prompt.Messages
		return sapwood.Reply{}, nil
	}}, Options{})
	servedAs[any](t, h, chatPath, showing("data:image/gif;base64,R0lGODlh"))
	image, _ := sapwood.ReadImage(strings.NewReader("GIF89a"))
	if !slices.Equal(got, []sapwood.Message{{Role: sapwood.User, Content: "a"}, {Role: sapwood.User, Image: image}, {Role: sapwood.User, Image: image, Content: "b"}}) {
		t.Errorf("got %+v", got)
	}
}

func TestServerHandsOnWhatARequestMeans(t *testing.T) {
	var got sapwood.GenerateRequest
	h := New(&puppet{generate: func(_ context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
		got = r
		return sapwood.Reply{}, nil
	}}, Options{})
	const schema = `{"required": ["a"]}`
	for params, want := range map[string]sapwood.GenerateRequest{
		`"response_format": {"type": "json_object", "schema": ` + schema + `}`:                  {Schema: []byte(schema)},
		`"response_format": {"type": "json_schema", "schema": ` + schema + `}`:                  {Schema: []byte(schema)},
		`"response_format": {"type": "json_object", "json_schema": {"schema": ` + schema + `}}`: {Schema: []byte(schema)},
		`"response_format": {"type": "json_object", "schema": null}`:                            {Schema: []byte(`{"type": "object"}`)},
		`"max_tokens": 3, "max_completion_tokens": 9`:                                           {MaxTokens: 3},
		`"presence_penalty": 1, "frequency_penalty": -1, "logit_bias": {"7": 2.5}, "store": true, "verbosity": "medium"`: {
			PresencePenalty: 1, FrequencyPenalty: -1, LogitBias: map[int]float64{7: 2.5},
		},
		`"reasoning_effort": "low", "chat_template_kwargs": {"enable_thinking": true}`: {
			Prompt: sapwood.Prompt{TemplateVariables: map[string]any{"reasoning_effort": "low", "enable_thinking": true}},
		},
		`"reasoning_effort": "none"`:                         {NoReasoning: true},
		`"chat_template_kwargs": {"enable_thinking": false}`: {NoReasoning: true},
	} {
		servedAs[any](t, h, chatPath, chatWith(params))
		want.Prompt.Messages = got.Prompt.Messages
		want.Temperature = 1
		got.Stream = nil
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v", params, got)
		}
	}
	servedAs[any](t, h, chatPath, `{"messages": [{"role": "assistant", "content": null, "refusal": "No."}]}`)
	if got.Prompt.Messages[0].Content != "No." {
		t.Errorf("a refusal became %v", got.Prompt.Messages)
	}
}

// mistakes are requests, each with the parameter and some words of its error.
var mistakes = []struct{ path, body, param, words string }{
	{chatPath, `{"messages": [`, "", "not JSON"},
	{chatPath, `[]`, "", "JSON object"},
	{chatPath, `null`, "", "JSON object"},
	{chatPath, "\xff\xfe{\x00}\x00", "", "not UTF-8"},
	{chatPath, `{}`, "messages", "missing"},
	{chatPath, `{"messages": [{"role": "usr", "content": "a"}]}`, "messages[0].role", `"usr"`},
	{chatPath, `{"messages": [{"role": "user", "contents": "a"}]}`, "messages[0].contents", "not supported"},
	{chatPath, `{"messages": [{"role": "user"}]}`, "messages[0].content", "missing"},
	{chatPath, `{"messages": [{"role": "user", "content": "a", "images": ["AAAA"]}]}`, "messages[0].images", "not supported"},
	{chatPath, `{"messages": [{"role": "assistant", "content": "a", "prefix": true}]}`, "messages[0].prefix", "not supported"},
	{chatPath, `{"messages": [{"role": "assistant", "function_call": {"name": "a"}}]}`, "messages[0].function_call", "not supported"},
	{chatPath, `{"messages": [{"role": "user", "content": [{"type": "text", "content": "a"}]}]}`, "messages[0].content[0].content", "not supported"},
	{chatPath, chatWith(`"response_format": {"type": "json_object", "value": {}, "regex": "a"}`), "response_format.regex", "not supported"},
	{chatPath, chatWith(`"response_format": {"type": "text", "schema": {}}`), "response_format.type", "no schema"},
	{chatPath, chatWith(`"response_format": {"type": "json_schema", "schema": {}, "json_schema": {"schema": {}}}`), "response_format.schema", "one of them"},
	{chatPath, chatWith(`"response_format": {"type": "json_object", "json_schema": {"type": "array"}}`), "response_format.json_schema.type", "not supported"},
	{chatPath, chatWith(`"stream_options": {"continuous_usage_stats": true}`), "stream_options.continuous_usage_stats", "not supported"},
	{chatPath, chatWith(`"tools": [{"type": "function", "function": {"name": "a", "input_schema": {"type": "object"}}}]`), "tools[0].function.input_schema", "not supported"},
	{chatPath, `{"messages": [{"role": "user", "content": 1}]}`, "messages.content", "a string or an array"},
	{chatPath, `{"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}`, "messages[0].content[0].type", "input_audio"},
	{chatPath, showing("data:image/gif;base64,R0lGODlh"), "", "reads only text"},
	{chatPath, `{"messages": [{"role": "user", "content": [{"type": "text", "text": "a", "image_url": {"url": "b"}}]}]}`, "messages[0].content[0]", "a part of its own"},
	{chatPath, showing("data:image/gif;base64,AAAA"), "messages[0].content[1].image_url.url", "not a PNG"},
	{chatPath, showing("file:///a.png"), "messages[0].content[1].image_url.url", "fetches nothing"},
	{chatPath, showing(""), "messages[0].content[1].image_url.url", "data URL"},
	{chatPath, `{"messages": [{"role": "tool", "content": "a", "tool_call_id": "x"}]}`, "messages[0].tool_call_id", `"x"`},
	{chatPath, chatWith(`"Temperature": 1`), "Temperature", "not supported"},
	{chatPath, chatWith(`"frequency_penalty": 2.5`), "frequency_penalty", "from -2 to 2"},
	{chatPath, chatWith(`"logit_bias": {"1000000": 5}`), "", "token id 1000000"},
	{chatPath, chatWith(`"logit_bias": {"1": 101}`), "", "from -100 to 100"},
	{chatPath, chatWith(`"chat_template_kwargs": {"a": [1]}`), "", "must be a string"},
	{chatPath, chatWith(`"tools": [{"type": "function", "function": {"name": "a", "parameters": {"contains": {}}}}], "tool_choice": "required"`), "", "contains"},
	{chatPath, chatWith(`"temperature": "hot"`), "temperature", "needs a number"},
	{chatPath, chatWith(`"temperature": -1`), "temperature", "from 0 to 100"},
	{chatPath, chatWith(`"max_tokens": 1.5`), "max_tokens", "whole number"},
	{chatPath, chatWith(`"max_completion_tokens": 0`), "max_completion_tokens", "is 0"},
	{chatPath, chatWith(`"n": 0`), "n", "from 1"},
	{chatPath, chatWith(`"top_logprobs": 2`), "top_logprobs", "needs logprobs"},
	{chatPath, chatWith(`"logprobs": true, "top_logprobs": 21`), "top_logprobs", "to 20"},
	{chatPath, chatWith(`"stop": [""]`), "", "stop string"},
	{chatPath, chatWith(`"stop": "a", "response_format": {"type": "json_object"}`), "stop", "response_format"},
	{chatPath, chatWith(`"response_format": {"type": "xml"}`), "response_format.type", "xml"},
	{chatPath, chatWith(`"stream": true, "response_format": {"type": "json_schema", "json_schema": {"schema": {"contains": {}}}}`), "", `"contains"`},
	{chatPath, chatWith(`"continue_final_message": true`), "continue_final_message", "assistant's"},
	{chatPath, chatWith(`"add_generation_prompt": false`), "add_generation_prompt", "opposite"},
	{chatPath, chatWith(`"tool_choice": "required"`), "tool_choice", "tools"},
	{chatPath, chatWith(`"tools": [{"type": "custom"}]`), "tools[0].type", "custom"},
	{chatPath, chatWith(`"tools": [{"type": "function", "function": {"name": "a\nb"}}]`), "tools[0].function.name", "letters"},
	{chatPath, chatWith(`"tools": [{"type": "function", "function": {"name": "a"}}], "tool_choice": {"type": "function", "function": {"name": "b"}}`), "tool_choice", "functions"},
	{textPath, `{"prompt": null}`, "prompt", "missing"},
	{textPath, `{"prompt": []}`, "prompt", "empty"},
	{textPath, `{"prompt": [[1], []]}`, "prompt", "empty"},
	{textPath, `{"prompt": [1, null]}`, "prompt", "null"},
	{textPath, `{"prompt": [1, "a"]}`, "prompt", "token ids"},
	{textPath, `{"prompt": [4294967297]}`, "", "token id 4294967297"},
	{textPath, `{"prompt": ["a", "b"], "n": 513}`, "prompt", "1026 choices"},
	{textPath, `{"prompt": "a", "suffix": "b"}`, "suffix", "not supported"},
	{decisionsPath, `{` + onePredicate + `}`, "input", "missing"},
	{decisionsPath, `{"input": "a"}`, "questions", "1 to 400"},
	{decisionsPath, `{"input": "a", "questions": [{"type": "noul"}]}`, "questions[0].type", "predicate, choice or score"},
	{decisionsPath, `{"input": "a", "questions": [{"type": "choice"}]}`, "questions[0].choices", "must be given"},
	{decisionsPath, `{"input": "a", "questions": [{"type": "choice", "options": ["a"]}]}`, "questions[0].options", "not supported"},
	{decisionsPath, `{"input": "a", "questions": [{"type": "choice", "choices": [{"value": 1}]}]}`, "questions[0].choices[0].value", "string"},
	{decisionsPath, `{"input": "a", "questions": [{"type": "predicate", "examples": {"yes": ["a"]}}]}`, "questions[0].examples", "true or false"},
	{decisionsPath, `{"input": "a", "questions": [{"type": "predicate", "threshold": 90}]}`, "questions[0].threshold", "0 to 1"},
	{decisionsPath, `{"input": [{"type": "function_call_output", "call_id": "x"}], ` + onePredicate + `}`, "input[0].call_id", `"x"`},
	{systemOnePath, `{` + oneNoul + `}`, "state", "missing"},
	{systemOnePath, `{"state": "a", "questions": []}`, "questions", "an object"},
	{systemOnePath, `{"state": "a", "questions": {"a": {"type": "box"}}}`, "questions.a.type", "noul, choice or score"},
	{systemOnePath, `{"state": "a", "questions": {"a": {"type": "choice", "criteria": ["b"]}}}`, "questions.a.criteria", "an object"},
	{"/v1/embeddings", `{"input": [1, 2]}`, "input", "no token ids"},
	{"/v1/embeddings", `{"input": []}`, "input", "1 to 2048"},
	{"/v1/score", `{"prompt": "a"}`, "completions", "missing"},
	{"/v1/score", `{"prompt": "a", "completions": [""], "choose": true}`, "", "adds nothing"},
	{"/v1/score", `{"messages": [], "completions": ["a"]}`, "", "conversation is empty"},
}

// harmless are requests as clients and editors really write them.
var harmless = []struct{ path, body string }{
	{chatPath, "\ufeff" + chatWith(`"max_tokens": 1`) + "\r\n"},
	{chatPath, chatWith(`"max_tokens": 1, "frequency_penalty": 0.0, "presence_penalty": 0, "logit_bias": {}, "user": "a", "stop": null, "audio": null, "tools": [], "tool_choice": "auto", "top_k": -1`)},
	{chatPath, `{"max_tokens": 1, "messages": [{"role": "user", "content": [{"type": "text", "text": "a", "cache_control": {"type": "ephemeral"}}]},
		{"role": "assistant", "content": "b", "refusal": null, "annotations": [], "audio": null, "function_call": null, "reasoning_content": "c"}, {"role": "user", "content": "d"}]}`},
	{textPath, `{"prompt": [ [1, 2], [3] ], "max_tokens": 1, "logprobs": 1, "echo": true, "seed": 1234, "best_of": 1}`},
	{textPath, `{"prompt": ["null", ""], "stop": "a"}`},
	{"/v1/score", `{` + saysHello + `, "reply_start": "I", "completions": ["a"], "end_of_turn": true, "pin": "a"}`},
}

func TestServerNamesEachMistake(t *testing.T) {
	h := New(openForServing(t, 0), Options{})
	for _, c := range mistakes {
		wantRejection(t, served(t.Context(), h, c.path, c.body), 400, c.param, c.words)
	}
	for _, c := range harmless {
		if w := served(t.Context(), h, c.path, c.body); w.Code != http.StatusOK {
			t.Errorf("%s gave %d: %s", c.body, w.Code, w.Body)
		}
	}
	wantRejection(t, served(t.Context(), h, chatPath, `{"messages": [`+strings.Repeat("{},", maxBraces)+`{}]}`), 413, "", "braces")
}

// Whatever is sent, the answer is JSON, and the fault is never the server's.
func FuzzServerRequests(f *testing.F) {
	routes := []string{chatPath, textPath, "/v1/score", decisionsPath, systemOnePath, "/v1/embeddings"}
	for _, c := range mistakes {
		f.Add(c.body)
	}
	for _, c := range harmless {
		f.Add(c.body)
	}
	h := New(openForServing(f, 48), Options{})
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range routes {
			w := served(t.Context(), h, path, body)
			values := []string{w.Body.String()}
			if stream, done := strings.CutSuffix(values[0], "\n\ndata: [DONE]\n\n"); done {
				values = strings.Split(strings.TrimPrefix(stream, "data: "), "\n\ndata: ")
			}
			for _, value := range values {
				var answer wire.ErrorBody
				if json.Unmarshal([]byte(value), &answer) != nil || w.Code >= 500 || answer.Error == nil && w.Code != http.StatusOK ||
					answer.Error != nil && answer.Error.Type != "invalid_request_error" {
					t.Fatalf("%s gave %d: %s", path, w.Code, w.Body)
				}
			}
		}
	})
}
