// Package encoder is a sentence encoder, BERT or MPNet, on the engine's kernels.
//
// The tokens of a few texts are the rows of one batch, with no padding. Each row attends across
// its own text (forward.go), and a text's rows are then pooled into its vector (pool.go).
package encoder

import (
	"cmp"
	"context"
	"errors"

	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A batch has up to batchRows tokens, unless it is one text. More would overflow a core's cache.
const batchRows = 128

// A Model is an encoder on a device. It is safe for concurrent use.
type Model struct {
	// The network is loaded twice, on one copy of the weights. A call of several batches takes
	// Bulk, so that a short one can overtake it between any two operations.
	Short, Bulk *device.Loaded

	config checkpoint.EncoderConfig
	places places
}

// Network returns an encoder's network. The format may be zero.
func Network(source *checkpoint.Encoder, format op.Format) *network.Network {
	return (&Model{config: source.Config}).network(source, format)
}

func (m *Model) network(source *checkpoint.Encoder, format op.Format) *network.Network {
	if _, packed := source.Tensors.(checkpoint.Packed); !packed {
		format = cmp.Or(format, op.Q8)
	}
	return &network.Network{Source: source.Weights, Format: format, Define: func(w *network.Weights) *op.Program {
		m.places = namePlaces(m.config, w)
		return forward(m.config, w)
	}}
}

// Open loads an encoder for texts of up to longest tokens, and converts its weights unless
// they are cached.
func Open(ctx context.Context, source *checkpoint.Encoder, place *device.Device, format op.Format, longest int) (_ *Model, err error) {
	m := &Model{config: source.Config}
	rows := max(batchRows, longest)
	// A text has two tokens or more, and starts a page of its own.
	slots := max(batchRows/2, schedule.Pages(longest)) * op.PageSlots
	limits := op.Limits{Rows: rows, Reads: rows, Context: rows, Length: longest, Slots: slots}
	if m.Short, err = place.Load(ctx, m.network(source, format), limits); err != nil {
		return nil, err
	}
	if m.Bulk, err = place.Load(ctx, m.network(source, format), limits); err != nil {
		return nil, errors.Join(err, m.Short.Close())
	}
	return m, nil
}

// Close fails the work in progress, and frees the encoder. Call it once.
func (m *Model) Close() error { return errors.Join(m.Short.Close(), m.Bulk.Close()) }

// Width is the number of values in a vector.
func (m *Model) Width() int { return m.config.Width }

// Embed returns a vector of length 1 for each text. If they fit in one batch, that is a
// decision for the scheduler.
func (m *Model) Embed(ctx context.Context, texts [][]int32) ([][]float32, error) {
	decision := batchSize(texts) == len(texts)
	lane := m.Bulk.Lane
	if decision {
		lane = m.Short.Lane
	}
	vectors := make([][]float32, 0, len(texts))
	batch := &op.Batch{}
	for len(texts) > 0 {
		size := batchSize(texts)
		m.fill(batch, texts[:size])
		texts = texts[size:]
		// A lease for each batch lets long calls take turns.
		err := lane.Lease(ctx, decision, func(lease *schedule.Lease) error {
			rows, err := lease.Run(batch)
			if err != nil {
				return err
			}
			for _, text := range batch.Groups {
				vectors = append(vectors, pool(m.config.Pooling, rows[text.First:][:text.Rows]))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// batchSize is how many of the first texts make a batch.
func batchSize(texts [][]int32) int {
	rows := 0
	for i, tokens := range texts {
		rows += len(tokens)
		if i > 0 && rows > batchRows {
			return i
		}
	}
	return len(texts)
}

// fill starts each text on a page of its own, so that its bits do not depend on the others.
func (m *Model) fill(b *op.Batch, texts [][]int32) {
	input := b.Input[:0]
	b.Reset()
	slot := 0
	for _, tokens := range texts {
		b.AddUnordered(tokens, slot, op.Source{First: slot, End: slot + len(tokens)})
		input = m.places.appendTo(input, &m.config, len(tokens))
		slot += (len(tokens) + op.PageSlots - 1) / op.PageSlots * op.PageSlots
	}
	b.Input = input
	for row := range b.Tokens {
		b.Reads = append(b.Reads, op.Read{Row: row})
	}
}
