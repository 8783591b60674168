// Package downmix makes one channel of several, without letting them cancel.
package downmix

import (
	"fmt"
	"math"
)

const (
	blocksPerSecond = 100
	// retention is the share of the past that each block keeps: a memory of 0.2 s.
	retention = 0.95
	// threshold is the correlation, either way, past which a polarity changes. Between
	// the two, unrelated channels keep theirs.
	threshold = 0.3
	// humCutoff is in hertz. A miswired microphone's channels share their offset and their
	// mains hum, which would hide their opposition, so only sound above it is compared.
	humCutoff = 250
)

// A Mixer takes one channel of interleaved sound, or the mean of them all. For the
// mean it inverts a channel that opposes those before it, as a miswired one does.
// How the sound is cut into pieces makes no difference.
type Mixer struct {
	chosen    int // from 1; 0 for the mean
	channels  []channel
	smoothing float64 // of the filters, for each frame
	block     int     // frames between looks at the correlations
	filled    int     // frames of this block so far
}

// A channel is compared with the sum of those before it.
type channel struct {
	polarity float32 // 1 or -1
	previous float32 // the polarity that this block fades from

	low [2]float64 // what each stage of the high-pass filter takes away

	own, others, product float64 // sums of products, which fade with each block
}

// New returns a mixer for sound at rate hertz. The chosen channel counts from 1,
// and 0 asks for the mean.
func New(rate, channels, chosen int) (*Mixer, error) {
	if chosen < 0 || chosen > channels {
		return nil, fmt.Errorf("there is no channel %d; choose from 1 to %d", chosen, channels)
	}
	if channels == 1 {
		chosen = 1
	}
	m := &Mixer{chosen: chosen, channels: make([]channel, channels), block: max(rate/blocksPerSecond, 1)}
	m.smoothing = 1 - math.Exp(-2*math.Pi*humCutoff/float64(rate))
	for i := range m.channels {
		m.channels[i] = channel{polarity: 1, previous: 1}
	}
	return m, nil
}

// Append appends one sample to out for each whole frame.
func (m *Mixer) Append(out, frames []float32) []float32 {
	for size := len(m.channels); len(frames) >= size; frames = frames[size:] {
		if m.chosen > 0 {
			out = append(out, frames[m.chosen-1])
		} else {
			out = append(out, m.mean(frames[:size]))
		}
	}
	return out
}

func (m *Mixer) mean(frame []float32) float32 {
	fade := float32(m.filled) / float32(m.block)
	var sum float32
	var voices float64 // the sum without its hum
	for i, sample := range frame {
		c := &m.channels[i]
		voice := c.highPass(float64(sample), m.smoothing)
		c.own += voice * voice
		c.others += voices * voices
		c.product += voice * voices
		gain := c.previous + fade*(c.polarity-c.previous)
		sum += sample * gain
		voices += voice * float64(gain)
	}
	m.filled++
	if m.filled == m.block {
		m.filled = 0
		for i := range m.channels {
			m.channels[i].endBlock()
		}
	}
	return sum / float32(len(frame))
}

func (c *channel) highPass(sample, smoothing float64) float64 {
	for stage := range c.low {
		c.low[stage] += smoothing * (sample - c.low[stage])
		sample -= c.low[stage]
	}
	return sample
}

func (c *channel) endBlock() {
	limit := threshold * math.Sqrt(c.own*c.others)
	c.previous = c.polarity
	switch {
	case c.product < -limit:
		c.polarity = -1
	case c.product > limit:
		c.polarity = 1
	}
	c.own *= retention
	c.others *= retention
	c.product *= retention
	for stage, low := range c.low {
		if math.Abs(low) < 1e-20 { // in silence it would become subnormal, which is slow
			c.low[stage] = 0
		}
	}
}
