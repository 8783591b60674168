package conformance

import (
	"fmt"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
)

func (s Suite) rows(t *testing.T) {
	for _, width := range Trim([]int{45, 2, 96, 290}, 1) {
		for name, record := range map[string]func(r Random, p *op.Program, x op.Buffer) op.Buffer{
			"Store": func(_ Random, p *op.Program, x op.Buffer) op.Buffer {
				p.Add(op.Input{Out: x})
				return x
			},
			"Add": func(_ Random, p *op.Program, x op.Buffer) op.Buffer {
				p.Add(op.Input{Out: x, Mode: op.Add})
				return x
			},
			"Overlap": func(_ Random, p *op.Program, x op.Buffer) op.Buffer {
				y := p.Buffer(width + min(width/2, 70))
				p.Add(op.Overlap{Out: y, In: x})
				return y
			},
			"AddNorm": func(r Random, p *op.Program, x op.Buffer) op.Buffer {
				y := r.input(p, width)
				p.Add(op.AddNorm{Out: y, In: x, Norm: r.norm(width)})
				return y
			},
			"LayerNorm": func(r Random, p *op.Program, x op.Buffer) op.Buffer {
				y := p.Buffer(width)
				p.Add(op.Input{Out: x, Mode: op.Add}, op.LayerNorm{Out: y, In: x, Norm: r.norm(width), Bias: r.Values(width, 0, 1)})
				return y
			},
		} {
			t.Run(fmt.Sprint(name, width), func(t *testing.T) {
				r, p := NewRandom(width), &op.Program{}
				y := record(r, p, r.input(p, width))
				batches := r.Forests(1+2000/(width+50), 1, 3)
				for _, batch := range batches {
					if name != "Overlap" {
						batch.Input = r.Values(len(batch.Tokens)*width, 3, 1)
					}
				}
				s.compare(t, expose(p, y), s.OpTolerance, batches...)
			})
		}
	}
}

// across runs an encoder in two stages, which leave keys for a third to attend to.
func (s Suite) across(t *testing.T) {
	for _, size := range s.headSizes([]int{12, 64}) {
		for i, c := range Trim([]struct{ heads, kvHeads, source int }{{2, 2, 37}, {3, 1, 1}, {2, 2, 80}, {1, 1, 200}}, 1) {
			t.Run(fmt.Sprintf("size%d_heads%d_over%d_source%d", size, c.heads, c.kvHeads, c.source), func(t *testing.T) {
				r, p := NewRandom(size+i), &op.Program{Layers: 2, Heads: c.heads, KVHeads: c.kvHeads, HeadSize: size}
				qkv, kv := p.Buffer((c.heads+2*c.kvHeads)*size), p.Buffer(2*c.kvHeads*size)
				out, twice := p.Buffer(c.heads*size), p.Buffer(c.heads*size)
				first := p.Add(op.Input{Out: qkv}, op.Keep{In: qkv}, op.Input{Out: qkv, Mode: op.Add})
				first.End-- // what lies between stages must not run
				second := p.Add(r.matMul(p, op.F16, kv, qkv, op.Store, false), op.Keep{In: kv, Layer: 1})
				third := p.Add(
					op.Input{Out: qkv},
					op.Attend{Out: out, QKV: qkv, Across: true},
					op.Attend{Out: twice, QKV: out, Layer: 1, Across: true},
					op.Output{In: twice},
				)
				var batches []*op.Batch
				for done := 0; done < c.source; done += 80 {
					batch := r.Forests(min(80, c.source-done))[0]
					for row := range batch.Slots {
						batch.Slots[row] = int32(done + row)
					}
					batch.Reads, batch.Stage, batch.Input = nil, first, r.Values(len(batch.Tokens)*p.Widths[qkv], 0, 1)
					next := *batch
					next.Stage, next.Input = second, nil
					batches = append(batches, batch, &next)
				}
				for _, batch := range r.Forests(70, 1, 4, 1, 30, 30) {
					batch.Stage = third
					batch.Input = r.Values(len(batch.Tokens)*p.Widths[qkv], 0, 1)
					for g := range batch.Groups { // each sees other slots than the one before
						batch.Groups[g].Source = op.Source{First: (len(batches) + g) % 2 * c.source / 2, End: c.source}
					}
					batches = append(batches, batch)
				}
				s.compare(t, p, max(4*s.OpTolerance, 5e-3), batches...)
			})
		}
	}
}

// biased runs texts that each attend to themselves, with a bias that reaches past some and not others.
func (s Suite) biased(t *testing.T) {
	for i, c := range Trim([]struct{ heads, kvHeads, size, reach int }{{3, 3, 12, 5}, {2, 1, 64, 40}, {1, 1, 64, 0}}, 1) {
		t.Run(fmt.Sprintf("heads%d_over%d_size%d_reach%d", c.heads, c.kvHeads, c.size, c.reach), func(t *testing.T) {
			r, p := NewRandom(i), &op.Program{Layers: 1, Heads: c.heads, KVHeads: c.kvHeads, HeadSize: c.size}
			qkv, out := p.Buffer((c.heads+2*c.kvHeads)*c.size), p.Buffer(c.heads*c.size)
			bias := r.Values(c.heads*(2*c.reach+1), 0, 2)
			p.Add(op.Input{Out: qkv}, op.Keep{In: qkv}, op.Attend{Out: out, QKV: qkv, Across: true, Bias: bias}, op.Output{In: out})
			var batches []*op.Batch
			for _, lengths := range [][]int{{80}, {3, 37, 1, 20}} {
				batch, slot := &op.Batch{}, 7 // not the start of a page
				for _, length := range lengths {
					batch.AddUnordered(make([]int32, length), slot, op.Source{First: slot, End: slot + length})
					slot += length
				}
				for row := range batch.Tokens {
					batch.Reads = append(batch.Reads, op.Read{Row: row})
				}
				batch.Input = r.Values(len(batch.Tokens)*p.Widths[qkv], 0, 1)
				batches = append(batches, batch)
			}
			s.compare(t, p, max(4*s.OpTolerance, 5e-3), batches...)
		})
	}
}

func (s Suite) headSizes(wide []int) []int {
	if s.HeadSizes != nil {
		return s.HeadSizes
	}
	return Trim(wide, 1)
}
