// Package decoder is the language model: its weights' names, and its forward pass.
// Families differ only by their configuration.
package decoder

import (
	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// Network returns a checkpoint's language model. The format may be zero.
func Network(source *checkpoint.Checkpoint, format op.Format) *network.Network {
	c := source.Config
	return &network.Network{
		Source: source.Weights,
		Format: format,
		Define: func(w *network.Weights) *op.Program { return forward(c, nameWeights(c, w)) },
		Sample: func() *op.Batch { return sampleBatch(source.Tokenizer, c.Context) },
	}
}

func forward(c checkpoint.Config, w *weights) *op.Program {
	p := &op.Program{Layers: c.Layers, Heads: c.Heads, KVHeads: c.KVHeads, HeadSize: c.HeadSize}
	x := p.Buffer(c.Width) // the residual stream
	qkv := p.Buffer((c.Heads + 2*c.KVHeads) * c.HeadSize)
	attended := p.Buffer(c.Heads * c.HeadSize)
	hidden := p.Buffer(c.Hidden)

	p.Add(op.Embed{Out: x, Table: w.embedding})
	for i, l := range w.layers {
		p.Add(l.qkv.After(l.attentionNorm).Apply(op.Store, qkv, x))
		p.Add(op.Rope{QKV: qkv, Layer: i, QNorm: l.queryNorm, KeyNorm: l.keyNorm, Frequencies: c.RopeFrequencies})
		if i == c.Layers-1 {
			// Every token has left its keys and values. The rest is only for those that are read.
			read := p.Buffer(c.Width)
			p.Add(op.Narrow{Out: read, In: x})
			x = read
		}
		p.Add(op.Attend{Out: attended, QKV: qkv, Layer: i, Window: c.Windows[i]})
		p.Add(l.output.Apply(op.Add, x, attended))

		p.Add(l.gateUp.After(l.mlpNorm).Apply(op.SwiGLU, hidden, x))
		p.Add(l.down.Apply(op.Add, x, hidden))
	}
	p.Add(op.Head{In: x, Norm: w.finalNorm, Weight: w.head})
	return p
}
