package labelled

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// boaster reads a text as the true log-odds of yes. It states three times those, plus 2.
type boaster struct{}

func (boaster) Decide(_ context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	odds, err := strconv.ParseFloat(request.Input.Text, 64)
	yes := logistic(3*odds + 2)
	answer := sapwood.Answer{Option: sapwood.No, Probability: max(yes, 1-yes), Probabilities: []float64{yes, 1 - yes}}
	if yes > 0.5 {
		answer.Option = sapwood.Yes
	}
	return sapwood.Decision{Answers: []sapwood.Answer{answer}}, err
}

func logistic(odds float64) float64 { return 1 / (1 + math.Exp(-odds)) }

func drawnTask(seed uint64, rows int, spread float64) Task {
	random := rand.New(rand.NewPCG(seed, 0))
	set := &Set{Labels: []string{sapwood.Yes, sapwood.No}}
	for range rows {
		odds := spread * (2*random.Float64() - 1)
		example := Example{Text: fmt.Sprint(odds)}
		if random.Float64() > logistic(odds) {
			example.Label = 1
		}
		set.Examples = append(set.Examples, example)
	}
	return Task{Question: sapwood.Question{Text: "Is it?"}, Set: set}
}

func TestAFitFindsTheDistortionAndKeepsItsErrorRateOnNewRows(t *testing.T) {
	for seed := range uint64(8) {
		fit, err := drawnTask(seed, 1500, 5).Fit(t.Context(), boaster{}, 0.05)
		if err != nil {
			t.Fatal(err)
		}
		c := fit.Calibration
		shift := c.Bias[sapwood.Yes] - c.Bias[sapwood.No]
		if math.Abs(c.Temperature-3) > 0.5 || math.Abs(shift+2.0/3) > 0.3 || fit.After.CalibrationError() > fit.Before.CalibrationError()/2 {
			t.Errorf("seed %d gave %+v", seed, c)
		}
		var sure, wrong float64 // expected, over an even spread of new rows
		for odds := -5.0; odds < 5; odds += 0.01 {
			yes := logistic((3*odds+2)/c.Temperature + shift)
			if max(yes, 1-yes) >= c.Threshold {
				sure++
				wrong += logistic(-math.Abs(odds))
			}
		}
		if wrong/sure > 0.05 || sure < 350 {
			t.Errorf("seed %d: %v of 1000 are sure, and %.3f of those wrong", seed, sure, wrong/sure)
		}
	}
}

func TestAnErrorRateThatTheRowsCannotShowIsRefused(t *testing.T) {
	shown := drawnTask(1, 200, 9)
	shown.Question.Options = []sapwood.Option{{Name: sapwood.Yes}}
	for _, example := range shown.Set.Examples[:150] {
		shown.Question.Options[0].Examples = append(shown.Question.Options[0].Examples, example.Text)
	}
	for words, task := range map[string]Task{"40 are not": drawnTask(1, 40, 9), "50 are not": shown, "can show is": drawnTask(1, 500, 1)} {
		if _, err := task.Fit(t.Context(), boaster{}, 0.05); !errors.Is(err, ErrTooFewRows) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestAChartHasEachBinAndKeepsItsTitleAsText(t *testing.T) {
	report := &Report{Results: slices.Repeat([]Result{{Want: "a", Got: "a", Probability: 0.95}, {Want: "a", Got: "b", Probability: 0.95}}, 7)}
	var svg bytes.Buffer
	var parsed struct {
		Texts []string `xml:"g>text"`
	}
	if err := errors.Join(WriteChart(&svg, Panel{"<a> &\x00b", report}), xml.Unmarshal(svg.Bytes(), &parsed)); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(parsed.Texts, "<a> & b") || !slices.Contains(parsed.Texts, "14") || math.Abs(report.CalibrationError()-0.45) > 1e-9 {
		t.Errorf("got %q, and an error of %v", parsed.Texts, report.CalibrationError())
	}
}

func TestEachQuestionFindsItsAnswersInAFile(t *testing.T) {
	urgent := sapwood.Question{Name: "urgent", Text: "Is it urgent?"}
	place := sapwood.Question{Name: "place", Options: []sapwood.Option{{Name: "ward_b"}, {Name: "lab"}}, None: &sapwood.Option{}}
	both := []sapwood.Question{urgent, place}
	for _, c := range []struct {
		file      string
		questions []sapwood.Question
		want      string
	}{
		{"text;Place;urgent\na;Ward B;TRUE\nb;roof;\nc;ｌａｂ.;n.\n", both, `urgent: a=yes c=no; place: a=ward_b b= c=lab; `},
		{"text,label\na,0\n", both[:1], "urgent: a=no; "},
		{"question,text,answer\nIs it urgent?,a,yes\nplace,b,lab\n", both, "urgent: a=yes; place: b=lab; "},
		{"question,text,answer\nHot?,a,yes\nhot?,b,no\n", nil, "Hot?: a=yes b=no; "},
		{"text,urgent\na,yes\nb,maybe\n", both, `line 3: "maybe" is no answer to "urgent"`},
		{"text,label\na,yes\n", both, "answers none of the questions"},
	} {
		path := filepath.Join(t.TempDir(), "rows.csv")
		if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		tasks, err := ReadTasks(path, c.questions, nil)
		got := ""
		for _, task := range tasks {
			got += task.Question.Name + ":"
			for _, example := range task.Set.Examples {
				got += " " + example.Text + "=" + task.Set.Labels[example.Label]
			}
			got += "; "
		}
		if got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q gave %q, %v", c.file, got, err)
		}
	}
}
