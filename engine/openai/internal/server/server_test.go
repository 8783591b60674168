package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func openForServing(t testing.TB, context int) *engine.Model {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	m, err := engine.Open(t.Context(), tinymodel.Dir(t, "qwen3"), &engine.Options{Device: "cpu", Context: context})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

// A puppet is a model that a test works by hand. It answers a choice with pick, and a predicate with yes.
type puppet struct {
	pick     string
	generate func(context.Context, sapwood.GenerateRequest) (sapwood.Reply, error)
}

func (p *puppet) Generate(ctx context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
	return p.generate(ctx, r)
}

func (p *puppet) Score(context.Context, sapwood.ScoreRequest) ([]sapwood.Score, error) {
	return []sapwood.Score{{}}, nil
}

func (p *puppet) Choose(context.Context, sapwood.ChooseRequest) (sapwood.Choice, error) {
	return sapwood.Choice{}, errors.ErrUnsupported
}

func (p *puppet) Decide(_ context.Context, r sapwood.DecideRequest) (decision sapwood.Decision, _ error) {
	for _, q := range r.Questions {
		answer := sapwood.Answer{Option: sapwood.Yes, Probability: 1, Sure: true}
		if q.KindOrDefault() == sapwood.OneOf {
			answer.Option = p.pick
		}
		decision.Answers = append(decision.Answers, answer)
	}
	return decision, nil
}

// served answers a request in memory: a POST, or with no body a GET. Headers come in pairs.
func served(ctx context.Context, h http.Handler, path, body string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+path, strings.NewReader(body)), httptest.NewRecorder()
	if body == "" {
		r.Method = http.MethodGet
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	h.ServeHTTP(w, r)
	return w
}

func servedAs[T any](t *testing.T, h http.Handler, path, body string) (value T) {
	t.Helper()
	if w := served(t.Context(), h, path, body); w.Code != http.StatusOK || json.Unmarshal(w.Body.Bytes(), &value) != nil {
		t.Fatalf("%s gave %d: %s", body, w.Code, w.Body)
	}
	return value
}

func servedEvents[T any](t *testing.T, h http.Handler, path, body string) (events []T) {
	t.Helper()
	w := served(t.Context(), h, path, body)
	stream, done := strings.CutSuffix(w.Body.String(), "\n\ndata: [DONE]\n\n")
	if !done || w.Header().Get("Content-Type") != "text/event-stream" {
		t.Fatalf("%s gave %d: %s", body, w.Code, w.Body)
	}
	for event := range strings.SplitSeq(stream, "\n\n") {
		var value T
		if data, ok := strings.CutPrefix(event, "data: "); !ok || json.Unmarshal([]byte(data), &value) != nil {
			t.Fatalf("an event is %q", event)
		}
		events = append(events, value)
	}
	return events
}

func wantRejection(t *testing.T, w *httptest.ResponseRecorder, status int, param, words string) *wire.Error {
	t.Helper()
	var body wire.ErrorBody
	if json.Unmarshal(w.Body.Bytes(), &body) != nil || body.Error == nil || w.Code != status || body.Error.Type == "" ||
		valueOr(body.Error.Param, "") != param || !strings.Contains(body.Error.Message, words) {
		t.Errorf("got %d %s, want %d about %q with %q", w.Code, w.Body, status, param, words)
		return &wire.Error{}
	}
	return body.Error
}

const (
	chatPath  = "/v1/chat/completions"
	textPath  = "/v1/completions"
	saysHello = `"messages": [{"role": "user", "content": "Hello"}]`
)

func TestServerKeepsOutPagesAndStrangers(t *testing.T) {
	for _, c := range []struct {
		key, path string
		headers   []string
		status    int
	}{
		{"", "/v1/models", nil, 200},
		{"", "/v1/models", []string{"Host", "[::1]:80", "Authorization", "Bearer anything"}, 200},
		{"", "/v1/models", []string{"Host", "rebound.example"}, 403},
		{"", "/health", []string{"Host", "localhost.example"}, 403},
		{"", "/v1/models", []string{"Origin", "http://page.example"}, 403},
		{"", "/v1/models", []string{"Origin", "null"}, 403},
		{"", "/metrics", []string{"Sec-Fetch-Site", "cross-site"}, 403},
		{"key", "/v1/models", []string{"Host", "robot.example", "Authorization", "bearer key"}, 200},
		{"key", "/v1/models", []string{"Origin", "http://page.example", "Authorization", "Bearer key"}, 403},
		{"key", "/v1/models", []string{"Authorization", "Bearer ke"}, 401},
		{"key", "/v1/models", []string{"Authorization", "Basic key"}, 401},
		{"key", "/metrics", nil, 401},
		{"key", "/health/../metrics", nil, 401},
		{"key", "/health", nil, 200},
	} {
		if w := served(t.Context(), New(&puppet{}, Options{APIKey: c.key}), c.path, "", c.headers...); w.Code != c.status {
			t.Errorf("%+v: got %d %s", c, w.Code, w.Body)
		}
	}
	// A program that mounts the handler on every interface still needs a key.
	outside := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)})
	wantRejection(t, served(outside, New(&puppet{}, Options{}), "/v1/models", ""), 403, "", "without an API key")
}

func TestServerListsItsModelAndKnowsItsRoutes(t *testing.T) {
	h := New(&puppet{}, Options{Name: "org/model", MaxBodyBytes: 100})
	if list, one := servedAs[wire.Models](t, h, "/v1/models", ""), servedAs[wire.Model](t, h, "/v1/models/org%2Fmodel", ""); len(list.Data) != 1 || list.Data[0] != one || one.ID != "org/model" {
		t.Errorf("got %+v and %+v", list, one)
	}
	wantRejection(t, served(t.Context(), h, "/v1/models/other", ""), 404, "model", `has "org/model"`)
	wantRejection(t, served(t.Context(), h, chatPath, `{"model": "other", `+saysHello+`}`), 404, "model", `has "org/model"`)
	wantRejection(t, served(t.Context(), h, "/v1/images", "{}"), 404, "", "/v1/score")
	wantRejection(t, served(t.Context(), h, chatPath, ""), 405, "", "only POST")
	wantRejection(t, served(t.Context(), h, chatPath, strings.Repeat(" ", 101)), 413, "", "100 bytes")
	wantRejection(t, served(t.Context(), h, textPath, `{"prompt": [1]}`), 400, "prompt", "local model")
	wantRejection(t, served(t.Context(), h, textPath, `{"prompt": "a", "echo": true, "logprobs": 0}`), 400, "echo", "local model")

	w, unsized := httptest.NewRecorder(), io.MultiReader(strings.NewReader(strings.Repeat(" ", 101)))
	h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost"+chatPath, unsized))
	wantRejection(t, w, 413, "", "100 bytes")
}

func TestServerQueueIsBoundedAndFreedByADisconnect(t *testing.T) {
	for _, stream := range []bool{false, true} {
		started := make(chan struct{})
		h := New(&puppet{generate: func(ctx context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
			_ = r.Stream(sapwood.Chunk{Text: "a"})
			close(started)
			<-ctx.Done()
			return sapwood.Reply{}, ctx.Err()
		}}, Options{MaxQueue: 1})
		server := httptest.NewServer(h)
		client, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		body := fmt.Sprintf(`{"stream": %v, %s}`, stream, saysHello)
		fmt.Fprintf(client, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", chatPath, len(body), body)
		<-started

		full := served(t.Context(), h, textPath, `{"prompt": "a"}`)
		if wantRejection(t, full, 429, "", "limit of 1"); full.Header().Get("Retry-After") == "" {
			t.Error("there is no Retry-After")
		}
		servedAs[wire.ScoreResponse](t, h, "/v1/score", `{"completions": ["a"]}`)
		wantMetrics(t, h, `sapwood_queue_length{queue="generate"} 1`)
		client.Close()
		server.Close() // it waits for the handler, and so for the model to be cancelled
		wantMetrics(t, h, `sapwood_queue_length{queue="generate"} 0`, `sapwood_requests_total{route="/v1/chat/completions",status="499"} 1`)
	}
}

func wantMetrics(t *testing.T, h http.Handler, starts ...string) {
	t.Helper()
	page := served(t.Context(), h, "/metrics", "").Body.String()
	for _, start := range starts {
		if !strings.Contains(page, "\n"+start) {
			t.Errorf("no line starts %q in\n%s", start, page)
		}
	}
}

func TestServerReportsMemoryLatencyAndHealth(t *testing.T) {
	m := openForServing(t, 0)
	h := New(m, Options{})
	servedAs[textResponse](t, h, textPath, `{"prompt": "q", "max_tokens": 3, "temperature": 0}`)
	served(t.Context(), h, "/a\"b", "")
	wantMetrics(t, h, "sapwood_generated_tokens_total 3\n", fmt.Sprintln("sapwood_model_weight_bytes", m.Stats().WeightBytes), "process_resident_memory_bytes ",
		`sapwood_request_duration_seconds_bucket{route="/v1/completions",le="120"} 1`, `sapwood_first_token_seconds_count{route="/v1/completions"} 1`,
		`sapwood_requests_total{route="other",status="404"} 1`)
	servedAs[any](t, h, "/health", "")
	m.Close()
	wantRejection(t, served(t.Context(), h, textPath, `{"prompt": "q"}`), 503, "", "closed")
	wantRejection(t, served(t.Context(), h, "/health", ""), 503, "", "closed")
}

func TestServerTellsAModelsFailureAlsoInAStream(t *testing.T) {
	h := New(&puppet{generate: func(_ context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
		return sapwood.Reply{}, errors.Join(r.Stream(sapwood.Chunk{Text: "half"}), errors.New("the device is lost"))
	}}, Options{})
	wantRejection(t, served(t.Context(), h, chatPath, "{"+saysHello+"}"), 500, "", "the device is lost")
	w := served(t.Context(), h, chatPath, `{"stream": true, `+saysHello+"}")
	if body := w.Body.String(); !strings.Contains(body, `"half"`) || !strings.HasSuffix(body, `data: {"error":{"message":"the device is lost","type":"server_error","param":null,"code":null}}`+"\n\n") {
		t.Errorf("the stream is %s", body)
	}
}

type (
	chatResponse = wire.Response[wire.ChatChoice]
	textResponse = wire.Response[wire.CompletionChoice]
)
