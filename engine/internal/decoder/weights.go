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
	attentionNorm, queryNorm, keyNorm, mlpNorm op.Norm
	qkv, output, gateUp, down                  network.Linear
}

func nameWeights(c checkpoint.Config, w *network.Weights) *weights {
	m := &weights{}
	for i := range c.Layers {
		m.layers = append(m.layers, nameLayer(c, w, fmt.Sprintf("model.layers.%d.", i)))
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

func nameLayer(c checkpoint.Config, w *network.Weights, prefix string) (l layer) {
	part := func(name string, rows int, bias bool) network.Part {
		return network.Part{Name: prefix + name, Rows: rows, Bias: bias}
	}
	queries, keys := c.Heads*c.HeadSize, c.KVHeads*c.HeadSize
	l.attentionNorm = w.RMSNorm(prefix+"input_layernorm", c.Width, c.NormEpsilon)
	l.qkv = w.Linear(c.Width, part("self_attn.q_proj", queries, c.QKVBias), part("self_attn.k_proj", keys, c.QKVBias), part("self_attn.v_proj", keys, c.QKVBias))
	l.output = w.Linear(queries, part("self_attn.o_proj", c.Width, c.OutputBias))
	l.mlpNorm = w.RMSNorm(prefix+"post_attention_layernorm", c.Width, c.NormEpsilon)
	l.gateUp = w.Gated(c.Width, part("mlp.gate_proj", c.Hidden, c.MLPBias), part("mlp.up_proj", c.Hidden, c.MLPBias))
	l.down = w.Linear(c.Hidden, part("mlp.down_proj", c.Width, c.MLPBias))
	if c.QKNorm {
		l.queryNorm = w.RMSNorm(prefix+"self_attn.q_norm", c.HeadSize, c.NormEpsilon)
		l.keyNorm = w.RMSNorm(prefix+"self_attn.k_norm", c.HeadSize, c.NormEpsilon)
	}
	return l
}

// headFormat gives the head 8 bits where it is under a tenth of the weights, since its
// errors go straight into the answer. In a small model it is up to a third of them.
func headFormat(c checkpoint.Config, format op.Format) op.Format {
	rowsInLayers := c.Layers * (2*(c.Heads+c.KVHeads)*c.HeadSize + 3*c.Hidden)
	if 9*c.Vocabulary < rowsInLayers {
		return max(format, op.Q8)
	}
	return format
}
