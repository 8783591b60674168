package schedule

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels"
	"github.com/sapwood/sapwood/kernels/cpu"
)

// recurrentProgram has a short convolution, and a delta layer that forgets slowly. It has no attention.
func recurrentProgram() *op.Program {
	const width, vocabulary = 32, 3
	r := rand.New(rand.NewPCG(1, 2))
	values := func(n int) (v []float32) {
		for range n {
			v = append(v, float32(r.NormFloat64()/2))
		}
		return v
	}
	matrix := func(rows int) *op.Matrix { return kernels.Pack(op.F16, rows, width, values(rows*width)) }
	shape := op.DeltaShape{KeyHeads: 1, ValueHeads: 2, KeySize: 16, ValueSize: width / 2}
	norm := op.Norm{Gain: values(width), Epsilon: 1e-5}

	p := &op.Program{}
	x, gated, mixed, read := p.Buffer(width), p.Buffer(3*width), p.Buffer(shape.InWidth()), p.Buffer(width)
	p.Add(
		op.Embed{Out: x, Table: matrix(vocabulary)},
		op.MatMul{Out: gated, In: x, Norm: norm, Weight: matrix(3 * width)},
		op.ShortConv{Out: x, In: gated, Taps: values(3 * width)},
		op.MatMul{Out: mixed, In: x, Norm: norm, Weight: matrix(shape.InWidth())},
		op.Delta{
			Out: x, In: mixed, DeltaShape: shape, Taps: values(4 * shape.Channels()),
			LogRate: []float32{-7, -4}, StepBias: values(2), Norm: op.Norm{Gain: values(width / 2), Epsilon: 1e-5},
		},
		op.Narrow{Out: read, In: x},
		op.Head{In: read, Weight: matrix(vocabulary)},
	)
	return p
}

func loadOnCPU(t *testing.T, p *op.Program, limits op.Limits, threads int) op.Runner {
	device, err := cpu.Open("", threads)
	if err != nil {
		t.Fatal(err)
	}
	runner, err := device.Load(p, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = runner.Close() })
	return runner
}

// expectUncached has a job check each answer against one pass over the step's whole path, on another runner.
func expectUncached(t *testing.T, job Job, fresh op.Runner) Job {
	var want []float32
	path := slices.Clone(job.Trunk)
	for i, step := range job.Steps {
		job.Steps[i].Read.Normalise = true
		path = append(path[:step.Position], step.Token)
		b := &op.Batch{Reads: []op.Read{{Row: step.Position, Normalise: true}}}
		b.AddSequence(path, 0, nil, op.Source{})
		results, err := fresh.Run(t.Context(), b)
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, results[0].LogSum)
	}
	job.Answer = func(step int, result op.Result) ([]Step, error) {
		if result.LogSum != want[step] {
			t.Errorf("step %d gave %v, and %v with no cache", step, result.LogSum, want[step])
		}
		return nil, nil
	}
	return job
}

// interrupted is a runner some of whose passes are cancelled, at whatever operation they have reached.
type interrupted struct {
	op.Runner
	random *rand.Rand
}

func (i interrupted) Run(ctx context.Context, b *op.Batch) ([]op.Result, error) {
	if i.random.IntN(5) > 0 {
		return i.Runner.Run(ctx, b)
	}
	ctx, cancel := context.WithCancel(ctx)
	go cancel()
	_, err := i.Runner.Run(ctx, b)
	return nil, errors.Join(err, context.Canceled)
}

func TestRecurrentStatesFollowEveryJobUnderPressure(t *testing.T) {
	const length = 200
	program := recurrentProgram()
	for seed := range uint64(4) {
		slots := (Pages(length) + 4*int(seed)) * op.PageSlots
		limits := op.Limits{Rows: length, Reads: 9, Samples: 3, Targets: 12, Context: 2 * slots, Length: length, Slots: slots}
		fresh := loadOnCPU(t, program, limits, 1)
		runner := interrupted{loadOnCPU(t, program, limits, 1+int(seed%2)), rand.New(rand.NewPCG(seed, 99))}
		lane := new(Scheduler).Lane(program, runner, limits)

		r := rand.New(rand.NewPCG(seed, 1))
		var callers [5][8]Job
		for c := range callers {
			for j := range callers[c] {
				callers[c][j] = expectUncached(t, randomJob(t, r, length), fresh)
			}
		}
		var group sync.WaitGroup
		for _, jobs := range callers {
			group.Go(func() {
				for _, job := range jobs {
					if err := (<-lane.Start(t.Context(), job)).Err; err != nil {
						t.Errorf("seed %d: %v", seed, err)
					}
				}
			})
		}
		group.Wait()
		lane.Close()
	}
}
