//go:build cuda

package cuda

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels"
)

// selfCheck runs a prefill and a decode of a tiny model that has every operation and
// format, and compares their answers with the reference's.
func selfCheck(device op.Device) (err error) {
	const prompt = 6
	program, limits := checkProgram(), op.Limits{Rows: prompt, Reads: prompt, Samples: prompt, Targets: prompt, Context: prompt, Length: 16, Slots: 16}
	runner, err := device.Load(program, limits)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	reference, err := kernels.Reference{Exact: true}.Load(program, limits)
	if err != nil {
		return err
	}
	defer reference.Close()

	var cached []int32
	for _, rows := range []int{prompt, 1} {
		batch := &op.Batch{Groups: []op.Group{{Rows: rows, Context: cached}}}
		for row := range int32(rows) {
			position := int32(len(cached)) + row
			batch.Tokens, batch.Parents = append(batch.Tokens, 5*position), append(batch.Parents, row-1)
			batch.Positions, batch.Slots = append(batch.Positions, position), append(batch.Slots, position)
			batch.Reads = append(batch.Reads, op.Read{Row: int(row), Targets: []int32{7 + row}, Normalise: true, Top: 1})
		}
		cached = batch.Slots
		got, err := runner.Run(context.Background(), batch)
		if err != nil {
			return err
		}
		want, err := reference.Run(context.Background(), batch)
		if err != nil {
			return err
		}
		for i := range want {
			g, w := got[i], want[i]
			off := max(math.Abs(float64(g.Targets[0]-w.Targets[0])), math.Abs(float64(g.LogSum-w.LogSum)), math.Abs(float64(g.Top[0].Logit-w.Top[0].Logit)))
			if !(off < 0.02) {
				return fmt.Errorf("a pass of %d tokens is %.3g nats from the reference; use the CPU, and report it with the GPU's name and the driver's version", rows, off)
			}
		}
	}
	return nil
}

var checkProgram = sync.OnceValue(func() *op.Program {
	const width, vocabulary = 64, 40
	random := rand.New(rand.NewPCG(1, 2))
	values := func(n int, mean, deviation float64) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(mean + deviation*random.NormFloat64())
		}
		return v
	}
	matrix := func(format op.Format, rows int) *op.Matrix {
		return kernels.Pack(format, rows, width, values(rows*width, 0, 0.125))
	}
	norm := op.Norm{Gain: values(width, 1, 0.2), Epsilon: 1e-5}
	p := &op.Program{Layers: 1, Heads: 2, KVHeads: 1, HeadSize: width / 2}
	frequencies := values(width/4, 0.5, 0.1)
	x, qkv, read, inner, table := p.Buffer(width), p.Buffer(2*width), p.Buffer(width), p.Buffer(width), matrix(op.Q8, vocabulary)
	shape := op.DeltaShape{KeyHeads: 1, ValueHeads: 2, KeySize: 30, ValueSize: width / 2}
	mixed := p.Buffer(3 * width) // which is also the shape's InWidth
	p.Ops = []op.Op{
		op.Embed{Out: x, Table: table},
		op.MatMul{Out: mixed, In: x, Norm: norm, Weight: matrix(op.F16, 3*width)},
		op.ShortConv{Out: inner, In: mixed, Taps: values(3*width, 0, 0.5)},
		op.MatMul{Out: mixed, In: inner, Weight: matrix(op.F16, 3*width), Mode: op.Add},
		op.Delta{
			Out: x, In: mixed, DeltaShape: shape, Taps: values(4*shape.Channels(), 0, 0.5),
			LogRate: values(2, -2, 1), StepBias: values(2, 0, 1), Norm: op.Norm{Gain: values(width/2, 1, 0.2), Epsilon: 1e-2},
		},
		op.MatMul{Out: qkv, In: x, Norm: norm, Weight: matrix(op.Q4, 2*width), Bias: values(2*width, 0, 0.3)},
		op.Rope{QKV: qkv, Frequencies: frequencies},
		op.Narrow{Out: read, In: x},
		op.Attend{Out: inner, QKV: qkv},
		op.MatMul{Out: read, In: inner, Weight: matrix(op.F16, width), Mode: op.Add},
		op.MatMul{Out: inner, In: read, Norm: norm, Weight: matrix(op.Q4, 2*width), Mode: op.SwiGLU},
		op.MatMul{Out: read, In: inner, Weight: matrix(op.Q8, width), Mode: op.Add},
		op.Head{In: read, Norm: norm, Weight: table},
	}
	return p
})
