package whisper

import (
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A forward is the encoder and the decoder, as stages of one program.
type forward struct {
	op.Program
	convolve op.Stage // takes the spectrogram
	encode   op.Stage // takes the audio's positions, and leaves its keys and values in the cache
	decode   op.Stage // takes the text's positions
	verify   op.Stage // has a row for each read of decode

	x, normed, qkv, query, attended, hidden op.Buffer
}

func record(c checkpoint.WhisperConfig, w *weights) *forward {
	f := &forward{Program: op.Program{Layers: c.DecoderLayers + c.EncoderLayers, Heads: c.Heads, KVHeads: c.Heads, HeadSize: c.Width / c.Heads}}
	f.x = f.Buffer(c.Width) // the residual stream
	f.normed = f.Buffer(c.Width)
	f.qkv = f.Buffer(3 * c.Width)
	f.query = f.Buffer(c.Width)
	f.attended = f.Buffer(c.Width)
	f.hidden = f.Buffer(c.Hidden)
	mel := f.Buffer(inputFrames * c.Mels)
	pair := f.Buffer(2 * c.Width)

	f.convolve = f.Add(
		op.Input{Out: mel},
		w.conv1.Apply(op.GELU, pair, mel),
		op.Overlap{Out: f.qkv, In: pair},
		w.conv2.Apply(op.GELU, f.x, f.qkv),
	)

	f.encode = f.Add(op.Input{Out: f.x, Mode: op.Add})
	for i, l := range w.encoder {
		f.selfAttention(l.attention, c.DecoderLayers+i, true)
		f.mlp(l.mlp)
	}
	f.Add(w.encoderNorm.Apply(f.normed, f.x))
	for i, l := range w.decoder {
		f.Add(l.audio.Apply(op.Store, pair, f.normed), op.Keep{In: pair, Layer: i})
	}
	f.encode.End = len(f.Ops)

	f.decode = f.Add(op.Embed{Out: f.x, Table: w.embedding}, op.Input{Out: f.x, Mode: op.Add})
	for i, l := range w.decoder {
		f.selfAttention(l.self, i, false)
		f.crossAttention(l.cross, i)
		f.mlp(l.mlp)
	}
	f.Add(
		op.Narrow{Out: f.attended, In: f.x},
		w.decoderNorm.Apply(f.normed, f.attended),
		op.Head{In: f.normed, Weight: w.roughHead},
	)
	f.decode.End = len(f.Ops)

	f.verify = f.Add(op.Head{In: f.normed, Weight: w.embedding})
	return f
}

func (f *forward) selfAttention(a attention, layer int, unmasked bool) {
	f.Add(
		a.norm.Apply(f.normed, f.x),
		a.in.Apply(op.Store, f.qkv, f.normed),
		op.Keep{In: f.qkv, Layer: layer},
		op.Attend{Out: f.attended, QKV: f.qkv, Layer: layer, Across: unmasked},
		a.out.Apply(op.Add, f.x, f.attended),
	)
}

func (f *forward) crossAttention(a attention, layer int) {
	f.Add(
		a.norm.Apply(f.normed, f.x),
		a.in.Apply(op.Store, f.query, f.normed),
		op.Attend{Out: f.attended, QKV: f.query, Layer: layer, Across: true},
		a.out.Apply(op.Add, f.x, f.attended),
	)
}

func (f *forward) mlp(m mlp) {
	f.Add(
		m.norm.Apply(f.normed, f.x),
		m.up.Apply(op.GELU, f.hidden, f.normed),
		m.down.Apply(op.Add, f.x, f.hidden),
	)
}
