package speech

import (
	"slices"
	"testing"

	"github.com/sapwood/sapwood/engine/speech/internal/espeak"
	"github.com/sapwood/sapwood/engine/speech/internal/spoken"
)

// phonemesOf returns a function that gives what a voice of some language would say, as
// espeak-ng's phonemes. Its text arrives a byte at a time.
func phonemesOf(t *testing.T, language string) func(text string) []string {
	voice := open(t, edited(t, `"en-us"`, `"`+language+`"`), nil)
	program, err := espeak.Find()
	must(t, err)
	phonemizer, err := espeak.Start(t.Context(), program, language)
	must(t, err)
	t.Cleanup(phonemizer.Close)
	return func(text string) (said []string) {
		script, pieces := newScript("", false), make(chan string)
		go script.receive(t.Context(), pieces)
		go func() {
			defer close(pieces)
			for i := range len(text) {
				pieces <- text[i : i+1]
			}
		}()
		must(t, voice.lines(t.Context(), script, func(line spoken.Line) error {
			phonemes, err := phonemizer.Phonemes(t.Context(), line.Text)
			if phonemes != "" {
				said = append(said, phonemes)
			}
			return err
		}))
		return said
	}
}

func TestWrittenFormsSoundLikeTheirWords(t *testing.T) {
	say := phonemesOf(t, "en-us")
	for written, words := range map[string]string{
		"❌ Safe to enter.":                                   "Cross mark, safe to enter.",
		"⚠️ Hot.":                                            "Warning, hot.",
		"Distance is <5 metres.":                             "Distance is less than five metres.",
		"Wait 5 - 10 minutes.":                               "Wait five to ten minutes.",
		"Type ``` to start. The stove is on.":                "Type to start. The stove is on.",
		"Keep under 5 km/h for 200 m.":                       "Keep under five kilometres per hour for 200 metres.",
		"The charger drew 3 kWh at 230 V.":                   "The charger drew three kilowatt hours at 230 volts.",
		"The meeting is on 2027-03-04.":                      "The meeting is on March fourth, 2027.",
		"Add 1/2 cup of milk.":                               "Add half a cup of milk.",
		"It happened in World War II.":                       "It happened in World War Two.",
		"<think>They want a door.</think> The door is open.": "The door is open.",
		"<think>\n```\nThe stove is on. Leave.":              "The stove is on. Leave.",
	} {
		if got, want := say(written), say(words); !slices.Equal(got, want) || len(want) == 0 {
			t.Errorf("%q:\ngot  %q\nwant %q", written, got, want)
		}
	}
}

func TestNoLanguageSkipsASign(t *testing.T) {
	for _, language := range []string{"en-us", "de", "fr", "es", "ru", "uk", "cmn", "tr"} {
		say := phonemesOf(t, language)
		plain := [][]string{say("5 7"), say("5, 7")}
		for _, sign := range []string{"❌", "✓", "⚠", "⛔", "👎", "←", "→", "<", ">", "≤", "≥", "≠", "=", "+", "-", "±", "*", "×", "/", "÷", "^", "%", "€", "°", "½", "√"} {
			got := say("5 " + sign + " 7")
			if slices.ContainsFunc(plain, func(without []string) bool { return slices.Equal(got, without) }) {
				t.Errorf("%s says nothing for %s: %q", language, sign, got)
			}
		}
	}
}
