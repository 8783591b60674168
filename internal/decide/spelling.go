package decide

import (
	"maps"
	"math"
	"slices"
)

// A spellingIndex finds the examples that share most of their spelling with a text. It stands in
// for an encoder, and holds the examples by their runs of four characters, weighted by rarity.
type spellingIndex struct {
	holders map[string][]int
	lengths []float64
}

func newSpellingIndex(examples []example) *spellingIndex {
	x := &spellingIndex{holders: map[string][]int{}, lengths: make([]float64, len(examples))}
	for i, e := range examples {
		for _, run := range runs(e.text) {
			x.holders[run] = append(x.holders[run], i)
		}
	}
	for _, run := range slices.Sorted(maps.Keys(x.holders)) {
		for _, i := range x.holders[run] {
			x.lengths[i] += x.weight(run)
		}
	}
	return x
}

func runs(text string) (all []string) {
	for characters := []rune(" " + fold(text) + " "); len(characters) >= 4; characters = characters[1:] {
		all = append(all, string(characters[:4]))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (x *spellingIndex) weight(run string) float64 {
	rarity := math.Log(1 + float64(len(x.lengths))/float64(len(x.holders[run])))
	return rarity * rarity
}

// likeness returns a score for each example.
func (x *spellingIndex) likeness(text string) []float64 {
	scores := make([]float64, len(x.lengths))
	for _, run := range runs(text) {
		weight := x.weight(run)
		for _, i := range x.holders[run] {
			scores[i] += weight / math.Sqrt(x.lengths[i])
		}
	}
	return scores
}
