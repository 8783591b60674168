// Package sound queues sound for a speaker and collects it from a microphone, in one
// channel. The devices are those of package cgo/audio, or of a simulated [Room].
package sound

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/sapwood/sapwood/internal/sound/downmix"
	"github.com/sapwood/sapwood/internal/sound/resample"
)

// ErrNoDevice says that there is no device to play or record on, or that it went away.
var ErrNoDevice = errors.New("no sound device")

// Latency is how much sound a speaker holds. That is both how long a busy
// machine may keep the callback waiting, and how long sound outlasts a stop.
const Latency = 90 * time.Millisecond

// A Listing describes a device.
type Listing struct {
	Name                string
	Microphone, Default bool
}

// An Output starts a device that calls fill, from any one thread at a time, for
// each stretch of samples that it is about to play. It returns what stops it.
type Output func(rate int, fill func(samples []int16)) (stop func(), err error)

// An Input is like an [Output], for samples that it has just recorded.
type Input func(rate int, take func(samples []float32)) (stop func(), err error)

// A Handler is given a device's rate and number of channels, and returns what fills
// or takes its interleaved samples.
type Handler func(rate, channels int) (func(samples []float32), error)

// Filling resamples what fill gives at rate hertz to the rate of a device with one channel.
func Filling(rate int, fill func([]int16)) Handler {
	return func(deviceRate, _ int) (func([]float32), error) {
		resampler, err := resample.New(rate, deviceRate)
		var whole []int16
		var scaled, ready []float32
		return func(out []float32) {
			for len(ready) < len(out) {
				n := (len(out)-len(ready))*rate/deviceRate + 1
				whole = slices.Grow(whole[:0], n)[:n]
				fill(whole)
				scaled = AppendFloats(scaled[:0], whole)
				ready = resampler.Append(ready, scaled)
			}
			ready = slices.Delete(ready, 0, copy(out, ready))
		}, err
	}
}

// Taking resamples one channel of what a device records to rate hertz, for take.
// The channel counts from 1.
//
// With channel 0, the two of a stereo device are mixed, since the microphone may be
// on either. A device with more is an array, and only its first is taken: that is
// where arrays put their processed sound, and another may be their own playback.
func Taking(rate, channel int, take func([]float32)) Handler {
	return func(deviceRate, channels int) (func([]float32), error) {
		chosen := channel
		if chosen == 0 && channels > 2 {
			chosen = 1
			slog.Info("listening to the first of the microphone's channels", "channels", channels)
		}
		mixer, err := downmix.New(deviceRate, channels, chosen)
		if err != nil {
			return nil, fmt.Errorf("the microphone: %w", err)
		}
		resampler, err := resample.New(deviceRate, rate)
		var mixed, ready []float32
		return func(frames []float32) {
			mixed = mixer.Append(mixed[:0], frames)
			ready = resampler.Append(ready[:0], mixed)
			take(ready)
		}, err
	}
}

// AppendFloats appends samples, scaled to lie from -1 to 1.
func AppendFloats(out []float32, samples []int16) []float32 {
	for _, sample := range samples {
		out = append(out, float32(sample)/(1<<15))
	}
	return out
}
