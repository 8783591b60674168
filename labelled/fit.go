package labelled

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sapwood/sapwood"
)

// A Fit is a calibration, and what to expect of it.
type Fit struct {
	Calibration sapwood.Calibration
	// Before has the answers with no calibration. After has each as calibrated on other rows than its own.
	Before, After *Report
}

// ErrTooFewRows is the error for a set that cannot show that any threshold keeps to an error rate.
var ErrTooFewRows = errors.New("too few rows")

const (
	folds = 5
	// Each of some thresholds is tested at an equal share of the risk that a wrong one passes.
	thresholds = 20
	risk       = 0.1
)

// Fit fits the question's temperature and biases, and then finds the lowest threshold at which,
// with 90% confidence, at most errorRate of the sure answers are wrong. That is judged by
// cross-validation, and holds for texts that are drawn as the set's were. A text that is one of the
// question's own examples is left out.
func (t Task) Fit(ctx context.Context, model sapwood.Decider, errorRate float64) (*Fit, error) {
	t, err := t.forFitting(errorRate)
	if err != nil {
		return nil, err
	}
	before, err := t.Evaluate(ctx, model)
	if err != nil {
		return nil, err
	}
	var samples []sample
	for i, result := range before.Results {
		samples = append(samples, sampleOf(result.Probabilities, t.Set.Examples[i].Label))
	}

	after := &Report{Results: slices.Clone(before.Results)}
	for fold := range folds {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var others []sample
		for i, s := range samples {
			if i%folds != fold {
				others = append(others, s)
			}
		}
		fitted := fitScaling(others, len(t.Set.Labels))
		for i := fold; i < len(samples); i += folds {
			result := &after.Results[i]
			result.Probabilities = fitted.apply(samples[i].logs)
			result.Probability = slices.Max(result.Probabilities)
			result.Got = t.Set.Labels[slices.Index(result.Probabilities, result.Probability)]
		}
	}
	threshold, err := lowestThreshold(after.Results, errorRate)
	if err != nil {
		return nil, err
	}
	for i, result := range after.Results {
		after.Results[i].Sure = result.Probability >= threshold
	}

	fitted := fitScaling(samples, len(t.Set.Labels))
	calibration := sapwood.Calibration{Temperature: 1 / fitted.sharpness, Bias: map[string]float64{}, Threshold: threshold}
	for i, label := range t.Set.Labels {
		calibration.Bias[label] = fitted.biases[i]
	}
	return &Fit{Calibration: calibration, Before: before, After: after}, nil
}

// CanFit returns the error that [Task.Fit] would return before it asked the model anything.
func (t Task) CanFit(errorRate float64) error {
	_, err := t.forFitting(errorRate)
	return err
}

// forFitting returns the task uncalibrated, with the rows that may be used, shuffled.
func (t Task) forFitting(errorRate float64) (Task, error) {
	if !(errorRate > 0 && errorRate < 1) {
		return t, fmt.Errorf("the error rate is %v, and must be between 0 and 1, such as 0.05", errorRate)
	}
	shown := map[string]bool{}
	for _, option := range append(slices.Clip(t.Question.Options), *cmp.Or(t.Question.None, &sapwood.Option{})) {
		for _, example := range option.Examples {
			shown[fold(example)] = true
		}
	}
	unseen := slices.DeleteFunc(slices.Clone(t.Set.Examples), func(e Example) bool { return shown[fold(e.Text)] })
	t.Set = &Set{Labels: t.Set.Labels, Examples: unseen}
	t.Set.Sample(0)
	t.Question.Calibration = nil

	needed := math.Ceil(math.Log(risk/thresholds) / math.Log1p(-errorRate))
	if float64(len(unseen)) < needed {
		return t, fmt.Errorf("%w: %d are not among the question's examples, and to show an error rate of %s takes %.0f even if every "+
			"answer is right; label more, or allow more errors", ErrTooFewRows, len(unseen), percent(errorRate), needed)
	}
	return t, nil
}

// lowestThreshold tries those that make 5%, 10% and so on of the results sure.
func lowestThreshold(results []Result, errorRate float64) (float64, error) {
	report := Report{Results: results}
	byProbability := slices.SortedFunc(slices.Values(results), func(a, b Result) int { return cmp.Compare(a.Probability, b.Probability) })
	best := 1.0
	for step := range thresholds {
		threshold := byProbability[step*len(results)/thresholds].Probability
		sure := report.among(func(result Result) bool { return result.Probability >= threshold })
		bound := errorBound(sure, risk/thresholds)
		if bound <= errorRate {
			return threshold, nil
		}
		best = min(best, bound)
	}
	return 0, fmt.Errorf("%w, or too many wrong answers: no threshold is shown to keep errors under %s, and the lowest rate that these %d rows "+
		"can show is %s; allow that, label more, or give the options better examples",
		ErrTooFewRows, percent(errorRate), len(results), percent(math.Ceil(best*1000)/1000))
}

func percent(share float64) string { return fmt.Sprintf("%.4g%%", 100*share) }

// errorBound is Clopper and Pearson's: the error rate at which so few errors would be seen with only some chance.
func errorBound(seen Ratio, chance float64) float64 {
	low, high := 0.0, 1.0
	for range 30 {
		rate := (low + high) / 2
		if chanceOfAtMost(seen.Total-seen.Right, seen.Total, rate) > chance {
			low = rate
		} else {
			high = rate
		}
	}
	return high
}

// chanceOfAtMost is the binomial distribution function.
func chanceOfAtMost(wrong, total int, rate float64) (chance float64) {
	logTerm := float64(total) * math.Log1p(-rate)
	for k := 0; k <= wrong; k++ {
		chance += math.Exp(logTerm)
		logTerm += math.Log(float64(total-k) / float64(k+1) * rate / (1 - rate))
	}
	return chance
}
