// Package vision is the eyes of the SmolVLM family: it turns an image into rows that the
// language model reads in place of its tokens' embeddings.
//
//	an image      is resized and cut into tiles of 512 × 512 pixels    tiles.go
//	a tile        is 1,024 patches, which attend to each other         forward.go, tower.go
//	4 × 4 patches are projected to one row, so a tile gives 64
//	the rows      are remembered, under negative token ids             memory.go
package vision

import (
	"context"
	"errors"
	"slices"

	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A Tower is the network on a device. It is safe for concurrent use.
type Tower struct {
	*device.Loaded
	Config  checkpoint.VisionConfig
	width   int // of a row that it gives
	forward *forward

	// For whoever has the lane's lease.
	batch    op.Batch
	shuffled []float32 // [place in a square][token][Config.Width]
}

// Network returns a checkpoint's tower, for a decoder of that format, which may be zero.
func Network(source *checkpoint.Checkpoint, format op.Format) *network.Network {
	return (&Tower{}).network(source, format)
}

func (t *Tower) network(source *checkpoint.Checkpoint, format op.Format) *network.Network {
	// Fewer than 8 bits would be no faster on a thousand rows, and far less right.
	format = max(format, op.Q8)
	if _, packed := source.Tensors.(checkpoint.Packed); packed {
		format = 0
	}
	return &network.Network{Source: source.Vision.Weights, Format: format, Define: func(w *network.Weights) *op.Program {
		t.forward = record(source.Vision.Config, source.Config.Width, w)
		return &t.forward.Program
	}}
}

// Open loads a checkpoint's tower, and converts its weights unless they are cached.
func Open(ctx context.Context, source *checkpoint.Checkpoint, place *device.Device, format op.Format) (_ *Tower, err error) {
	t := &Tower{Config: source.Vision.Config, width: source.Config.Width}
	patches := t.Config.Patches()
	limits := op.Limits{Rows: patches, Reads: patches, Context: patches, Length: patches, Slots: schedule.Pages(patches) * op.PageSlots}
	t.Loaded, err = place.Load(ctx, t.network(source, format), limits)
	if refusal, ok := errors.AsType[*op.FitError](err); ok {
		refusal.Slots = 0 // no option sets the tower's cache
	}
	return t, err
}

// encode appends the rows of a tile, which is given as [patch][pixel]. It gives way to decisions.
func (t *Tower) encode(ctx context.Context, rows, tile []float32) ([]float32, error) {
	err := t.Lane.Lease(ctx, false, func(lease *schedule.Lease) error {
		c, f := &t.Config, t.forward
		if _, err := t.run(lease, f.embed, c.Patches(), tile); err != nil {
			return err
		}
		patches, err := t.run(lease, f.encode, c.Patches(), f.positions)
		if err != nil {
			return err
		}
		t.shuffle(patches)
		var tokens []op.Result
		size := c.Tokens() * c.Width
		for place, stage := range f.connect {
			if tokens, err = t.run(lease, stage, c.Tokens(), t.shuffled[place*size:][:size]); err != nil {
				return err
			}
		}
		for _, token := range tokens {
			rows = append(rows, token.Row...)
		}
		return nil
	})
	return rows, err
}

// run makes a pass over so many rows, and returns them if the stage has an output.
func (t *Tower) run(lease *schedule.Lease, stage op.Stage, rows int, input []float32) ([]op.Result, error) {
	b := &t.batch
	b.Reset()
	b.AddUnordered(make([]int32, rows), 0, op.Source{End: rows})
	b.Stage = stage
	b.Input = input
	if _, ok := t.forward.OutputOf(stage); ok {
		for row := range rows {
			b.Reads = append(b.Reads, op.Read{Row: row})
		}
	}
	return lease.Run(b)
}

// shuffle sorts the patches by their place in a square, and then by the square.
func (t *Tower) shuffle(patches []op.Result) {
	c := &t.Config
	t.shuffled = slices.Grow(t.shuffled[:0], len(patches)*c.Width)[:len(patches)*c.Width]
	for i, patch := range patches {
		y, x := i/c.Side(), i%c.Side()
		place := y%c.Shuffle*c.Shuffle + x%c.Shuffle
		square := y/c.Shuffle*(c.Side()/c.Shuffle) + x/c.Shuffle
		copy(t.shuffled[(place*c.Tokens()+square)*c.Width:], patch.Row)
	}
}
