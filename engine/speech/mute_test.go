package speech

import (
	"errors"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/engine/speech/internal/turns"
)

func TestEachMuteIsToldOnceAndDoesNotEndListening(t *testing.T) {
	const bit = 1.0 / (1 << 15)
	told, listening := 0, &audience{}
	l := &Listener{audience: []*audience{listening}, onMute: func(err error) {
		if errors.Is(err, ErrSilent) {
			told++
		}
	}}
	for _, step := range []struct {
		name    string
		samples [2]float32
		seconds int
		told    int
	}{
		{"a quiet room", [2]float32{-4 * bit, 4 * bit}, 6, 0},
		{"a short mute", [2]float32{0, 0}, 4, 0},
		{"speech", [2]float32{-0.1, 0.1}, 1, 0},
		{"another short mute", [2]float32{0, 0}, 4, 0},
		{"the same, at length", [2]float32{0, 0}, 20, 1},
		{"speech again", [2]float32{-0.1, 0.1}, 1, 1},
		{"a mute with an offset and dither", [2]float32{0.01 - bit, 0.01 + bit}, 6, 2},
	} {
		for range step.seconds {
			l.checkMuted(slices.Repeat(step.samples[:], turns.Rate/2))
		}
		if told != step.told || listening.err != nil {
			t.Errorf("after %s: told %d times, want %d; Listen ends with %v", step.name, told, step.told, listening.err)
		}
	}
}
