// Package network is how a network tells the engine about itself: the names of its
// weights, and its forward pass. Converting, caching, budgeting and loading are then
// the same for all of them.
//
// This is a whole network, which embeds tokens and projects them:
//
//	n := &network.Network{Source: source, Define: func(w *network.Weights) *op.Program {
//		table := w.Embedding(w.Format, "embeddings", vocabulary, width)
//		dense := w.Linear(width, network.Part{Name: "dense", Rows: size, Bias: true})
//
//		p := &op.Program{}
//		x, y := p.Buffer(width), p.Buffer(size)
//		p.Add(op.Embed{Out: x, Table: table}, dense.Apply(op.Store, y, x), op.Output{In: y})
//		return p
//	}}
//
// It reads the tensors embeddings.weight, dense.weight and dense.bias. Package device
// loads it, and gives a lane on which to run its batches.
package network

import (
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A Network is all that the engine needs to load one.
type Network struct {
	Source checkpoint.Weights
	// Format is the one that the weights should have. Zero leaves it to the source.
	Format op.Format
	// Define names the weights, and records the forward pass. Packed files hold the
	// weights in the order that it names them, so that order must never change.
	//
	// It is called more than once, mostly for shapes alone. The last call of a load is
	// given the weights that will run.
	Define func(*Weights) *op.Program
	// Sample returns typical input that reads every row, from which the quantiser learns
	// which columns matter. It may be nil, and then all matter alike.
	Sample func() *op.Batch
}

// Layout returns the weights' shapes, with no values yet. The error names the first
// tensor that the source lacks, or has in another shape.
func (n *Network) Layout(format op.Format) (*Weights, error) {
	w := &Weights{Format: format, tensors: n.Source.Tensors}
	w.Program = n.Define(w)
	w.tensors = nil // the weights outlive the files
	return w, w.err
}

// Bind records the forward pass on weights that were laid out, and filled in, before.
// They may be another user's, of the same source.
func (n *Network) Bind(filled *Weights) *op.Program {
	return n.Define(&Weights{Format: filled.Format, filled: filled})
}
