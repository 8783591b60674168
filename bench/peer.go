package bench

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/sapwood/sapwood/bench/benchmark"
	"github.com/sapwood/sapwood/bench/internal/worker"
	"github.com/sapwood/sapwood/internal/checkpoint/shape"
)

// openPeer starts a driver that holds the model.
func (g *group) openPeer(peer benchmark.Peer, model string) (*process, worker.Reply, error) {
	p, err := start(g.ctx, peer.Name, []string{"sh", "-c", "exec " + peer.Command}, "MODEL="+strings.TrimPrefix(model, shape.Prefix))
	if err != nil {
		return nil, worker.Reply{}, err
	}
	reply, err := p.ask("open", cmp.Or(g.Options.Threads, runtime.GOMAXPROCS(0)))
	if err != nil {
		p.close()
	}
	return p, reply, err
}

// startPeers opens a model in each peer, and notes them in result. The caller
// closes those that it returns, even with an error.
func (g *group) startPeers(model string, result *benchmark.Result) (peers []*process, _ error) {
	for _, peer := range g.Peers {
		p, reply, err := g.openPeer(peer, model)
		if err != nil {
			return peers, err
		}
		peers = append(peers, p)
		result.Peers = append(result.Peers, benchmark.Footprint{Engine: peer.Name, Device: reply.Device, WeightBytes: reply.WeightBytes})
	}
	return peers, nil
}

func notePeaks(peers []*process, result *benchmark.Result) (err error) {
	for i, p := range peers {
		if result.Peers[i].PeakRAMBytes, err = p.peakMemory(); err != nil {
			return err
		}
	}
	return nil
}

func closeAll(processes []*process) {
	for _, p := range processes {
		p.close()
	}
}
