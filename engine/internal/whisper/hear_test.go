package whisper

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A script is a decoder that says the words it is given for each window, and then ends.
type script struct {
	say      func(Window) []string
	noSpeech float64
	logProb  float64
	windows  []int // the positions of each
	tokens   int   // in all
}

func (s *script) Read(_ context.Context, w Window) (*Reading, error) {
	s.windows = append(s.windows, w.Positions)
	r := &Reading{Language: "en", NoSpeech: s.noSpeech}
	for _, word := range s.say(w) {
		s.tokens++
		if r.Tokens = append(r.Tokens, Token{" " + word, s.logProb}); w.Enough(r) || len(r.Tokens) == 444 {
			return r, nil
		}
	}
	r.Ended = true
	return r, nil
}

func always(text string) func(Window) []string {
	return func(Window) []string { return strings.Fields(text) }
}

// babble is noise that swells four times a second.
func babble(seconds float64) []float32 {
	random, samples := rand.New(rand.NewPCG(1, 2)), make([]float32, int(seconds*Rate))
	for i := range samples {
		samples[i] = float32(0.1 * random.NormFloat64() * (1.2 + math.Sin(8*math.Pi*float64(i)/Rate)))
	}
	return samples
}

func hear(t *testing.T, s *script, samples []float32) string {
	t.Helper()
	heard, err := Hear(t.Context(), s, samples, "", "", false)
	if err != nil {
		t.Fatal(err)
	}
	return heard.Text
}

func TestRunawayShortWindowIsTriedAgainInFull(t *testing.T) {
	s := &script{say: func(w Window) []string {
		if w.Positions < maxPositions {
			return slices.Repeat([]string{"come", "here"}, 1000)
		}
		return []string{"come", "here"}
	}}
	if got := hear(t, s, babble(1)); got != "come here" || !slices.Equal(s.windows, []int{75, 1500}) || s.tokens > 25 {
		t.Errorf("heard %q in windows %v, with %d tokens", got, s.windows, s.tokens)
	}
}

func TestOnlyImplausibleRepeatsAreCutShort(t *testing.T) {
	const phrase = "I will be there in a minute"
	for said, want := range map[string]string{
		"two two two two two":                  "two two two two two",
		strings.Repeat(phrase+" ", 3):          phrase + " " + phrase + " " + phrase,
		"dial " + strings.Repeat("two ", 1000): "dial two two two",
		strings.Repeat(phrase+" ", 100):        phrase,
	} {
		if s := (&script{say: always(said)}); hear(t, s, babble(3)) != want || s.tokens > 70 {
			t.Errorf("%.40q: did not hear %q, or took %d tokens", said, want, s.tokens)
		}
	}
}

func TestTextThatOutgrowsTheDecoderIsHeardInHalves(t *testing.T) {
	s := &script{say: func(w Window) (words []string) {
		for i := range len(w.Samples) / 640 {
			words = append(words, fmt.Sprint(i))
		}
		return words
	}}
	if total := len(strings.Fields(hear(t, s, babble(30)))); total < 749 {
		t.Errorf("heard %d of 750 words", total)
	}
}

func TestLoopDoesNotHideTheRest(t *testing.T) {
	for _, seconds := range []float64{8, 30} {
		samples := babble(seconds)
		s := &script{say: func(w Window) []string {
			if &w.Samples[0] == &samples[0] {
				return slices.Repeat([]string{"no"}, 1000)
			}
			return []string{"later"}
		}}
		if got := hear(t, s, samples); !strings.HasPrefix(got, "no no no later") || len(s.windows) > 16 {
			t.Errorf("%v s: heard %q in windows %v", seconds, got, s.windows)
		}
	}
}

func TestWordsMustBeSurerThanTheSilence(t *testing.T) {
	for _, c := range []struct {
		noSpeech, logProb float64
		want              string
	}{{0.95, -0.9, ""}, {0.8, -0.7, ""}, {0.8, -0.2, "thank you"}, {0.4, -2, "thank you"}} {
		if got := hear(t, &script{say: always("thank you"), noSpeech: c.noSpeech, logProb: c.logProb}, babble(1)); got != c.want {
			t.Errorf("%+v: heard %q", c, got)
		}
	}
}

func TestSteadySoundIsNotDecoded(t *testing.T) {
	random, hiss := rand.New(rand.NewPCG(3, 4)), make([]float32, 3*Rate)
	for i := range hiss {
		hiss[i] = float32(0.3 + 0.02*random.NormFloat64())
	}
	for name, samples := range map[string][]float32{"nothing": nil, "zeros": make([]float32, Rate/2), "a click": babble(0.01), "hiss with an offset": hiss} {
		if got := hear(t, &script{say: always("you")}, samples); got != "" {
			t.Errorf("%s: heard %q", name, got)
		}
	}
}

func TestHumDoesNotCoverAQuietVoice(t *testing.T) {
	for gain, want := range map[float32]string{0: "", 0.05: "hello"} {
		samples := babble(3)
		for i := range samples {
			samples[i] = gain*samples[i] + float32(0.1*math.Sin(2*math.Pi*50*float64(i)/Rate))
		}
		if got := hear(t, &script{say: always("hello")}, samples); got != want {
			t.Errorf("a voice at %v gave %q", gain, got)
		}
	}
}

func TestLongSoundIsCutInItsPause(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	samples := babble(31)
	for range 10 {
		paused, start := slices.Clone(samples), 18*Rate+random.IntN(10*Rate)
		clear(paused[start:][:Rate/2])
		if cut := Cut(paused); cut < start+Rate/10 || cut > start+Rate/2-Rate/10 {
			t.Errorf("cut at %d, and the pause starts at %d", cut, start)
		}
	}
	if cut := Cut(samples[:MaxSamples]); cut != MaxSamples {
		t.Errorf("cut a window's worth at %d", cut)
	}
}
