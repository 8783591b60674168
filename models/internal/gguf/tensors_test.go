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
	const size = 32 // of a head, and the model's width
	stored := *f.tensors["blk.0.attn_q.weight"]
	gate, out := stored, stored
	gate.shape, out.shape = []int{4 * size, size}, []int{size, 4 * size}
	q := quantised{&weights{
		tensors: map[string]*tensor{"stored": &stored, "blk.0.attn_gate.weight": &gate, "blk.0.ssm_out.weight": &out},
		names:   map[string]string{"stored": "stored", "rows": "blk.0.attn_gate.weight", "columns": "blk.0.ssm_out.weight"},
	}}
	q.restoreDelta(0, &checkpoint.Config{Width: size, Delta: op.DeltaShape{KeyHeads: 2, ValueHeads: 4, KeySize: size, ValueSize: size}})

	type group struct {
		values [size]float32
		grid   checkpoint.Grid
	}
	groups := func(name string) (all []group) {
		values, grids := make([]float32, stored.values), make([]checkpoint.Grid, stored.values/size)
		must(0, q.Read(name, 0, values))
		must(0, q.ReadGrids(name, 0, grids))
		for i, grid := range grids {
			all = append(all, group{[size]float32(values[i*size:]), grid})
		}
		return all
	}
	want, rows, columns := groups("stored"), groups("rows"), groups("columns")
	for ours, theirs := range []int{0, 2, 1, 3} {
		if !slices.Equal(rows[ours*size:][:size], want[theirs*size:][:size]) {
			t.Errorf("the rows of head %d are not those of %d", ours, theirs)
		}
		if columns[5*4+ours] != want[5*4+theirs] {
			t.Errorf("the columns of head %d are not those of %d", ours, theirs)
		}
	}
}
