package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
)

// Likelihood scores every token of a text of any length, the first as the start
// of a document. The text's perplexity is exp(-LogProb / len(Tokens)).
func (m *Model) Likelihood(ctx context.Context, request sapwood.LikelihoodRequest) (sapwood.Score, error) {
	score, err := m.likelihood(ctx, request.Text, cmp.Or(request.Window, m.fixed.Context))
	if err != nil {
		return sapwood.Score{}, fmt.Errorf("likelihood: %w", err)
	}
	return score, nil
}

func (m *Model) likelihood(ctx context.Context, text string, window int) (sapwood.Score, error) {
	score := sapwood.Score{Text: text}
	if window < 2 || window > m.fixed.Context {
		err := fmt.Errorf("the window is %d tokens, and must be from 2 to the context, %d", window, m.fixed.Context)
		return score, &sapwood.RequestError{Err: err}
	}
	_, joined, err := m.tokenizer.Encode(sapwood.Prompt{}, []string{text})
	if err != nil {
		return score, err
	}
	tokens := joined[0].Tail
	start := []int32{m.tokenizer.Marks().Start}
	for done := 0; done < len(tokens); done = len(score.Tokens) {
		trunk := slices.Concat(start, tokens[max(0, done-(window-1)/2):done])
		branch := tokens[done:min(len(tokens), done+window-len(trunk))]
		logProbs, _, err := newTrie(trunk, [][]int32{branch}).run(ctx, m.lane)
		if err != nil {
			return score, err
		}
		m.addTokens(&score, branch, logProbs[0])
	}
	return score, nil
}
