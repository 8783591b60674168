package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
)

// maxCompletions is the most that one request may have.
const maxCompletions = 1 << 16

// Score implements [sapwood.Scorer]. The prompt is computed once, and the
// completions in the same pass.
func (m *Model) Score(ctx context.Context, request sapwood.ScoreRequest) ([]sapwood.Score, error) {
	scores, err := m.score(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("score: %w", err)
	}
	return scores, nil
}

func (m *Model) score(ctx context.Context, request sapwood.ScoreRequest) ([]sapwood.Score, error) {
	prompt, joined, err := m.encode(request)
	if err != nil {
		return nil, &sapwood.RequestError{Err: err}
	}
	// A completion that changes the prompt's very first token follows the start
	// token, which the others must not see. So those are scored apart.
	var parts [2][]int
	for i, j := range joined {
		part := min(j.Shared, 1)
		parts[part] = append(parts[part], i)
	}
	scores := make([]sapwood.Score, len(joined))
	for _, part := range parts {
		var members []checkpoint.Joined
		for _, i := range part {
			members = append(members, joined[i])
		}
		if members == nil {
			continue
		}
		f, err := m.fork(prompt, members)
		if err != nil {
			return nil, err
		}
		t := f.decision(f.trunk, f.branches, request)
		if err := m.run(ctx, t); err != nil {
			return nil, err
		}
		logProbs := t.logProbs()
		for k, i := range part {
			scores[i].Text = request.Completions[i]
			m.addTokens(&scores[i], f.branches[k][f.own[k]:], logProbs[k][f.own[k]:])
		}
	}
	return scores, nil
}

// encode returns the prompt's tokens, and those of each completion after it.
func (m *Model) encode(request sapwood.ScoreRequest) ([]int32, []checkpoint.Joined, error) {
	n := len(request.Completions)
	if n == 0 || n > maxCompletions {
		return nil, nil, fmt.Errorf("there are %d completions, and there must be 1 to %d", n, maxCompletions)
	}
	prompt, joined, err := m.tokenize(request.Prompt, request.Completions)
	for i, j := range joined {
		if len(j.Tail) == 0 {
			return nil, nil, fmt.Errorf("completion %d, %q, adds nothing to the prompt", i+1, request.Completions[i])
		}
		if request.EndOfTurn {
			joined[i].Tail = append(slices.Clip(j.Tail), m.tokenizer.Marks().EndOfTurn)
		}
	}
	return prompt, joined, err
}

// A fork is a prompt and its completions as tokens.
type fork struct {
	trunk    []int32   // the prompt's tokens that every completion keeps, or else the start token
	branches [][]int32 // the rest of prompt + completion
	own      []int     // where in each branch the prompt's own tokens end
}

func (m *Model) fork(prompt []int32, joined []checkpoint.Joined) (fork, error) {
	shared := slices.MinFunc(joined, func(a, b checkpoint.Joined) int { return a.Shared - b.Shared }).Shared
	f := fork{trunk: slices.Clip(prompt[:shared])}
	if shared == 0 {
		f.trunk = []int32{m.tokenizer.Marks().Start}
	}
	longest := 0
	for _, j := range joined {
		branch := slices.Concat(prompt[shared:j.Shared], j.Tail)
		f.branches = append(f.branches, branch)
		f.own = append(f.own, j.Shared-shared)
		longest = max(longest, len(branch))
	}
	return f, m.fit(len(f.trunk) + longest)
}

// decision returns a request's trie. Its trunk starts with the fork's, and may go on into the completions.
func (f fork) decision(trunk []int32, branches [][]int32, request sapwood.ScoreRequest) *trie {
	t := newTrie(trunk, branches)
	t.job.Decision = true
	t.job.Pin = request.Pin
	t.images = imagesOf(request.Prompt)
	if request.Keep && t.images == nil { // what a camera saw stays off the disk
		t.keep = f.trunk
	}
	return t
}

func (m *Model) addTokens(score *sapwood.Score, ids []int32, logProbs []float64) {
	for i, id := range ids {
		score.Tokens = append(score.Tokens, m.token(id, logProbs[i]))
		score.LogProb += logProbs[i]
	}
}

func (m *Model) token(id int32, logProb float64) sapwood.Token {
	return sapwood.Token{ID: int(id), Text: m.tokenizer.Piece(id), LogProb: logProb}
}
