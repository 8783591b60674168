package kernels

import (
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/op"
)

func (r *reference) rope(o op.Rope) {
	for row, qkv := range r.buffers[o.QKV][:len(r.rows)] {
		for h := range r.Heads + r.KVHeads {
			head, norm := r.head(qkv, h), o.QNorm
			if h >= r.Heads {
				norm = o.KeyNorm
			}
			normalise(head, norm)
			r.rotate(head, o.Frequencies, r.batch.Positions[row])
		}
	}
	r.keep(op.Keep{In: o.QKV, Layer: o.Layer})
}

func (r *reference) keep(o op.Keep) {
	keys := r.KVHeads * r.HeadSize
	for row, in := range r.buffers[o.In][:len(r.rows)] {
		cached := make([]float32, 2*keys)
		for i := range cached {
			cached[i] = fromHalf(toHalf(in[len(in)-2*keys+i]))
		}
		r.cache[place{o.Layer, r.batch.Slots[row]}] = entry{cached[:keys], cached[keys:]}
	}
}

func (r *reference) rotate(head, frequencies []float32, position int32) {
	for i, frequency := range frequencies {
		sin, cos := math.Sincos(float64(float32(position) * frequency))
		a, b := float64(head[i]), float64(head[i+r.HeadSize/2])
		head[i], head[i+r.HeadSize/2] = float32(a*cos-b*sin), float32(b*cos+a*sin)
	}
}

func (r *reference) attend(o op.Attend) {
	scale := 1 / float32(math.Sqrt(float64(r.HeadSize)))
	for i, row := range r.rows {
		path := r.seen(o, row)
		scores := make([]float32, len(path))
		for h := range r.Heads {
			query, out := r.head(r.buffers[o.QKV][row], h), r.head(r.buffers[o.Out][i], h)
			shared := h / (r.Heads / r.KVHeads)
			for j, slot := range path {
				scores[j] = dot(query, r.head(r.cache[place{o.Layer, slot}].keys, shared)) * scale
				scores[j] += r.bias(o, h, int(slot-r.batch.Slots[row]))
			}
			total := logSumExp(scores)
			clear(out)
			for j, slot := range path {
				weight := float32(math.Exp(float64(scores[j] - total)))
				for d, value := range r.head(r.cache[place{o.Layer, slot}].values, shared) {
					out[d] += weight * value
				}
			}
		}
	}
}

func (r *reference) bias(o op.Attend, head, distance int) float32 {
	if o.Bias == nil {
		return 0
	}
	reach := r.Reach(o)
	return o.Bias[head*(2*reach+1)+reach+min(max(distance, -reach), reach)]
}

// seen returns the slots that a row attends to.
func (r *reference) seen(o op.Attend, row int) (path []int32) {
	index := slices.IndexFunc(r.batch.Groups, func(g op.Group) bool { return row < g.First+g.Rows })
	group := r.batch.Groups[index]
	if o.Across {
		for slot := group.Source.First; slot < group.Source.End; slot++ {
			path = append(path, int32(slot))
		}
		return path
	}
	path = r.batch.Path(nil, group, row)
	if o.Window > 0 {
		path = path[max(0, len(path)-o.Window):]
	}
	return path
}

func (r *reference) head(row []float32, h int) []float32 { return row[h*r.HeadSize:][:r.HeadSize] }
