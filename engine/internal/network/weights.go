package network

import (
	"cmp"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// Weights are those of a network, in the order that it named them. A name is that of a
// module in transformers, such as "model.norm", without ".weight" or ".bias".
type Weights struct {
	Format   op.Format // for matrices that have no reason to differ
	Matrices []Matrix
	Vectors  []Vector
	Program  *op.Program // recorded on these weights

	tensors checkpoint.Tensors // to check each name against
	err     error              // from the first check that failed
	filled  *Weights           // to hand out instead of new ones, or nil
}

// A Matrix is packed weights and where they come from.
type Matrix struct {
	*op.Matrix
	Source Source
}

// A Vector is weights that stay in float32, and where they come from.
type Vector struct {
	Values []float32
	Source Source
}

// Embedding names a table with a row for each token, which may also serve as a head.
func (w *Weights) Embedding(format op.Format, name string, rows, cols int) *op.Matrix {
	return w.matrix(format, weightOf(cols, Part{Name: name, Rows: rows}))
}

// Table names rows that stay in float32, such as position embeddings.
func (w *Weights) Table(name string, rows, cols int) []float32 {
	return w.vector(weightOf(cols, Part{Name: name, Rows: rows}))
}

// RMSNorm names a norm's gain.
func (w *Weights) RMSNorm(name string, width int, epsilon float32) op.Norm {
	gain := w.vector(weightOf(0, Part{Name: name, Rows: width}))
	return op.Norm{Gain: gain, Epsilon: epsilon}
}

// Vector names a tensor of one dimension.
func (w *Weights) Vector(part Part) []float32 { return w.vector(weightOf(0, part)) }

// Taps names a convolution of each channel by itself.
func (w *Weights) Taps(name string, channels, taps int) []float32 {
	asStored := func(row, stored []float32) { copy(row, stored) }
	return w.vector(weightOf(taps, Part{Name: name, Rows: channels, RowShape: []int{1, taps}, Arrange: asStored}))
}

// A LayerNorm is the weights of an [op.LayerNorm].
type LayerNorm struct {
	norm op.Norm
	bias []float32
}

// LayerNorm names a norm's gain and its bias.
func (w *Weights) LayerNorm(name string, width int, epsilon float32) LayerNorm {
	norm := w.RMSNorm(name, width, epsilon)
	bias := w.vector(weightOf(0, Part{Name: name, Rows: width, Bias: true}).bias())
	return LayerNorm{norm, bias}
}

// Apply returns the operation.
func (n LayerNorm) Apply(out, in op.Buffer) op.LayerNorm {
	return op.LayerNorm{Out: out, In: in, Norm: n.norm, Bias: n.bias}
}

// A Linear is the weights of an [op.MatMul].
type Linear struct {
	norm   op.Norm
	weight *op.Matrix
	bias   []float32
}

// Linear names projections of the same input of cols values. They are stacked, so that
// they run as one product.
func (w *Weights) Linear(cols int, parts ...Part) Linear { return w.linear(weightOf(cols, parts...)) }

// Gated names the two projections of an [op.SwiGLU].
func (w *Weights) Gated(cols int, gate, up Part) Linear {
	source := weightOf(cols, gate, up)
	source.gated = true
	return w.linear(source)
}

// After returns the projection of a normalised input, which is still one operation.
func (l Linear) After(norm op.Norm) Linear {
	l.norm = norm
	return l
}

// Apply returns the operation.
func (l Linear) Apply(mode op.Mode, out, in op.Buffer) op.MatMul {
	return op.MatMul{Out: out, In: in, Norm: l.norm, Weight: l.weight, Bias: l.bias, Mode: mode}
}

func (w *Weights) linear(source Source) Linear {
	l := Linear{weight: w.matrix(w.Format, source)}
	if source.hasBias() {
		l.bias = w.vector(source.bias())
	}
	return l
}

func (w *Weights) matrix(format op.Format, source Source) *op.Matrix {
	m := Matrix{&op.Matrix{Format: format, Rows: source.rows(), Cols: source.cols}, source}
	if w.filled != nil {
		m = w.filled.Matrices[len(w.Matrices)]
	} else {
		w.err = cmp.Or(w.err, source.check(w.tensors))
	}
	w.Matrices = append(w.Matrices, m)
	return m.Matrix
}

func (w *Weights) vector(source Source) []float32 {
	v := Vector{Source: source}
	if w.filled != nil {
		v = w.filled.Vectors[len(w.Vectors)]
	} else {
		w.err = cmp.Or(w.err, source.check(w.tensors))
		if w.err == nil { // a config's word alone is no reason to take memory
			v.Values = make([]float32, source.rows()*source.rowSize())
		}
	}
	w.Vectors = append(w.Vectors, v)
	return v.Values
}

// Bits is the format of most of the weights, not counting embeddings and heads.
func (w *Weights) Bits() op.Format {
	counts := map[op.Format]int{}
	commonest := op.Q4
	for _, o := range w.Program.Ops {
		product, ok := o.(op.MatMul)
		if !ok {
			continue
		}
		m := product.Weight
		counts[m.Format] += m.Rows * m.Cols
		if counts[m.Format] > counts[commonest] {
			commonest = m.Format
		}
	}
	return commonest
}
