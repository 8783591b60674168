package bench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood/bench/benchmark"
	"github.com/sapwood/sapwood/bench/internal/worker"
	"github.com/sapwood/sapwood/labelled"
)

// classify puts each example to the host's model once.
func classify(host *process, data benchmark.Data, set *labelled.Set) (*benchmark.Accuracy, error) {
	const yes, no = 0, 1
	task := worker.Task{Question: cmp.Or(data.Question, "Which label fits the text best?"), Labels: set.Labels}
	accuracy := &benchmark.Accuracy{Examples: len(set.Examples)}
	if data.Yes != "" {
		task.Labels, accuracy.Detection = nil, &benchmark.Detection{}
	}
	if _, err := host.askJSON("prepare classify", task); err != nil {
		return nil, err
	}
	if _, err := host.askJSON("trial", ""); err != nil { // caches the instructions
		return nil, fmt.Errorf("%s: the question and its %d answers, with no text yet: %w", data.Path, max(len(task.Labels), 2), err)
	}

	var times []float64
	counts, positive := make([]int, len(set.Labels)), set.Find(data.Yes)
	for _, example := range set.Examples {
		reply, err := host.askJSON("trial", example.Text)
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", data.Path, example.Line, err)
		}
		right := example.Label
		if d := accuracy.Detection; d != nil {
			right = no
			if example.Label == positive {
				right = yes
			}
			d.Add(right == yes, reply.Choice == yes)
		}
		if counts[right]++; reply.Choice == right {
			accuracy.Correct++
		}
		times = append(times, reply.Milliseconds...)
	}
	accuracy.Baseline, accuracy.P50, accuracy.P99 = slices.Max(counts), percentile(times, 50), percentile(times, 99)
	return accuracy, nil
}
