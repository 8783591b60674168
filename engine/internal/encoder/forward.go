package encoder

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// attentionNames are the modules of a layer's attention, which the families name differently.
var attentionNames = map[string]struct{ query, key, value, output, norm string }{
	checkpoint.BERT:  {"self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"},
	checkpoint.MPNet: {"attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"},
}

// forward gives a row for each token, from a batch whose input is the embeddings of their positions.
func forward(c checkpoint.EncoderConfig, w *network.Weights) *op.Program {
	// Each layer's keys and values replace those of the layer before.
	p := &op.Program{Layers: 1, Heads: c.Heads, KVHeads: c.Heads, HeadSize: c.Width / c.Heads}
	x, y := p.Buffer(c.Width), p.Buffer(c.Width) // the residual stream, which each norm moves to the other
	qkv, attended, hidden := p.Buffer(3*c.Width), p.Buffer(c.Width), p.Buffer(c.Hidden)
	norm := func(name string) network.LayerNorm { return w.LayerNorm(name, c.Width, c.NormEpsilon) }

	var bias []float32
	if c.Family == checkpoint.MPNet {
		bias = biasByDistance(w.Table("encoder.relative_attention_bias", buckets, c.Heads))
	}
	p.Add(op.Embed{Out: y, Table: w.Embedding(w.Format, "embeddings.word_embeddings", c.Vocabulary, c.Width)})
	p.Add(op.Input{Out: y, Mode: op.Add})
	p.Add(norm("embeddings.LayerNorm").Apply(x, y))
	for i := range c.Layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		part := func(name string, rows int) network.Part {
			return network.Part{Name: layer + name, Rows: rows, Bias: true}
		}
		attention := func(name string) network.Part { return part("attention."+name, c.Width) }
		names := attentionNames[c.Family]

		p.Add(w.Linear(c.Width, attention(names.query), attention(names.key), attention(names.value)).Apply(op.Store, qkv, x))
		p.Add(op.Keep{In: qkv})
		p.Add(op.Attend{Out: attended, QKV: qkv, Across: true, Bias: bias})
		p.Add(w.Linear(c.Width, attention(names.output)).Apply(op.Add, x, attended))
		p.Add(norm(layer+"attention."+names.norm).Apply(y, x))

		p.Add(w.Linear(c.Width, part("intermediate.dense", c.Hidden)).Apply(op.GELU, hidden, y))
		p.Add(w.Linear(c.Hidden, part("output.dense", c.Width)).Apply(op.Add, y, hidden))
		p.Add(norm(layer+"output.LayerNorm").Apply(x, y))
	}
	p.Add(op.Output{In: x})
	return p
}

// places is what is added to a token's embedding for its place in the text.
type places struct {
	positions []float32 // [position][Width]
	types     []float32 // [type][Width], or none
}

func namePlaces(c checkpoint.EncoderConfig, w *network.Weights) (p places) {
	p.positions = w.Table("embeddings.position_embeddings", c.Positions, c.Width)
	if c.Family == checkpoint.BERT {
		p.types = w.Table("embeddings.token_type_embeddings", c.TokenTypes, c.Width)
	}
	return p
}

// appendTo adds the rows of a text to a batch's input. Every token is of the first type.
func (p places) appendTo(input []float32, c *checkpoint.EncoderConfig, tokens int) []float32 {
	start := len(input)
	input = append(input, p.positions[c.FirstPosition()*c.Width:][:tokens*c.Width]...)
	if p.types != nil {
		for row := range slices.Chunk(input[start:], c.Width) {
			addScaled(row, p.types[:c.Width], 1)
		}
	}
	return input
}

// MPNet learns a bias for each head and each of 32 buckets of distance. Half the buckets are
// for keys after the query. In each half, eight are the distances 0 to 7, and the rest
// start at 8 × √2ⁿ.
const (
	buckets      = 32
	exactBuckets = 8
	reach        = 91 // the last bucket's start
)

// biasByDistance turns [bucket][head] into the Bias of an [op.Attend].
func biasByDistance(table []float32) (bias []float32) {
	heads := len(table) / buckets
	for head := range heads {
		for distance := -reach; distance <= reach; distance++ {
			bias = append(bias, table[bucketOf(distance)*heads+head])
		}
	}
	return bias
}

func bucketOf(distance int) int {
	bucket := max(distance, -distance)
	if bucket >= exactBuckets {
		steps := bits.Len(uint(distance*distance/(exactBuckets*exactBuckets))) - 1 // of √2
		bucket = exactBuckets + steps
	}
	if distance > 0 {
		bucket += buckets / 2
	}
	return bucket
}
