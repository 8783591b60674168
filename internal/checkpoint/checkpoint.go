// Package checkpoint describes a model as its files give it, whatever their format.
// Package models makes one and package engine runs it.
package checkpoint

import (
	"context"
	"io"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/op"
)

// A Checkpoint is an opened language model.
type Checkpoint struct {
	Weights
	Config    Config
	Tokenizer Tokenizer
	Vision    *Vision // nil if it reads only text
	// Preface returns what a packed file of the model has before such bodies: the decoder's, and
	// then any tower's. It is nil if the weights are random.
	Preface func(...Body) ([]byte, error)
}

// Weights are the tensors of any one network, with what it takes to cache their
// conversion. Close the Tensors when done with them.
type Weights struct {
	Tensors Tensors
	// Origin says where the weights are kept, and stays the same when they are changed
	// there. It names their place in the cache, and is empty if they are random.
	Origin string
	// Part tells a second network in the same files from the first, whose Part is empty.
	Part string
	// Identity changes whenever the weights or their config may have. It is found
	// without reading the weights.
	Identity string

	// Verify is called before the weights are converted. It is nil if there is
	// nothing to convert them from.
	Verify Verifier
	// Digests are the hashes that Verify holds the files to. It is empty if there are none.
	Digests string
	// Modified is when one of the files was last written.
	Modified time.Time
}

// A Verifier reads a model's weights, and returns an error if it can tell that they
// are not what they should be. Progress may be nil.
type Verifier func(ctx context.Context, progress func(sapwood.Progress)) error

// Run calls v, unless it is nil.
func (v Verifier) Run(ctx context.Context, progress func(sapwood.Progress)) error {
	if v == nil {
		return nil
	}
	return v(ctx, progress)
}

// Config is all that tells one model of the Llama kind from another. A new field
// goes at the end, and its zero value must mean what the models before it do.
type Config struct {
	Family     string // for people to read; no code depends on it
	Layers     int
	Width      int // of the residual stream
	Hidden     int // of the MLP
	Heads      int
	KVHeads    int // divides Heads
	HeadSize   int // even; not always Width / Heads
	Vocabulary int // rows of the embedding; no token's id is past them
	Context    int // the longest sequence that the model was made for

	NormEpsilon float32
	// RopeFrequencies has HeadSize/2 angles, in radians a position, with any
	// scaling applied.
	RopeFrequencies []float32
	// Windows says for each layer how many tokens a token sees, itself
	// included. Zero is all of them.
	Windows []int

	TiedHead   bool // the output head is the embedding
	QKVBias    bool
	OutputBias bool // on attention's output projection
	MLPBias    bool
	QKNorm     bool // queries and keys are RMS-normalised, head by head
}

// Tensors reads weights by their names in transformers, such as
// "model.layers.0.mlp.up_proj.weight". It is safe for concurrent use.
type Tensors interface {
	// Check returns an error that names the tensor unless it exists, holds
	// floats and has this shape.
	Check(name string, shape ...int) error
	// Read fills dst with a tensor's row-major values, from the offset'th on.
	Read(name string, offset int, dst []float32) error
	Close() error
}

// Quantised is Tensors of which some have already been rounded to a few bits.
type Quantised interface {
	Tensors
	// HasGrids reports whether a tensor's values lie, 32 in a row, on even grids
	// of sixteen levels.
	HasGrids(name string) bool
	// ReadGrids fills dst with such a tensor's grids, from the offset'th on.
	ReadGrids(name string, offset int, dst []Grid) error
}

// A Grid is the values Base + Step × level, for the levels 0 to 15.
type Grid struct{ Base, Step float32 }

// PackedMagic starts every packed file.
const PackedMagic = "SAPWOOD\x00"

// Packed is Tensors that are in the kernels' formats already, and can be read only
// as a whole. They have no names, so Check passes.
type Packed interface {
	Tensors
	Body() (Body, io.ReaderAt)
}

// A Body describes a packed file's weights, which package engine lays out.
type Body struct {
	Formats  []op.Format // of each matrix
	Size     int64       // bytes
	Checksum uint32
}

// A Tokenizer turns prompts into token ids, and ids into bytes. It is safe for
// concurrent use.
type Tokenizer interface {
	// Encode returns the prompt's tokens, with exactly the BOS that the model
	// wants, and how each completion tokenises together with the prompt.
	Encode(prompt sapwood.Prompt, completions []string) ([]int32, []Joined, error)
	// Piece returns a token's raw bytes. A control token has none, nor has an
	// id that the vocabulary lacks.
	Piece(id int32) string
	Marks() Marks
}

// Joined is the tokens of prompt + completion: prompt[:Shared], then Tail.
// Shared is as large as it can be.
type Joined struct {
	Shared int
	Tail   []int32
}

// Marks are the tokens with a meaning for the engine.
type Marks struct {
	Start     int32   // what a token with nothing before it follows: BOS, or else EOS
	EndOfTurn int32   // what ends the assistant's message
	Stops     []int32 // every token that ends a reply, EndOfTurn among them
}
