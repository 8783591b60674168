package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood/bench/benchmark"
	"github.com/sapwood/sapwood/bench/internal/worker"
	"github.com/sapwood/sapwood/engine"
)

// embedding measures the encoder alone.
func (g *group) embedding() (result benchmark.Result, err error) {
	m := worker.Model{Name: cmp.Or(g.Encoder, engine.DefaultEncoder)}
	m.Options = engine.Options{Device: g.deviceBesidePeers(), Kernels: g.Options.Kernels, Threads: g.Options.Threads}
	result = benchmark.Result{Model: m.Name, Footprint: benchmark.Footprint{Engine: ours}}
	sentences, err := json.Marshal(slices.Repeat(utterances, 2))
	if err != nil {
		return result, err
	}
	err = g.alone("encoder", m, &result, func(host *process, r row) (string, error) {
		reply, err := host.askJSON("encoder", m)
		if err != nil {
			return "", err
		}
		result.Device, result.WeightBytes, result.Bits = reply.Stats.Device, reply.Stats.WeightBytes, reply.Stats.Bits
		return fmt.Sprintf("%s %s", r.work, sentences), nil
	})
	return result, err
}
