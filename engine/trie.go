package engine

import (
	"context"
	"slices"

	"github.com/sapwood/sapwood"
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
	keep  []int32  // the start of the trunk that may go to disk; if it is nil, nothing may

	images []sapwood.Image // those in the trunk

	// Its results.
	values [][]float64 // for each target of each step
	cached int         // how many of the trunk's tokens it did not compute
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
	t.values = make([][]float64, len(t.job.Steps))
	return t
}

// run computes one trie. It returns its logProbs, and how many of the trunk's tokens were cached.
func (t *trie) run(ctx context.Context, lane *schedule.Lane) (logProbs [][]float64, cached int, _ error) {
	if err := runAll(ctx, lane, t); err != nil {
		return nil, 0, err
	}
	return t.logProbs(), t.cached, nil
}

// runAll computes some tries together, and fills in their results.
func runAll(ctx context.Context, lane *schedule.Lane, tries ...*trie) error {
	if len(tries) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // if one fails, the others are of no use
	var jobs []schedule.Job
	for _, t := range tries {
		t.job.Answer = t.answer
		jobs = append(jobs, t.job)
	}
	for i, outcomes := range lane.StartAll(ctx, jobs) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case outcome := <-outcomes:
			if outcome.Err != nil {
				return outcome.Err
			}
			tries[i].cached = outcome.Cached
		}
	}
	return nil
}

func (t *trie) answer(step int, result op.Result) ([]schedule.Step, error) {
	for _, logit := range result.Targets {
		value := float64(logit)
		if t.job.Steps[step].Read.Normalise {
			value = logProb(logit, result)
		}
		if !finite(value) {
			return nil, errNotFinite
		}
		t.values[step] = append(t.values[step], value)
	}
	return nil, nil
}

// logProbs returns the log-probability of each token of each branch, once the trie has run.
func (t *trie) logProbs() [][]float64 {
	logProbs := make([][]float64, len(t.edges))
	for i, edges := range t.edges {
		for _, e := range edges {
			logProbs[i] = append(logProbs[i], t.values[e.step][e.target])
		}
	}
	return logProbs
}
