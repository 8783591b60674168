package conformance

import (
	"fmt"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
)

func (r Random) shortConv(p *op.Program, out, in op.Buffer, taps int) op.ShortConv {
	width := p.Widths[out]
	o := op.ShortConv{Out: out, In: in, Taps: r.Values(width*taps, 0, 0.5)}
	if taps%2 == 0 {
		o.Bias = r.Values(width, 0, 0.3)
	}
	return o
}

// Delta returns an operation whose heads remember for tens or hundreds of tokens, so that a wrong state shows.
func (r Random) Delta(out, in op.Buffer, shape op.DeltaShape, taps int) op.Delta {
	return op.Delta{
		Out: out, In: in, DeltaShape: shape, Taps: r.Values(shape.Channels()*taps, 0, 0.5),
		LogRate: r.Values(shape.ValueHeads, -4, 1), StepBias: r.Values(shape.ValueHeads, 0, 1),
		Norm: op.Norm{Gain: r.Values(shape.ValueSize, 1, 0.2), Epsilon: 1e-4},
	}
}

func (s Suite) shortConv(t *testing.T) {
	for i, c := range Trim([]struct{ width, taps int }{{72, 3}, {5, 1}, {288, 4}, {16, op.MaxTaps}}, 2) {
		t.Run(fmt.Sprintf("width%d_taps%d", c.width, c.taps), func(t *testing.T) {
			r, p := NewRandom(i), &op.Program{}
			in, out := r.input(p, 3*c.width), p.Buffer(c.width)
			p.Add(r.shortConv(p, out, in, c.taps))
			s.compare(t, expose(p, out), s.OpTolerance, r.Forests(30, 1, 12, 2)...)
		})
	}
}

func (s Suite) delta(t *testing.T) {
	long, short := []int{70, 1, 33, 3, 50, 1, 1}, []int{36, 1, 5}
	for i, c := range Trim([]struct {
		shape op.DeltaShape
		taps  int
		sizes []int
	}{
		{op.DeltaShape{KeyHeads: 2, ValueHeads: 4, KeySize: 12, ValueSize: 20}, 4, long},
		{op.DeltaShape{KeyHeads: 1, ValueHeads: 2, KeySize: 128, ValueSize: 128}, 4, short},
		{op.DeltaShape{KeyHeads: 3, ValueHeads: 3, KeySize: 40, ValueSize: 7}, 2, long},
	}, 1) {
		t.Run(fmt.Sprint(c.shape), func(t *testing.T) {
			r, p := NewRandom(i), &op.Program{}
			in, out := r.input(p, c.shape.InWidth()), p.Buffer(c.shape.OutWidth())
			o := r.Delta(out, in, c.shape, c.taps)
			if i == 2 { // one head forgets at once, and one is past where softplus needs its logarithm
				o.LogRate[0] = 6
				o.LogRate[1], o.StepBias[1] = -8, 100
			}
			p.Add(o)
			s.compare(t, expose(p, out), 5*s.OpTolerance, r.Forests(c.sizes...)...)
		})
	}
}

func (s Suite) hybrid(t *testing.T) {
	r := NewRandom(0)
	s.compare(t, r.Hybrid(op.F16), s.ModelTolerance, r.Forests(45, 1, 20, 2)...)
}

// Hybrid returns a model with a layer of attention among two delta layers and a short convolution.
func (r Random) Hybrid(format op.Format) *op.Program {
	const width, heads, size = 40, 2, 16
	shape := op.DeltaShape{KeyHeads: 1, ValueHeads: 2, KeySize: 8, ValueSize: 20}
	p := attentionProgram(1, heads, 1, size)
	x := r.input(p, width)
	addLayer := func(inWidth, outWidth int, mixer func(out, in op.Buffer) []op.Op) {
		in, out := p.Buffer(inWidth), p.Buffer(outWidth)
		p.Add(r.matMul(p, format, in, x, op.Store, true))
		p.Add(mixer(out, in)...)
		p.Add(r.matMul(p, format, x, out, op.Add, false))
	}
	delta := func(out, in op.Buffer) []op.Op { return []op.Op{r.Delta(out, in, shape, 4)} }

	addLayer(shape.InWidth(), shape.OutWidth(), delta)
	addLayer(3*width, width, func(out, in op.Buffer) []op.Op { return []op.Op{r.shortConv(p, out, in, 3)} })
	addLayer((heads+2)*size, heads*size, func(out, in op.Buffer) []op.Op {
		return []op.Op{r.rope(p, in, 0, true), op.Attend{Out: out, QKV: in}}
	})
	addLayer(shape.InWidth(), shape.OutWidth(), delta)

	read := p.Buffer(width)
	p.Add(op.Narrow{Out: read, In: x})
	p.Add(op.Head{In: read, Norm: r.norm(width), Weight: r.Matrix(format, Vocabulary, width, 0.3)})
	return p
}
