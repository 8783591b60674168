package gguf

import (
	"slices"
	"testing"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// The small Qwen3.5 has floats, and joined tensors. This lends a delta layer a matrix of Q4_0,
// under the names that older converters write.
func TestQuantisedValueHeadsMoveWithTheirGrids(t *testing.T) {
	f := open(t, tinymodel.GGUF(t, "llama-q4_0"))
	stored := *f.tensors["token_embd.weight"]
	stored.shape = []int{128, 128}
	stored.values = 128 * 128
	gate, out := stored, stored
	q := quantised{&weights{
		tensors: map[string]*tensor{"stored": &stored, "blk.0.attn_gate.weight": &gate, "blk.0.ssm_out.weight": &out},
		names:   map[string]string{"stored": "stored", "rows": "blk.0.attn_gate.weight", "columns": "blk.0.ssm_out.weight"},
	}}
	q.restoreDelta(0, &checkpoint.Config{Width: 128, Delta: op.DeltaShape{KeyHeads: 2, ValueHeads: 4, KeySize: 32, ValueSize: 32}})

	head := func(name string, row, head int) ([]float32, checkpoint.Grid) {
		values, grids := make([]float32, 128), make([]checkpoint.Grid, 4)
		must(0, q.Read(name, row*128, values))
		must(0, q.ReadGrids(name, row*4, grids))
		return values[32*head:][:32], grids[head]
	}
	for ours, theirs := range []int{0, 2, 1, 3} {
		want, wantGrid := head("stored", 32*theirs+5, theirs)
		if got, grid := head("rows", 32*ours+5, theirs); !slices.Equal(got, want) || grid != wantGrid {
			t.Errorf("the rows of head %d are not those of %d", ours, theirs)
		}
		if got, grid := head("columns", 32*theirs+5, ours); !slices.Equal(got, want) || grid != wantGrid {
			t.Errorf("the columns of head %d are not those of %d", ours, theirs)
		}
	}
}
