package engine

import (
	"math"
	"slices"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/kernels/cpu"
)

// meanError is the mean distance, in nats a token, from transformers in float32.
func meanError(t *testing.T, m *Model, name string) float64 {
	var sum, count float64
	for _, want := range tinymodel.References(t, name) {
		ids, _, err := m.tokenizer.Encode(sapwood.Text(want.Text), nil)
		if err != nil || !slices.Equal(ids, want.IDs) {
			t.Fatalf("%q has ids %v, %v; want %v", want.Text, ids, err, want.IDs)
		}
		got, _, err := newTrie(ids[:1], [][]int32{ids[1:]}).run(t.Context(), m.lane)
		if err != nil {
			t.Fatal(err)
		}
		for i, logProb := range got[0] {
			sum, count = sum+math.Abs(logProb-want.LogProbs[i]), count+1
		}
	}
	t.Logf("%s at %d bits on %s: %.5f nats a token over %v tokens", name, m.fixed.Bits, m.fixed.Device, sum/count, count)
	return sum / count
}

func TestTinyModelsMatchTransformers(t *testing.T) {
	allKernels := append(cpu.Available(), "reference")
	if testing.Short() { // each emulated CPU tests the kernels that it picks
		allKernels = allKernels[:1]
	}
	for _, name := range tinymodel.Names() {
		for _, kernels := range allKernels {
			if !(meanError(t, openModel(t, name, Options{Bits: 16, Kernels: kernels}), name) < 0.005) {
				t.Error("too far at 16 bits")
			}
		}
		// Random weights are all sensitive. These bounds only catch a wrong conversion, which costs nats.
		bounds := map[int]float64{8: 0.1, 4: 0.8}
		if name == "qwen3.5" { // which is twice as far as most at 16 bits too
			bounds = map[int]float64{8: 0.2, 4: 1.4}
		}
		for bits, bound := range bounds {
			if !(meanError(t, openModel(t, name, Options{Bits: bits}), name) < bound) {
				t.Errorf("too far at %d bits", bits)
			}
		}
	}
}

func TestRealModelMatchesTransformers(t *testing.T) {
	for bits, bound := range map[int]float64{16: 0.005, 8: 0.08, 4: 0.5} {
		if !(meanError(t, openModel(t, tinymodel.Real, Options{Bits: bits}), tinymodel.Real) < bound) {
			t.Errorf("too far at %d bits", bits)
		}
	}
}

func TestRealModelRepliesAsTransformersDoes(t *testing.T) {
	want := tinymodel.RealChat(t)
	reply := generate(t, openModel(t, tinymodel.Real, Options{Bits: 16}), sapwood.GenerateRequest{
		Prompt: sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: want.Question}),
	})
	usage := sapwood.Usage{PromptTokens: len(want.PromptIDs), CompletionTokens: len(want.ReplyIDs)}
	if reply.Text != want.Reply || reply.Finish != sapwood.FinishEnd || reply.Usage != usage {
		t.Errorf("got %+v, want %q with %+v", reply, want.Reply, usage)
	}
}
