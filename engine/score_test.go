package engine

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func choose(t *testing.T, m *Model, request sapwood.ChooseRequest) sapwood.Choice {
	t.Helper()
	choice, err := m.Choose(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return choice
}

func TestRealModelScoresAcrossTheJoin(t *testing.T) {
	m := openModel(t, tinymodel.Real, Options{})
	scores := score(t, m, "turn le", "ft", "ss")
	for i, want := range []string{" left", " less"} {
		if s := scores[i]; len(s.Tokens) != 1 || s.Tokens[0].Text != want || !(s.LogProb < 0) || s.LogProb != score(t, m, "turn", want)[0].LogProb {
			t.Errorf("got %+v, want the score of %q after \"turn\"", s, want)
		}
	}
	if a, b := score(t, m, "Action: ", "stop")[0], score(t, m, "Action:", " stop")[0]; !slices.Equal(a.Tokens, b.Tokens) || len(a.Tokens) != 1 {
		t.Errorf("the space's side of the join matters: %+v and %+v", a, b)
	}

	// One completion changes the prompt's last token, or its only one, and one does not.
	for _, prompt := range []string{"turn le", "le"} {
		both := score(t, m, prompt, "ft", " chat")
		if alone := slices.Concat(score(t, m, prompt, "ft"), score(t, m, prompt, " chat")); !reflect.DeepEqual(both, alone) {
			t.Errorf("after %q: together %v, alone %v", prompt, both, alone)
		}
	}
	fair := score(t, m, "turn", " left", " le chat")
	choice := choose(t, m, sapwood.ChooseRequest{Prompt: sapwood.Text("turn le"), Completions: []string{"ft", " chat"}})
	if odds := math.Log(choice.Probabilities[0] / choice.Probabilities[1]); math.Abs(odds-(fair[0].LogProb-fair[1].LogProb)) > 1e-4 {
		t.Errorf("the choice's log-odds are %v, but from the shared token they are %+v", odds, fair)
	}
}

func TestRealModelCanChooseACompletionThatExtendsAnother(t *testing.T) {
	m := openModel(t, tinymodel.Real, Options{})
	for _, c := range []struct{ prompt, completions, want string }{
		{"7, 8, 9, ", "1;10", "10"},
		{"7, 8, 9, ", "1;100;10;1;10", "10"},
		{"96, 97, 98, 99, ", "1;10;100", "100"},
		{"5, 4, 3, 2, ", "10;1", "1"},
		{"The Statue of Liberty is in", " New; New York; New Delhi", " New York"},
		{"I looked for him, but he was already", " go; gone; go home", " gone"},
	} {
		if got := choose(t, m, sapwood.ChooseRequest{Prompt: sapwood.Text(c.prompt), Completions: strings.Split(c.completions, ";")}); got.Text != c.want {
			t.Errorf("after %q, chose %+v among %s", c.prompt, got, c.completions)
		}
	}
	request := sapwood.ChooseRequest{
		Prompt:      sapwood.Prompt{Messages: []sapwood.Message{{Role: sapwood.User, Content: "What is the capital of France?"}}, ReplyStart: "The capital"},
		Completions: []string{" of", " of France is Paris."},
		EndOfTurn:   true,
	}
	if got := choose(t, m, request); got.Probabilities[1] < 0.99 {
		t.Errorf("with the end of the turn, chose %+v", got)
	}
}

func TestChoiceIsTheNormalisedScores(t *testing.T) {
	m := openModel(t, "qwen2", Options{})
	for _, request := range []sapwood.ScoreRequest{
		{Completions: []string{"x"}},
		{Completions: []string{"x", "y", "x"}},
		{Completions: []string{"qz", "qx", "k"}},
		{Completions: []string{"qzjx", "qzjk"}},
		{Completions: []string{"q", "qz", "t", "th"}, EndOfTurn: true},
	} {
		request.Prompt = sapwood.Text("0123")
		scores, err := m.Score(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		var weights []float64
		for _, s := range scores {
			weights = append(weights, math.Exp(s.LogProb))
		}
		wantChoice(t, choose(t, m, sapwood.ChooseRequest(request)), weights...)
	}
}

func TestAChoiceTakesTheLongerCompletionOutOfTheShorter(t *testing.T) {
	for _, name := range []string{"qwen2", "mistral"} {
		m := openModel(t, name, Options{})
		prompt, _, _ := m.tokenizer.Encode(sapwood.Text("0123"), nil)
		// chance is that of writing the texts' tokens, one text after another.
		chance := func(texts ...string) float64 {
			var path []int32
			for _, text := range texts {
				path = append(path, m.spell(text)...)
			}
			logProbs, _, err := newTrie(prompt, [][]int32{path}).run(t.Context(), m.lane)
			if err != nil {
				t.Fatal(err)
			}
			total := 0.0
			for _, value := range logProbs[0] {
				total += value
			}
			return math.Exp(total)
		}
		among := func(completions ...string) sapwood.Choice {
			return choose(t, m, sapwood.ChooseRequest{Prompt: sapwood.Text("0123"), Completions: completions})
		}
		wantChoice(t, among("qzj", "q", "qz"), chance("qzj"), chance("q")-chance("qz"), chance("qz")-chance("qzj"))
		if len(m.spell("he")) != 1 {
			t.Fatalf("%s has no token for \"he\"", name)
		}
		wantChoice(t, among("h", "he"), chance("h")-chance("h", "e"), chance("he")+chance("h", "e"))
	}
}

func wantChoice(t *testing.T, got sapwood.Choice, weights ...float64) {
	t.Helper()
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	for i, weight := range weights {
		if !(math.Abs(got.Probabilities[i]*total/weight-1) < 1e-5) || weight > weights[got.Index] {
			t.Errorf("chose %+v, where completion %d has %v", got, i, weight/total)
		}
	}
}

func TestScoringComputesOnlyWhatItMust(t *testing.T) {
	m := openModel(t, "shape:tiny", Options{})
	prompt := strings.Repeat("word ", 21)
	for _, step := range []struct {
		prompt      string
		completions []string
		want        int64
	}{
		{prompt, []string{"a b c", "a b d", "a e", "f"}, 21 + 2}, // a and b are fed; no leaf is
		{prompt, []string{"yes", "no"}, 1},                       // the last token is asked again
		{prompt + "x y z", []string{"yes", "no"}, 3},
		{prompt + "p q", []string{"yes", "no"}, 2},
	} {
		before := m.Stats()
		score(t, m, step.prompt, step.completions...)
		if after := m.Stats(); after.ComputedTokens-before.ComputedTokens != step.want || after.Passes-before.Passes != 1 {
			t.Errorf("%q: from %+v to %+v, want one pass of %d tokens", step.completions, before, after, step.want)
		}
	}
}

func TestAPinnedPromptOutlastsOtherWork(t *testing.T) {
	for pin, want := range map[string]int{"": 0, "condition": 39} {
		m := openModel(t, "shape:tiny", Options{Context: 64, CacheTokens: 128})
		request := sapwood.ChooseRequest{Prompt: sapwood.Text(strings.Repeat("rule ", 40)), Completions: []string{"yes", "no"}, Pin: pin}
		choose(t, m, request)
		for i := range 5 {
			generate(t, m, sapwood.GenerateRequest{Prompt: sapwood.Text(fmt.Sprint("chat ", i))})
		}
		if usage := choose(t, m, request).Usage; usage != (sapwood.Usage{PromptTokens: 40, CachedTokens: want, CompletionTokens: 2}) {
			t.Errorf("with pin %q: %+v, want %d cached", pin, usage, want)
		}
	}
}

func TestThousandsOfCompletionsScoreAsEachDoesAlone(t *testing.T) {
	m := openModel(t, "shape:smollm2-135m", Options{Context: 64, CacheTokens: 64})
	var completions []string
	for i := range 5000 { // more first tokens than one pass looks up
		completions = append(completions, fmt.Sprint(i)+strings.Repeat(" more", max(0, i%100-97)))
	}
	scores := score(t, m, "a b c", completions...)
	for _, i := range []int{0, 98, 2499, 4999} {
		if alone := score(t, m, "a b c", completions[i])[0]; !reflect.DeepEqual(scores[i], alone) {
			t.Errorf("among others %+v, alone %+v", scores[i], alone)
		}
	}
}

func TestNothingIsCutToFitTheContext(t *testing.T) {
	m := openModel(t, "shape:tiny", Options{Context: 8})
	words := func(n int) sapwood.Prompt { return sapwood.Text(strings.Repeat("w ", n)) }
	_, scoreErr := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: words(9), Completions: []string{"a", "a b"}})
	_, chooseErr := m.Choose(t.Context(), sapwood.ChooseRequest{Prompt: words(7), Completions: []string{"a"}, EndOfTurn: true})
	_, generateErr := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: words(100)})
	_, reserveErr := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: words(5), Reserve: 5})
	for tokens, err := range map[int]error{11: scoreErr, 9: chooseErr, 101: generateErr, 10: reserveErr} {
		if got, ok := errors.AsType[*sapwood.ContextError](err); !ok || *got != (sapwood.ContextError{Tokens: tokens, Limit: 8}) {
			t.Errorf("got %v, want a ContextError for %d tokens", err, tokens)
		}
	}
	if s := score(t, m, words(6).Text, "a b")[0]; len(s.Tokens) != 2 {
		t.Errorf("a request that just fits gave %+v", s)
	}
	if reply := generate(t, m, sapwood.GenerateRequest{Prompt: words(5), MaxTokens: 9}); reply.Finish != sapwood.FinishContext || reply.Usage.CompletionTokens != 3 {
		t.Errorf("a reply that fills the context gave %+v", reply)
	}
}

func TestBadRequestsNameTheirFault(t *testing.T) {
	m := openModel(t, "qwen2", Options{})
	for want, request := range map[string]sapwood.ScoreRequest{
		"0 completions":    {Prompt: sapwood.Text("a")},
		"completion 2":     {Prompt: sapwood.Text("a"), Completions: []string{"b", ""}},
		"65537 completion": {Completions: make([]string, maxCompletions+1)},
		"empty":            {Prompt: sapwood.Chat(), Completions: []string{"b"}},
	} {
		_, err := m.Score(t.Context(), request)
		wantError(t, err, want)
	}
	for want, request := range map[string]sapwood.GenerateRequest{
		"Temperature is NaN": {Temperature: math.NaN()}, "TopP is 1.5": {TopP: 1.5}, "MaxTokens is -1": {MaxTokens: -1}, "stop string": {Stop: []string{""}},
	} {
		_, err := m.Generate(t.Context(), request)
		wantError(t, err, want)
	}
	_, err := m.Likelihood(t.Context(), sapwood.LikelihoodRequest{Text: "a", Window: 1})
	wantError(t, err, "window")
}

func TestLikelihoodScoresEveryTokenOnceInOverlappingWindows(t *testing.T) {
	m := openModel(t, "shape:tiny", Options{})
	words := strings.Fields("a b c d e f g h i j k l m n o p q r s t")
	text := strings.Join(words, " ")
	whole, err := m.Likelihood(t.Context(), sapwood.LikelihoodRequest{Text: text})
	if want := score(t, m, "", text)[0]; err != nil || !reflect.DeepEqual(whole, want) {
		t.Errorf("got %+v, %v; want %+v", whole, err, want)
	}
	windowed, err := m.Likelihood(t.Context(), sapwood.LikelihoodRequest{Text: text, Window: 9})
	if err != nil || len(windowed.Tokens) != len(words) {
		t.Fatalf("got %+v, %v", windowed, err)
	}
	// After the first window's 8 tokens, each has 4 old tokens and 4 new.
	want := score(t, m, "", strings.Join(words[8:16], " "))[0].Tokens[4:]
	if !slices.Equal(windowed.Tokens[:8], whole.Tokens[:8]) || !slices.Equal(windowed.Tokens[12:16], want) {
		t.Errorf("got %+v, want tokens 12 to 15 to be %+v", windowed, want)
	}
}

func TestTextFarPastTheContextIsRefusedUncounted(t *testing.T) {
	m, huge := openModel(t, "shape:tiny", Options{Context: 64}), strings.Repeat("a ", 40_000)
	for name, request := range map[string]sapwood.ScoreRequest{
		"text":        {Prompt: sapwood.Text(huge), Completions: []string{"a"}},
		"message":     {Prompt: sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: huge}), Completions: []string{"a"}},
		"completions": {Prompt: sapwood.Text("a"), Completions: []string{"a", huge}},
	} {
		_, err := m.Score(t.Context(), request)
		if got, ok := errors.AsType[*sapwood.ContextError](err); !ok || *got != (sapwood.ContextError{Limit: 64}) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
