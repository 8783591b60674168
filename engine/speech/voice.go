package speech

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/cgo/onnx"
	"github.com/sapwood/sapwood/engine/speech/internal/espeak"
	"github.com/sapwood/sapwood/engine/speech/internal/piper"
	"github.com/sapwood/sapwood/internal/disk/checksum"
	"github.com/sapwood/sapwood/models"
)

// ErrNoLibraries says that ONNX Runtime, espeak-ng or Silero VAD is missing or unusable.
var ErrNoLibraries = errors.New("no speech libraries")

const setUp = "run scripts/setup-speech.sh in Sapwood's source folder"

func noLibraries(cause error) error { return fmt.Errorf("%w: %w; %s", ErrNoLibraries, cause, setUp) }

// VoiceOptions say how to open a voice. Nil and the zero value work.
type VoiceOptions struct {
	// Speaker picks one of a voice's speakers, by name or else by number.
	Speaker string
	// Speed multiplies the voice's own pace, by 0.25 to 4. Zero means 1.
	Speed float64
	// Threads is how many threads synthesise. Zero means one a core, up to 4.
	Threads int
	// Progress hears about the download, if there is one.
	Progress func(sapwood.Progress)
	// Logger hears once of each phoneme that the voice lacks. With nil, only a
	// voice that reads letters is heard of, by the default logger: what it lacks is text.
	Logger *slog.Logger
}

func (o *VoiceOptions) withDefaults() VoiceOptions {
	options := *cmp.Or(o, &VoiceOptions{})
	options.Speed = cmp.Or(options.Speed, 1)
	options.Threads = cmp.Or(options.Threads, min(runtime.GOMAXPROCS(0), 4))
	return options
}

// A Voice is a loaded Piper voice.
type Voice struct {
	model *piper.Model
	life  lifetime
}

// OpenVoice loads a voice. The name is one of Piper's, such as
// "en_US-ljspeech-medium", which is downloaded unless it is cached, or the path
// of an .onnx file with its .onnx.json beside it. Without the speech libraries
// it downloads nothing, and the error wraps [ErrNoLibraries].
func OpenVoice(ctx context.Context, name string, options *VoiceOptions) (*Voice, error) {
	program, err := espeak.Find()
	if err == nil {
		err = onnx.Load()
	}
	if err != nil {
		return nil, noLibraries(err)
	}
	name = orDefault(name)
	model, err := openModel(ctx, name, program, options.withDefaults())
	if err != nil {
		return nil, fmt.Errorf("open voice %s: %w", name, err)
	}
	return &Voice{model: model, life: newLifetime("voice")}, nil
}

func openModel(ctx context.Context, name, program string, options VoiceOptions) (*piper.Model, error) {
	if inRange := options.Speed >= 0.25 && options.Speed <= 4; !inRange {
		return nil, fmt.Errorf("the speed is %g, and must be from 0.25 to 4", options.Speed)
	}
	if options.Threads < 0 || options.Threads > 256 {
		return nil, fmt.Errorf("the number of threads is %d, and must be from 0 to 256", options.Threads)
	}
	path, err := pull(ctx, name, models.Options{Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	for _, file := range []string{path + ".json", path} {
		if err := checksum.VerifyPath(ctx, file); err != nil {
			return nil, err
		}
	}
	return piper.Open(ctx, path, piper.Options{
		Espeak: program, Speaker: options.Speaker, Speed: options.Speed, Threads: options.Threads, Logger: options.Logger,
	})
}

// SampleRate is the rate of the voice's sound, in hertz.
func (v *Voice) SampleRate() int { return v.model.SampleRate() }

// Close frees the voice. Calls in progress end with [sapwood.ErrClosed].
func (v *Voice) Close() error {
	v.life.end()
	return v.model.Close()
}
