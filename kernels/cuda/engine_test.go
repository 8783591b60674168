//go:build cuda && standin

package cuda_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func openModel(t *testing.T, name string, options engine.Options) *engine.Model {
	t.Helper()
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	model, err := engine.Open(t.Context(), tinymodel.Dir(t, name), &options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := model.Close(); err != nil {
			t.Error(err)
		}
	})
	return model
}

func TestEveryFamilyMatchesTransformers(t *testing.T) {
	for _, name := range tinymodel.Names() {
		model := openModel(t, name, engine.Options{Device: "cuda", Bits: 16})
		var distance, count float64
		for _, reference := range tinymodel.References(t, name) {
			// The references do not score the first token, so it is the prompt.
			start, err := model.Likelihood(t.Context(), sapwood.LikelihoodRequest{Text: reference.Text[:min(8, len(reference.Text))]})
			if err != nil {
				t.Fatal(err)
			}
			first := start.Tokens[0].Text
			scores, err := model.Score(t.Context(), sapwood.ScoreRequest{Prompt: sapwood.Text(first), Completions: []string{reference.Text[len(first):]}})
			if err != nil || len(scores[0].Tokens) != len(reference.LogProbs) {
				t.Fatalf("%s: %v, or the tokens differ", name, err)
			}
			for i, want := range reference.LogProbs {
				distance, count = distance+math.Abs(scores[0].Tokens[i].LogProb-want), count+1
			}
		}
		if t.Logf("%s: %.4f nats over %v tokens", name, distance/count, count); !(distance/count < 0.02) {
			t.Errorf("%s is too far from transformers", name)
		}
	}
}

func TestGoroutinesScoreAndGenerateAsOnTheCPU(t *testing.T) {
	name := tinymodel.Names()[0]
	gpu, cpu := openModel(t, name, engine.Options{Device: "cuda", Bits: 16}), openModel(t, name, engine.Options{Device: "cpu", Bits: 16})
	var group sync.WaitGroup
	for i := range 32 {
		group.Go(func() {
			runtime.Gosched()
			request := sapwood.ScoreRequest{Prompt: sapwood.Text("The robot saw" + strings.Repeat(" a door,", i%5)), Completions: []string{" yes", " yet", " no" + strings.Repeat("!", i%3)}}
			got, err := gpu.Score(t.Context(), request)
			want, other := cpu.Score(t.Context(), request)
			if err != nil || other != nil {
				t.Error(err, other)
				return
			}
			for j := range want {
				if !(math.Abs(got[j].LogProb-want[j].LogProb) < 0.02*float64(len(want[j].Tokens))) {
					t.Errorf("got %v, want %v", got[j], want[j])
				}
			}
		})
	}
	request := sapwood.GenerateRequest{Prompt: sapwood.Text("Once upon a time"), MaxTokens: 12}
	got, err := gpu.Generate(t.Context(), request)
	if want, other := cpu.Generate(t.Context(), request); err != nil || other != nil || got.Text != want.Text {
		t.Errorf("got %q (%v), want %q (%v)", got.Text, err, want.Text, other)
	}
	group.Wait()
}

func TestAutoFallsBackFromABrokenGPUAndTakesItOnceMended(t *testing.T) {
	name := tinymodel.Names()[0]
	t.Setenv("STANDIN_SKIP", "rope")
	if _, err := engine.Open(t.Context(), tinymodel.Dir(t, name), &engine.Options{Device: "cuda"}); err == nil || !strings.Contains(err.Error(), "self-check") {
		t.Errorf("asking for the GPU gave %v", err)
	}
	if device := openModel(t, name, engine.Options{}).Stats().Device; !strings.HasPrefix(device, "cpu") {
		t.Errorf("auto took %s", device)
	}
	t.Setenv("STANDIN_SKIP", "")
	if device := openModel(t, name, engine.Options{}).Stats().Device; !strings.HasPrefix(device, "cuda:0") {
		t.Errorf("auto took %s", device)
	}
}

func TestModelPastTheBudgetIsRefusedBeforeItIsConverted(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	_, err := engine.Open(t.Context(), "shape:mistral-7b", &engine.Options{Device: "cuda", VRAMBudget: 4.5e9})
	if refusal, ok := errors.AsType[*op.FitError](err); !ok || refusal.Slots == 0 || refusal.Needed.Total() > 5.25e9 {
		t.Errorf("got %v", err)
	}
	t.Log(err)
}

func TestSameWeightsOpenTwiceWhereTwoCopiesWouldNotFit(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	dir := tinymodel.Dir(t, tinymodel.Names()[0])
	open := func() engine.Stats {
		model, err := engine.Open(t.Context(), dir, &engine.Options{Device: "cuda"})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = model.Close() })
		return model.Stats()
	}
	first := open()
	if first.DriverBytes != first.WeightBytes+first.CacheBytes+first.ScratchBytes || first.DriverContextBytes != 300e6 {
		t.Errorf("the plan and the driver's figures are %+v", first)
	}
	const reserve = 64 << 20
	t.Setenv("STANDIN_MEMORY", fmt.Sprint(reserve+2*first.DriverBytes-first.WeightBytes/2))
	if second := open(); second.DriverBytes > first.DriverBytes-first.WeightBytes/2 {
		t.Errorf("the second took %d bytes, and the first %d", second.DriverBytes, first.DriverBytes)
	}
}

func TestASecondStartLoadsAKeptPromptOntoTheGPU(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	dir, prompt := tinymodel.Dir(t, "qwen3"), strings.Repeat("qzjxk", 7) // a token a letter
	start := func() (logProb float64, computed int64) {
		model, err := engine.Open(t.Context(), dir, &engine.Options{Device: "cuda"})
		if err != nil {
			t.Fatal(err)
		}
		_, kept := model.Score(t.Context(), sapwood.ScoreRequest{Prompt: sapwood.Text(prompt), Completions: []string{"0"}, Keep: true})
		scores, err := model.Score(t.Context(), sapwood.ScoreRequest{Prompt: sapwood.Text(prompt + "kk"), Completions: []string{"0"}})
		if err := errors.Join(kept, err, model.Close()); err != nil {
			t.Fatal(err)
		}
		return scores[0].LogProb, model.Stats().ComputedTokens
	}
	want, _ := start()
	if got, computed := start(); got != want || computed != 2 {
		t.Errorf("got %v from %d tokens, want %v from 2", got, computed, want)
	}
	t.Setenv("STANDIN_FAIL", "cuMemcpy2DAsync 1")
	if got, computed := start(); got != want || computed != 37 {
		t.Errorf("when no copy works, got %v from %d tokens, want %v from 37", got, computed, want)
	}
}
