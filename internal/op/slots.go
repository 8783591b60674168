package op

import "iter"

// A Copier is a [Runner] whose cache can be copied out, and in again by another process.
// Its methods may not be called during a Run.
type Copier interface {
	// Kernels names all that decides the bits of its results, and the layout of a copy.
	Kernels() string
	// SlotBytes is the size of one slot in a copy.
	SlotBytes() int
	// CopyOut fills data with the keys, values and traces of up to [PageSlots] slots, and nothing else.
	CopyOut(data []byte, slots []int32) error
	// CopyIn puts what CopyOut gave into as many slots, which need not be the same ones.
	CopyIn(data []byte, slots []int32) error
}

// Runs cuts slots into runs that are consecutive in one page. It gives the index at which
// each starts, and its slots.
func Runs(slots []int32) iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		first := 0
		for end := 1; end <= len(slots); end++ {
			if end < len(slots) && slots[end] == slots[end-1]+1 && slots[end]%PageSlots != 0 {
				continue
			}
			if !yield(first, slots[first:end]) {
				return
			}
			first = end
		}
	}
}
