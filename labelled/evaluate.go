package labelled

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// A Labeller gives a text's label, and that label's probability.
type Labeller func(ctx context.Context, text string) (label string, probability float64, err error)

// A Result is what a [Labeller] made of one example.
type Result struct {
	Text        string
	Want, Got   string // the right label, and the one given
	Probability float64
	Time        time.Duration
}

// A Report has a result for each example of a set, in order.
type Report struct {
	Results []Result
}

// Evaluate has a labeller label each example of a set. It stops at the first failure, with a [LineError].
func Evaluate(ctx context.Context, set *Set, label Labeller) (*Report, error) {
	report := &Report{}
	for _, example := range set.Examples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		began := time.Now()
		got, probability, err := label(ctx, example.Text)
		if err != nil {
			return nil, &LineError{Line: example.Line, Err: err}
		}
		result := Result{Text: example.Text, Want: set.Labels[example.Label], Got: got, Probability: probability, Time: time.Since(began)}
		report.Results = append(report.Results, result)
	}
	return report, nil
}

// A Ratio is how many of some results are right.
type Ratio struct{ Right, Total int }

// String is a percentage, or "-" if there are no results.
func (r Ratio) String() string {
	if r.Total == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(r.Right)/float64(r.Total))
}

// Accuracy counts all the results.
func (r *Report) Accuracy() Ratio {
	return r.among(func(Result) bool { return true })
}

// Precision counts the results that were given a label.
func (r *Report) Precision(label string) Ratio {
	return r.among(func(result Result) bool { return result.Got == label })
}

// Recall counts the results that should have been given a label.
func (r *Report) Recall(label string) Ratio {
	return r.among(func(result Result) bool { return result.Want == label })
}

func (r *Report) among(counts func(Result) bool) (ratio Ratio) {
	for _, result := range r.Results {
		if !counts(result) {
			continue
		}
		ratio.Total++
		if result.Got == result.Want {
			ratio.Right++
		}
	}
	return ratio
}

// A Confusion is how often one label was taken for another.
type Confusion struct {
	Want, Got string
	Count     int
}

// Confusions returns the commonest first.
func (r *Report) Confusions() (confusions []Confusion) {
	type pair struct{ want, got string }
	counts := map[pair]int{}
	for _, result := range r.Results {
		if result.Got != result.Want {
			counts[pair{result.Want, result.Got}]++
		}
	}
	for labels, count := range counts {
		confusions = append(confusions, Confusion{labels.want, labels.got, count})
	}
	slices.SortFunc(confusions, func(a, b Confusion) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Want, b.Want), cmp.Compare(a.Got, b.Got))
	})
	return confusions
}

// MedianTime is that of labelling one text.
func (r *Report) MedianTime() time.Duration {
	if len(r.Results) == 0 {
		return 0
	}
	byTime := slices.SortedFunc(slices.Values(r.Results), func(a, b Result) int { return cmp.Compare(a.Time, b.Time) })
	return byTime[len(byTime)/2].Time
}
