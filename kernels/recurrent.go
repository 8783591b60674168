package kernels

import (
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/op"
)

func (r *reference) keepTrace(row int, values []float32) {
	trace := make([]float32, len(values))
	for i, value := range values {
		trace[i] = fromHalf(toHalf(value))
	}
	r.traces[place{r.index, r.batch.Slots[row]}] = trace
}

// tracesUpTo returns the traces of a row's ancestors and its own, by position.
func (r *reference) tracesUpTo(row int) (traces [][]float32) {
	for _, slot := range r.seen(op.Attend{}, row) {
		traces = append(traces, r.traces[place{r.index, slot}])
	}
	return traces
}

// convolve returns the convolution at the last of some traces.
func convolve(taps []float32, channels int, traces [][]float32) []float32 {
	count := len(taps) / channels
	out := make([]float32, channels)
	for back := range min(count, len(traces)) {
		trace := traces[len(traces)-1-back]
		for c := range out {
			out[c] += taps[c*count+count-1-back] * trace[c]
		}
	}
	return out
}

func (r *reference) shortConv(o op.ShortConv) {
	width := r.Widths[o.Out]
	for _, row := range r.rows {
		in := r.buffers[o.In][row]
		product := slices.Clone(in[:width])
		for c, x := range in[2*width:] {
			product[c] *= x
		}
		r.keepTrace(row, product)

		mixed := convolve(o.Taps, width, r.tracesUpTo(row))
		for c, bias := range o.Bias {
			mixed[c] += bias
		}
		for c := range mixed {
			r.buffers[o.Out][row][c] = in[width+c] * mixed[c]
		}
	}
}

// delta keeps no state between passes, or between branches. It starts again from the first token.
func (r *reference) delta(o op.Delta) {
	var state []float32 // [value head][value][key]
	for _, row := range r.rows {
		in, out := r.buffers[o.In][row], r.buffers[o.Out][row]
		r.keepTrace(row, in[:o.TraceWidth()])
		traces := r.tracesUpTo(row)

		followsLastRow := row > 0 && int(r.batch.Parents[row]) == row-1
		if !followsLastRow {
			state = make([]float32, o.OutWidth()*o.KeySize)
			for end := 1; end < len(traces); end++ {
				deltaStep(o, state, traces[:end])
			}
		}
		copy(out, deltaStep(o, state, traces))
		for head := range slices.Chunk(out, o.ValueSize) {
			normalise(head, o.Norm)
		}
		for i, z := range in[o.TraceWidth():] {
			out[i] *= silu(z)
		}
	}
}

// deltaStep takes the state past the last of some traces, and returns what its queries find there.
func deltaStep(o op.Delta, state []float32, traces [][]float32) (found []float32) {
	mixed := convolve(o.Taps, o.Channels(), traces)
	for c, x := range mixed {
		mixed[c] = silu(x)
	}
	keyWidth := o.KeyHeads * o.KeySize
	for head := range slices.Chunk(mixed[:2*keyWidth], o.KeySize) {
		length := float32(math.Sqrt(float64(dot(head, head) + 1e-6)))
		for d := range head {
			head[d] /= length
		}
	}

	gates := traces[len(traces)-1][o.Channels():]
	for h := range o.ValueHeads {
		shared := h / (o.ValueHeads / o.KeyHeads) * o.KeySize
		query, key := mixed[shared:][:o.KeySize], mixed[keyWidth+shared:][:o.KeySize]
		strength := sigmoid(gates[h])
		step := math.Log1p(math.Exp(float64(gates[o.ValueHeads+h] + o.StepBias[h])))
		decay := float32(math.Exp(-math.Exp(float64(o.LogRate[h])) * step))

		for i := h * o.ValueSize; i < (h+1)*o.ValueSize; i++ {
			column := state[i*o.KeySize:][:o.KeySize]
			correction := (mixed[2*keyWidth+i] - decay*dot(key, column)) * strength
			for d := range column {
				column[d] = decay*column[d] + key[d]*correction
			}
			found = append(found, dot(query, column)/float32(math.Sqrt(float64(o.KeySize))))
		}
	}
	return found
}
