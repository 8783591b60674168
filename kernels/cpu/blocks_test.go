package cpu

import (
	"slices"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels/internal/conformance"
)

func TestARowOfALongBatchIsBitIdenticalAlone(t *testing.T) {
	const rows, cols = 530, 40 // two blocks of tokens, and some over
	for seed, format := range formats {
		r := conformance.NewRandom(seed)
		p := &op.Program{}
		x, y := p.Buffer(cols), p.Buffer(70)
		p.Add(op.Input{Out: x}, op.MatMul{Out: y, In: x, Weight: r.Matrix(format, 70, cols, 1)}, op.Output{In: y})
		runner, err := open(t, "", 3).Load(p, op.Limits{Rows: rows, Reads: rows})
		if err != nil {
			t.Fatal(err)
		}
		defer runner.Close()
		multiply := func(input []float32) (products []float32) {
			b := &op.Batch{Input: input}
			b.AddUnordered(make([]int32, len(input)/cols), 0, op.Source{})
			for row := range b.Tokens {
				b.Reads = append(b.Reads, op.Read{Row: row})
			}
			for _, result := range conformance.Run(t, runner, b) {
				products = append(products, result.Row...)
			}
			return products
		}
		input := r.Values(rows*cols, 0, 1)
		got := multiply(input)
		var want []float32
		for row := range slices.Chunk(input, cols) {
			want = append(want, multiply(row)...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("the rows differ at %d bits", format)
		}
	}
}
