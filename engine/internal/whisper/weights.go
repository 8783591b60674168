package whisper

import (
	"fmt"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

type weights struct {
	conv1, conv2                  network.Linear
	encoder                       []encoderLayer
	decoder                       []decoderLayer
	encoderNorm, decoderNorm      network.LayerNorm
	embedding                     *op.Matrix // and the head
	roughHead                     *op.Matrix
	audioPositions, textPositions []float32 // [position][Width]
}

type encoderLayer struct {
	attention attention
	mlp       mlp
}

type decoderLayer struct {
	self, cross attention
	mlp         mlp
	audio       network.Linear // makes cross's keys and values
}

type attention struct {
	norm    network.LayerNorm
	in, out network.Linear // in makes queries, and then any keys and values
}

type mlp struct {
	norm     network.LayerNorm
	up, down network.Linear
}

// Each position of the encoder stands for two frames of the spectrogram. Its row of
// input holds them and one more on each side, which is all that conv1 needs for both.
const inputFrames = 4

type namer struct {
	*network.Weights
	checkpoint.WhisperConfig
}

func (n namer) weights() *weights {
	const encoder, decoder = "model.encoder.", "model.decoder."
	w := &weights{
		conv1:          n.Linear(inputFrames*n.Mels, n.convolution(encoder+"conv1", n.Mels, 0), n.convolution(encoder+"conv1", n.Mels, 1)),
		conv2:          n.Linear(taps*n.Width, n.convolution(encoder+"conv2", n.Width, 0)),
		audioPositions: n.Table(encoder+"embed_positions", maxPositions, n.Width),
		encoderNorm:    n.norm(encoder + "layer_norm"),
		embedding:      n.Embedding(op.Q8, decoder+"embed_tokens", n.Vocabulary, n.Width),
		roughHead:      n.Embedding(op.Q4, decoder+"embed_tokens", n.Vocabulary, n.Width),
		textPositions:  n.Table(decoder+"embed_positions", n.Context, n.Width),
		decoderNorm:    n.norm(decoder + "layer_norm"),
	}
	for i := range n.EncoderLayers {
		layer := fmt.Sprintf("%slayers.%d.", encoder, i)
		w.encoder = append(w.encoder, encoderLayer{
			attention: n.attention(layer+"self_attn", "q", "k", "v"),
			mlp:       n.mlp(layer),
		})
	}
	for i := range n.DecoderLayers {
		layer := fmt.Sprintf("%slayers.%d.", decoder, i)
		w.decoder = append(w.decoder, decoderLayer{
			self:  n.attention(layer+"self_attn", "q", "k", "v"),
			cross: n.attention(layer+"encoder_attn", "q"),
			mlp:   n.mlp(layer),
			audio: n.projections(layer+"encoder_attn", "k", "v"),
		})
	}
	return w
}

func (n namer) attention(name string, inputs ...string) attention {
	return attention{norm: n.norm(name + "_layer_norm"), in: n.projections(name, inputs...), out: n.projections(name, "out")}
}

func (n namer) projections(attention string, kinds ...string) network.Linear {
	var parts []network.Part
	for _, kind := range kinds {
		parts = append(parts, network.Part{Name: attention + "." + kind + "_proj", Rows: n.Width, Bias: kind != "k"})
	}
	return n.Linear(n.Width, parts...)
}

func (n namer) mlp(layer string) mlp {
	return mlp{
		norm: n.norm(layer + "final_layer_norm"),
		up:   n.Linear(n.Width, network.Part{Name: layer + "fc1", Rows: n.Hidden, Bias: true}),
		down: n.Linear(n.Hidden, network.Part{Name: layer + "fc2", Rows: n.Width, Bias: true}),
	}
}

func (n namer) norm(name string) network.LayerNorm { return n.LayerNorm(name, n.Width, 1e-5) }

// taps is how many frames a convolution sees.
const taps = 3

// convolution is stored as [out][channel][tap]. It becomes a matrix over frames that lie
// side by side, of which its first tap meets the given one.
func (n namer) convolution(name string, channels, firstFrame int) network.Part {
	arrange := func(row, stored []float32) {
		for i, value := range stored {
			channel, tap := i/taps, i%taps
			row[(firstFrame+tap)*channels+channel] = value
		}
	}
	return network.Part{Name: name, Rows: n.Width, Bias: true, RowShape: []int{channels, taps}, Arrange: arrange}
}
