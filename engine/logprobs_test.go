package engine

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/sapwood/sapwood"
)

// everyToken scores the whole vocabulary after some tokens, best first.
func everyToken(t *testing.T, m *Model, before []sapwood.Token) (all []sapwood.Token) {
	var trunk []int32
	for _, token := range before {
		trunk = append(trunk, int32(token.ID))
	}
	branches := make([][]int32, m.size)
	for id := range branches {
		branches[id] = []int32{int32(id)}
	}
	logProbs, _, err := newTrie(trunk, branches).run(t.Context(), m.lane)
	if err != nil {
		t.Fatal(err)
	}
	for id := range branches {
		all = append(all, m.token(int32(id), logProbs[id][0]))
	}
	slices.SortStableFunc(all, func(a, b sapwood.Token) int { return cmp.Compare(b.LogProb, a.LogProb) })
	return all
}

func TestEchoAndTopAreTheScoresAndChangeNoReply(t *testing.T) {
	m := openModel(t, "qwen3", Options{})
	long := sapwood.Text("qzjxkvw 0123456789 qzjxkvw 9876543210 qzjxkvw") // past one pass's samples
	for _, plain := range []sapwood.GenerateRequest{
		{Prompt: sapwood.Text("q")},
		{Prompt: long},
		{Prompt: long, Temperature: 1, Seed: 5},
		{Prompt: long, Temperature: 1, Seed: 5, TopK: 2},
		{Prompt: long, Temperature: 1, Seed: 5, TopK: 9, RepetitionPenalty: 1.5},
		{Prompt: long, Schema: []byte(`{"properties": {"a": {"type": "boolean"}}, "required": ["a"]}`)},
	} {
		plain.MaxTokens, plain.LogProbs = 16, true
		want := generate(t, m, plain)
		var chunks []sapwood.Chunk
		request := sapwood.TokenRequest{GenerateRequest: plain, Top: 4, Echo: true}
		request.LogProbs, request.Stream = false, func(c sapwood.Chunk) error { chunks = append(chunks, c); return nil }
		got, err := m.GenerateTokens(t.Context(), request)
		prompt := want.Usage.PromptTokens
		if err != nil || got.Text != want.Text || !slices.Equal(got.Tokens[prompt:], want.Tokens) || got.Usage.CompletionTokens != len(want.Tokens) ||
			len(chunks[0].Tokens) != prompt || len(got.Top) != len(got.Tokens) || got.Top[0] != nil {
			t.Fatalf("got %+v, %v; want the reply %+v", got, err, want)
		}
		for i := 1; i < len(got.Tokens); i++ {
			if all := everyToken(t, m, got.Tokens[:i]); !slices.Equal(got.Top[i], all[:4]) || !slices.Contains(all, got.Tokens[i]) {
				t.Fatalf("token %d is %v among %v, but the best scores are %v", i, got.Tokens[i], got.Top[i], all[:4])
			}
		}

		request.Prompt = sapwood.Prompt{}
		for _, token := range got.Tokens[:prompt] {
			request.IDs = append(request.IDs, token.ID)
		}
		if again, err := m.GenerateTokens(t.Context(), request); err != nil || !reflect.DeepEqual(again, got) {
			t.Errorf("from ids it is %+v, %v; from text, %+v", again, err, got)
		}
	}
}

func TestTokenRequestsAreChecked(t *testing.T) {
	m := openModel(t, "qwen3", Options{Context: 8})
	for want, request := range map[string]sapwood.TokenRequest{
		"token id 4096":   {IDs: []int{1, 4096}},
		"token id -1":     {IDs: []int{-1}},
		"needs 9 tokens":  {IDs: make([]int, 8)},
		"from 0 to 128":   {Top: 129},
		"set one of them": {IDs: []int{1}, GenerateRequest: sapwood.GenerateRequest{Prompt: sapwood.Text("a")}},
	} {
		_, err := m.GenerateTokens(t.Context(), request)
		if wantError(t, err, want); !errors.As(err, new(*sapwood.RequestError)) {
			t.Errorf("%v is not marked as the request's fault", err)
		}
	}
}
