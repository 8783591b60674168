package vision

import (
	"fmt"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A forward is the tower and the connector, as stages of one program.
type forward struct {
	op.Program
	positions []float32 // [patch][Width]

	embed  op.Stage // takes the pixels of each patch
	encode op.Stage // takes the positions, and gives a row for each patch
	// The pixel shuffle lays a square of patches end to end, and the connector projects that to a
	// token. Here each place in the square is a stage, which adds its share of the projection, so
	// that no buffer need be that wide. The last gives a row for each token.
	connect []op.Stage
}

// record names the weights and records the pass, for a decoder of some width.
func record(c checkpoint.VisionConfig, tokenWidth int, w *network.Weights) *forward {
	// Each layer's keys and values replace those of the layer before.
	f := &forward{Program: op.Program{Layers: 1, Heads: c.Heads, KVHeads: c.Heads, HeadSize: c.Width / c.Heads}}
	pixels := f.Buffer(channels * c.PatchSize * c.PatchSize)
	x := f.Buffer(c.Width) // the residual stream
	normed := f.Buffer(c.Width)
	qkv := f.Buffer(3 * c.Width)
	attended := f.Buffer(c.Width)
	hidden := f.Buffer(c.Hidden)
	tokens := f.Buffer(tokenWidth)

	const tower = "model.vision_model."
	convolution := network.Part{
		Name: tower + "embeddings.patch_embedding", Rows: c.Width, Bias: true,
		RowShape: []int{channels, c.PatchSize, c.PatchSize}, Arrange: func(row, stored []float32) { copy(row, stored) },
	}
	f.embed = f.Add(op.Input{Out: pixels}, w.Linear(f.Widths[pixels], convolution).Apply(op.Store, x, pixels))

	f.positions = w.Table(tower+"embeddings.position_embedding", c.Patches(), c.Width)
	f.encode = f.Add(op.Input{Out: x, Mode: op.Add})
	for i := range c.Layers {
		layer := fmt.Sprintf("%sencoder.layers.%d.", tower, i)
		part := func(name string, rows int) network.Part {
			return network.Part{Name: layer + name, Rows: rows, Bias: true}
		}
		attention := func(name string) network.Part { return part("self_attn."+name, c.Width) }
		f.Add(
			w.LayerNorm(layer+"layer_norm1", c.Width, c.NormEpsilon).Apply(normed, x),
			w.Linear(c.Width, attention("q_proj"), attention("k_proj"), attention("v_proj")).Apply(op.Store, qkv, normed),
			op.Keep{In: qkv},
			op.Attend{Out: attended, QKV: qkv, Across: true},
			w.Linear(c.Width, attention("out_proj")).Apply(op.Add, x, attended),

			w.LayerNorm(layer+"layer_norm2", c.Width, c.NormEpsilon).Apply(normed, x),
			w.Linear(c.Width, part("mlp.fc1", c.Hidden)).Apply(op.GELUTanh, hidden, normed),
			w.Linear(c.Hidden, part("mlp.fc2", c.Width)).Apply(op.Add, x, hidden),
		)
	}
	f.Add(w.LayerNorm(tower+"post_layernorm", c.Width, c.NormEpsilon).Apply(normed, x), op.Output{In: normed})
	f.encode.End = len(f.Ops)

	places := c.Shuffle * c.Shuffle
	mode := op.Store
	for place := range places {
		share := network.Part{
			Name: "model.connector.modality_projection.proj", Rows: tokenWidth,
			RowShape: []int{places * c.Width}, Arrange: func(row, stored []float32) { copy(row, stored[place*c.Width:]) },
		}
		f.connect = append(f.connect, f.Add(op.Input{Out: normed}, w.Linear(c.Width, share).Apply(mode, tokens, normed)))
		mode = op.Add
	}
	f.connect[places-1].End = f.Add(op.Output{In: tokens}).End
	return f
}
