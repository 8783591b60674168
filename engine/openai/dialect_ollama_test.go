package openai

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// mockOllama has a template that ends with a text, and answers with lines of JSON.
func mockOllama(ending string, lines ...string) *mockService {
	answer := mockRefusal(200, strings.Join(lines, "\n"))
	return &mockService{owner: "library", name: "m:latest", routes: mockRoutes{
		"/api/version":  mockRefusal(200, `{"version":"0.24.0"}`),
		"/api/generate": answer,
		"/api/chat": func(w http.ResponseWriter, r map[string]any) {
			if r["_debug_render_only"] != true {
				answer(w, r)
				return
			}
			content := r["messages"].([]any)[0].(map[string]any)["content"]
			fmt.Fprintf(w, `{"_debug_info":{"rendered_template":%q}}`, fmt.Sprint("(", content, ")", ending))
		},
	}}
}

const ollamaDone = `{"done":true,"done_reason":"stop","prompt_eval_count":7,"eval_count":2}`

func TestOllamaIsToldNotToThinkOrCut(t *testing.T) {
	service := mockOllama("", `{"message":{"thinking":"Hm"}}`, `{"message":{"content":"Hi"}}`, ollamaDone)
	service.owner = "someone"
	prompt := userPrompt("Hello")
	prompt.Messages[0].Image, _ = sapwood.ReadImage(strings.NewReader("GIF89a"))
	reply, _ := streamedReply(t, openRemote(t, service, Options{}), sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 9, MinP: 0.05})
	if reply.Text != "Hi" || reply.Reasoning != "Hm" || reply.Finish != sapwood.FinishEnd || reply.Usage != (sapwood.Usage{PromptTokens: 7, CompletionTokens: 2}) {
		t.Errorf("got %+v", reply)
	}
	wantWords(t, service.sent("/api/chat"), `"think":false`, `"truncate":false`, `"shift":false`, `"num_predict":9`, `"min_p":0.05`, `"top_k":0`, `"images":["R0lGODlh"]`)
}

func TestOllamaContinuesTextAsItIs(t *testing.T) {
	started := userPrompt("Hello")
	started.ReplyStart = "Well"
	for _, c := range []struct {
		ending string
		prompt sapwood.Prompt
		want   string
	}{
		{"", sapwood.Text("Once"), "Once"},
		{"", started, "(Hello)Well"},
		{"<think>", started, "(Hello)<think></think>Well"},
		{"<think>", userPrompt("Hello"), "(Hello)<think></think>"},
	} {
		service := mockOllama(c.ending, `{"response":"come"}`, ollamaDone)
		wantReply(t, openRemote(t, service, Options{}), sapwood.GenerateRequest{Prompt: c.prompt}, "", "come", "end")
		wantWords(t, service.sent("/api/generate"), `"raw":true`, `"prompt":"`+c.want+`"`, `"truncate":false`)
	}
}

func TestOllamasAnswerLeavesOutTheSpaceAfterAClosedBlock(t *testing.T) {
	service := mockOllama("<think>", `{"response":"\n"}`, `{"response":"Hi"}`, ollamaDone)
	wantReply(t, openRemote(t, service, Options{}), sapwood.GenerateRequest{Prompt: userPrompt("Hello")}, "", "Hi", "end")
}

// A robot may start before its model has been pulled.
func TestOllamaIsKnownWithNoModelsYet(t *testing.T) {
	service := mockOllama("", `{"message":{"content":"Hi"}}`, ollamaDone)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/models" {
			fmt.Fprint(w, `{"object":"list","data":null}`)
			return
		}
		service.ServeHTTP(w, r)
	}))
	defer server.Close()
	m, err := Open(t.Context(), server.URL+"#m", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	wantReply(t, m, sapwood.GenerateRequest{Prompt: userPrompt("Hello")}, "", "Hi", "end")
}

func TestOllamaChoosesFromItsFirstToken(t *testing.T) {
	service := mockOllama("", `{"message":{"content":"No"},"done":true,"done_reason":"length",
		"logprobs":[{"token":"No","logprob":-0.1,"top_logprobs":[{"token":"No","logprob":-0.1},{"token":"Yes","logprob":-3}]}]}`)
	request := sapwood.ChooseRequest{Prompt: userPrompt("Well?"), Completions: []string{"Yes", " No"}} // a space may be the template's
	got, err := openRemote(t, service, Options{}).Choose(t.Context(), request)
	if err != nil || got.Text != " No" {
		t.Errorf("got %+v, %v", got, err)
	}
	wantWords(t, service.sent("/api/chat"), `"think":false`, `"top_logprobs":20`)
}

func TestOllamasFailuresAreErrors(t *testing.T) {
	for line, want := range map[string]sapwood.ContextError{
		`{"error":"the input length exceeds the context length"}`:                                                         {},
		`{"error":"the prompt is longer than the context length currently available to the model"}`:                       {},
		`{"error":"{\"error\":{\"code\":400,\"type\":\"exceed_context_size_error\",\"n_prompt_tokens\":9,\"n_ctx\":8}}"}`: {Tokens: 9, Limit: 8},
	} {
		_, err := sayHello(t, openRemote(t, mockOllama("", line), Options{}))
		if got, ok := errors.AsType[*sapwood.ContextError](err); !ok || *got != want {
			t.Errorf("%s gave %v", line, err)
		}
	}
	_, err := sayHello(t, openRemote(t, mockOllama("", `{"message":{"content":"Hi"}}`), Options{Retries: -1}))
	wantWords(t, err, "broke off")

	_, err = openRemote(t, mockOllama("", `{"done":true,"done_reason":"load"}`), Options{}).Generate(t.Context(), sapwood.GenerateRequest{})
	wantWords(t, err, "unsupported", "empty text")

	service := mockOllama("")
	service.routes["/api/version"] = mockRefusal(200, `{"version":"0.9.6"}`)
	_, err = Open(t.Context(), "http://127.0.0.1:0", &Options{Transport: service})
	wantWords(t, err, "Ollama 0.9.6", "upgrade")
	delete(service.routes, "/api/version")
	_, err = Open(t.Context(), "http://127.0.0.1:0", &Options{Transport: service})
	wantWords(t, err, "pass on /api")
}
