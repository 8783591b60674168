package device

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/checkpoint/shape"
	"github.com/sapwood/sapwood/internal/op"
)

// This file is also the example of a network: an encoder of BERT's kind, with no prefix
// cache and no head.

const layers, width, heads, vocabulary, longest = 2, 64, 2, 100, 40

type encoder struct {
	*Loaded
	positions []float32
}

func (e *encoder) define(w *network.Weights) *op.Program {
	p := &op.Program{Layers: 1, Heads: heads, KVHeads: heads, HeadSize: width / heads} // each layer's keys replace the last's
	x, y := p.Buffer(width), p.Buffer(width)
	qkv, attended, hidden := p.Buffer(3*width), p.Buffer(width), p.Buffer(4*width)

	e.positions = w.Table("positions", longest, width)
	p.Add(op.Embed{Out: y, Table: w.Embedding(w.Format, "words", vocabulary, width)})
	p.Add(op.Input{Out: y, Mode: op.Add})
	p.Add(w.LayerNorm("norm", width, 1e-12).Apply(x, y))
	for i := range layers {
		layer := fmt.Sprintf("layer.%d.", i)
		part := func(name string, rows int) network.Part {
			return network.Part{Name: layer + name, Rows: rows, Bias: true}
		}
		p.Add(w.Linear(width, part("query", width), part("key", width), part("value", width)).Apply(op.Store, qkv, x))
		p.Add(op.Keep{In: qkv})
		p.Add(op.Attend{Out: attended, QKV: qkv, Across: true})
		p.Add(w.Linear(width, part("output", width)).Apply(op.Add, x, attended))
		p.Add(w.LayerNorm(layer+"attention_norm", width, 1e-12).Apply(y, x))
		p.Add(w.Linear(width, part("up", 4*width)).Apply(op.GELU, hidden, y))
		p.Add(w.Linear(4*width, part("down", width)).Apply(op.Add, y, hidden))
		p.Add(w.LayerNorm(layer+"mlp_norm", width, 1e-12).Apply(x, y))
	}
	p.Add(op.Output{In: x})
	return p
}

// embed returns the row of each sentence's first token.
func (e *encoder) embed(t *testing.T, sentences ...[]int32) (rows [][]float32) {
	b := &op.Batch{}
	slot := 0
	for _, tokens := range sentences {
		b.Reads = append(b.Reads, op.Read{Row: len(b.Tokens)})
		b.AddUnordered(tokens, slot, op.Source{First: slot, End: slot + len(tokens)})
		b.Input = append(b.Input, e.positions[:len(tokens)*width]...)
		slot += (len(tokens) + op.PageSlots - 1) / op.PageSlots * op.PageSlots
	}
	err := e.Lane.Lease(t.Context(), true, func(lease *schedule.Lease) error {
		results, err := lease.Run(b)
		for _, result := range results {
			rows = append(rows, slices.Clone(result.Row))
		}
		return err
	})
	if err != nil || len(rows) != len(sentences) {
		t.Fatalf("got %d rows, %v", len(rows), err)
	}
	return rows
}

func openEncoder(t *testing.T, options Options) *encoder {
	random, err := shape.Open("tiny") // it has any tensor
	if err != nil {
		t.Fatal(err)
	}
	random.Origin = "encoder" // so that it is converted and cached as a real one is
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	place, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	defer place.Close()
	e := &encoder{}
	limits := op.Limits{Rows: 64, Reads: 8, Context: 64, Length: longest, Slots: 128}
	e.Loaded, err = place.Load(t.Context(), &network.Network{Source: random.Weights, Format: op.F16, Define: e.define}, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

// The first two differ only after the token that is read.
var sentences = [][]int32{{1, 2, 3}, {1, 2, 4}, slices.Repeat([]int32{7, 8, 9}, 9), {5}}

func TestASentenceHasTheSameRowAloneAndInABatch(t *testing.T) {
	e := openEncoder(t, Options{Device: "cpu"})
	together := e.embed(t, sentences...)
	for i, tokens := range sentences {
		if alone := e.embed(t, tokens)[0]; !slices.Equal(together[i], alone) {
			t.Errorf("sentence %d gave %v, and alone %v", i, together[i], alone)
		}
	}
	if slices.Equal(together[0], together[1]) {
		t.Error("the first token did not see the last")
	}
}

func compareWithTheReference(t *testing.T, options Options) {
	want := openEncoder(t, Options{Kernels: "reference"}).embed(t, sentences...)
	for i, row := range openEncoder(t, options).embed(t, sentences...) {
		if !slices.EqualFunc(row, want[i], func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-2 }) {
			t.Errorf("sentence %d gave %v, want %v", i, row, want[i])
		}
	}
}

func TestTheCPUAgreesWithTheReference(t *testing.T) {
	compareWithTheReference(t, Options{Device: "cpu"})
}
