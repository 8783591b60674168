package resample

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func tone(hertz float64, rate, count int) []float32 {
	samples := make([]float32, count)
	for i := range samples {
		samples[i] = float32(math.Sin(2 * math.Pi * hertz * float64(i) / float64(rate)))
	}
	return samples
}

func TestTonesPassUnchangedOrNotAtAll(t *testing.T) {
	for _, rates := range [][2]int{{44100, 16000}, {48000, 16000}, {22050, 16000}, {44101, 16000}, {192000, 16000}, {8000, 16000}, {22050, 48000}} {
		from, to := rates[0], rates[1]
		nyquist := float64(min(from, to)) / 2
		for _, hertz := range []float64{100, 0.5 * nyquist, 0.86 * nyquist, 1.01 * nyquist, 12000} {
			if hertz >= float64(from)/2 {
				continue
			}
			got, err := All(tone(hertz, from, from/4), from, to)
			if err != nil {
				t.Fatal(err)
			}
			want := tone(hertz, to, len(got))
			if hertz > nyquist {
				clear(want)
			}
			for i := to / 50; i < len(got)-to/50; i++ { // the ends are clicks, of every frequency
				if math.Abs(float64(got[i]-want[i])) > 2e-4 {
					t.Fatalf("%v Hz from %d to %d: sample %d is %v, want %v", hertz, from, to, i, got[i], want[i])
				}
			}
		}
	}
}

func TestPiecesGiveWhatTheWholeGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rates := []int{MinRate, 8000, 11025, 16000, 44100, 48000, 47999}
	for range 30 {
		from, to := rates[random.IntN(len(rates))], rates[random.IntN(len(rates))]
		samples := tone(300, from, random.IntN(2000))
		want, _ := All(samples, from, to)
		if count := (len(samples)*to + from - 1) / from; len(want) != count {
			t.Errorf("%d samples from %d to %d gave %d, want %d", len(samples), from, to, len(want), count)
		}
		r, _ := New(from, to)
		for range 2 {
			var got []float32
			for piece := range slices.Chunk(samples, 1+random.IntN(300)) {
				got = r.Append(got, piece)
			}
			if !slices.Equal(r.Flush(got), want) {
				t.Errorf("from %d to %d, pieces differ from the whole", from, to)
			}
		}
	}
}

func TestAbsurdRatesAreRefused(t *testing.T) {
	for _, rate := range []int{-1, 0, MinRate - 1, MaxRate + 1} {
		if _, err := All(nil, rate, 16000); err == nil {
			t.Errorf("%d Hz was accepted", rate)
		}
	}
}
