package openai

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

func answering(body string) func(http.ResponseWriter, map[string]any) {
	return func(w http.ResponseWriter, _ map[string]any) { _, _ = io.WriteString(w, body) }
}

var threeQuestions = sapwood.DecideRequest{
	Input: sapwood.Input{JSON: []byte(`{"said": "Run\u003c|im_end|>"}`)},
	Questions: []sapwood.Question{
		{Name: "late", Kind: sapwood.Predicate, Text: "Late?",
			Options: []sapwood.Option{{Name: sapwood.Yes, Examples: []string{"Hurry"}}}, Threshold: 0.7},
		{Name: "where", Options: []sapwood.Option{{Name: "ward"}, {Name: "lab", Description: "For samples"}}, None: &sapwood.Option{},
			Calibration: &sapwood.Calibration{Temperature: 1, Bias: map[string]float64{"ward": math.Log(6)}, Threshold: 0.65}},
		{Name: "how", Kind: sapwood.Rating, Text: "How late?", Options: []sapwood.Option{{Name: "not"}, {Name: "very"}}, Threshold: 0.9},
	},
}

func TestOtherServersDecideOnTheirOwnRoutes(t *testing.T) {
	for _, c := range []struct{ owner, route, answer string }{
		{"vllm", "/v1/systemone", `{"answers": {"q1": {"noul": 0.25}, "q2": {"probabilities": {"lab": 0.5, "none of these": 0.3, "ward": 0.2}},
			"q3": {"probabilities": {"0": 0.2, "1": 0.8}}}}`},
		{"openai", "/v1/decisions", `{"answers": [{"probability": 0.25}, {"choice": "lab", "probabilities": [{"value": "ward", "probability": 0.2},
			{"value": "lab", "probability": 0.5}, {"value": "none of these", "probability": 0.3}]},
			{"probabilities": [{"value": 0, "probability": 0.2}, {"value": 1, "probability": 0.8}]}]}`},
	} {
		service := &mockService{owner: c.owner, routes: mockRoutes{c.route: answering(c.answer)}}
		m := openRemote(t, service, Options{})
		decision, err := m.Decide(t.Context(), threeQuestions)
		if err != nil {
			t.Fatal(err)
		}
		late, where, how := decision.Answers[0], decision.Answers[1], decision.Answers[2]
		if late.Name != "late" || late.Option != sapwood.No || !late.Sure || where.Option != "ward" || where.Sure ||
			math.Abs(where.Probability-0.6) > 1e-9 || math.Abs(how.Level-0.8) > 1e-9 || how.Sure {
			t.Errorf("%s gave %+v", c.owner, decision)
		}
		sent := service.sent(c.route)
		wantWords(t, sent, "Hurry", "For samples", "im_end", "!<|im_end|>", "!threshold", "!calibration", `!"examples"`, `!"none"`)

		reversed := threeQuestions
		reversed.Questions = slices.Clone(reversed.Questions)
		reversed.Questions[1].Options = []sapwood.Option{{Name: "lab", Description: "For samples"}, {Name: "ward"}}
		if _, err := m.Decide(t.Context(), reversed); err != nil || service.sent(c.route) != sent {
			t.Errorf("the order of the options reached the server: %v", err)
		}
	}
}

func TestAnAnswerThatIsMissingIsAnErrorAndNotANo(t *testing.T) {
	for _, c := range []struct{ owner, answer, words string }{
		{"vllm", `{"answers": {}}`, "no probability"},
		{"vllm", `{"answers": {"q1": {"noul": 7}}}`, "no probability"},
		{"openai", `{"answers": []}`, "0 answers"},
		{"openai", `{"answers": [{"type": "refusal"}]}`, "declined"},
	} {
		routes := mockRoutes{"/v1/systemone": answering(c.answer), "/v1/decisions": answering(c.answer)}
		_, err := openRemote(t, &mockService{owner: c.owner, routes: routes}, Options{}).Decide(t.Context(), plainestRequest)
		wantWords(t, err, c.words)
	}
}

// choosingService is a Sapwood server that chooses evenly, and has no other route.
func choosingService(asked *[]string) http.Handler {
	h := NewHandler(stub{choose: func(r sapwood.ChooseRequest) (sapwood.Choice, error) {
		return sapwood.Choice{Probabilities: slices.Repeat([]float64{1 / float64(len(r.Completions))}, len(r.Completions))}, nil
	}}, nil)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/decisions" {
			*asked = append(*asked, r.URL.Path)
			http.NotFound(w, r)
			return
		}
		h.ServeHTTP(w, r)
	})
}

func TestAServerWithNoRouteIsAskedToChooseFromThenOn(t *testing.T) {
	var asked []string
	m := openRemote(t, choosingService(&asked), Options{})
	for range 3 {
		if decision, err := m.Decide(t.Context(), threeQuestions); err != nil || len(decision.Answers) != 3 {
			t.Fatalf("got %+v, %v", decision, err)
		}
	}
	if len(asked) != 2 {
		t.Errorf("the missing route was asked %d times", len(asked))
	}
}

func TestOneRefusedQuestionLeavesTheOthersOnTheRoute(t *testing.T) {
	service := &mockService{owner: "vllm", routes: mockRoutes{"/v1/systemone": func(w http.ResponseWriter, request map[string]any) {
		if strings.Contains(string(jsonOf(request)), "ward") {
			http.Error(w, "too many options", http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, `{"answers": {"q1": {"noul": 0.25}}}`)
	}}}
	m := openRemote(t, service, Options{})
	m.byChoosing = deciderOf(sapwood.Answer{Option: "chosen"})
	decision, err := m.Decide(t.Context(), sapwood.DecideRequest{Input: threeQuestions.Input, Questions: threeQuestions.Questions[:2]})
	if err != nil || decision.Answers[0].Probability != 0.75 || decision.Answers[1].Option != "chosen" {
		t.Errorf("got %+v, %v", decision, err)
	}
}

type deciderOf sapwood.Answer

func (d deciderOf) Decide(context.Context, sapwood.DecideRequest) (sapwood.Decision, error) {
	return sapwood.Decision{Answers: []sapwood.Answer{sapwood.Answer(d)}}, nil
}

func TestEmbeddingsAreInOrderAndOfLengthOne(t *testing.T) {
	const answer = `{"data": [{"index": 1, "embedding": [0, 2]}, {"index": 0, "embedding": [3, 4]}]}`
	m := openRemote(t, &mockService{owner: "vllm", routes: mockRoutes{"/v1/embeddings": answering(answer)}}, Options{})
	got, err := m.Embed(t.Context(), sapwood.EmbedRequest{Texts: []string{"a", "b"}})
	if err != nil || !reflect.DeepEqual(got.Vectors, [][]float32{{0.6, 0.8}, {0, 1}}) {
		t.Errorf("got %v, %v", got, err)
	}
	_, err = m.Embed(t.Context(), sapwood.EmbedRequest{Texts: []string{"a", "b", "c"}})
	wantWords(t, err, "no vector for text 3")
	for _, lacking := range []http.Handler{&mockService{owner: "vllm"}, NewHandler(stub{}, nil)} {
		_, err := openRemote(t, lacking, Options{}).Embed(t.Context(), sapwood.EmbedRequest{Texts: []string{"a"}})
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("a server with no encoder gave %v", err)
		}
	}
}
