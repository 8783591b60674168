package openai_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestTheRoutesShowImagesToALocalModel(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	local, err := engine.Open(t.Context(), tinymodel.Dir(t, tinymodel.Vision), &engine.Options{Device: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	defer local.Close()
	server := httptest.NewServer(openai.NewHandler(local, nil))
	defer server.Close()
	remote, err := openai.Open(t.Context(), server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer remote.Close()

	prompt := tinymodel.Sights(t, tinymodel.Vision)[0].Prompt(t) // a chat with four images
	type model interface {
		sapwood.Scorer
		sapwood.Generator
		sapwood.Decider
	}
	answers := func(m model) []any {
		scores, scoring := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: prompt, Completions: []string{" the door"}})
		reply, generating := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 6, Schema: []byte(`{"enum": [1, 2]}`)})
		decision, deciding := m.Decide(t.Context(), sapwood.DecideRequest{
			Input: sapwood.Input{Messages: prompt.Messages[:1]}, Questions: []sapwood.Question{{Text: "Is it a cat?"}},
		})
		if scoring != nil || generating != nil || deciding != nil {
			t.Fatal(scoring, generating, deciding)
		}
		return []any{scores[0].LogProb, reply.Text, reply.Usage.PromptTokens, decision.Answers[0].Probabilities}
	}
	if got, want := answers(remote), answers(local); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	address, _ := prompt.Messages[0].Image.MarshalText()
	phone, _ := sapwood.ReadImage(bytes.NewReader(append(prompt.Messages[0].Image.Bytes(), make([]byte, 5<<20)...)))
	large, _ := phone.MarshalText()
	for image, want := range map[string]int{
		string(address):            http.StatusOK,
		string(large):              http.StatusOK,
		string(address[:4022]):     http.StatusBadRequest,
		strings.Repeat(",", 3<<20): http.StatusRequestEntityTooLarge,
	} {
		quoted, _ := json.Marshal(image)
		response, err := http.Post(server.URL+"/v1/decisions", "application/json", strings.NewReader(`{
			"input": [{"role": "user", "content": [{"type": "input_image", "image_url": `+string(quoted)+`}]}],
			"questions": [{"type": "predicate", "name": "cat", "instructions": "Is it a cat?"}]}`))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("an image of %d characters got the status %d, want %d", len(image), response.StatusCode, want)
		}
	}
}
