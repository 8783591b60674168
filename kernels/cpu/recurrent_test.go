package cpu

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels/internal/conformance"
)

// sequence returns a batch of tokens from a slot on, of which the last is read.
func sequence(tokens, firstSlot int, context []int32) *op.Batch {
	b := &op.Batch{Reads: []op.Read{{Row: tokens - 1, Top: op.All}}}
	b.AddSequence(make([]int32, tokens), firstSlot, context, op.Source{})
	for row, slot := range b.Slots {
		b.Tokens[row] = slot * 7 % conformance.Vocabulary
	}
	return b
}

func TestACancelledPassLeavesNoStateHalfWritten(t *testing.T) {
	model := conformance.NewRandom(0).Hybrid(op.F16)
	cancelled, spared := conformance.Load(t, open(t, "", 1), model), conformance.Load(t, open(t, "", 1), model)
	prompt := sequence(60, 0, nil)
	branch := sequence(5, 100, prompt.Slots[:40]) // it keeps a state where it leaves the prompt
	conformance.Run(t, cancelled, prompt)
	conformance.Run(t, spared, prompt)

	// The pass is planned, and then waits for the pool until it has been told to stop.
	pool.Lock()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for atomic.LoadUint32(cancelled.(*runner).stop) == 0 {
			runtime.Gosched()
		}
		pool.Unlock()
	}()
	if _, err := cancelled.Run(cancelsOnceAsked{ctx, cancel}, branch); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}

	got, want := conformance.Run(t, cancelled, branch)[0].Logits, conformance.Run(t, spared, branch)[0].Logits
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// cancelsOnceAsked is a context that ends just after a pass has checked it.
type cancelsOnceAsked struct {
	context.Context
	cancel func()
}

func (c cancelsOnceAsked) Err() error {
	defer c.cancel()
	return c.Context.Err()
}

// BenchmarkDelta has the delta layers of Qwen3.5-0.8B, and nothing else.
func BenchmarkDelta(b *testing.B) {
	const layers, prompt = 18, 80
	shape := op.DeltaShape{KeyHeads: 16, ValueHeads: 16, KeySize: 128, ValueSize: 128}
	r, p := conformance.NewRandom(0), &op.Program{}
	in, out := p.Buffer(shape.InWidth()), p.Buffer(shape.OutWidth())
	p.Add(op.Input{Out: in})
	for range layers {
		p.Add(r.Delta(out, in, shape, 4))
	}
	input := r.Values(prompt*shape.InWidth(), 0, 1)
	for _, isa := range Available() {
		for _, tokens := range []int{1, prompt} {
			b.Run(fmt.Sprintf("%s/%d", isa, tokens), func(b *testing.B) {
				runner := conformance.Load(b, open(b, isa, 0), p)
				var context []int32
				for b.Loop() {
					if len(context) > 1000 {
						context = nil
					}
					batch := sequence(tokens, len(context), context)
					batch.Reads, batch.Input = nil, input
					conformance.Run(b, runner, batch)
					context = append(context, batch.Slots...)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*tokens), "µs/token")
			})
		}
	}
}
