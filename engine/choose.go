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
	chosen, err := m.ChooseAll(ctx, []sapwood.ChooseRequest{request})
	if err != nil {
		return sapwood.Choice{}, err
	}
	return chosen[0], nil
}

// ChooseAll returns what [Model.Choose] would for each request, or the first error.
// The requests share their passes, and the tokens that they start with.
func (m *Model) ChooseAll(ctx context.Context, requests []sapwood.ChooseRequest) ([]sapwood.Choice, error) {
	var comparisons []*comparison
	var tries []*trie
	for _, request := range requests {
		c, err := m.compare(request)
		if err != nil {
			return nil, fmt.Errorf("choose: %w", err)
		}
		comparisons = append(comparisons, c)
		tries = append(tries, c.trie)
	}
	if err := m.run(ctx, tries...); err != nil {
		return nil, fmt.Errorf("choose: %w", err)
	}
	var chosen []sapwood.Choice
	for _, c := range comparisons {
		chosen = append(chosen, c.result())
	}
	return chosen, nil
}

// A comparison is a request to choose, made ready to run.
type comparison struct {
	completions []string
	plan        *choice.Plan[int32]
	trie        *trie
	usage       sapwood.Usage
}

func (m *Model) compare(request sapwood.ChooseRequest) (*comparison, error) {
	prompt, joined, err := m.encode(sapwood.ScoreRequest(request))
	if err != nil {
		return nil, &sapwood.RequestError{Err: err}
	}
	f, err := m.fork(prompt, joined)
	if err != nil {
		return nil, err
	}
	plan, err := m.plan(request, f)
	if err != nil {
		return nil, err
	}

	// What all the paths share cancels out, and so does the normaliser after it.
	shared := plan.Shared()
	trunk := slices.Concat(f.trunk, plan.Paths[0][:shared])
	var branches [][]int32
	for _, path := range plan.Paths {
		branches = append(branches, path[shared:])
	}
	t := f.decision(trunk, branches, sapwood.ScoreRequest(request))
	for i := range t.job.Steps {
		t.job.Steps[i].Read.Normalise = t.job.Steps[i].Position >= len(trunk)
	}

	usage := sapwood.Usage{PromptTokens: len(prompt)}
	for i, branch := range f.branches {
		usage.CompletionTokens += len(branch) - f.own[i]
	}
	return &comparison{completions: request.Completions, plan: plan, trie: t, usage: usage}, nil
}

// result is the choice, once the trie has run.
func (c *comparison) result() sapwood.Choice {
	usage := c.usage
	usage.CachedTokens = min(c.trie.cached, usage.PromptTokens)
	probabilities := c.plan.Probabilities(c.trie.logProbs())
	best := choice.Best(probabilities)
	return sapwood.Choice{Index: best, Text: c.completions[best], Probabilities: probabilities, Usage: usage}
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
