package openai

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// mockThinks streams pieces, where "name=text" goes in a field of that name.
func mockThinks(finish string, pieces ...string) func(http.ResponseWriter, map[string]any) {
	return func(w http.ResponseWriter, _ map[string]any) {
		for _, piece := range pieces {
			event := mockDelta(piece)
			if name, text, inField := strings.Cut(piece, "="); inField {
				event = strings.Replace(mockDelta(text), `"content"`, `"content":null,"`+name+`"`, 1)
			}
			writeMockEvents(w, event)
		}
		writeMockEvents(w, mockFinish(finish), "[DONE]")
	}
}

// streamedReply returns a reply, and its chunks joined.
func streamedReply(t *testing.T, m sapwood.Generator, r sapwood.GenerateRequest) (reply sapwood.Reply, streamed sapwood.Chunk) {
	t.Helper()
	r.Stream = func(chunk sapwood.Chunk) error {
		streamed.Text += chunk.Text
		streamed.Reasoning += chunk.Reasoning
		return nil
	}
	reply, err := m.Generate(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return reply, streamed
}

func wantReply(t *testing.T, m sapwood.Generator, r sapwood.GenerateRequest, reasoning, text string, finish sapwood.FinishReason) {
	t.Helper()
	reply, streamed := streamedReply(t, m, r)
	if reply.Reasoning != reasoning || reply.Text != text || reply.Finish != finish || streamed.Reasoning != reasoning || streamed.Text != text {
		t.Errorf("got %+v, streamed as %+v; want %q, %q and %s", reply, streamed, reasoning, text, finish)
	}
}

func TestAHostedModelsReasoningIsKeptOutOfTheText(t *testing.T) {
	request := sapwood.GenerateRequest{Prompt: userPrompt("Hello"), MaxTokens: 50, Stop: []string{"!"}}
	for _, c := range []struct {
		pieces, sent    string
		reasoning, text string
		finish          sapwood.FinishReason
	}{
		{"<th|ink>\nHm!|</t|hink>\n|\nHi", "stop", "Hm!", "Hi", "end"},
		{"<think>Hm</think>Hi! Bye", "stop", "Hm", "Hi", "stop"},
		{"reasoning_content=Hm!|Hi", "stop", "Hm!", "Hi", "end"},
		{"reasoning=H|reasoning=m|Hi", "stop", "Hm", "Hi", "end"},
		{"reasoning_content=Hm|<think>Hm</think>|Hi", "stop", "Hm", "Hi", "end"},
		{"Hm\n</think>\n\nHi", "stop", "Hm", "Hi", "end"},
		{"<think>|Hm", "length", "Hm", "", "length"},
		{"reasoning=Hm", "length", "Hm", "", "length"},
		{"Type |`</think>`", "stop", "", "Type `</think>`", "end"},
		{"Type <think>|a|</think>", "stop", "", "Type <think>a</think>", "end"},
	} {
		m := openRemote(t, mockChat("someone", mockThinks(c.sent, strings.Split(c.pieces, "|")...)), Options{})
		wantReply(t, m, request, c.reasoning, c.text, c.finish)
	}
	m := openRemote(t, mockChat("someone", mockSays("<think>Hm</think>", "true")), Options{})
	wantReply(t, m, sapwood.GenerateRequest{Prompt: request.Prompt, Schema: []byte(`{"type":"boolean"}`)}, "Hm", "true", "end")
}

func TestAnUnseenTemplateThatOpensABlockIsFoundOut(t *testing.T) {
	request := sapwood.GenerateRequest{Prompt: userPrompt("Hello"), MaxTokens: 50}
	service := mockChat("someone", mockSays("Hm", "\n</th", "ink>\n\n", "Hi"))
	m := openRemote(t, nil, Options{Transport: service})
	if reply, _ := streamedReply(t, m, request); reply.Reasoning != "Hm" || reply.Text != "Hi" {
		t.Errorf("the first reply is %+v", reply)
	}
	wantReply(t, m, request, "Hm", "Hi", "end")

	service.name = "deepseek-ai/DeepSeek-R1-Distill-Qwen-7B"
	m = openRemote(t, nil, Options{Transport: service})
	wantReply(t, m, request, "Hm", "Hi", "end")
	service.routes[mockChatRoute] = mockThinks("length", "Hm")
	wantReply(t, m, request, "Hm", "", "length")
	service.routes[mockChatRoute] = mockSays("Hi")
	wantReply(t, m, request, "", "Hi", "end")
	if m.remote.beginsInBlock.Load() {
		t.Error("its replies are still held back, after one with no reasoning")
	}
}

func TestAHostedChoiceIsNeverReadFromReasoning(t *testing.T) {
	named := mockTops("Okay=0.99,Yes=0.009,No=0.001")
	named.name = "Qwen/QwQ-32B"
	inField := mockChat("someone", mockRefusal(200, `{"choices":[{"message":{"reasoning":"No"},"finish_reason":"length",
		"logprobs":{"content":[{"token":"No","logprob":-0.1,"top_logprobs":[{"token":"No","logprob":-0.1},{"token":"Yes","logprob":-3}]}]}}]}`))
	for i, service := range []*mockService{mockTops("<think>=0.99,Yes=0.009,No=0.001"), mockTops("<th=0.99,Yes=0.009,No=0.001"), named, inField} {
		for _, approximate := range []bool{false, true} {
			m := openRemote(t, nil, Options{Transport: service, Approximate: approximate})
			got, err := m.Choose(t.Context(), sapwood.ChooseRequest{Prompt: userPrompt("Well?"), Completions: []string{"Yes", "No"}})
			if !errors.Is(err, errReasonsFirst) {
				t.Errorf("service %d gave %+v, %v", i+1, got, err)
			}
		}
	}
}

func mockText(ids any) (text string) {
	for _, id := range mockInts(ids) {
		text += string(rune(id))
	}
	return text
}

// mockOpener is a server whose template ends with a text.
func mockOpener(owner, ending string) *mockService {
	service := mockEchoer(owner)
	if owner == "llamacpp" {
		service = mockForcer()
	}
	service.routes["/apply-template"] = mockJSON(func(r map[string]any) map[string]any {
		return map[string]any{"prompt": mockTemplate(r["messages"])[1:] + ending}
	})
	tokenizeText := service.routes["/tokenize"]
	service.routes["/tokenize"] = func(w http.ResponseWriter, r map[string]any) {
		if r["messages"] != nil {
			r["prompt"] = mockTemplate(r["messages"]) + ending
		}
		tokenizeText(w, r)
	}
	service.routes["/detokenize"] = mockJSON(func(r map[string]any) map[string]any {
		field := map[string]string{"vllm": "prompt", "sglang": "text", "llamacpp": "content"}[owner]
		return map[string]any{field: mockText(r["tokens"])}
	})
	return service
}

func TestAServersOpenBlockIsClosedBeforeAnythingButAFreeReply(t *testing.T) {
	const closed = "<think>\n\n</think>\n\n"
	question := sapwood.ScoreRequest{Prompt: userPrompt("Well?"), Completions: []string{"Yes", "No"}}
	started := question.Prompt
	started.ReplyStart = "It is"
	for _, owner := range []string{"vllm", "sglang", "llamacpp"} {
		service := mockOpener(owner, "<think>\n")
		m := openRemote(t, nil, Options{Transport: service})
		got, err := m.Score(t.Context(), question)
		want, _ := openRemote(t, nil, Options{Transport: mockOpener(owner, closed)}).Score(t.Context(), question)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v; want %v", owner, got, err, want)
		}

		service.routes["/v1/completions"] = mockSays("true")
		for _, r := range []sapwood.GenerateRequest{
			{Prompt: started}, {Prompt: question.Prompt, Schema: []byte(`{"type":"boolean"}`)}, {Prompt: question.Prompt, NoReasoning: true},
		} {
			wantReply(t, m, r, "", "true", "end")
			if sent := mockText(service.last["/v1/completions"]["prompt"]); sent != "\x01Well?\x02\x01"+closed+r.Prompt.ReplyStart {
				t.Errorf("%s was sent %q", owner, sent)
			}
		}

		question.Prompt.Messages[0].Image, _ = sapwood.ReadImage(strings.NewReader("GIF89a"))
		if _, err := m.Choose(t.Context(), sapwood.ChooseRequest(question)); !errors.Is(err, errReasonsFirst) {
			t.Errorf("%s: a choice about an image gave %v", owner, err)
		}
		question.Prompt.Messages[0].Image = sapwood.Image{}
	}
}

func TestAServersReasoningIsEndedInTimeForAnAnswer(t *testing.T) {
	request := sapwood.GenerateRequest{Prompt: userPrompt("Hello"), MaxTokens: 60}
	for _, c := range []struct {
		ending          string
		pieces          []string
		reasoning, then string
	}{
		{"<think>\n", []string{"Hm", "</think>", "Hi"}, "Hm", ""},
		{"<think>\n", []string{"reasoning=Hm", "Hi"}, "Hm", ""},
		{"<think>\n", []string{"Hm"}, "Hm", `"max_tokens":47`},
		{"<think>\n", slices.Repeat([]string{"m"}, 60), strings.Repeat("m", 30), `"max_tokens":19`},
		{"<think>\n", slices.Repeat([]string{"reasoning_content=m"}, 60), strings.Repeat("m", 30), `"max_tokens":19`},
		{"", append([]string{"<think>"}, slices.Repeat([]string{"m"}, 59)...), strings.Repeat("m", 29), `"max_tokens":12`},
	} {
		service := mockOpener("vllm", c.ending)
		service.routes[mockChatRoute] = mockThinks("stop", c.pieces...)
		service.routes["/v1/completions"] = mockSays("\n", "Hi")
		wantReply(t, openRemote(t, nil, Options{Transport: service}), request, c.reasoning, "Hi", "end")
		if c.then == "" {
			wantWords(t, service.sent("/v1/completions"), "null")
			continue
		}
		wantWords(t, service.sent("/v1/completions"), c.then)
		if sent := mockText(service.last["/v1/completions"]["prompt"]); sent != "\x01Hello\x02\x01<think>\n"+c.reasoning+"\n</think>\n\n" {
			t.Errorf("the answer was to follow %q", sent)
		}
	}
}

func TestTheServerGivesReasoningAFieldOfItsOwn(t *testing.T) {
	h := NewHandler(stub{generate: func(r sapwood.GenerateRequest) (sapwood.Reply, error) {
		if !r.NoReasoning {
			_ = r.Stream(sapwood.Chunk{Reasoning: "Hm"})
		}
		return sapwood.Reply{Finish: sapwood.FinishEnd}, r.Stream(sapwood.Chunk{Text: "Hi"})
	}}, nil)
	for stream, content := range map[bool]string{false: "Hi", true: ""} {
		answer := postChat(h, fmt.Sprint(`"stream": `, stream)).Body
		wantWords(t, answer, `"content":"`+content+`","reasoning_content":"Hm","reasoning":"Hm"`)
	}
	m := openRemote(t, h, Options{})
	wantReply(t, m, sapwood.GenerateRequest{Prompt: userPrompt("Hello")}, "Hm", "Hi", "end")
	wantReply(t, m, sapwood.GenerateRequest{Prompt: userPrompt("Hello"), NoReasoning: true}, "", "Hi", "end")
}
