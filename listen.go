package sapwood

import (
	"context"
	"fmt"
	"time"
)

// A Transcriber turns speech into text.
type Transcriber interface {
	// Transcribe returns the words in a recording. One with no speech in it
	// gives an empty Text, and no error.
	Transcribe(ctx context.Context, request TranscribeRequest) (Transcript, error)
}

// Audio is a recording with one channel.
type Audio struct {
	Samples []float32 // from -1 to 1
	Rate    int       // samples a second
}

// String describes the recording, and leaves out its samples.
func (a Audio) String() string { return fmt.Sprintf("%v at %d Hz", a.Duration(), a.Rate) }

// Duration is how long the recording lasts.
func (a Audio) Duration() time.Duration {
	if a.Rate <= 0 {
		return 0
	}
	return time.Duration(len(a.Samples)) * time.Second / time.Duration(a.Rate)
}

// A TranscribeRequest is a recording to transcribe, of any rate and length.
type TranscribeRequest struct {
	Audio Audio
	// Language is a code such as "en". If empty, the language is detected.
	Language string
	// Hint has names that may be said, spelled as they should be, such as "ward A, ward B, pharmacy".
	// It changes how words are spelled, and adds none. Of a long one, only the end counts.
	Hint string
}

// A Transcript is what a [Transcriber] heard.
type Transcript struct {
	Text     string
	Language string
	// NoSpeech is the model's probability that nobody spoke.
	NoSpeech float64
}
