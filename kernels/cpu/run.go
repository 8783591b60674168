package cpu

// #include "program.h"
import "C"

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sapwood/sapwood/internal/op"
)

// pool guards the process's one pool of workers. The engine's passes never wait for
// it, since they all come from one scheduler.
var pool sync.Mutex

// A pass is a batch in the form that C reads. Its memory is kept between batches.
type pass struct {
	all, narrowed     attention
	across            []C.struct_across_tile
	rows              []int32 // 0, 1, 2, ...
	readRows, targets []int32
	reads             []C.struct_read
	wholeReads        int
	results           []op.Result
}

// Run implements [op.Runner], with one call into C.
func (r *runner) Run(ctx context.Context, batch *op.Batch) ([]op.Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.describe(batch)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pass := C.struct_pass{
		tokens: ints(pin(&pinner, batch.Tokens)), positions: ints(pin(&pinner, batch.Positions)),
		slots: ints(pin(&pinner, batch.Slots)), rows: C.int(len(batch.Tokens)),
		all: r.all.pinned(&pinner), narrowed: r.narrowed.pinned(&pinner),
		across: unsafe.SliceData(pin(&pinner, r.across)), across_count: C.int(len(r.across)),
		read_rows: ints(pin(&pinner, r.readRows)), read_count: C.int(len(r.reads)),
		reads: unsafe.SliceData(pin(&pinner, r.reads)), whole_reads: C.int(r.wholeReads),
		targets: ints(pin(&pinner, r.targets)), target_logits: floats(r.found), logits: floats(r.logits),
		input: floats(pin(&pinner, batch.Input)), stop: (*C.uint32_t)(r.stop),
	}
	if r.layout.TraceWidth > 0 {
		r.planRuns(&pinner, &pass, batch)
	}
	program := *r.program
	if stage := batch.Stage; stage != (op.Stage{}) {
		program.ops = &unsafe.Slice(program.ops, program.op_count)[stage.First]
		program.op_count = C.int(stage.End - stage.First)
	}

	atomic.StoreUint32(r.stop, 0)
	stopped := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		atomic.StoreUint32(r.stop, 1)
		close(stopped)
	})
	pool.Lock()
	finished := C.sapwood_run(&program, &pass) != 0
	pool.Unlock()
	if !disarm() {
		<-stopped // or it could stop the next pass
	}
	if !finished {
		r.planner.Abandon()
		return nil, ctx.Err()
	}
	if output, ok := r.source.OutputOf(batch.Stage); ok {
		return r.collectRows(batch, r.buffers[output.In]), nil
	}
	return r.collect(batch), nil
}

func (r *runner) describe(batch *op.Batch) {
	for _, rope := range r.ropes {
		rope.turnTo(batch.Positions)
	}

	r.readRows = r.readRows[:0]
	r.reads = r.reads[:0]
	r.targets = r.targets[:0]
	r.wholeReads = 0
	samples := 0
	for i, read := range batch.Reads {
		r.readRows = append(r.readRows, int32(read.Row))
		c := C.struct_read{row: C.int(i), logits: -1, targets: C.struct_range{C.int(len(r.targets)), C.int(len(read.Targets))}}
		r.targets = append(r.targets, read.Targets...)
		if read.Normalise {
			c.normalise = 1
		}
		if read.Top != 0 {
			c.logits = C.int(samples)
			samples++
		}
		r.reads = append(r.reads, c)
		if read.Normalise || read.Top != 0 {
			r.reads[i], r.reads[r.wholeReads] = r.reads[r.wholeReads], r.reads[i]
			r.wholeReads++
		}
	}
	_, _ = r.found[:len(r.targets)], r.logits[:samples*r.vocabulary] // the batch is within its limits

	for len(r.rows) < len(batch.Tokens) {
		r.rows = append(r.rows, int32(len(r.rows)))
	}
	if r.source.Layers > 0 {
		viewers := max(1, C.QUERIES/(r.source.Heads/r.source.KVHeads))
		r.all.plan(batch, r.rows[:len(batch.Tokens)], viewers)
		r.narrowed.plan(batch, r.readRows, viewers)
		r.across = appendAcross(r.across[:0], batch)
	}
}

func (r *runner) collectRows(batch *op.Batch, buffer C.struct_buffer) []op.Result {
	stride := int(buffer.stride)
	values := unsafe.Slice((*float32)(buffer.data), len(batch.Tokens)*stride)
	r.results = r.results[:0]
	for _, read := range batch.Reads {
		r.results = append(r.results, op.Result{Row: values[read.Row*stride:][:buffer.width]})
	}
	return r.results
}

func (r *runner) collect(batch *op.Batch) []op.Result {
	r.results = slices.Grow(r.results[:0], len(r.reads))[:len(r.reads)]
	for _, read := range r.reads {
		result := &r.results[read.row]
		*result = op.Result{Targets: r.found[read.targets.first:][:read.targets.count], LogSum: float32(read.log_sum), Top: result.Top[:0]}
		if read.logits < 0 {
			continue
		}
		logits := r.logits[int(read.logits)*r.vocabulary:][:r.vocabulary]
		if top := batch.Reads[read.row].Top; top == op.All {
			result.Logits = logits
		} else {
			result.Top = op.Highest(result.Top, logits, top)
		}
	}
	return r.results
}

func pin[T any](pinner *runtime.Pinner, s []T) []T {
	if len(s) == 0 {
		return nil
	}
	pinner.Pin(&s[0])
	return s
}
