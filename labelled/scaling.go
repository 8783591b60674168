package labelled

import (
	"math"
	"slices"
)

// A sample is an answer's log-probabilities, and the index of the right one.
type sample struct {
	logs  []float64
	right int
}

func sampleOf(probabilities []float64, right int) sample {
	s := sample{right: right}
	for _, p := range probabilities {
		s.logs = append(s.logs, math.Log(p))
	}
	return s
}

// A scaling is a [sapwood.Calibration] by index.
type scaling struct {
	sharpness float64 // 1 / temperature
	biases    []float64
}

func (s scaling) apply(logs []float64) []float64 {
	probabilities := make([]float64, len(logs))
	for i, value := range logs {
		probabilities[i] = s.sharpness*value + s.biases[i]
	}
	most := slices.Max(probabilities)
	var sum float64
	for i, value := range probabilities {
		probabilities[i] = math.Exp(value - most)
		sum += probabilities[i]
	}
	for i := range probabilities {
		probabilities[i] /= sum
	}
	return probabilities
}

// fitScaling finds the likeliest scaling, by Newton's steps on each number alone. Each has a prior
// of variance 1 around the value that changes nothing, so that a few rows cannot move it far.
func fitScaling(samples []sample, options int) scaling {
	// No scaling mends an answer that had no probability at all.
	samples = slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return math.IsInf(s.logs[s.right], -1) })
	best := scaling{sharpness: 1, biases: make([]float64, options)}
	loss, step := best.assess(samples)
	size := 1.0
	for range 200 {
		next := best.moved(step, size)
		nextLoss, nextStep := next.assess(samples)
		if nextLoss > loss {
			size /= 2
			continue
		}
		gain := loss - nextLoss
		best, loss, step = next, nextLoss, nextStep
		if gain < 1e-7*loss {
			break
		}
		size = min(1.5*size, 1)
	}
	return best
}

func (s scaling) moved(step scaling, size float64) scaling {
	const leastSharpness = 0.01
	next := scaling{sharpness: max(s.sharpness+size*step.sharpness, leastSharpness)}
	for i, bias := range s.biases {
		next.biases = append(next.biases, bias+size*step.biases[i])
	}
	return next
}

// assess returns the negative log of a scaling's posterior, and Newton's step.
func (s scaling) assess(samples []sample) (loss float64, step scaling) {
	slope := scaling{s.sharpness - 1, slices.Clone(s.biases)}
	curvature := scaling{1, slices.Repeat([]float64{1}, len(s.biases))}
	loss = slope.sharpness * slope.sharpness / 2
	for _, bias := range s.biases {
		loss += bias * bias / 2
	}

	for _, sample := range samples {
		probabilities := s.apply(sample.logs)
		loss -= math.Log(probabilities[sample.right])
		var mean, meanSquare float64 // of the logs
		for i, p := range probabilities {
			if p == 0 {
				continue
			}
			mean += p * sample.logs[i]
			meanSquare += p * sample.logs[i] * sample.logs[i]
			slope.biases[i] += p
			curvature.biases[i] += p * (1 - p)
		}
		slope.biases[sample.right]--
		slope.sharpness += mean - sample.logs[sample.right]
		curvature.sharpness += meanSquare - mean*mean
	}

	step.sharpness = -slope.sharpness / curvature.sharpness
	for i := range s.biases {
		step.biases = append(step.biases, -slope.biases[i]/curvature.biases[i])
	}
	return loss, step
}
