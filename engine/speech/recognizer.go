package speech

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/whisper"
	"github.com/sapwood/sapwood/engine/speech/internal/soundfile"
)

// DefaultRecognizer is the model that an empty name stands for.
const DefaultRecognizer = "openai/whisper-base"

// RecognizerOptions say how to open a recognizer. Nil and the zero value work.
type RecognizerOptions struct {
	// Device and VRAMBudget are as in the options of package engine.
	// whisper.cpp chooses its own device.
	Device     string
	VRAMBudget int64
	// Threads is how many CPU threads transcribe. Zero means one a core.
	Threads int
	// FullWindow pads every recording to 30 s, as Whisper was trained. Otherwise only
	// the sound is encoded, which is several times as fast for a short one and
	// seldom changes a word. whisper.cpp always has the full window.
	FullWindow bool
	// Progress hears about the download and the conversion, if there are any.
	Progress func(sapwood.Progress)
}

// A Recognizer is a loaded Whisper model, and a [sapwood.Transcriber]. It is safe
// for concurrent use: calls take turns, 30 s of sound at a time.
type Recognizer struct {
	backend
	turn  chan struct{} // holds a value while the decoder is in use
	life  lifetime
	close func() error
}

// A backend is Whisper on our kernels, or whisper.cpp.
type backend struct {
	decoder    decoder
	languages  []string
	fullWindow bool
	stats      RecognizerStats
}

type decoder interface {
	whisper.Decoder
	io.Closer
}

// RecognizerStats say where a [Recognizer] runs, and what it has set aside there.
type RecognizerStats struct {
	_ [0]func()

	Device    string // such as "cpu (avx512, 2 threads)"
	WhyNotGPU string // if "auto" chose the CPU
	// whisper.cpp tells only the size of its weights.
	WeightBytes, CacheBytes, ScratchBytes int64
}

// OpenRecognizer loads a Whisper model. The name is a Hugging Face id such as
// "openai/whisper-small", which is downloaded unless it is cached; "tiny", "base"
// or "small" for short; or a folder. It may also be a ggml file, which whisper.cpp
// runs if the program was built with the tag whispercpp.
func OpenRecognizer(ctx context.Context, name string, options *RecognizerOptions) (*Recognizer, error) {
	name, options = recognizerName(name), cmp.Or(options, &RecognizerOptions{})
	b, err := openBackend(ctx, name, options)
	if err != nil {
		return nil, fmt.Errorf("open recognizer %s: %w", name, err)
	}
	r := &Recognizer{backend: b, turn: make(chan struct{}, 1), life: newLifetime("recognizer")}
	r.close = sync.OnceValue(func() error {
		r.life.end()
		r.turn <- struct{}{} // for good
		return r.decoder.Close()
	})
	return r, nil
}

// Stats describes the recognizer.
func (r *Recognizer) Stats() RecognizerStats { return r.stats }

// Close frees the recognizer. Calls in progress end with [sapwood.ErrClosed].
func (r *Recognizer) Close() error { return r.close() }

// Transcribe implements [sapwood.Transcriber]. With an error, it returns what it
// had heard before.
func (r *Recognizer) Transcribe(ctx context.Context, request sapwood.TranscribeRequest) (sapwood.Transcript, error) {
	rest := request.Audio.Samples
	read := func(piece []float32) (int, error) {
		if len(rest) == 0 {
			return 0, io.EOF
		}
		count := copy(piece, rest)
		rest = rest[count:]
		return count, nil
	}
	return r.transcribe(ctx, recording{read: read, rate: request.Audio.Rate, language: request.Language, hint: request.Hint})
}

// A WAVRequest is a sound file or stream to transcribe.
type WAVRequest struct {
	// WAV may also be MP3, FLAC or Ogg Vorbis. It is read as it is needed, so a recording
	// of any length takes little memory. A Read that blocks is not interrupted.
	WAV io.Reader
	// Channel is the one to transcribe, from 1. Zero mixes them all.
	Channel int
	// Language is a code such as "en". If empty, the language is detected.
	Language string
	// Hint is as in [sapwood.TranscribeRequest].
	Hint string
	// Stream, if not nil, receives the text of each stretch of up to 30 s that has
	// any, on the caller's goroutine. An error from it ends the call with that error.
	Stream func(text string) error
}

// TranscribeWAV is like [Recognizer.Transcribe], for a file: WAV with integer, float or G.711
// samples, MP3, FLAC or Ogg Vorbis. One that cannot be read is a [sapwood.RequestError].
func (r *Recognizer) TranscribeWAV(ctx context.Context, request WAVRequest) (sapwood.Transcript, error) {
	if request.WAV == nil {
		request.WAV = strings.NewReader("")
	}
	in, err := soundfile.Open(request.WAV, request.Channel)
	if err != nil {
		return sapwood.Transcript{}, &sapwood.RequestError{Err: err}
	}
	defer in.Close()
	return r.transcribe(ctx, recording{in.Read, in.Rate, request.Language, request.Hint, request.Stream})
}

// CheckFile returns the error that [Recognizer.TranscribeWAV] would for a file's header, and needs no model.
func CheckFile(file io.Reader) error {
	in, err := soundfile.Open(file, 0)
	if err == nil {
		in.Close()
	}
	return err
}

// languageCode takes a code in any case, or a locale such as en_US.
func (r *Recognizer) languageCode(language string) (string, error) {
	code, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(language)), "_", "-"), "-")
	if code == "" || code == "auto" {
		return "", nil
	}
	if !slices.Contains(r.languages, code) {
		return "", fmt.Errorf("the model knows no language %.40q; leave it out to have it detected, or choose from: %s", language, strings.Join(r.languages, " "))
	}
	return code, nil
}
