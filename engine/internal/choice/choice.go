// Package choice turns the log-probabilities of completions' tokens into the
// probabilities of a choice among them, for local and remote models alike.
//
// A completion's weight is the probability that the model writes it, and does not go
// on into a longer completion. Otherwise "10" could never beat "1".
package choice

import (
	"math"
	"slices"
	"strings"
)

// maxDetours is how many of the shorter completions that begin it, longest first, a
// completion is spelled through. It keeps the work linear in a long chain.
const maxDetours = 8

// A Plan is the token sequences that a choice needs scored.
type Plan[Token int | int32] struct {
	// Paths has each completion's own tokens, in order, and then the detours. A detour
	// spells a completion through a shorter one that its own tokens do not pass
	// through: "1" and then "0", where "10" is one token.
	Paths [][]Token

	owners      []int // the completion that each path spells
	completions int
}

// NewPlan plans a choice among sequences of tokens, none of them empty. They must all
// follow the same tokens.
func NewPlan[Token int | int32](completions [][]Token) *Plan[Token] {
	p := &Plan[Token]{Paths: slices.Clip(completions), completions: len(completions)}
	for i := range completions {
		p.owners = append(p.owners, i)
	}
	return p
}

// AddDetours takes the completions' texts. spell gives the tokens of a text in the
// middle of a reply, or none if it cannot. Completions that each end with the end of
// the turn need no detours.
func (p *Plan[Token]) AddDetours(texts []string, spell func(string) ([]Token, error)) error {
	spelled := map[string][]Token{}
	var shorter []int // the completions that begin this one, shortest first
	for _, i := range sortedIndexes(texts, strings.Compare) {
		for len(shorter) > 0 && !strings.HasPrefix(texts[i], texts[last(shorter)]) {
			shorter = shorter[:len(shorter)-1]
		}
		if len(shorter) > 0 && texts[last(shorter)] == texts[i] {
			continue
		}
		for _, through := range shorter[max(0, len(shorter)-maxDetours):] {
			if hasPrefix(p.Paths[i], p.Paths[through]) {
				continue
			}
			rest := texts[i][len(texts[through]):]
			if _, known := spelled[rest]; !known {
				tokens, err := spell(rest)
				if err != nil {
					return err
				}
				spelled[rest] = tokens
			}
			if len(spelled[rest]) > 0 {
				p.Paths = append(p.Paths, slices.Concat(p.Paths[through], spelled[rest]))
				p.owners = append(p.owners, i)
			}
		}
		shorter = append(shorter, i)
	}
	return nil
}

// Shared is how many tokens all the paths begin with, short of the last of any. Those
// cancel out, and need no score.
func (p *Plan[Token]) Shared() int {
	shared := math.MaxInt
	for _, path := range p.Paths {
		shared = min(shared, CommonPrefix(p.Paths[0], path), len(path)-1)
	}
	return shared
}

// Probabilities returns one for each completion, and they sum to 1. Copies of a
// completion weigh the same. logProbs has, for each path, a value for each token after
// the shared ones. The first of each may be a logit, since its normaliser cancels out.
func (p *Plan[Token]) Probabilities(logProbs [][]float64) []float64 {
	original, goesOn := p.nest(logProbs)
	most := math.Inf(-1)
	for _, values := range logProbs {
		most = max(most, sum(values))
	}
	weights := make([]float64, p.completions)
	for i, values := range logProbs {
		if original[i] == i {
			weights[original[p.owners[i]]] += math.Exp(sum(values)-most) * max(0, 1-goesOn[i])
		}
	}
	for i := range weights {
		weights[i] = weights[original[i]]
	}
	total := sum(weights)
	for i := range weights {
		weights[i] /= total
	}
	return weights
}

// nest returns, for each path, the first path with the same tokens, and the probability
// that the model goes on from it to the end of a longer one.
func (p *Plan[Token]) nest(logProbs [][]float64) (original []int, goesOn []float64) {
	original = make([]int, len(p.Paths))
	goesOn = make([]float64, len(p.Paths))
	var shorter []int // the paths that begin this one, shortest first
	for _, i := range sortedIndexes(p.Paths, slices.Compare) {
		for len(shorter) > 0 && !hasPrefix(p.Paths[i], p.Paths[last(shorter)]) {
			shorter = shorter[:len(shorter)-1]
		}
		original[i] = i
		if len(shorter) > 0 {
			parent := last(shorter)
			if len(p.Paths[parent]) == len(p.Paths[i]) {
				original[i] = parent
				continue
			}
			// Only the nearest: what goes on to "100" has already left "1" for "10".
			goesOn[parent] += math.Exp(sum(logProbs[i][len(logProbs[parent]):]))
		}
		shorter = append(shorter, i)
	}
	return original, goesOn
}

// Best returns the index of the highest probability, the first of equals.
func Best(probabilities []float64) int {
	return slices.Index(probabilities, slices.Max(probabilities))
}

// CommonPrefix is how many tokens two sequences begin with alike.
func CommonPrefix[Token comparable](a, b []Token) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func hasPrefix[Token comparable](path, prefix []Token) bool {
	return CommonPrefix(path, prefix) == len(prefix)
}

// sortedIndexes keeps equals in their order.
func sortedIndexes[T any](values []T, compare func(a, b T) int) []int {
	indexes := make([]int, len(values))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return compare(values[a], values[b]) })
	return indexes
}

func last(indexes []int) int { return indexes[len(indexes)-1] }

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
