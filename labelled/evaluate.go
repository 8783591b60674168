package labelled

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
)

// A Labeller gives a text's label, and that label's probability.
type Labeller func(ctx context.Context, text string) (label string, probability float64, err error)

// A Result is what a [Labeller] made of one example.
type Result struct {
	Text        string
	Want, Got   string // the right label, and the one given
	Probability float64
	Time        time.Duration

	// Only a [Task]'s results have these, which are as in a [sapwood.Answer].
	Sure          bool
	Probabilities []float64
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
type Ratio struct {
	Right int `json:"right"`
	Total int `json:"total"`
}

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

// Sure counts the results that were sure.
func (r *Report) Sure() Ratio {
	return r.among(func(result Result) bool { return result.Sure })
}

// OutOfScopeRecall counts the results that should have been none of a choice's options.
func (r *Report) OutOfScopeRecall() Ratio { return r.Recall(sapwood.None) }

// InScopeAccuracy counts the other results.
func (r *Report) InScopeAccuracy() Ratio {
	return r.among(func(result Result) bool { return result.Want != sapwood.None })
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

// A Bin is the results whose probabilities lie in one tenth of the range.
type Bin struct {
	Ratio
	Expected float64 // how many would be right if the probabilities were true
}

// Bins starts with the probabilities under 0.1.
func (r *Report) Bins() (bins [10]Bin) {
	for _, result := range r.Results {
		index := int(result.Probability * float64(len(bins)))
		bin := &bins[min(max(index, 0), len(bins)-1)]
		bin.Total++
		bin.Expected += result.Probability
		if result.Got == result.Want {
			bin.Right++
		}
	}
	return bins
}

// CalibrationError is the ECE: how far the share of right answers is from their mean
// probability, averaged over the bins by their sizes.
func (r *Report) CalibrationError() float64 {
	var gaps float64
	for _, bin := range r.Bins() {
		gaps += math.Abs(float64(bin.Right) - bin.Expected)
	}
	return gaps / float64(max(len(r.Results), 1))
}

// MeanTime is that of labelling one text.
func (r *Report) MeanTime() time.Duration {
	var total time.Duration
	for _, result := range r.Results {
		total += result.Time
	}
	return total / time.Duration(max(len(r.Results), 1))
}

// MedianTime is that of labelling one text.
func (r *Report) MedianTime() time.Duration {
	if len(r.Results) == 0 {
		return 0
	}
	byTime := slices.SortedFunc(slices.Values(r.Results), func(a, b Result) int { return cmp.Compare(a.Time, b.Time) })
	return byTime[len(byTime)/2].Time
}
