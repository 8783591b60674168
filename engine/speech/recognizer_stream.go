package speech

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/whisper"
	"github.com/sapwood/sapwood/internal/sound/resample"
)

// A recording is sound of any length, and what is wanted of it.
type recording struct {
	read     func([]float32) (int, error) // as io.Reader's
	rate     int
	language string
	hint     string
	stream   func(string) error // or nil
}

func (r *Recognizer) transcribe(ctx context.Context, in recording) (sapwood.Transcript, error) {
	language, err := r.languageCode(in.language)
	if err != nil {
		return sapwood.Transcript{}, &sapwood.RequestError{Err: err}
	}
	whole := sapwood.Transcript{Language: language, NoSpeech: 1}
	var texts []string
	err = r.life.run(ctx, func(ctx context.Context) error {
		return in.eachStretch(ctx, func(samples []float32) error {
			part, err := r.hear(ctx, samples, language, in.hint)
			if err != nil {
				return err
			}
			whole.NoSpeech = min(whole.NoSpeech, part.NoSpeech)
			if part.Text == "" {
				return nil
			}
			texts = append(texts, part.Text)
			if len(texts) == 1 {
				whole.Language = part.Language
			}
			if in.stream == nil {
				return nil
			}
			return in.stream(part.Text)
		})
	})
	whole.Text = strings.Join(texts, " ")
	return whole, err
}

func (r *Recognizer) hear(ctx context.Context, samples []float32, language, hint string) (sapwood.Transcript, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		return whisper.Hear(ctx, r.decoder, samples, language, hint, r.fullWindow)
	case <-ctx.Done():
		return sapwood.Transcript{}, ctx.Err()
	}
}

// eachStretch resamples the recording, and cuts it at pauses into what Whisper can
// hear at once. If reading fails, the sound before that is still visited.
func (in recording) eachStretch(ctx context.Context, visit func([]float32) error) error {
	piece := make([]float32, 1<<13)
	count, failure := in.read(piece)
	if count == 0 && errors.Is(failure, io.EOF) { // nothing, at any rate
		return ctx.Err()
	}
	resampler, err := resample.New(in.rate, whisper.Rate)
	if err != nil {
		return &sapwood.RequestError{Err: err}
	}
	for held := []float32(nil); ctx.Err() == nil; count, failure = in.read(piece) {
		held = resampler.Append(held, piece[:count])
		if failure != nil {
			held = resampler.Flush(held)
		}
		for len(held) > whisper.MaxSamples || failure != nil && len(held) > 0 {
			end := whisper.Cut(held)
			if err := visit(held[:end]); err != nil {
				return err
			}
			held = held[:copy(held, held[end:])]
		}
		if errors.Is(failure, io.EOF) {
			return nil
		}
		if failure != nil {
			return &sapwood.RequestError{Err: failure}
		}
	}
	return ctx.Err()
}
