package engine

import (
	"context"
	"slices"

	"github.com/sapwood/sapwood/engine/internal/choice"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/op"
)

// maxTargets is the most tokens that one pass looks up in the head.
const maxTargets = 4096

// A trie is the branches that follow a trunk, merged where they start alike. Each
// token that something follows is a step, so a branch's last token is never fed.
//
// The trunk [Open the] with the branches [red door], [red wall] and [gate] has two
// steps: "the" with the targets gate and red, and "red" with door and wall.
type trie struct {
	job   schedule.Job
	edges [][]edge // for each token of each branch
}

// An edge is where a token's log-probability is found.
type edge struct{ step, target int }

// newTrie takes a trunk of at least one token, and branches of at least one.
func newTrie(trunk []int32, branches [][]int32) *trie {
	root := len(trunk) - 1
	t := &trie{job: schedule.Job{Trunk: trunk[:root]}, edges: make([][]edge, len(branches))}
	order := make([]int, len(branches))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(branches[a], branches[b]) })

	var stepAt []int // at each depth, the step that the previous branch went through
	previous := order[0]
	for _, i := range order {
		branch := branches[i]
		shared := min(choice.CommonPrefix(branches[previous], branch), len(t.edges[previous]))
		t.edges[i] = slices.Clone(t.edges[previous][:shared])
		stepAt = stepAt[:min(len(stepAt), shared+1)]
		for depth := shared; depth < len(branch); depth++ {
			if depth == len(stepAt) || len(t.job.Steps[stepAt[depth]].Read.Targets) == maxTargets {
				step := schedule.Step{Position: root + depth, Token: trunk[root], Read: op.Read{Normalise: true}}
				if depth > 0 {
					step.Token = branch[depth-1]
				}
				stepAt = append(stepAt[:depth], len(t.job.Steps))
				t.job.Steps = append(t.job.Steps, step)
			}
			read := &t.job.Steps[stepAt[depth]].Read
			t.edges[i] = append(t.edges[i], edge{stepAt[depth], len(read.Targets)})
			read.Targets = append(read.Targets, branch[depth])
		}
		previous = i
	}
	return t
}

// run returns the log-probability of each token of each branch, and how many of
// the trunk's tokens were cached.
func (t *trie) run(ctx context.Context, lane *schedule.Lane) (logProbs [][]float64, cached int, _ error) {
	values := make([][]float64, len(t.job.Steps))
	t.job.Answer = func(step int, result op.Result) ([]schedule.Step, error) {
		for _, logit := range result.Targets {
			value := float64(logit)
			if t.job.Steps[step].Read.Normalise {
				value = logProb(logit, result)
			}
			if !finite(value) {
				return nil, errNotFinite
			}
			values[step] = append(values[step], value)
		}
		return nil, nil
	}
	select {
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	case outcome := <-lane.Start(ctx, t.job):
		if outcome.Err != nil {
			return nil, 0, outcome.Err
		}
		cached = outcome.Cached
	}
	logProbs = make([][]float64, len(t.edges))
	for i, edges := range t.edges {
		for _, e := range edges {
			logProbs[i] = append(logProbs[i], values[e.step][e.target])
		}
	}
	return logProbs, cached, nil
}
