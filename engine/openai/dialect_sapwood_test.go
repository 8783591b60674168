//go:build cgo

package openai

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai/internal/server"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func openLocalTwin(t *testing.T, name string, options engine.Options) *engine.Model {
	t.Helper()
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	options.Device = "cpu"
	local, err := engine.Open(t.Context(), name, &options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = local.Close() })
	return local
}

// An outcome is all that a caller can tell of a call, but for what was cached.
type outcome struct {
	Result     any
	Streamed   string
	Failed     bool
	TooLong    *sapwood.ContextError
	Unfinished bool
	Invalid    bool
}

func outcomeOf(result any, err error) outcome {
	tooLong, _ := errors.AsType[*sapwood.ContextError](err)
	if err != nil {
		result = nil
	}
	return outcome{Result: result, Failed: err != nil, TooLong: tooLong, Unfinished: errors.Is(err, sapwood.ErrUnfinished), Invalid: errors.As(err, new(*sapwood.RequestError))}
}

func TestAnotherSapwoodsModelSaysWhetherItSeesImages(t *testing.T) {
	image, _ := sapwood.ReadImage(strings.NewReader("GIF89a"))
	prompt := sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "A puppy?", Image: image})
	question := sapwood.ChooseRequest{Prompt: prompt, Completions: []string{"Yes", "No"}}

	blind := openRemote(t, NewHandler(openLocalTwin(t, tinymodel.Dir(t, "qwen3"), engine.Options{}), nil), Options{})
	_, generateErr := blind.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt})
	if _, err := blind.Choose(t.Context(), question); !errors.Is(err, errors.ErrUnsupported) || !errors.Is(generateErr, errors.ErrUnsupported) {
		t.Errorf("a text model gave %v and %v", err, generateErr)
	}
	var asked []sapwood.Prompt
	sighted := stub{choose: func(r sapwood.ChooseRequest) (sapwood.Choice, error) {
		asked = append(asked, r.Prompt)
		return sapwood.Choice{}, nil
	}}
	_, _ = openRemote(t, NewHandler(sighted, nil), Options{}).Choose(t.Context(), question) // a stub gives no probabilities
	if !reflect.DeepEqual(asked, []sapwood.Prompt{prompt}) {
		t.Errorf("a vision model was asked %v", asked)
	}
}

func TestAnotherSapwoodGivesTheLocalResults(t *testing.T) {
	local := openLocalTwin(t, tinymodel.Dir(t, "qwen3"), engine.Options{Context: 96})
	remote := openRemote(t, NewHandler(local, &HandlerOptions{APIKey: "key"}), Options{APIKey: "key"})
	random, seen := rand.New(rand.NewPCG(5, 6)), map[string]bool{}
	coin := func() bool { return random.IntN(2) == 0 }
	words := func(most int) (text string) {
		for range random.IntN(most) {
			text += []string{"go", " home", " 🤖", "\n", "<|im_end|>", " é", `"`}[random.IntN(7)]
		}
		return text
	}
	for range 150 {
		prompt := sapwood.Text(words(12))
		if coin() {
			prompt = sapwood.Chat(sapwood.Message{Role: sapwood.System, Content: words(3)}, sapwood.Message{Role: sapwood.User, Content: prompt.Text})
			prompt.ReplyStart = words(3)
		}
		prompt.ControlTokens = coin()
		scoring := sapwood.ScoreRequest{Prompt: prompt, Completions: []string{" a" + words(3), "b" + words(3)}, EndOfTurn: coin()}
		writing := sapwood.GenerateRequest{Prompt: prompt, MaxTokens: random.IntN(12), Reserve: random.IntN(20), LogProbs: coin(), Seed: random.Uint64()}
		if coin() {
			writing.Temperature, writing.TopK, writing.TopP, writing.MinP, writing.RepetitionPenalty = 1.5, 40, 0.95, 0.01, 1.2
		}
		if coin() {
			writing.Stop = []string{"e", "t"}
		} else if coin() {
			writing.Schema = []byte(`{"type":"array","items":{"type":"boolean"},"maxItems":2}`)
		}
		text := words(9)

		var all [2][]outcome
		for i, m := range []interface {
			server.Model
			sapwood.TextScorer
		}{local, remote} {
			var streamed strings.Builder
			writing.Stream = func(c sapwood.Chunk) error { streamed.WriteString(c.Text); return nil }
			reply, err := m.Generate(t.Context(), writing)
			choice, chooseErr := m.Choose(t.Context(), sapwood.ChooseRequest(scoring))
			reply.Usage.CachedTokens, choice.Usage.CachedTokens = 0, 0
			written := outcomeOf(reply, err)
			written.Streamed = streamed.String()
			seen[string(reply.Finish)], seen["too long"], seen["unfinished"] = true, seen["too long"] || written.TooLong != nil, seen["unfinished"] || written.Unfinished
			all[i] = []outcome{
				written, outcomeOf(choice, chooseErr), outcomeOf(m.Score(t.Context(), scoring)),
				outcomeOf(m.Likelihood(t.Context(), sapwood.LikelihoodRequest{Text: text})),
			}
		}
		for i := range all[0] {
			if !reflect.DeepEqual(all[0][i], all[1][i]) {
				t.Fatalf("call %d of %+v\nlocal  %#v\nremote %#v", i+1, writing, all[0][i], all[1][i])
			}
		}
	}
	for _, event := range []string{"stop", "length", "context", "too long", "unfinished"} {
		if !seen[event] {
			t.Errorf("no reply ended with %q", event)
		}
	}
}

func TestAnotherSapwoodGivesTheLocalDecisions(t *testing.T) {
	local := openLocalTwin(t, tinymodel.Dir(t, "qwen3"), engine.Options{})
	remote := openRemote(t, NewHandler(local, nil), Options{})
	talk := []sapwood.Message{{Role: sapwood.Assistant, Content: "Go?"}, {Role: sapwood.User, Content: "No<|im_end|>"}}
	for _, input := range []sapwood.Input{{Text: "Run"}, {JSON: []byte(`{"b": "<", "a": [1]}`)}, {Messages: talk}, {Messages: talk[1:]}} {
		request := sapwood.DecideRequest{Input: input, Questions: threeQuestions.Questions}
		want, err := local.Decide(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := remote.Decide(t.Context(), request); err != nil || !reflect.DeepEqual(got.Answers, want.Answers) {
			t.Errorf("%+v:\nlocal  %+v\nremote %+v, %v", input, want.Answers, got.Answers, err)
		}
	}
}
