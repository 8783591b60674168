//go:build full

package speech

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/whisper"
	"github.com/sapwood/sapwood/internal/sound/resample"
)

const hospitalHint = "ward A, ward B, ward C, pharmacy, phlebotomy, bay two"

// noises are silence, a hiss that comes and goes, beeps and knocks.
func noises() (all [][]float32) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, sample := range []func(seconds float64) float64{
		func(float64) float64 { return 0 },
		func(s float64) float64 { return 0.2 * random.NormFloat64() * math.Pow(math.Sin(4*s), 4) },
		func(s float64) float64 { return 0.3 * math.Sin(2*math.Pi*880*s) * math.Floor(math.Mod(3*s, 2)) },
		func(s float64) float64 { return 0.5 * random.NormFloat64() * math.Exp(-40*math.Mod(s, 0.4)) },
	} {
		for _, seconds := range []int{1, 3} {
			sound := make([]float32, seconds*whisper.Rate)
			for i := range sound {
				sound[i] = float32(sample(float64(i) / whisper.Rate))
			}
			all = append(all, sound)
		}
	}
	return all
}

func TestFullAHintSpellsItsNamesAndInventsNone(t *testing.T) {
	r := openRecognizer(t, "", nil)
	hear := func(samples []float32, hint string) string {
		audio := sapwood.Audio{Samples: samples, Rate: whisper.Rate}
		heard, err := r.Transcribe(t.Context(), sapwood.TranscribeRequest{Audio: audio, Language: "en", Hint: hint})
		must(t, err)
		return " " + words(heard.Text) + " "
	}
	namesIn := func(text string) []string {
		return slices.DeleteFunc(strings.Split(strings.ToLower(hospitalHint), ", "), func(name string) bool {
			return !strings.Contains(strings.ReplaceAll(text, " 2 ", " two "), " "+name+" ")
		})
	}
	for i, noise := range noises() {
		if plain, hinted := hear(noise, ""), hear(noise, hospitalHint); len(namesIn(hinted)) > 0 || (plain == "  ") != (hinted == "  ") {
			t.Errorf("noise %d is %q, and with the hint %q", i, plain, hinted)
		}
	}

	counts := map[string]int{}
	for _, name := range []string{DefaultVoice, "en_US-john-medium"} {
		voice, err := OpenVoice(t.Context(), name, nil)
		must(t, err)
		defer voice.Close()
		for i, sentence := range []string{
			"Take this to ward A.", "To ward A.", "Bring the linen to ward B.", "Please go to ward C.", "Do not go to ward A.",
			"These tubes are for phlebotomy.", "Wait in bay two.", "Go from the pharmacy to ward B.",
			"Move toward the door.", "Walk toward a window.", "Take this to ward D.", "Stop.", "Thank you.", "What a day.", "Go forward.",
			"The farmer sees a cow.",
		} {
			audio := say(t, voice, sentence)
			samples, err := resample.All(audio.Samples, audio.Rate, whisper.Rate)
			must(t, err)
			if name != DefaultVoice {
				samples = withNoise(samples, i)
			}
			said := namesIn(" " + words(sentence) + " ")
			kind := "with names"
			if len(said) == 0 {
				kind = "with none"
			}
			counts[kind]++
			for label, hint := range map[string]string{", right unhinted": "", ", right hinted": hospitalHint} {
				if heard := hear(samples, hint); slices.Equal(namesIn(heard), said) {
					counts[kind+label]++
				} else if hint != "" {
					t.Logf("%s said %q, which was heard as %q", name, sentence, heard)
				}
			}
		}
	}
	t.Log(counts)
	// Piper never says a thing the same way twice, so there is room for a slip.
	hinted := counts["with names, right hinted"]
	if hinted < 13 || hinted <= counts["with names, right unhinted"] || counts["with none, right hinted"] < 14 {
		t.Error("the hint does too little good, or too much harm")
	}
}
