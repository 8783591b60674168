package conformance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels"
)

// Vocabulary is how many tokens the random programs know.
const Vocabulary = 53

const slots = 128 * op.PageSlots

// Random makes weights, programs and batches.
type Random struct{ *rand.Rand }

// NewRandom returns the same sequence for the same seed.
func NewRandom(seed int) Random { return Random{rand.New(rand.NewPCG(uint64(seed), 1))} }

// Values returns normally distributed values.
func (r Random) Values(n int, mean, deviation float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(mean + deviation*r.NormFloat64())
	}
	return values
}

// Matrix returns normally distributed weights.
func (r Random) Matrix(format op.Format, rows, cols int, deviation float64) *op.Matrix {
	return kernels.Pack(format, rows, cols, r.Values(rows*cols, 0, deviation))
}

func identity(n int) *op.Matrix {
	values := make([]float32, n*n)
	for i := range n {
		values[i*n+i] = 1
	}
	return kernels.Pack(op.F16, n, n, values)
}

func (r Random) norm(width int) op.Norm {
	return op.Norm{Gain: r.Values(width, 1, 0.2), Epsilon: 1e-2}
}

// input adds a buffer that holds random values for each token.
func (r Random) input(p *op.Program, width int) op.Buffer {
	b := p.Buffer(width)
	p.Add(op.Embed{Out: b, Table: r.Matrix(op.F16, Vocabulary, width, 1)})
	return b
}

// matMul returns a product that has a bias half of the time.
func (r Random) matMul(p *op.Program, format op.Format, out, in op.Buffer, mode op.Mode, normed bool) op.MatMul {
	rows, cols := p.Widths[out], p.Widths[in]
	if mode.Paired() {
		rows = (rows + op.GateRows - 1) / op.GateRows * op.PanelRows
	}
	values, bias := r.Values(rows*cols, 0, 1/math.Sqrt(float64(cols))), r.Values(rows, 0, 0.3)
	for row := range rows {
		if mode.Paired() && row/op.PanelRows*op.GateRows+row%op.GateRows >= p.Widths[out] {
			clear(values[row*cols:][:cols])
			bias[row] = 0
		}
	}
	o := op.MatMul{Out: out, In: in, Weight: kernels.Pack(format, rows, cols, values), Mode: mode}
	if r.IntN(2) == 0 {
		o.Bias = bias
	}
	if normed {
		o.Norm = r.norm(cols)
	}
	return o
}

func attentionProgram(layers, heads, kvHeads, size int) *op.Program {
	return &op.Program{Layers: layers, Heads: heads, KVHeads: kvHeads, HeadSize: size}
}

// rope has other frequencies in each layer.
func (r Random) rope(p *op.Program, qkv op.Buffer, layer int, normed bool) op.Rope {
	o := op.Rope{QKV: qkv, Layer: layer}
	base := 1e4 / float64(1+99*layer)
	for i := range p.HeadSize / 2 {
		o.Frequencies = append(o.Frequencies, float32(math.Pow(base, -2*float64(i)/float64(p.HeadSize))))
	}
	if normed {
		o.QNorm, o.KeyNorm = r.norm(p.HeadSize), r.norm(p.HeadSize)
	}
	return o
}

// Model returns a transformer of two layers, the first with a window.
func (r Random) Model(format op.Format) *op.Program {
	const layers, width, heads, size = 2, 96, 3, 64
	p := attentionProgram(layers, heads, 1, size)
	x, qkv, attended, hidden := p.Buffer(width), p.Buffer((heads+2)*size), p.Buffer(heads*size), p.Buffer(136)
	table := r.Matrix(format, Vocabulary, width, 0.3)
	p.Add(op.Embed{Out: x, Table: table})
	for layer, window := range [layers]int{9, 0} {
		p.Add(r.matMul(p, format, qkv, x, op.Store, true))
		p.Add(r.rope(p, qkv, layer, layer == 0))
		if layer == layers-1 {
			read := p.Buffer(width)
			p.Add(op.Narrow{Out: read, In: x})
			x = read
		}
		p.Add(op.Attend{Out: attended, QKV: qkv, Layer: layer, Window: window})
		p.Add(r.matMul(p, format, x, attended, op.Add, false))
		p.Add(r.matMul(p, format, hidden, x, op.SwiGLU, true))
		p.Add(r.matMul(p, format, x, hidden, op.Add, false))
	}
	p.Add(op.Head{In: x, Norm: r.norm(width), Weight: table})
	return p
}

// Forests returns batches of the given sizes, to be run in order. Each has a few
// groups, of chains and of bushes, that follow tokens of earlier groups. Their
// slots hop between pages. Most rows are read, for all their logits.
func (r Random) Forests(sizes ...int) (batches []*op.Batch) {
	pages, used := r.Perm(slots/op.PageSlots), 0
	paths := [][]int32{nil}
	for _, size := range sizes {
		b := &op.Batch{}
		for len(b.Tokens) < size {
			g := op.Group{First: len(b.Tokens), Rows: size - len(b.Tokens), Context: paths[len(paths)-1]}
			if len(b.Groups) < 3 && r.IntN(2) == 0 {
				g.Rows = 1 + r.IntN(g.Rows)
			}
			if r.IntN(3) == 0 {
				g.Context = paths[r.IntN(len(paths))]
			}
			bushy := r.IntN(2) == 0
			for i := range g.Rows {
				row, parent := g.First+i, i-1
				if bushy && r.IntN(3) == 0 {
					parent = r.IntN(i+1) - 1
				}
				position := int32(len(g.Context))
				if parent >= 0 {
					parent += g.First
					position = b.Positions[parent] + 1
				}
				if r.IntN(12) == 0 {
					used += r.IntN(op.PageSlots)
				}
				b.Tokens, b.Parents, b.Positions = append(b.Tokens, r.Int32N(Vocabulary)), append(b.Parents, int32(parent)), append(b.Positions, position)
				b.Slots = append(b.Slots, int32(pages[used/op.PageSlots]*op.PageSlots+used%op.PageSlots))
				used++
				paths = append(paths, b.Path(nil, g, row))
				if row == size-1 || r.IntN(5) > 0 {
					b.Reads = append(b.Reads, op.Read{Row: row, Top: op.All})
				}
			}
			b.Groups = append(b.Groups, g)
		}
		batches = append(batches, b)
	}
	return batches
}

// VaryReads turns a batch's reads into reads of every kind.
func (r Random) VaryReads(b *op.Batch, vocabulary int) {
	for i := range b.Reads {
		read := &b.Reads[i]
		read.Top = []int{0, 0, 0, 1, 40, op.MaxTop, op.All}[r.IntN(7)]
		read.Normalise = r.IntN(2) == 0
		for range r.IntN(4) {
			read.Targets = append(read.Targets, r.Int32N(int32(vocabulary)))
		}
		if r.IntN(4) == 0 {
			read.Targets = slices.Insert(read.Targets, 0, int32(vocabulary-1))
		}
	}
}
