package cpu

// #include "program.h"
import "C"

import (
	"math"
	"runtime"
	"unsafe"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels/internal/replay"
)

// These compile only while Go and program.h agree.
var (
	_ [0]int = [op.MaxTaps - C.MAX_TAPS]int{}
	_ [0]int = [op.MaxDeltaSize - C.MAX_DELTA]int{}
	_ [0]int = [unsafe.Sizeof(replay.Run{}) - C.sizeof_struct_run]int{}
)

// loadRecurrent sets aside the traces and the states, if the program has any.
func (r *runner) loadRecurrent(slots int) {
	if r.layout.TraceWidth == 0 {
		return
	}
	a, m := &r.arena, r.program
	const overhang = C.LANES * halfBytes // of a head's last vector
	m.trace_width = C.size_t(r.layout.TraceWidth)
	m.traces = (*C.uint16_t)(a.reserve(int(r.layout.TraceBytes(slots))+overhang, useLargePages))
	m.state_size = C.size_t(r.layout.StateSize)
	m.states = (*C.float)(a.reserve(int(r.layout.SnapshotBytes(slots)), useLargePages))

	const headState = op.MaxDeltaSize * op.MaxDeltaSize
	m.zero_state = floats(allocate[float32](a, headState))
	scratch := unsafe.Slice(m.scratch, m.threads)
	for i := range scratch {
		scratch[i].state = floats(allocate[float32](a, headState))
	}
}

func (r *runner) shortConv(o op.ShortConv, place replay.Place) C.struct_op {
	width := r.source.Widths[o.Out]
	c := C.struct_op{kind: C.SHORT_CONV, out: r.buffers[o.Out], in: r.buffers[o.In], bias: r.padded(o.Bias)}
	c.recurrence = r.recurrence(o.Taps, width, width, place)
	return c
}

func (r *runner) delta(o op.Delta, place replay.Place) C.struct_op {
	var rates []float32
	for _, logRate := range o.LogRate {
		rates = append(rates, float32(math.Exp(float64(logRate))))
	}
	c := r.recurrence(o.Taps, o.Channels(), o.TraceWidth(), place)
	c.key_heads, c.key_size = C.int(o.KeyHeads), C.int(o.KeySize)
	c.value_heads, c.value_size = C.int(o.ValueHeads), C.int(o.ValueSize)
	c.rates = r.padded(rates)
	c.step_bias = r.padded(o.StepBias)
	return C.struct_op{kind: C.DELTA, out: r.buffers[o.Out], in: r.buffers[o.In], norm: r.norm(o.Norm), recurrence: c}
}

// recurrence has what both operations share. It transposes the taps, so that a vector holds one tap of many channels.
func (r *runner) recurrence(taps []float32, channels, traceWidth int, place replay.Place) C.struct_recurrence {
	count := len(taps) / channels
	stride := roundUp(channels, C.LANES) + C.LANES
	transposed := make([]float32, count*stride)
	for i, tap := range taps {
		transposed[i%count*stride+i/count] = tap
	}
	return C.struct_recurrence{
		trace: C.size_t(place.Trace), state: C.size_t(place.State), trace_width: C.int(traceWidth),
		taps: r.padded(transposed), tap_count: C.int(count), tap_stride: C.int(stride),
	}
}

// planRuns adds a batch's runs to its pass.
func (r *runner) planRuns(pinner *runtime.Pinner, pass *C.struct_pass, batch *op.Batch) {
	r.planner.Plan(batch)
	pass.runs = (*C.struct_run)(unsafe.Pointer(&pin(pinner, r.planner.Runs)[0]))
	pass.run_count = C.int(len(r.planner.Runs))
	pass.run_of = ints(pin(pinner, r.planner.RunOf))
	pass.run_slots = ints(pin(pinner, r.planner.Slots))
}

// traceBytes is the size of a slot's traces.
func (r *runner) traceBytes() int { return int(r.layout.TraceBytes(1)) }

func (r *runner) tracesOf(slot int32) []byte {
	first := unsafe.Add(unsafe.Pointer(r.program.traces), int(slot)*r.traceBytes())
	return unsafe.Slice((*byte)(first), r.traceBytes())
}
