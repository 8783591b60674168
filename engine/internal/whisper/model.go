// Package whisper is OpenAI's recogniser of speech, on the engine's kernels. It
// hears up to 30 s at a time, and decodes greedily without timestamps.
//
// Three seconds of sound become 300 frames of a spectrogram (mel.go). With half a second
// more, those are 175 positions, which the encoder turns into keys and values
// (passes.go). The decoder is fed <|startoftranscript|><|en|><|transcribe|><|notimestamps|>,
// attends across those keys, and gives one token a pass (decode.go). [Hear] then judges
// whether the tokens are speech. The network itself is weights.go and forward.go.
package whisper

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A Model is Whisper on a device. It serves one call at a time.
type Model struct {
	*device.Loaded
	weights *weights
	forward *forward

	source    checkpoint.Whisper // without its Weights
	codes     []string           // of its languages, in order
	choices   []int32            // their tokens
	ids       map[string]int32   // of the pieces, once there has been a hint
	textSlots []int32            // by position

	spectrogram *spectrogram
	melRows     []float32 // the encoder's input
	batch       op.Batch
}

// Open loads a checkpoint, and converts its weights unless they are cached.
func Open(ctx context.Context, source *checkpoint.Whisper, place *device.Device) (_ *Model, err error) {
	m := &Model{source: *source, codes: slices.Sorted(maps.Keys(source.Languages)), spectrogram: newSpectrogram(source.Mels)}
	m.source.Weights = checkpoint.Weights{}
	for _, code := range m.codes {
		m.choices = append(m.choices, source.Languages[code])
	}
	for i := range int32(source.Context) {
		m.textSlots = append(m.textSlots, textSlot+i)
	}
	limits := op.Limits{
		Rows: maxPositions, Reads: 2, Samples: 2, Targets: 2*shortlist + len(m.codes) + 1,
		Context: source.Context + maxPositions, Length: maxPositions, Slots: textSlot + (source.Context/op.PageSlots+1)*op.PageSlots,
	}
	m.Loaded, err = place.Load(ctx, &network.Network{Source: source.Weights, Format: op.Q8, Define: m.define}, limits)
	if err != nil {
		return nil, withAdvice(err)
	}
	if err := m.encodeSilence(ctx); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Model) define(w *network.Weights) *op.Program {
	m.weights = namer{w, m.source.WhisperConfig}.weights()
	m.forward = record(m.source.WhisperConfig, m.weights)
	return &m.forward.Program
}

// withAdvice leaves out of a refusal the size of the cache, which is not a choice here.
func withAdvice(err error) error {
	if refusal, ok := errors.AsType[*op.FitError](err); ok {
		return fmt.Errorf("the model needs %d bytes of the GPU's memory, and can have %d; use a smaller model, or the device cpu", refusal.Needed.Total(), refusal.Free)
	}
	return err
}

// Languages returns the codes that the model knows.
func (m *Model) Languages() []string {
	if len(m.codes) == 0 {
		return []string{english}
	}
	return m.codes
}
