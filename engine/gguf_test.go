package engine

import (
	"math"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// sameWeights bounds the distance from 16 bits where the weights are nearly the same.
// Rounding the activations alone costs 0.06, and rounding to 4 bits afresh about 0.8.
const sameWeights = 0.15

// distance is the mean difference between two models, in nats a token.
func distance(t *testing.T, a, b *Model) (mean float64) {
	ids := tinymodel.References(t, "llama")[3].IDs
	var logProbs [2][]float64
	for i, m := range []*Model{a, b} {
		got, _, err := newTrie(ids[:1], [][]int32{ids[1:]}).run(t.Context(), m.lane)
		if err != nil {
			t.Fatal(err)
		}
		logProbs[i] = got[0]
	}
	for i, logProb := range logProbs[0] {
		mean += math.Abs(logProb-logProbs[1][i]) / float64(len(logProbs[0]))
	}
	t.Logf("%.4f nats a token apart", mean)
	return mean
}

func TestGGUFMatchesTransformers(t *testing.T) {
	for _, name := range tinymodel.GGUFNames() {
		if name == "mistral" || name == "qwen2" { // the converter drops their windows
			continue
		}
		if !(meanError(t, openModel(t, tinymodel.GGUF(t, name), Options{Bits: 16}), name) < 0.005) {
			t.Error("too far at 16 bits")
		}
	}
}

func TestAQuantisedGGUFLosesLittleMore(t *testing.T) {
	for name, bits := range map[string]int{"llama-q4_0": 4, "llama-q8_0": 8} {
		path := tinymodel.GGUF(t, name)
		m, exact := openModel(t, path, Options{}), openModel(t, path, Options{Bits: 16})
		if m.Stats().Bits != bits || !(distance(t, m, exact) < sameWeights) {
			t.Errorf("%s: too far at %d bits", name, m.Stats().Bits)
		}
		if forced := openModel(t, path, Options{Bits: 4}); !(distance(t, forced, exact) < 1.2) || forced.Stats().Bits != 4 {
			t.Errorf("%s: too far at 4 bits", name)
		}
	}
}
