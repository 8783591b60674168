package labelled

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
)

func TestALabelMatchesTheNearestName(t *testing.T) {
	set := &Set{Labels: []string{"check-in", "check_in", "Café Order", "Unhandled", "oos"}}
	for i := range set.Labels {
		set.Examples = append(set.Examples, Example{Label: i})
	}
	unknown := set.Relabel([]string{"check_in", "check-in", "cafe\u0301_order"}, "unhandled")
	var got []int
	for _, example := range set.Examples {
		got = append(got, example.Label)
	}
	if !slices.Equal(got, []int{1, 0, 2, 3, 3}) || !slices.Equal(unknown, []string{"oos"}) || set.Labels[3] != "unhandled" {
		t.Errorf("got %v in %q, with %q unknown", got, set.Labels, unknown)
	}
}

func TestAnEvaluationStopsAtAFailureOrACancel(t *testing.T) {
	set := &Set{Labels: []string{"a"}, Examples: []Example{{Line: 2}, {Line: 7, Text: "bad"}}}
	label := func(_ context.Context, text string) (string, float64, error) {
		if text == "bad" {
			return "", 0, io.ErrClosedPipe
		}
		return "a", 1, nil
	}
	_, err := Evaluate(t.Context(), set, label)
	if failure, ok := errors.AsType[*LineError](err); !ok || failure.Line != 7 || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Evaluate(ctx, set, label); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAReportPutsTheCommonestConfusionFirst(t *testing.T) {
	report := &Report{Results: []Result{{Want: "a", Got: "b", Time: 9}, {Want: "c", Got: "a", Time: 1}, {Want: "c", Got: "a", Time: 4}}}
	if got := fmt.Sprint(report.Confusions(), report.MedianTime(), report.Precision("c"), report.Recall("c")); got != "[{c a 2} {a b 1}] 4ns - 0.0%" {
		t.Error(got)
	}
}
