//go:build cuda && standin

package cuda_test

import (
	"math"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestAVisionModelMatchesTransformers(t *testing.T) {
	want := tinymodel.Sights(t, tinymodel.Vision)[0] // a chat with four images
	for bits, bound := range map[int]float64{16: 0.02, 8: 0.15} {
		model := openModel(t, tinymodel.Vision, engine.Options{Device: "cuda", Bits: bits})
		scores, err := model.Score(t.Context(), sapwood.ScoreRequest{Prompt: want.Prompt(t), Completions: []string{want.Reply}})
		if err != nil {
			t.Fatal(err)
		}
		var distance float64
		for i, logProb := range want.LogProbs {
			distance += math.Abs(scores[0].Tokens[i].LogProb-logProb) / float64(len(want.LogProbs))
		}
		t.Logf("%d bits: %.4f nats a token", bits, distance)
		if !(distance < bound) {
			t.Error("too far from transformers")
		}
	}
}

func TestThePlanIncludesTheVisionTower(t *testing.T) {
	options := engine.Options{Device: "cuda"}
	stats := openModel(t, tinymodel.Vision, options).Stats()
	planned := stats.WeightBytes + stats.CacheBytes + stats.ScratchBytes
	if stats.DriverBytes != planned {
		t.Errorf("the plan and the driver's figures are %+v", stats)
	}
	options.VRAMBudget = planned
	openModel(t, tinymodel.Vision, options)

	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	for _, options.VRAMBudget = range []int64{planned - 1, 1000} {
		_, err := engine.Open(t.Context(), tinymodel.Dir(t, tinymodel.Vision), &options)
		if err == nil || !strings.Contains(err.Error(), "budget") {
			t.Errorf("a budget of %d gave %v", options.VRAMBudget, err)
		}
	}
}
