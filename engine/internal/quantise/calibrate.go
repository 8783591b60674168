package quantise

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/op"
)

// A calibration runs a network's sample at 8 bits, one operation at a time, to see what
// each matrix is given. Every matrix is packed into the same memory just before it is
// used, so that the network is never there whole.
type calibration struct {
	*Quantiser
	weights *network.Weights
	index   map[*op.Matrix]int // in weights
	outputs []op.Stage         // by buffer: an op.Output of it
	lane    *schedule.Lane
	sample  *op.Batch
	rows    [][]float32 // from the last op.Output

	progress    *meter
	importances [][]float32
}

// calibrate returns the importance of each matrix's columns.
func (q *Quantiser) calibrate(ctx context.Context) (_ [][]float32, err error) {
	w, err := q.Network.Layout(op.Q8)
	if err != nil {
		return nil, err
	}
	if err := q.readVectors(w); err != nil {
		return nil, err
	}
	c := &calibration{Quantiser: q, weights: w, sample: q.Network.Sample(), importances: make([][]float32, len(w.Matrices))}
	c.shareMemory()
	ops := w.Program.Ops
	for buffer := range w.Program.Widths {
		c.outputs = append(c.outputs, w.Program.Add(op.Output{In: op.Buffer(buffer)}))
	}
	rows := len(c.sample.Tokens)
	pages := schedule.Pages(int(slices.Max(c.sample.Slots)) + 1)
	limits := op.Limits{Rows: rows, Reads: rows, Length: rows, Slots: pages * op.PageSlots}
	runner, err := q.CPU.Load(w.Program, limits)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, runner.Close()) }()
	c.lane = q.Scheduler.Lane(w.Program, runner, limits)
	defer c.lane.Close()

	c.progress = q.begin("calibrate", w)
	for i, o := range ops {
		if err := c.step(ctx, o, op.Stage{First: i, End: i + 1}); err != nil {
			return nil, err
		}
	}
	c.progress.finish()
	return c.importances, nil
}

func (c *calibration) shareMemory() {
	c.index = map[*op.Matrix]int{}
	largest := 0
	for i, matrix := range c.weights.Matrices {
		matrix.Format = op.Q8
		c.index[matrix.Matrix] = i
		largest = max(largest, matrix.Bytes())
	}
	shared := make([]byte, largest)
	for _, matrix := range c.weights.Matrices {
		matrix.Data = shared[:matrix.Bytes()]
	}
}

func (c *calibration) step(ctx context.Context, o op.Op, stage op.Stage) error {
	var weight *op.Matrix
	switch o := o.(type) {
	case op.Head: // its logits are of no use here
		return c.observe(ctx, o.Weight, o.In, o.Norm)
	case op.MatMul:
		if err := c.observe(ctx, o.Weight, o.In, o.Norm); err != nil {
			return err
		}
		weight = o.Weight
		c.progress.add(weight.Bytes())
	case op.Embed:
		weight = o.Table
	}
	if weight != nil {
		if err := c.pack(ctx, memory(weight.Data), c.weights.Matrices[c.index[weight]], nil); err != nil {
			return err
		}
	}
	return c.run(ctx, stage)
}

// observe learns from the rows that a matrix is about to be given.
func (c *calibration) observe(ctx context.Context, weight *op.Matrix, in op.Buffer, norm op.Norm) error {
	if err := c.run(ctx, c.outputs[in]); err != nil {
		return err
	}
	for _, row := range c.rows {
		normalise(row, norm)
	}
	c.importances[c.index[weight]] = importance(c.rows)
	return nil
}

// run takes a lease for each operation, so that none is held while a matrix is packed.
func (c *calibration) run(ctx context.Context, stage op.Stage) error {
	if c.rows == nil {
		c.rows = make([][]float32, len(c.sample.Reads))
	}
	c.sample.Stage = stage
	return c.lane.Lease(ctx, false, func(lease *schedule.Lease) error {
		results, err := lease.Run(c.sample)
		for i, result := range results {
			c.rows[i] = append(c.rows[i][:0], result.Row...)
		}
		return err
	})
}

func normalise(x []float32, norm op.Norm) {
	if norm.Gain == nil {
		return
	}
	var squares float32
	for _, v := range x {
		squares += v * v
	}
	scale := 1 / float32(math.Sqrt(float64(squares/float32(len(x))+norm.Epsilon)))
	for i, gain := range norm.Gain {
		x[i] *= scale * gain
	}
}
