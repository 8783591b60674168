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
	p := &pass{c: c, Program: &op.Program{Heads: c.Heads, KVHeads: c.KVHeads, HeadSize: c.HeadSize}, scratch: map[string]op.Buffer{}}
	p.x = p.Buffer(c.Width)

	p.Add(op.Embed{Out: p.x, Table: w.embedding, Scale: c.EmbeddingScale})
	for i, l := range w.layers {
		switch c.Mixer(i) {
		case checkpoint.Attention:
			p.attention(i, &l)
		case checkpoint.ShortConv:
			p.shortConv(i, &l)
		case checkpoint.Delta:
			p.delta(i, &l)
		}
		p.mlp(&l)
	}
	p.Add(op.Head{In: p.x, Norm: w.finalNorm, Weight: w.head})
	return p.Program
}

// A pass is a program that is being recorded.
type pass struct {
	*op.Program
	c       checkpoint.Config
	x       op.Buffer // the residual stream
	scratch map[string]op.Buffer
}

func (p *pass) attention(i int, l *layer) {
	qkv := p.buffer("qkv", (p.Heads+2*p.KVHeads)*p.HeadSize)
	attended := p.buffer("attended", p.Heads*p.HeadSize)
	cached := p.Layers // only the layers with attention have keys and values
	p.Layers++

	p.Add(l.in.After(l.mixerNorm).Apply(op.Store, qkv, p.x))
	p.Add(op.Rope{QKV: qkv, Layer: cached, QNorm: l.queryNorm, KeyNorm: l.keyNorm, Frequencies: frequencies(p.c, i)})
	p.narrowInLast(i)
	p.Add(op.Attend{Out: attended, QKV: qkv, Layer: cached, Window: p.c.Windows[i]})
	if p.c.AttentionGate {
		p.Add(l.gate.After(l.mixerNorm).Apply(op.Gate, attended, p.x))
	}
	p.addResidual(l.out, attended, l.postMixerNorm)
}

func (p *pass) shortConv(i int, l *layer) {
	bcx := p.buffer("bcx", 3*p.c.Width)
	mixed := p.buffer("mixed", p.c.Width)

	p.Add(l.in.After(l.mixerNorm).Apply(op.Store, bcx, p.x))
	p.Add(op.ShortConv{Out: mixed, In: bcx, Taps: l.taps})
	p.addResidual(l.out, mixed, l.postMixerNorm)
	p.narrowInLast(i)
}

func (p *pass) delta(i int, l *layer) {
	shape := p.c.Delta
	qkvbaz := p.buffer("qkvbaz", shape.InWidth())
	mixed := p.buffer("mixed", shape.OutWidth())

	p.Add(l.in.After(l.mixerNorm).Apply(op.Store, qkvbaz, p.x))
	p.Add(op.Delta{Out: mixed, In: qkvbaz, DeltaShape: shape, Taps: l.taps, LogRate: l.logRate, StepBias: l.stepBias, Norm: l.deltaNorm})
	p.addResidual(l.out, mixed, l.postMixerNorm)
	p.narrowInLast(i)
}

func (p *pass) mlp(l *layer) {
	hidden := p.buffer("hidden", p.c.Hidden)
	activation := op.SwiGLU
	if p.c.GeGLU {
		activation = op.GeGLU
	}
	p.Add(l.gateUp.After(l.mlpNorm).Apply(activation, hidden, p.x))
	p.addResidual(l.down, hidden, l.postMLPNorm)
}

// addResidual adds a block's last projection to the stream, through the norm if there is one.
func (p *pass) addResidual(projection network.Linear, in op.Buffer, norm op.Norm) {
	if !p.c.PostNorms {
		p.Add(projection.Apply(op.Add, p.x, in))
		return
	}
	projected := p.buffer("projected", p.c.Width)
	p.Add(projection.Apply(op.Store, projected, in))
	p.Add(op.AddNorm{Out: p.x, In: projected, Norm: norm})
}

// narrowInLast is called once each token has left in the cache what later ones need of it. What
// remains of the last layer is only for the tokens that are read.
func (p *pass) narrowInLast(layer int) {
	if layer == p.c.Layers-1 {
		read := p.Buffer(p.c.Width)
		p.Add(op.Narrow{Out: read, In: p.x})
		p.x = read
	}
}

// buffer returns the one of this name, which all layers share.
func (p *pass) buffer(name string, width int) op.Buffer {
	if _, made := p.scratch[name]; !made {
		p.scratch[name] = p.Buffer(width)
	}
	return p.scratch[name]
}
