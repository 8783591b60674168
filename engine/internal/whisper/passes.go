package whisper

import (
	"context"
	"math"

	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/op"
)

// Whisper was trained on sound that silence pads to 30 s. Without that silence it
// mishears, and says everything again and again. But the keys and values of the
// silence hardly depend on the sound before it. So they are computed once, after a
// stand-in, and a short window attends to them as if they were its own.
//
// Each layer of the cache holds that silence, by position; a window; and the text.
const (
	windowSlot = (maxPositions + op.PageSlots - 1) / op.PageSlots * op.PageSlots
	textSlot   = 2 * windowSlot
)

// noTokens are the tokens of the encoder's rows, which have only their input.
var noTokens [maxPositions]int32

// A hearing is the passes over one window of sound.
type hearing struct {
	*Model
	lease *schedule.Lease
	audio op.Source // what the encoder and the decoder attend across
}

func (m *Model) encodeSilence(ctx context.Context) error {
	buzz := make([]float32, Rate/2) // as loud as speech, since the loudest sound sets the level of silence
	for i := range buzz {
		buzz[i] = float32(0.2 * (float64(i%128)/64 - 1) * math.Sin(math.Pi*float64(i)/float64(len(buzz))))
	}
	return m.hear(ctx, buzz, maxPositions, windowSlot-maxPositions, func(hearing) error { return nil })
}

// hear encodes some positions of sound into the slots from firstSlot on, and then calls
// decode. The slots before them make up the rest of a full window.
func (m *Model) hear(ctx context.Context, samples []float32, positions, firstSlot int, decode func(hearing) error) error {
	m.spectrogram.analyse(samples)
	m.melRows = m.spectrogram.appendRows(m.melRows[:0], positions)
	end := firstSlot + positions
	return m.Lane.Lease(ctx, false, func(lease *schedule.Lease) error {
		h := hearing{Model: m, lease: lease, audio: op.Source{First: end - maxPositions, End: end}}
		if err := h.encode(positions, firstSlot); err != nil {
			return err
		}
		return decode(h)
	})
}

func (h hearing) encode(positions, firstSlot int) error {
	b := &h.batch
	b.Reset()
	b.AddUnordered(noTokens[:positions], firstSlot, h.audio)
	b.Stage = h.forward.convolve
	b.Input = h.melRows
	if _, err := h.lease.Run(b); err != nil {
		return err
	}
	b.Stage = h.forward.encode
	b.Input = h.weights.audioPositions[:positions*h.source.Width]
	_, err := h.lease.Run(b)
	return err
}

// feed runs a stage of the decoder on tokens that follow so many others.
func (h hearing) feed(stage op.Stage, before int, tokens []int32, reads []op.Read) ([]op.Result, error) {
	b := &h.batch
	b.Reset()
	b.AddSequence(tokens, textSlot+before, h.textSlots[:before], h.audio)
	b.Reads = append(b.Reads, reads...)
	b.Stage = stage
	b.Input = h.weights.textPositions[before*h.source.Width:][:len(tokens)*h.source.Width]
	return h.lease.Run(b)
}
