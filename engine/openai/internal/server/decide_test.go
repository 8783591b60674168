package server

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/sapwood/sapwood"
)

const (
	decisionsPath = "/v1/decisions"
	systemOnePath = "/v1/systemone"
	onePredicate  = `"questions": [{"type": "predicate", "instructions": "Late?"}]`
	oneNoul       = `"questions": {"a": {"type": "noul", "instructions": "Late?"}}`
)

// A judge gives each question's last answer the probability 0.75, and its first the rest.
type judge struct {
	puppet
	got sapwood.DecideRequest
}

func (j *judge) Decide(_ context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	j.got = request
	decision := sapwood.Decision{Usage: sapwood.Usage{PromptTokens: 9, CachedTokens: 4}}
	for _, q := range request.Questions {
		last := len(q.Answers()) - 1
		answer := sapwood.Answer{Option: q.Answers()[last], Probability: 0.75, Level: 0.75 * float64(last), Sure: true, Threshold: 0.5}
		answer.Probabilities = make([]float64, last+1)
		answer.Probabilities[0], answer.Probabilities[last] = 0.25, 0.75
		decision.Answers = append(decision.Answers, answer)
	}
	return decision, nil
}

func (j *judge) Embed(_ context.Context, request sapwood.EmbedRequest) (embeddings sapwood.Embeddings, _ error) {
	for _, text := range request.Texts {
		embeddings.Vectors = append(embeddings.Vectors, []float32{float32(len(text)), -2})
	}
	return embeddings, nil
}

func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	var wanted any
	if err := json.Unmarshal([]byte(want), &wanted); err != nil || !reflect.DeepEqual(got, wanted) {
		text, _ := json.Marshal(got)
		t.Errorf("got %s, want %s (%v)", text, want, err)
	}
}

func TestDecisionsHaveOpenAIsShape(t *testing.T) {
	model := &judge{}
	got := servedAs[map[string]any](t, New(model, Options{}), decisionsPath, `{"input": "Hurry", "questions": [
		{"type": "predicate", "name": "late", "instructions": "Late?", "examples": {"true": ["Run"]}, "threshold": 0.9},
		{"type": "choice", "instructions": "Which?", "choices": [{"value": "true", "description": "A word"}, {"value": true}]},
		{"type": "choice", "instructions": "Where?", "choices": [{"value": "lab"}], "none": {}},
		{"type": "score", "instructions": "How late?", "levels": [{"label": "not"}, {"label": "very"}]}]}`)
	const certainty = `"sure": true, "threshold": 0.5`
	wantJSON(t, got["answers"], `[
		{"type": "predicate", "name": "late", "probability": 0.25, `+certainty+`,
			"probabilities": [{"value": "yes", "probability": 0.25}, {"value": "no", "probability": 0.75}]},
		{"type": "choice", "name": null, "choice": true, "confidence": 0.75, `+certainty+`,
			"probabilities": [{"value": "true", "probability": 0.25}, {"value": true, "probability": 0.75}]},
		{"type": "choice", "name": null, "choice": "", "confidence": 0.75, `+certainty+`,
			"probabilities": [{"value": "lab", "probability": 0.25}, {"value": "", "probability": 0.75}]},
		{"type": "score", "name": null, "score": 0.75, "confidence": 0.75, `+certainty+`,
			"probabilities": [{"value": 0, "label": "not", "probability": 0.25}, {"value": 1, "label": "very", "probability": 0.75}]}]`)
	late := sapwood.Question{Name: "late", Kind: sapwood.Predicate, Text: "Late?", Threshold: 0.9}
	late.Options = []sapwood.Option{{Name: sapwood.Yes, Examples: []string{"Run"}}, {Name: sapwood.No}}
	if model.got.Input.Text != "Hurry" || !reflect.DeepEqual(model.got.Questions[0], late) { // and so without Keep
		t.Errorf("the model was asked %+v", model.got)
	}
}

func TestSystemOneHasTypeSafesShapeAndTakesZstd(t *testing.T) {
	model := &judge{}
	h := New(model, Options{Name: "ours", MaxBodyBytes: 1000})
	const body = `{"model": "jev-latest", "state": {"b": 1, "a": 2}, "questions": {
		"late": {"type": "noul", "instructions": "Late?"},
		"where": {"type": "choice", "criteria": {"ward": null, "lab": "For samples"}},
		"how": {"type": "score", "instructions": "How late?", "criteria": ["not", {"hours": 2}]}}}`
	const certainty = `"sure": true, "threshold": 0.5`
	wantJSON(t, servedAs[map[string]any](t, h, systemOnePath, body)["answers"], `{
		"late": {"type": "noul", "noul": 0.25, `+certainty+`},
		"where": {"type": "choice", "choice": "ward", "confidence": 0.75, "probabilities": {"lab": 0.25, "ward": 0.75}, `+certainty+`},
		"how": {"type": "score", "score": 0.75, "confidence": 0.75, "probabilities": {"0": 0.25, "1": 0.75},
			"legend": {"0": "not", "1": {"hours": 2}}, `+certainty+`}}`)
	if string(model.got.Input.JSON) != `{"b": 1, "a": 2}` || model.got.Questions[2].Options[0].Description != "For samples" {
		t.Errorf("the model was asked %+v", model.got)
	}

	packer, _ := zstd.NewWriter(nil)
	post := func(text string) string { return string(packer.EncodeAll([]byte(text), nil)) }
	if w := served(t.Context(), h, systemOnePath, post(body), "Content-Encoding", "zstd"); w.Code != http.StatusOK {
		t.Errorf("a compressed body gave %s", w.Body)
	}
	wantRejection(t, served(t.Context(), h, systemOnePath, post(strings.Repeat(" ", 1<<20)), "Content-Encoding", "zstd"), 413, "", "1000 bytes")
}

func TestEmbeddingsComeAsNumbersOrBase64(t *testing.T) {
	h := New(&judge{}, Options{Name: "ours", EncoderName: "small"})
	wantJSON(t, servedAs[map[string]any](t, h, "/v1/embeddings", `{"model": "small", "input": ["a", "abc"]}`)["data"],
		`[{"object": "embedding", "index": 0, "embedding": [1, -2]}, {"object": "embedding", "index": 1, "embedding": [3, -2]}]`)
	wantJSON(t, servedAs[map[string]any](t, h, "/v1/embeddings", `{"input": "a", "encoding_format": "base64"}`)["data"],
		`[{"object": "embedding", "index": 0, "embedding": "AACAPwAAAMA="}]`)
	wantRejection(t, served(t.Context(), h, "/v1/embeddings", `{"input": "a", "dimensions": 1}`), 400, "dimensions", "must be 2")
	wantRejection(t, served(t.Context(), New(&puppet{}, Options{}), "/v1/embeddings", `{"input": "a"}`), 400, "", "no encoder")
}

// A slowScorer scores until it is cancelled.
type slowScorer struct {
	judge
	started chan struct{}
}

func (s *slowScorer) Score(ctx context.Context, _ sapwood.ScoreRequest) ([]sapwood.Score, error) {
	close(s.started)
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestBulkScoringLeavesRoomForDecisions(t *testing.T) {
	model := &slowScorer{started: make(chan struct{})}
	h := New(model, Options{MaxQueue: 1})
	go served(t.Context(), h, "/v1/score", `{"completions": ["a"]}`)
	<-model.started
	wantRejection(t, served(t.Context(), h, "/v1/score", `{"completions": ["a"]}`), 429, "", "limit of 1")
	servedAs[any](t, h, decisionsPath, `{"input": "a", `+onePredicate+`}`)
	servedAs[any](t, h, systemOnePath, `{"state": "a", `+oneNoul+`}`)
}
