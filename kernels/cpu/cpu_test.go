package cpu

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels"
	"github.com/sapwood/sapwood/kernels/internal/conformance"
)

var formats = []op.Format{op.Q4, op.Q8, op.F16}

func open(t testing.TB, isa string, threads int) *Device {
	t.Helper()
	d, err := Open(isa, threads)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// eachISA tests every instruction set or, with -short, only the one that this CPU would use.
func eachISA(t *testing.T, test func(t *testing.T, isa string)) {
	for _, isa := range conformance.Trim(Available(), 1) {
		t.Run(isa, func(t *testing.T) { test(t, isa) })
	}
}

func TestEveryKernelMatchesTheReference(t *testing.T) {
	eachISA(t, func(t *testing.T, isa string) {
		// In a whole model, a last bit can tip an activation to the next 8-bit level.
		conformance.Suite{Device: open(t, isa, 3), Reference: kernels.Reference{}, OpTolerance: 2e-5, ModelTolerance: 0.06}.Run(t)
	})
}

// alone feeds the path of one row of a batch to a fresh stretch of the cache,
// a token at a time, and returns the row's logits.
func alone(t *testing.T, runner op.Runner, path []int32, tokenAt map[int32]int32) (result op.Result) {
	var context []int32
	for position, slot := range path {
		at := int32(position)
		result = conformance.Run(t, runner, &op.Batch{
			Tokens: []int32{tokenAt[slot]}, Positions: []int32{at}, Slots: []int32{at}, Parents: []int32{-1},
			Groups: []op.Group{{Rows: 1, Context: context}}, Reads: []op.Read{{Top: op.All, Normalise: true}},
		})[0]
		context = append(context, at)
	}
	return result
}

func TestARowIsBitIdenticalAloneAndInAForest(t *testing.T) {
	eachISA(t, func(t *testing.T, isa string) {
		for seed, format := range append(formats, op.Q8) {
			r := conformance.NewRandom(seed)
			model := r.Model(format)
			if seed == len(formats) {
				model = r.Hybrid(format)
			}
			together, single := conformance.Load(t, open(t, isa, 3), model), conformance.Load(t, open(t, isa, 1), model)
			tokenAt, sizes := map[int32]int32{}, []int{50, 7, 30}
			if testing.Short() {
				sizes = []int{19, 3}
			}
			for _, batch := range r.Forests(sizes...) {
				for row, slot := range batch.Slots {
					tokenAt[slot] = batch.Tokens[row]
				}
				for i := range batch.Reads {
					batch.Reads[i].Normalise, batch.Reads[i].Targets = true, []int32{40}
				}
				for i, got := range conformance.Run(t, together, batch) {
					row := batch.Reads[i].Row
					group := slices.IndexFunc(batch.Groups, func(g op.Group) bool { return row < g.First+g.Rows })
					want := alone(t, single, batch.Path(nil, batch.Groups[group], row), tokenAt)
					if !slices.Equal(got.Logits, want.Logits) || got.LogSum != want.LogSum || got.Targets[0] != want.Logits[40] {
						t.Fatalf("%d bits, row %d: got %v, alone %v", format, row, got, want)
					}
				}
			}
		}
	})
}

func TestPackingLosesNoMoreThanTheReference(t *testing.T) {
	eachISA(t, func(t *testing.T, isa string) {
		for seed, shape := range [][2]int{{32, 320}, {7, 45}, {1, 1}} {
			for _, format := range formats {
				r, rows, cols := conformance.NewRandom(seed), shape[0], shape[1]
				values, importance := r.Values(rows*cols, 0.01, 0.03), r.Values(cols, 5, 1)
				clear(values[:cols/2])
				var data [2][]byte
				var losses [2]float64
				for i := range data {
					m := &op.Matrix{Format: format, Rows: rows, Cols: cols}
					m.Data = make([]byte, m.Bytes())
					if i == 0 {
						kernels.PackPanel(m.Data, format, cols, values, importance)
					} else if err := open(t, isa, 1).PackPanel(m.Data, format, cols, values, importance); err != nil {
						t.Fatal(err)
					}
					for j, v := range kernels.Unpack(m) {
						losses[i] += float64(importance[j%cols] * (v - values[j]) * (v - values[j]))
					}
					data[i] = m.Data
				}
				// The 4-bit search may break a near tie the other way.
				if format != op.Q4 && !slices.Equal(data[0], data[1]) || !(losses[1] <= 1.002*losses[0]+1e-7) {
					t.Errorf("%d bits, %v: loss %g, and the reference's %g", format, shape, losses[1], losses[0])
				}
			}
		}
	})
}

func TestPackingRefusesValuesThatAreNotFinite(t *testing.T) {
	eachISA(t, func(t *testing.T, isa string) {
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			values := make([]float32, 20*40)
			values[len(values)-1] = float32(bad)
			if open(t, isa, 1).PackPanel(make([]byte, 4096), op.Q4, 40, values, nil) == nil {
				t.Errorf("packed %v", bad)
			}
		}
	})
}

func TestACancelledPassLeavesTheRunnerUsable(t *testing.T) {
	r := conformance.NewRandom(1)
	runner, batch := conformance.Load(t, open(t, "", 2), r.Model(op.Q4)), r.Forests(80)[0]
	want := slices.Clone(conformance.Run(t, runner, batch)[0].Logits)
	rounds := 200
	if testing.Short() {
		rounds = 5
	}
	for range rounds {
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		if _, err := runner.Run(ctx, batch); err != nil && !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if !slices.Equal(conformance.Run(t, runner, batch)[0].Logits, want) {
			t.Fatal("the next pass gave other logits")
		}
	}
}

func TestOpenRefusesWhatTheCPUCannotDo(t *testing.T) {
	if _, err := Open("altivec", 1); err == nil {
		t.Error("opened an unknown instruction set")
	}
	if _, err := Open("", -1); err == nil {
		t.Error("opened with -1 threads")
	}
}

// BenchmarkMatMul streams more weights than any cache holds, as a model does.
func BenchmarkMatMul(b *testing.B) {
	const width, hidden, layers = 2048, 4096, 40
	r, p := conformance.NewRandom(0), &op.Program{}
	x, y := p.Buffer(width), p.Buffer(hidden)
	panel := r.Matrix(op.Q4, op.PanelRows, width, 0.02)
	p.Add(op.Embed{Out: x, Table: r.Matrix(op.Q8, conformance.Vocabulary, width, 1)})
	for range layers {
		p.Add(op.MatMul{Out: y, In: x, Weight: &op.Matrix{Format: op.Q4, Rows: hidden, Cols: width, Data: slices.Repeat(panel.Data, hidden/op.PanelRows)}})
	}
	for _, isa := range Available() {
		for _, tokens := range []int{1, 4, 8, 16, 64} {
			b.Run(fmt.Sprintf("%s/%d", isa, tokens), func(b *testing.B) {
				runner, batch := conformance.Load(b, open(b, isa, 0), p), r.Forests(tokens)[0]
				batch.Reads = nil
				b.SetBytes(runner.Memory().Weights)
				for b.Loop() {
					conformance.Run(b, runner, batch)
				}
				b.ReportMetric(float64(b.N*tokens)*width*hidden*layers/b.Elapsed().Seconds()/1e9, "GMAC/s")
			})
		}
	}
}

func BenchmarkPeak(b *testing.B) {
	for _, isa := range Available() {
		b.Run(isa, func(b *testing.B) {
			for b.Loop() {
				bytes, macs := open(b, isa, 0).Peak()
				b.ReportMetric(bytes/1e9, "GB/s")
				b.ReportMetric(macs/1e9, "GMAC/s")
			}
		})
	}
}
