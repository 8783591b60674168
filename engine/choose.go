package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/choice"
)

// Choose implements [sapwood.Chooser]. It compares the completions from the
// first token in which they differ, and if each has only that token, it computes
// only their rows of the model's head.
func (m *Model) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	chosen, err := m.choose(ctx, request)
	if err != nil {
		return chosen, fmt.Errorf("choose: %w", err)
	}
	return chosen, nil
}

func (m *Model) choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	prompt, joined, err := m.encode(sapwood.ScoreRequest(request))
	if err != nil {
		return sapwood.Choice{}, &sapwood.RequestError{Err: err}
	}
	f, err := m.fork(prompt, joined)
	if err != nil {
		return sapwood.Choice{}, err
	}
	plan, err := m.plan(request, f)
	if err != nil {
		return sapwood.Choice{}, err
	}

	// What all the paths share cancels out, and so does the normaliser after it.
	shared := plan.Shared()
	trunk := slices.Concat(f.trunk, plan.Paths[0][:shared])
	var branches [][]int32
	for _, path := range plan.Paths {
		branches = append(branches, path[shared:])
	}
	t := newTrie(trunk, branches)
	t.job.Decision = true
	t.job.Pin = request.Pin
	for i := range t.job.Steps {
		t.job.Steps[i].Read.Normalise = t.job.Steps[i].Position >= len(trunk)
	}
	logProbs, cached, err := t.run(ctx, m.lane)
	if err != nil {
		return sapwood.Choice{}, err
	}

	usage := sapwood.Usage{PromptTokens: len(prompt), CachedTokens: min(cached, len(prompt))}
	for i, branch := range f.branches {
		usage.CompletionTokens += len(branch) - f.own[i]
	}
	probabilities := plan.Probabilities(logProbs)
	best := choice.Best(probabilities)
	return sapwood.Choice{Index: best, Text: request.Completions[best], Probabilities: probabilities, Usage: usage}, nil
}

// plan returns the paths to score after the fork's trunk.
func (m *Model) plan(request sapwood.ChooseRequest, f fork) (*choice.Plan[int32], error) {
	plan := choice.NewPlan(f.branches)
	if request.EndOfTurn {
		return plan, nil
	}
	spell := func(text string) ([]int32, error) { return m.spell(text), nil }
	if err := plan.AddDetours(request.Completions, spell); err != nil {
		return nil, err
	}
	longest := 0
	for _, path := range plan.Paths {
		longest = max(longest, len(path))
	}
	return plan, m.fit(len(f.trunk) + longest)
}
