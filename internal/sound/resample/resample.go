// Package resample changes the sample rate of a stream, with a windowed sinc.
// It is flat to 87% of the lower rate's Nyquist frequency, and takes 80 dB off
// everything above that Nyquist frequency, so nothing aliases.
package resample

import (
	"fmt"
	"math"
)

// The rates that can be converted, in samples a second.
const (
	MinRate = 1000
	MaxRate = 768000
)

const (
	reach     = 40   // samples of the lower rate on each side of an output
	cutoff    = 0.93 // of the lower rate's Nyquist frequency: the middle of the slope
	beta      = 8    // Kaiser's trade of slope for depth
	maxPhases = 640  // enough for every pair of usual rates to be exact
)

// A Resampler converts one stream. Its output does not depend on how the input
// is cut up, and is not shifted in time: sample i of it stands at i/to seconds.
type Resampler struct {
	up, down int       // outputs to inputs, in lowest terms
	phases   int       // steps into which filters divides the gap between two inputs
	taps     int       // a multiple of 4
	filters  []float32 // [phases+1][taps]
	pending  []float32 // inputs from the next output's first tap on
	offset   int       // of the next output past the input before it, in 1/up of a sample
}

// New returns a resampler between two rates.
func New(from, to int) (*Resampler, error) {
	for _, rate := range []int{from, to} {
		if rate < MinRate || rate > MaxRate {
			return nil, fmt.Errorf("a sample rate of %d Hz is outside %d to %d", rate, MinRate, MaxRate)
		}
	}
	common := gcd(from, to)
	r := &Resampler{up: to / common, down: from / common}
	if from != to {
		r.design()
		r.reset()
	}
	return r, nil
}

// All converts a whole recording. Between equal rates it returns samples itself.
func All(samples []float32, from, to int) ([]float32, error) {
	r, err := New(from, to)
	if err != nil || from == to {
		return samples, err
	}
	out := make([]float32, 0, len(samples)*r.up/r.down+1)
	const piece = 1 << 14 // keeps the resampler's own copy small
	for ; len(samples) > piece; samples = samples[piece:] {
		out = r.Append(out, samples[:piece])
	}
	return r.Flush(r.Append(out, samples)), nil
}

// Append takes the stream's next samples, and appends to out those that they
// complete. It holds back about 40 samples of the lower rate: 2.5 ms at 16 kHz.
func (r *Resampler) Append(out, samples []float32) []float32 {
	if r.up == r.down {
		return append(out, samples...)
	}
	r.pending = append(r.pending, samples...)
	rest := r.pending
	for len(rest) >= r.taps {
		phase, between := r.offset*r.phases/r.up, r.offset*r.phases%r.up
		value := dot(r.filters[phase*r.taps:][:r.taps], rest)
		if between != 0 {
			value += (dot(r.filters[(phase+1)*r.taps:][:r.taps], rest) - value) * float32(between) / float32(r.up)
		}
		out = append(out, value)
		r.offset += r.down
		rest, r.offset = rest[r.offset/r.up:], r.offset%r.up
	}
	r.pending = r.pending[:copy(r.pending, rest)]
	return out
}

// Flush ends the stream, and appends what was held back. A new stream may follow.
func (r *Resampler) Flush(out []float32) []float32 {
	if r.up == r.down {
		return out
	}
	defer r.reset()
	return r.Append(out, make([]float32, r.taps/2))
}

func (r *Resampler) reset() {
	r.pending, r.offset = append(r.pending[:0], make([]float32, r.taps/2-1)...), 0
}

func (r *Resampler) design() {
	stretch := max(1, float64(r.down)/float64(r.up))
	half := 2 * int(math.Ceil(reach*stretch/2))
	r.phases, r.taps = min(r.up, maxPhases), 2*half
	r.filters = make([]float32, 0, (r.phases+1)*r.taps)
	gain := cutoff / stretch / bessel(beta)
	for phase := range r.phases + 1 {
		for tap := range r.taps {
			distance := float64(tap-(half-1)) - float64(phase)/float64(r.phases)
			edge := distance / float64(half)
			r.filters = append(r.filters, float32(gain*sinc(distance*cutoff/stretch)*bessel(beta*math.Sqrt(1-edge*edge))))
		}
	}
}

// dot keeps four sums, so that no addition waits for the one before.
func dot(filter, samples []float32) float32 {
	var a, b, c, d float32
	for ; len(filter) >= 4 && len(samples) >= 4; filter, samples = filter[4:], samples[4:] {
		a += filter[0] * samples[0]
		b += filter[1] * samples[1]
		c += filter[2] * samples[2]
		d += filter[3] * samples[3]
	}
	return a + b + c + d
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// bessel is the modified Bessel function of order zero, by its power series.
func bessel(x float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; term > 1e-9*sum; k++ {
		term *= x * x / (4 * k * k)
		sum += term
	}
	return sum
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
