package cpu

// #include "program.h"
import "C"

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/sapwood/sapwood/internal/op"
)

const halfBytes = 2

// Kernels implements [op.Copier]. The number of threads changes no bit.
func (r *runner) Kernels() string {
	for i, name := range isaNames {
		if C.sapwood_isa(C.int(i)) == r.program.isa {
			return runtime.GOARCH + " " + name
		}
	}
	panic("the runner has no instruction set")
}

func (r *runner) SlotBytes() int { return r.cachedHeads()*r.headBytes() + r.traceBytes() }

// headBytes is the size of one head's key and value.
func (r *runner) headBytes() int { return int(r.program.head_size+r.program.value_stride) * halfBytes }

func (r *runner) CopyOut(data []byte, slots []int32) error {
	r.pair(data, slots, func(copied, cached []byte) { copy(copied, cached) })
	return nil
}

func (r *runner) CopyIn(data []byte, slots []int32) error {
	r.planner.Forget(slots)
	r.pair(data, slots, func(copied, cached []byte) { copy(cached, copied) })
	return nil
}

func (r *runner) cachedHeads() int { return r.source.Layers * r.source.KVHeads }

// pair calls visit with each piece of a copy, and its place in the cache. Threads share the
// heads, since most of the time goes to committing the cache's memory. The traces come last.
func (r *runner) pair(data []byte, slots []int32, visit func(copied, cached []byte)) {
	heads, threads := r.cachedHeads(), int(r.program.threads)
	headBytes := len(slots) * r.headBytes()
	var group sync.WaitGroup
	for thread := range threads {
		group.Go(func() {
			for head := heads * thread / threads; head < heads*(thread+1)/threads; head++ {
				r.pairHead(head, data[head*headBytes:], slots, visit)
			}
		})
	}
	traces := data[heads*headBytes:]
	for i, slot := range slots {
		visit(traces[i*r.traceBytes():][:r.traceBytes()], r.tracesOf(slot))
	}
	group.Wait()
}

// For each head of each layer, a copy has keys as [head size][slot] and then values as
// [slot][value stride]. That is how a page has them, so a whole page's are one piece each.
func (r *runner) pairHead(head int, data []byte, slots []int32, visit func(copied, cached []byte)) {
	size, capacity := int(r.program.head_size), int(r.program.slots)
	keyBytes, valueBytes := size*halfBytes, int(r.program.value_stride)*halfBytes
	allKeys := unsafe.Slice((*byte)(unsafe.Pointer(r.program.keys)), r.cachedHeads()*capacity*keyBytes)
	allValues := unsafe.Slice((*byte)(unsafe.Pointer(r.program.values)), r.cachedHeads()*capacity*valueBytes)

	keys, values := data, data[len(slots)*keyBytes:]
	for first, run := range op.Runs(slots) {
		slot, lane := head*capacity+int(run[0]), int(run[0])%op.PageSlots
		visit(values[first*valueBytes:][:len(run)*valueBytes], allValues[slot*valueBytes:])
		page := allKeys[(slot-lane)*keyBytes:][:op.PageSlots*keyBytes]
		if len(run) == op.PageSlots {
			visit(keys[:len(page)], page)
			continue
		}
		for d := range size {
			visit(keys[(d*len(slots)+first)*halfBytes:][:len(run)*halfBytes], page[(d*op.PageSlots+lane)*halfBytes:])
		}
	}
}
