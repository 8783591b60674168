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
)

// A Mixer takes one channel of interleaved sound, or the mean of them all. For the
// mean it inverts a channel that opposes those before it, as a miswired one does.
// How the sound is cut into pieces makes no difference.
type Mixer struct {
	chosen   int // from 1; 0 for the mean
	channels []channel
	block    int // frames between looks at the correlations
	filled   int // frames of this block so far
}

// A channel is compared with the sum of those before it.
type channel struct {
	polarity float32 // 1 or -1
	previous float32 // the polarity that this block fades from

	own, others, product moments
}

// moments follow a covariance: sums over this block, and the total of those before.
type moments struct {
	x, y, xy float64
	total    float64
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
	for i, sample := range frame {
		c := &m.channels[i]
		c.own.add(sample, sample)
		c.others.add(sum, sum)
		c.product.add(sample, sum)
		sum += sample * (c.previous + fade*(c.polarity-c.previous))
	}
	m.filled++
	if m.filled == m.block {
		m.filled = 0
		for i := range m.channels {
			m.channels[i].endBlock(m.block)
		}
	}
	return sum / float32(len(frame))
}

func (c *channel) endBlock(frames int) {
	covariance := c.product.endBlock(frames)
	limit := threshold * math.Sqrt(c.own.endBlock(frames)*c.others.endBlock(frames))
	c.previous = c.polarity
	switch {
	case covariance < -limit:
		c.polarity = -1
	case covariance > limit:
		c.polarity = 1
	}
}

func (m *moments) add(x, y float32) {
	m.x += float64(x)
	m.y += float64(y)
	m.xy += float64(x) * float64(y)
}

// endBlock returns the covariance so far. Each block's mean is left out, so that an
// offset that the channels share does not hide their opposition.
func (m *moments) endBlock(frames int) float64 {
	*m = moments{total: retention*m.total + m.xy - m.x*m.y/float64(frames)}
	return m.total
}
