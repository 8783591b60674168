package kernels

import "github.com/sapwood/sapwood/internal/op"

func (r *reference) input(o op.Input) {
	for i := range r.rows {
		out := r.buffers[o.Out][i]
		if o.Mode == op.Store {
			clear(out)
		}
		for j := range out {
			out[j] += r.batch.Input[i*len(out)+j]
		}
	}
}

func (r *reference) overlap(o op.Overlap) {
	before := make([]float32, r.Widths[o.In])
	for i := range r.rows {
		out, own := r.buffers[o.Out][i], r.buffers[o.In][i]
		copy(out[copy(out, before[2*len(own)-len(out):]):], own)
		before = own
	}
}

func (r *reference) layerNorm(o op.LayerNorm) {
	for i := range r.rows {
		out, in := r.buffers[o.Out][i], r.buffers[o.In][i]
		var sum float64
		for _, v := range in {
			sum += float64(v)
		}
		for j, v := range in {
			out[j] = v - float32(sum/float64(len(in)))
		}
		normalise(out, o.Norm)
		for j, bias := range o.Bias {
			out[j] += bias
		}
	}
}
