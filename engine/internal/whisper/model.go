// Package whisper is OpenAI's recogniser of speech, on the engine's kernels. It
// hears up to 30 s at a time, and decodes greedily without timestamps.
package whisper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/engine/internal/packed"
	"github.com/sapwood/sapwood/engine/internal/quantise"
	"github.com/sapwood/sapwood/engine/internal/transformer"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A Model is Whisper on a device. It serves one call at a time.
type Model struct {
	source  checkpoint.Whisper // without its Tensors
	codes   []string           // of its languages, in order
	choices []int32            // their tokens

	packed  *packed.Weights
	weights *weights
	forward *forward
	runner  op.Runner

	spectrogram *spectrogram
	batch       op.Batch
	rows        []float32 // the encoder's input
	slots       []int32   // of the text
}

// Open loads a checkpoint, and converts its weights unless they are cached.
func Open(ctx context.Context, source *checkpoint.Whisper, place *device.Device, progress func(sapwood.Progress)) (_ *Model, err error) {
	tensors := reshaped{source.Tensors, source.Width, source.Mels}
	wanted := &layout{WhisperConfig: source.WhisperConfig, list: &transformer.Model{}, tensors: tensors}
	shapes := wanted.weights()
	if wanted.err != nil {
		return nil, cmp.Or(source.Verify.Run(ctx, progress), wanted.err) // damage may be the cause
	}
	limits := op.Limits{
		Rows: maxPositions, Reads: 2, Samples: 2, Targets: 2*shortlist + len(source.Languages) + 1, Context: source.Context, Length: maxPositions,
		Slots: textSlot + (source.Context/op.PageSlots+1)*op.PageSlots,
	}
	if err := place.Admit(&record(source.WhisperConfig, shapes).Program, limits); err != nil {
		return nil, withAdvice(err)
	}
	m := &Model{source: *source, codes: slices.Sorted(maps.Keys(source.Languages)), spectrogram: newSpectrogram(source.Mels)}
	m.source.Tensors, m.source.Verify = nil, nil
	for _, code := range m.codes {
		m.choices = append(m.choices, source.Languages[code])
	}
	for i := range int32(source.Context) {
		m.slots = append(m.slots, textSlot+i)
	}

	q := &quantise.Quantiser{
		Checkpoint: &checkpoint.Checkpoint{Tensors: tensors, Origin: source.Origin, Identity: source.Identity, Verify: source.Verify},
		Format:     op.Q8, CPU: place.CPU, Progress: progress,
	}
	if m.packed, err = packed.Open(ctx, q, wanted.list); err != nil {
		return nil, err
	}
	m.weights = (&layout{WhisperConfig: source.WhisperConfig, list: m.packed.Model}).weights()
	m.forward = record(source.WhisperConfig, m.weights)
	if m.runner, err = place.Load(&m.forward.Program, limits); err != nil {
		return nil, errors.Join(withAdvice(err), m.packed.Close())
	}
	if place.OnGPU() {
		err = m.packed.Release()
	}
	if err := errors.Join(err, m.prime(ctx)); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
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

// Memory is what the model has set aside on its device.
func (m *Model) Memory() op.Memory { return m.runner.Memory() }

// Close frees the model.
func (m *Model) Close() error { return errors.Join(m.runner.Close(), m.packed.Close()) }
