package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood"
)

// A mockService has one model, and answers each route with a function.
type mockService struct {
	owner  string
	name   string // by default "m"
	routes map[string]func(w http.ResponseWriter, request map[string]any)

	mutex sync.Mutex
	last  map[string]map[string]any // the latest request to each route
	posts int
}

type mockRoutes = map[string]func(http.ResponseWriter, map[string]any)

const (
	mockContext   = 200
	mockChatRoute = "/v1/chat/completions"
)

func (s *mockService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v1/models" {
		fmt.Fprintf(w, `{"data":[{"id":%q,"owned_by":%q,"max_model_len":%d}]}`, cmp.Or(s.name, "m"), s.owner, mockContext)
		return
	}
	var request map[string]any
	_ = json.NewDecoder(r.Body).Decode(&request)
	s.mutex.Lock()
	if s.posts++; s.last == nil {
		s.last = map[string]map[string]any{}
	}
	s.last[r.URL.Path] = request
	s.mutex.Unlock()
	if answer := s.routes[r.URL.Path]; answer != nil {
		answer(w, request)
	} else {
		http.NotFound(w, r)
	}
}

// RoundTrip serves a request with no socket, for tests on synctest's clock.
func (s *mockService) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

// sent returns the latest request to a route, as JSON.
func (s *mockService) sent(route string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s.last[route])
	return text.String()
}

// openRemote opens the model of a handler, on loopback unless the options have a Transport.
func openRemote(t testing.TB, handler http.Handler, options Options) *Model {
	t.Helper()
	address := "http://127.0.0.1:0"
	if options.Transport == nil {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		address = server.URL
	}
	m, err := Open(t.Context(), address, &options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func mockChat(owner string, answer func(http.ResponseWriter, map[string]any)) *mockService {
	return &mockService{owner: owner, routes: mockRoutes{mockChatRoute: answer}}
}

func writeMockEvents(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		_, _ = io.WriteString(w, "data: "+event+"\n\n")
	}
	w.(http.Flusher).Flush()
}

func mockDelta(text string) string {
	quoted, _ := json.Marshal(text)
	return fmt.Sprintf(`{"choices":[{"delta":{"content":%s},"finish_reason":null}]}`, quoted)
}

func mockFinish(reason string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason)
}

// mockSays streams a whole reply.
func mockSays(pieces ...string) func(http.ResponseWriter, map[string]any) {
	return func(w http.ResponseWriter, _ map[string]any) {
		for _, piece := range pieces {
			writeMockEvents(w, mockDelta(piece))
		}
		writeMockEvents(w, mockFinish("stop"), `{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":2}}`, "[DONE]")
	}
}

func userPrompt(text string) sapwood.Prompt {
	return sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: text})
}

func sayHello(t testing.TB, m *Model) (sapwood.Reply, error) {
	return m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: userPrompt("Hello")})
}

// wantWords checks an error or a text for each part, or for its absence after a "!".
func wantWords(t testing.TB, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if words, absent := strings.CutPrefix(part, "!"); got == nil || strings.Contains(fmt.Sprint(got), words) == absent {
			t.Errorf("got %v, want %q", got, part)
		}
	}
}

// A stub is a model to serve, with only the methods that a test gives it.
type stub struct {
	sapwood.Scorer
	generate func(sapwood.GenerateRequest) (sapwood.Reply, error)
	choose   func(sapwood.ChooseRequest) (sapwood.Choice, error)
}

func (s stub) Generate(_ context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
	return s.generate(r)
}

func (s stub) Choose(_ context.Context, r sapwood.ChooseRequest) (sapwood.Choice, error) {
	return s.choose(r)
}

// postChat has a handler answer a greeting that has some more parameters.
func postChat(h http.Handler, params string) *httptest.ResponseRecorder {
	body := `{"messages": [{"role": "user", "content": "Hello"}], ` + params + `}`
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "http://localhost"+mockChatRoute, strings.NewReader(body)))
	return answer
}
