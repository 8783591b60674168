package decoder

import (
	"fmt"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

type weights struct {
	embedding, head *op.Matrix
	layers          []layer
	finalNorm       op.Norm
}

type layer struct {
	mixerNorm, mlpNorm         op.Norm
	postMixerNorm, postMLPNorm op.Norm
	in, out                    network.Linear // of the mixer
	gateUp, down               network.Linear

	queryNorm, keyNorm op.Norm // of attention
	gate               network.Linear

	taps              []float32 // of a convolution
	logRate, stepBias []float32 // of a delta rule
	deltaNorm         op.Norm
}

func nameWeights(c checkpoint.Config, w *network.Weights) *weights {
	m := &weights{}
	for i := range c.Layers {
		m.layers = append(m.layers, namer{c, w, fmt.Sprintf("model.layers.%d.", i)}.layer(c.Mixer(i)))
	}
	m.finalNorm = w.RMSNorm("model.norm", c.Width, c.NormEpsilon)
	if c.TiedHead {
		m.head = w.Embedding(headFormat(c, w.Format), "model.embed_tokens", c.Vocabulary, c.Width)
		m.embedding = m.head
	} else {
		m.head = w.Embedding(headFormat(c, w.Format), "lm_head", c.Vocabulary, c.Width)
		m.embedding = w.Embedding(w.Format, "model.embed_tokens", c.Vocabulary, c.Width)
	}
	return m
}

// A namer names the weights of one layer.
type namer struct {
	c      checkpoint.Config
	w      *network.Weights
	prefix string
}

func (n namer) layer(mixer checkpoint.Mixer) (l layer) {
	c := n.c
	l.mixerNorm = n.norm("input_layernorm", c.Width)
	switch mixer {
	case checkpoint.Attention:
		n.attention(&l)
	case checkpoint.ShortConv:
		n.shortConv(&l)
	case checkpoint.Delta:
		n.delta(&l)
	}
	if c.PostNorms {
		l.postMixerNorm = n.norm("post_attention_layernorm", c.Width)
		l.mlpNorm = n.norm("pre_feedforward_layernorm", c.Width)
		l.postMLPNorm = n.norm("post_feedforward_layernorm", c.Width)
	} else {
		l.mlpNorm = n.norm("post_attention_layernorm", c.Width)
	}
	l.gateUp = n.w.Gated(c.Width, n.part("mlp.gate_proj", c.Hidden, c.MLPBias), n.part("mlp.up_proj", c.Hidden, c.MLPBias))
	l.down = n.w.Linear(c.Hidden, n.part("mlp.down_proj", c.Width, c.MLPBias))
	if c.QKNorm && mixer == checkpoint.Attention { // last, as packed files have them
		l.queryNorm = n.headNorm("self_attn.q_norm", c.QueryScale)
		l.keyNorm = n.headNorm("self_attn.k_norm", 0)
	}
	return l
}

func (n namer) attention(l *layer) {
	c := n.c
	stride := c.HeadSize
	if c.AttentionGate {
		stride *= 2 // each head of q_proj has its queries, and then their gates
	}
	queries := n.heads("self_attn.q_proj", c.Heads, stride)
	keys := n.heads("self_attn.k_proj", c.KVHeads, c.HeadSize)
	l.in = n.w.Linear(c.Width, queries, keys, n.part("self_attn.v_proj", keys.Rows, c.QKVBias))
	if c.AttentionGate {
		gates := queries
		gates.StoredRow = func(row int) int { return row/c.HeadSize*stride + c.HeadSize + row%c.HeadSize }
		l.gate = n.w.Linear(c.Width, gates)
	}
	l.out = n.w.Linear(queries.Rows, n.part("self_attn.o_proj", c.Width, c.OutputBias))
}

func (n namer) shortConv(l *layer) {
	width := n.c.Width
	l.in = n.w.Linear(width, n.part("conv.in_proj", 3*width, false))
	l.taps = n.w.Taps(n.prefix+"conv.conv", width, n.c.Taps)
	l.out = n.w.Linear(width, n.part("conv.out_proj", width, false))
}

func (n namer) delta(l *layer) {
	n.prefix += "linear_attn."
	d := n.c.Delta
	l.in = n.w.Linear(n.c.Width, n.part("in_proj_qkv", d.Channels(), false),
		n.part("in_proj_b", d.ValueHeads, false), n.part("in_proj_a", d.ValueHeads, false), n.part("in_proj_z", d.OutWidth(), false))
	l.taps = n.w.Taps(n.prefix+"conv1d", d.Channels(), n.c.Taps)
	l.logRate = n.w.Vector(network.Part{Name: n.prefix + "A_log", Rows: d.ValueHeads, Bare: true})
	l.stepBias = n.w.Vector(network.Part{Name: n.prefix + "dt_bias", Rows: d.ValueHeads, Bare: true})
	l.deltaNorm = n.norm("norm", d.ValueSize)
	l.out = n.w.Linear(d.OutWidth(), n.part("out_proj", n.c.Width, false))
}

func (n namer) part(name string, rows int, bias bool) network.Part {
	return network.Part{Name: n.prefix + name, Rows: rows, Bias: bias}
}

func (n namer) norm(name string, width int) op.Norm {
	return n.w.RMSNorm(n.prefix+name, width, n.c.NormEpsilon)
}

// heads is the part for heads of queries or keys that are stored stride rows apart, in the rope's order.
func (n namer) heads(name string, count, stride int) network.Part {
	size := n.c.HeadSize
	part := n.part(name, count*size, n.c.QKVBias)
	if stride != size || 2*len(n.c.RopeFrequencies) != size {
		part.StoredRows = count * stride
		part.StoredRow = func(row int) int { return row/size*stride + ropeOrder(n.c, row%size) }
	}
	return part
}

func (n namer) headNorm(name string, scale float32) op.Norm {
	gain := n.heads(name, 1, n.c.HeadSize)
	gain.Scale = scale
	return op.Norm{Gain: n.w.Vector(gain), Epsilon: n.c.NormEpsilon}
}

// headFormat gives the head 8 bits where it is under a tenth of the weights, since its
// errors go straight into the answer. In a small model it is up to a third of them.
func headFormat(c checkpoint.Config, format op.Format) op.Format {
	if 9*c.Vocabulary < c.LayerRows() {
		return max(format, op.Q8)
	}
	return format
}
