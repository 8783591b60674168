package decide

import (
	"context"
	"errors"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/sapwood/sapwood"
)

// A fakeModel gives each completion the logit that a function does.
type fakeModel struct {
	logit    func(prompt, completion string) float64
	chatOnly bool

	mutex    sync.Mutex
	requests []sapwood.ChooseRequest
}

func (m *fakeModel) Choose(_ context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	if m.chatOnly && request.Prompt.ReplyStart != "" {
		return sapwood.Choice{}, errors.ErrUnsupported
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.requests = append(m.requests, request)
	var logits []float64
	for _, completion := range request.Completions {
		logits = append(logits, m.logit(textOf(request.Prompt), strings.TrimSpace(completion)))
	}
	return sapwood.Choice{Probabilities: softmax(logits)}, nil
}

func textOf(prompt sapwood.Prompt) (text string) {
	for _, message := range prompt.Messages {
		text += message.Content + "\n"
	}
	return text + prompt.ReplyStart
}

// inputOf returns the last quoted text of a prompt.
func inputOf(prompt string) string {
	parts := strings.Split(prompt, `"`)
	return parts[len(parts)-2]
}

func randomFor(text string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return rand.New(rand.NewPCG(hash.Sum64(), 0))
}

// erratic changes all its answers with any byte of the prompt.
func erratic() *fakeModel {
	return &fakeModel{logit: func(prompt, completion string) float64 { return randomFor(prompt + completion).NormFloat64() }}
}

func indifferent() *fakeModel { return &fakeModel{logit: func(string, string) float64 { return 0 }} }

// A wordEncoder sums a random vector for each word. Like a real one, it hardly notices "don't".
type wordEncoder struct {
	mutex    sync.Mutex
	requests []sapwood.EmbedRequest
}

func (e *wordEncoder) Embed(_ context.Context, request sapwood.EmbedRequest) (embedded sapwood.Embeddings, _ error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.requests = append(e.requests, request)
	for _, text := range request.Texts {
		if len(text) > 1000 {
			return embedded, &sapwood.ContextError{}
		}
		sum := make([]float64, 128)
		sum[0] = 0.01
		for _, word := range slices.DeleteFunc(strings.Fields(text), negation().MatchString) {
			random := randomFor(strings.Trim(word, ",?"))
			for i := range sum {
				sum[i] += random.NormFloat64()
			}
		}
		length := floats.Norm(sum, 2)
		var vector []float32
		for _, x := range sum {
			vector = append(vector, float32(x/length))
		}
		embedded.Vectors = append(embedded.Vectors, vector)
	}
	return embedded, nil
}

type mapStore map[string][]byte

func (s mapStore) Get(key string) ([]byte, bool) { return s[key], s[key] != nil }
func (s mapStore) Put(key string, data []byte)   { s[key] = data }

func ask(t *testing.T, d *Decider, text string, questions ...sapwood.Question) []sapwood.Answer {
	t.Helper()
	decision, err := d.Decide(t.Context(), sapwood.DecideRequest{Input: sapwood.Input{Text: text}, Questions: questions})
	if err != nil {
		t.Fatal(err)
	}
	for _, answer := range decision.Answers {
		if !(math.Abs(floats.Sum(answer.Probabilities)-1) < 1e-9) || slices.Min(answer.Probabilities) < 0 {
			t.Fatalf("%q has the probabilities %v", text, answer.Probabilities)
		}
	}
	return decision.Answers
}
