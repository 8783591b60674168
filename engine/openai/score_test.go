package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// The mocks' model has a token for each byte. A text and a turn start with 1, and a turn ends with 2.

func mockLogProb(before []int, id int) float64 {
	return -float64((len(before)*7+before[len(before)-1]*3+id)%11+6) / 4
}

func mockIDs(text string) (ids []int) {
	for _, b := range []byte(text) {
		ids = append(ids, int(b))
	}
	return ids
}

func mockTemplate(messages any) (text string) {
	for _, message := range messages.([]any) {
		text += "\x01" + message.(map[string]any)["content"].(string) + "\x02"
	}
	return text + "\x01"
}

func mockInts(list any) (ids []int) {
	for _, id := range list.([]any) {
		ids = append(ids, int(id.(float64)))
	}
	return ids
}

func mockJSON(answer func(request map[string]any) map[string]any) func(http.ResponseWriter, map[string]any) {
	return func(w http.ResponseWriter, request map[string]any) { _ = json.NewEncoder(w).Encode(answer(request)) }
}

// mockEchoer stands for vLLM or SGLang.
func mockEchoer(owner string) *mockService {
	return &mockService{owner: owner, routes: mockRoutes{
		"/tokenize": mockJSON(func(r map[string]any) map[string]any {
			text, literal := r["prompt"].(string)
			if !literal {
				text = mockTemplate(r["messages"])
			} else if r["add_special_tokens"] == true {
				text = "\x01" + text
			}
			return map[string]any{"tokens": mockIDs(text)}
		}),
		"/v1/completions": mockJSON(func(r map[string]any) map[string]any {
			var choices []any
			for index, prompt := range slices.Backward(r["prompt"].([]any)) {
				ids, texts, values := append(mockInts(prompt), '?'), []string{"\x01"}, []any{nil}
				for i := 1; i < len(ids); i++ {
					texts, values = append(texts, string(rune(ids[i]))), append(values, mockLogProb(ids[:i], ids[i]))
				}
				choices = append(choices, map[string]any{"index": index, "logprobs": map[string]any{"tokens": texts, "token_logprobs": values}})
			}
			return map[string]any{"choices": choices}
		}),
	}}
}

// mockForcer stands for llama.cpp, which says nothing of a step that wrote part of a character.
func mockForcer() *mockService {
	return &mockService{owner: "llamacpp", routes: mockRoutes{
		"/apply-template": mockJSON(func(r map[string]any) map[string]any {
			return map[string]any{"prompt": mockTemplate(r["messages"])[1:]}
		}),
		"/tokenize": mockJSON(func(r map[string]any) map[string]any {
			return map[string]any{"tokens": mockIDs(map[any]string{true: "\x01"}[r["add_special"]] + r["content"].(string))}
		}),
		"/completion": func(w http.ResponseWriter, r map[string]any) {
			prompt, written := mockInts(r["prompt"]), mockInts(r["logit_bias"].([]any)[0])[0]
			token := func(id int) wire.Token {
				return wire.Token{ID: &id, Bytes: []int{id}, LogProb: mockLogProb(prompt, id)}
			}
			step := wire.ChatToken{Token: token(written)}
			for id := range min(int(r["n_probs"].(float64)), 256) {
				step.TopLogProbs = append(step.TopLogProbs, token((id+'b')%256))
			}
			switch {
			case written >= 0xc0: // the start of a character
				_, _ = w.Write([]byte("{}"))
			case written >= 0x80: // the rest of one
				mockRefusal(500, mockUnreadable)(w, r)
			default:
				_ = json.NewEncoder(w).Encode(map[string]any{"completion_probabilities": []any{step}})
			}
		},
	}}
}

const mockUnreadable = `{"error":{"code":500,"message":"Failed to parse input at pos 0: \ufffd","type":"server_error"}}`

// mockWeights takes from each completion what is left to those that extend it.
func mockWeights(r sapwood.ScoreRequest, logProbs []float64) []float64 {
	var left func(i int) float64
	left = func(i int) float64 {
		weight := math.Exp(logProbs[i])
		for j, longer := range r.Completions {
			extends := longer != r.Completions[i] && strings.HasPrefix(longer, r.Completions[i])
			if extends && !r.EndOfTurn && slices.Index(r.Completions, longer) == j {
				weight -= left(j)
			}
		}
		return weight
	}
	weights := make([]float64, len(logProbs))
	for i := range weights {
		weights[i] = left(i)
	}
	return weights
}

func TestARemoteChoiceFollowsAShorterCompletionIntoALongerToken(t *testing.T) {
	service := mockEchoer("vllm")
	service.routes["/tokenize"] = mockJSON(func(r map[string]any) map[string]any {
		return map[string]any{"tokens": mockIDs(strings.ReplaceAll(r["prompt"].(string), "10", "X"))}
	})
	chance := func(before string, id int) float64 { return math.Exp(mockLogProb(mockIDs(before), id)) }
	one, ten, zero := chance("9,", '1'), chance("9,", 'X'), chance("9,1", '0')
	got, err := openRemote(t, service, Options{}).Choose(t.Context(), sapwood.ChooseRequest{Prompt: sapwood.Text("9,"), Completions: []string{"1", "10"}})
	if want := one * (1 - zero) / (one + ten); err != nil || math.Abs(got.Probabilities[0]-want) > 1e-12 {
		t.Errorf("got %+v, %v; want %v for the first", got, err, want)
	}
}

func TestScoresAreTheServersOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	word := func() (text string) {
		for range 1 + random.IntN(3) {
			text += []string{"a", "b", " ", "é"}[random.IntN(4)]
		}
		return text
	}
	for _, service := range []*mockService{mockEchoer("vllm"), mockEchoer("sglang"), mockForcer()} {
		m := openRemote(t, nil, Options{Transport: service})
		for range 20 {
			r := sapwood.ScoreRequest{Prompt: sapwood.Text(word()), EndOfTurn: random.IntN(2) == 0}
			before := "\x01" + r.Prompt.Text
			if random.IntN(2) == 0 {
				r.Prompt = userPrompt(r.Prompt.Text)
				r.Prompt.ReplyStart = []string{"", word()}[random.IntN(2)]
				before += "\x02\x01" + r.Prompt.ReplyStart
			}
			var want []float64
			for range 1 + random.IntN(20) {
				r.Completions = append(r.Completions, word())
				ids, sum := mockIDs(before+r.Completions[len(want)]+map[bool]string{true: "\x02"}[r.EndOfTurn]), 0.0
				for i := len(before); i < len(ids); i++ {
					sum += mockLogProb(ids[:i], ids[i])
				}
				want = append(want, sum)
			}
			weights := mockWeights(r, want)
			scores, err := m.Score(t.Context(), r)
			choice, chooseErr := m.Choose(t.Context(), sapwood.ChooseRequest(r))
			if err != nil || chooseErr != nil || choice.Index != slices.Index(weights, slices.Max(weights)) {
				t.Fatalf("%s, %+v: %v, %v, %v", service.owner, r, choice, err, chooseErr)
			}
			for i, score := range scores {
				if score.LogProb != want[i] || score.Tokens[0].ID != int(r.Completions[i][0]) || math.Abs(choice.Probabilities[i]-weights[i]/sumOf(weights)) > 1e-12 {
					t.Fatalf("%s, %+v: got %v and %v, want %v", service.owner, r, score, choice.Probabilities[i], want[i])
				}
			}
		}
	}
}

func TestAServerThatCannotScoreSaysSo(t *testing.T) {
	ignoresEcho := mockEchoer("vllm")
	ignoresEcho.routes["/v1/completions"] = mockRefusal(200, `{"choices":[{"logprobs":{"tokens":["x"],"token_logprobs":[-1]}}]}`)
	request := sapwood.ScoreRequest{Prompt: userPrompt("Hello"), Completions: []string{"Yes", "No"}}
	_, unechoed := openRemote(t, ignoresEcho, Options{}).Score(t.Context(), request)
	hosted := openRemote(t, mockChat("system", mockSays("Yes")), Options{Approximate: true})
	_, scoring := hosted.Score(t.Context(), request)
	_, choosing := hosted.Choose(t.Context(), sapwood.ChooseRequest(request))
	_, generating := hosted.Generate(t.Context(), sapwood.GenerateRequest{Prompt: request.Prompt, LogProbs: true})
	_, unbounded := hosted.Generate(t.Context(), sapwood.GenerateRequest{Prompt: sapwood.Text("Once")})
	_, likelihood := hosted.Likelihood(t.Context(), sapwood.LikelihoodRequest{Text: "Once"})
	for i, err := range []error{unechoed, scoring, choosing, generating, unbounded, likelihood} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("call %d gave %v", i+1, err)
		}
	}
}

// mockTops answers with places such as "Yes=0.9,No=0.1", whose first token is the one written.
func mockTops(places ...string) *mockService {
	return mockChat("system", mockJSON(func(map[string]any) map[string]any {
		var steps []wire.ChatToken
		for _, place := range places {
			var top []wire.Token
			for entry := range strings.SplitSeq(place, ",") {
				text, number, _ := strings.Cut(entry, "=")
				var p float64
				_, _ = fmt.Sscan(number, &p)
				top = append(top, wire.Token{Token: text, LogProb: math.Log(p)})
			}
			steps = append(steps, wire.ChatToken{Token: top[0], TopLogProbs: top})
		}
		return map[string]any{"choices": []any{map[string]any{"logprobs": wire.ChatLogProbs{Content: steps}, "finish_reason": "length"}}}
	}))
}

func TestAHostedChoiceIsExactOrRefusedOrAskedToBeRough(t *testing.T) {
	const refused = "unsupported"
	for _, c := range []struct {
		completions   string
		places        []string
		strict, rough string
	}{
		{"Yes;No", []string{"Yes=0.6,No=0.2,Maybe=0.1"}, "[0.75 0.25]", "[0.75 0.25]"},
		{"Yes;No", []string{" No=0.5,No=0.25, Yes=0.25"}, "[0.25 0.75]", "[0.25 0.75]"},
		{"Yes;No", []string{"Yes=0.99,Sure=0.001"}, "[1.00 0.00]", "[1.00 0.00]"},
		{"Yes;No", []string{"Yes=0.4,Sure=0.3"}, refused, "[1.00 0.00]"},
		{"Yes;No", []string{"I=0.9,The=0.1"}, refused, refused},
		{"stay;go home", []string{"go=0.8,stay=0.2", " home=1"}, refused, "[0.20 0.80]"},
		{"go left;go right;stay", []string{"go=0.8,Stay=0.2", " right=0.75, left=0.25"}, refused, "[0.20 0.60 0.20]"},
		{"go;go home", []string{"go=1", ".=0.7, home=0.3"}, refused, "[0.70 0.30]"},
		{"1;10", []string{"1=1", "0=0.8,=0.2"}, refused, "[0.20 0.80]"},
		{"1;10;100", []string{"1=1", "0=0.8,.=0.2", ".=0.75,0=0.25"}, refused, "[0.20 0.60 0.20]"},
		{" goodbye; thanks\n", []string{"\n=1", "good=0.9,thanks=0.1"}, refused, "[0.90 0.10]"},
	} {
		for approximate, want := range map[bool]string{false: c.strict, true: c.rough} {
			m := openRemote(t, nil, Options{Transport: mockTops(c.places...), Approximate: approximate})
			choice, err := m.Choose(t.Context(), sapwood.ChooseRequest{Prompt: userPrompt("Which?"), Completions: strings.Split(c.completions, ";")})
			if got := fmt.Sprintf("%.2f %v", choice.Probabilities, err); !strings.Contains(got, want) {
				t.Errorf("%q after %q, with Approximate %v: got %s, want %s", c.completions, c.places, approximate, got, want)
			}
		}
	}
}
