package decide

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sapwood/sapwood"
)

// defaultThreshold is set so that about 97 in 100 sure answers are right.
const defaultThreshold = 0.9

// Conclude makes an answer of a question's probabilities, which are in the order of its Answers.
func Conclude(q sapwood.Question, probabilities []float64) sapwood.Answer {
	names := q.Answers()
	a := sapwood.Answer{Name: q.Name, Probabilities: probabilities, Threshold: q.Threshold}
	if c := q.Calibration; c != nil {
		logits := make([]float64, len(names))
		for i, name := range names {
			logits[i] = math.Log(probabilities[i])/c.Temperature + c.Bias[name] // a zero stays zero, as in a fit
		}
		a.Probabilities = softmax(logits)
		a.Threshold = cmp.Or(a.Threshold, c.Threshold)
	}
	a.Threshold = cmp.Or(a.Threshold, defaultThreshold)
	a.Probability = slices.Max(a.Probabilities)
	a.Sure = a.Probability >= a.Threshold

	var likeliest []string
	for i, p := range a.Probabilities {
		if p == a.Probability {
			likeliest = append(likeliest, names[i])
		}
		if q.Kind == sapwood.Rating {
			a.Level += float64(i) * p
		}
	}
	a.Option = slices.Min(likeliest) // not the first, which would depend on the options' order
	return a
}

// logarithms are finite, so that a zero from a remote model can be weighed like any probability.
func logarithms(probabilities []float64) []float64 {
	const least = 1e-12
	logs := make([]float64, len(probabilities))
	for i, p := range probabilities {
		logs[i] = math.Log(max(p, least))
	}
	return logs
}

// softmax gives each logit the same bits in any order.
func softmax(logits []float64) []float64 {
	normaliser := floats.LogSumExp(slices.Sorted(slices.Values(logits)))
	probabilities := make([]float64, len(logits))
	for i, logit := range logits {
		probabilities[i] = math.Exp(logit - normaliser)
	}
	return probabilities
}

// best returns the indexes of up to count of the largest values, the largest first.
func best(values []float64, count int) []int {
	order := upTo(len(values))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order[:min(count, len(order))]
}

// upTo returns 0 to count-1.
func upTo(count int) []int {
	indexes := make([]int, count)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
