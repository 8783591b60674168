package cpu

// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An arena owns memory that C may keep pointers to. The system commits its pages
// only as they are touched.
type arena struct {
	blocks   []unsafe.Pointer
	mappings [][]byte
	bytes    int64 // in blocks
	err      error // the first failure, after which allocations are nil
}

// allocate returns n zeros, aligned to a cache line.
func allocate[T any](a *arena, n int) []T {
	const line = 64
	size := n * int(unsafe.Sizeof(*new(T)))
	block, _ := C.calloc(C.size_t(size+line), 1)
	if block == nil {
		a.err = fmt.Errorf("out of memory for %d bytes of scratch", size)
		return nil
	}
	a.blocks, a.bytes = append(a.blocks, block), a.bytes+int64(size)
	return unsafe.Slice((*T)(unsafe.Add(block, -uintptr(block)%line)), n)
}

// reserve returns zeros for the cache, in pages of the size that advise asks for. Small ones suit keys
// and values, of which a few tokens touch a little in every layer. Large ones suit what is filled in order.
func (a *arena) reserve(bytes int, advise func(mapping []byte)) unsafe.Pointer {
	mapping, err := unix.Mmap(-1, 0, max(bytes, 1), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		a.err = fmt.Errorf("reserve %d bytes for the cache: %w; use a shorter context", bytes, err)
		return nil
	}
	advise(mapping)
	a.mappings = append(a.mappings, mapping)
	return unsafe.Pointer(&mapping[0])
}

func (a *arena) free() (err error) {
	for _, block := range a.blocks {
		C.free(block)
	}
	for _, mapping := range a.mappings {
		err = errors.Join(err, unix.Munmap(mapping))
	}
	*a = arena{}
	return err
}

func floats(s []float32) *C.float { return (*C.float)(unsafe.SliceData(s)) }
func ints(s []int32) *C.int       { return (*C.int)(unsafe.SliceData(s)) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// place copies values into the arena.
func place[T any](a *arena, values ...T) *T {
	placed := allocate[T](a, len(values))
	copy(placed, values)
	return unsafe.SliceData(placed)
}
