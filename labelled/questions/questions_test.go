package questions

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

const orders = `questions:
  urgent: Is it urgent?
  place:
    text: Where to?
    options:
      lab: [take the samples, test this]
      ward: {description: Where patients are, examples: to bed 4}
    none: true
    threshold: 0.9
  weight: {text: "How heavy?", levels: [light, heavy]}
  agrees:
    text: Do they agree?
    yes: [sure]
`

func TestAFileHasEachKindOfQuestion(t *testing.T) {
	want := []sapwood.Question{
		{Name: "urgent", Kind: sapwood.Predicate, Text: "Is it urgent?", Keep: true},
		{Name: "place", Kind: sapwood.OneOf, Text: "Where to?", Keep: true, None: &sapwood.Option{}, Threshold: 0.9, Options: []sapwood.Option{
			{Name: "lab", Examples: []string{"take the samples", "test this"}},
			{Name: "ward", Description: "Where patients are", Examples: []string{"to bed 4"}},
		}},
		{Name: "weight", Kind: sapwood.Rating, Text: "How heavy?", Keep: true, Options: []sapwood.Option{{Name: "light"}, {Name: "heavy"}}},
		{Name: "agrees", Kind: sapwood.Predicate, Text: "Do they agree?", Keep: true, Options: []sapwood.Option{{Name: "yes", Examples: []string{"sure"}}}},
	}
	if got, err := parse(orders); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := parse("questions: [what is it, why]\n"); err != nil || got[0].Options[0].Name != "questions" {
		t.Errorf("an intent of that name gave %+v, %v", got, err)
	}
}

func TestMistakesInQuestionsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"questions:\nurgent: Is it?\n":                            "line 1: indent each question",
		"questions:\n  - name: a\n    text: b\n":                  "indent each question",
		"questions:\n  a: b\n  a: c\n":                            "line 3: the name \"a\" is empty or used twice",
		"questions:\n  a:\n    choices: [b, c]\n":                 `line 3: a question has no "choices"`,
		"questions:\n  a:\n    options: b, c\n":                   "line 3: list the options",
		"questions:\n  a:\n    levels: [b, c]\n":                  `line 2: "a" has no text`,
		"questions:\n  a:\n    options: [b]\n    levels: [c]\n":   "line 4: \"a\" may have options, or levels",
		"questions:\n  a:\n    text: b\n    threshold: 90%\n":     "line 4: the threshold",
		"questions:\n  a:\n    options:\n      b: {example: c}\n": `line 4: an option has no "example"`,
		"questions:\n  a: Is it order #12?\n":                     "line 2: YAML would drop #12",
	} {
		if _, err := parse(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestACalibrationHoldsUntilItsQuestionOrModelChanges(t *testing.T) {
	path := CalibrationPath(filepath.Join(t.TempDir(), "orders.yaml"))
	read, _ := parse(orders)
	calibration := sapwood.Calibration{Temperature: 2, Bias: map[string]float64{"lab": 1, sapwood.None: -1}, Threshold: 0.7}
	var written Calibrations
	written.Set(read[1], Model{Name: "small"}, calibration)
	if err := written.Write(path); err != nil {
		t.Fatal(err)
	}
	saved, err := ReadCalibrations(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, new, model, stale string }{
		{"take the samples, test this", "test this, take the samples", "small", ""},
		{"Is it urgent?", "Is it late?", "small", ""},
		{"test this", "test that", "small", "has changed"},
		{"none: true", "none: false", "small", "has changed"},
		{"", "", "small mini", "encoder mini"},
		{"", "", "large", `calibrated on "small"`},
	} {
		edited, _ := parse(strings.Replace(orders, c.old, c.new, 1))
		name, encoder, _ := strings.Cut(c.model, " ")
		reasons := saved.Apply(edited, Model{name, encoder})
		if applied := reflect.DeepEqual(edited[1].Calibration, &calibration); applied != (c.stale == "") || !strings.Contains(fmt.Sprint(reasons), c.stale) {
			t.Errorf("%+v gave %v and %v", c, edited[1].Calibration, reasons)
		}
	}
	for _, other := range []string{orders, `{"questions": {"a": "b"}}`, `{"format": 2}`} {
		if err := os.WriteFile(path, []byte(other), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadCalibrations(path); err == nil {
			t.Errorf("%q was taken for calibrations, and would be written over", other)
		}
	}
}

func TestTheEncoderCountsForAnOrderThatHasNoExamples(t *testing.T) {
	order := []sapwood.Question{{Name: "order", Options: []sapwood.Option{{Name: "stop"}, {Name: "go on"}}}}
	var saved Calibrations
	saved.Set(order[0], Model{Name: "small"}, sapwood.Calibration{Temperature: 2})
	if stale := saved.Apply(order, Model{Name: "small", Encoder: "mini"}); len(stale) != 1 {
		t.Errorf("a fit that was made with no encoder gave %v", stale)
	}
}
