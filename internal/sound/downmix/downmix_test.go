package downmix

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const rate = 16000

// voice is a tone that swells and fades four times a second.
func voice(frame int) float64 {
	seconds := float64(frame) / rate
	return 0.2 * math.Sin(2*math.Pi*220*seconds) * (1 + math.Sin(2*math.Pi*4*seconds))
}

// record returns two seconds of the voice at a gain in each channel, over an offset and a hiss.
func record(gains func(frame int) []float64) (frames []float32) {
	random := rand.New(rand.NewPCG(1, 2))
	for frame := range 2 * rate {
		for _, gain := range gains(frame) {
			frames = append(frames, float32(gain*voice(frame)+0.3+0.02*random.NormFloat64()))
		}
	}
	return frames
}

func mix(t *testing.T, frames []float32, channels, chosen int) []float32 {
	t.Helper()
	m, err := New(rate, channels, chosen)
	if err != nil {
		t.Fatal(err)
	}
	return m.Append(nil, frames)
}

// gainOf measures how much of the voice the last second holds.
func gainOf(mixed []float32) float64 {
	var product, energy float64
	for frame := rate; frame < len(mixed); frame++ {
		product += float64(mixed[frame]) * voice(frame)
		energy += voice(frame) * voice(frame)
	}
	return math.Abs(product / energy)
}

func TestNoChannelCancelsAnother(t *testing.T) {
	for _, gains := range [][]float64{
		{1, 1}, {1, -1}, {-1, 1}, {1, -0.8}, {0.3, -1}, {0, 1}, {1, -1, 1, -1}, {0, 0, 1, -1}, {1, -0.5, -0.5}, {0, 0, 1, 0, 0, 0},
	} {
		var want float64
		for _, gain := range gains {
			want += math.Abs(gain) / float64(len(gains))
		}
		mixed := mix(t, record(func(int) []float64 { return gains }), len(gains), 0)
		if got := gainOf(mixed); math.Abs(got-want) > 0.02 {
			t.Errorf("channels at %v gave the voice at %.2f, want %.2f", gains, got, want)
		}
	}
}

func TestHumThatTheChannelsShareDoesNotHideTheirOpposition(t *testing.T) {
	for _, hertz := range []float64{50, 60} {
		frames := record(func(int) []float64 { return []float64{1, -1} })
		for i := range frames {
			frames[i] += float32(0.6 * math.Sin(2*math.Pi*hertz*float64(i/2)/rate))
		}
		if got := gainOf(mix(t, frames, 2, 0)); got < 0.98 {
			t.Errorf("under a hum of %v Hz, the voice is at %.2f", hertz, got)
		}
	}
}

func TestPolarityMayChangeMidway(t *testing.T) {
	for _, first := range []float64{1, -1} {
		frames := record(func(frame int) []float64 {
			if frame < 3*rate/4 {
				return []float64{1, first}
			}
			return []float64{1, -first}
		})
		if got := gainOf(mix(t, frames, 2, 0)); got < 0.98 {
			t.Errorf("a quarter of a second after the change from %v, the voice is at %.2f", first, got)
		}
	}
}

func TestPiecesMakeNoDifference(t *testing.T) {
	frames := record(func(int) []float64 { return []float64{1, -1, 0.5} })
	m, _ := New(rate, 3, 0)
	var pieces []float32
	for piece := range slices.Chunk(frames, 3*77) {
		pieces = m.Append(pieces, piece)
	}
	if !slices.Equal(pieces, mix(t, frames, 3, 0)) {
		t.Error("the pieces gave other samples than the whole")
	}
}

func TestChosenChannelIsTakenAsItIs(t *testing.T) {
	if got := mix(t, []float32{1, 2, 3, 4, 5, 6}, 3, 2); !slices.Equal(got, []float32{2, 5}) {
		t.Errorf("got %v", got)
	}
	for _, chosen := range []int{-1, 4} {
		if _, err := New(rate, 3, chosen); err == nil {
			t.Errorf("channel %d of 3 was accepted", chosen)
		}
	}
}
