package cpu

// #include "program.h"
import "C"

import (
	"math"
	"slices"
)

// A rope has a pass's rotations at some frequencies, for all the layers that use those.
type rope struct {
	frequencies []float32
	rotations   []float32 // [row][cosines, then sines]
}

// rotationsFor returns where each pass will have its rotations, or nil for no frequencies.
func (r *runner) rotationsFor(frequencies []float32, rows int) *C.float {
	if frequencies == nil {
		return nil
	}
	for _, known := range r.ropes {
		if slices.Equal(known.frequencies, frequencies) {
			return floats(known.rotations)
		}
	}
	rotations := allocate[float32](&r.arena, rows*2*len(frequencies))
	r.ropes = append(r.ropes, rope{frequencies, rotations})
	return floats(rotations)
}

func (r rope) turnTo(positions []int32) {
	half := len(r.frequencies)
	for row, position := range positions {
		cosines := r.rotations[2*row*half:]
		sines := cosines[half:]
		for i, frequency := range r.frequencies {
			sin, cos := math.Sincos(float64(float32(position) * frequency))
			cosines[i] = float32(cos)
			sines[i] = float32(sin)
		}
	}
}
