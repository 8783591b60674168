package server

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/sound/resample"
	"github.com/sapwood/sapwood/internal/sound/wav"
)

var speechRoute = route{http.MethodPost, "/v1/audio/speech", "speak", (*handler).speech}

// These are OpenAI's. Bare samples have no header, so clients count on the rate.
const (
	maxSpeechCharacters = 4096
	speechRate          = 24_000
)

// speech streams a sentence at a time. With no format it gives WAV, where OpenAI gives MP3.
func (h *handler) speech(x *exchange) error {
	var asked wire.SpeechRequest
	if err := x.decode(&asked); err != nil {
		return err
	}
	if h.Synthesize == nil {
		return fmt.Errorf("%w: this server has no voice", errors.ErrUnsupported)
	}
	if length := utf8.RuneCountInString(asked.Input); length == 0 || length > maxSpeechCharacters {
		return rejectParam("input", "has %d characters, and must have 1 to %d", length, maxSpeechCharacters)
	}
	if !slices.Contains([]string{"", "wav", "pcm"}, asked.ResponseFormat) {
		return rejectParam("response_format", "is %.40q, and must be wav or pcm; this server has no encoder for it", asked.ResponseFormat)
	}
	var encoded bytes.Buffer
	contentType, encode := "audio/wav", wav.NewStream(&encoded, speechRate).Write
	if asked.ResponseFormat == "pcm" {
		contentType = "audio/pcm"
		encode = func(samples []int16) error { return binary.Write(&encoded, binary.LittleEndian, samples) }
	}
	err := h.Synthesize(x.request.Context(), asked.Input, func(audio sapwood.Audio) error {
		samples, err := resample.All(audio.Samples, audio.Rate, speechRate)
		if err != nil {
			return err
		}
		encoded.Reset()
		if err := encode(integers(samples)); err != nil {
			return err
		}
		defer x.flush()
		return x.write(http.StatusOK, contentType, encoded.Bytes())
	})
	x.broken = err != nil && x.status != 0
	return err
}

func integers(samples []float32) []int16 {
	whole := make([]int16, len(samples))
	for i, sample := range samples {
		whole[i] = int16(math.Round(float64(max(-1, min(1, sample))) * math.MaxInt16))
	}
	return whole
}
