// Package foreign has the types in which the packages under cgo/ offer their
// libraries, so that those need export only a way to open one.
package foreign

import (
	"context"
	"errors"

	"github.com/sapwood/sapwood"
)

// A Graph is loaded in ONNX Runtime. It is safe for concurrent use.
type Graph interface {
	// Run returns the graph's outputs, which must be float32, each flattened. When
	// ctx ends, it stops after the operator in progress.
	Run(ctx context.Context, inputs ...Tensor) ([][]float32, error)
	// ReleaseMemory hands back to the system what a large run has freed.
	ReleaseMemory()
	// Close frees the graph, once runs in progress have ended.
	Close() error
}

// A Tensor is an input of a [Graph]. One of Floats and Ints is set.
type Tensor struct {
	Shape  []int64
	Floats []float32
	Ints   []int64
}

// A Canceller learns how a speaker's sound reaches a microphone. It belongs to one
// goroutine.
type Canceller interface {
	// Cancel takes the echo of played out of recorded. They are the same whole number
	// of frames, and played must be no later than its echo.
	Cancel(recorded, played []float32)
	Close()
}

// ErrNoWhisper is the error for opening a [Whisper] without the build tag.
var ErrNoWhisper = errors.New("the program was built without whisper.cpp (the tag whispercpp)")

// A Whisper is a ggml file loaded in whisper.cpp. It must not be used after Close.
type Whisper interface {
	// Languages returns the codes that the model knows, in order.
	Languages() []string
	// Transcribe decodes up to 30 s at 16 kHz greedily, in a window of so many
	// positions. An empty language is detected.
	Transcribe(ctx context.Context, samples []float32, positions int, language string) (Reading, error)
	Close() error
}

// A Reading is what a [Whisper] made of one window.
type Reading struct {
	Tokens   []sapwood.Token // of text
	Ended    bool            // false if it ran out of room
	Language string
	NoSpeech float64
}
