package quantise

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/x448/float16"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// gridsOf returns the tensors if a matrix is to have 4 bits and all of it has
// them already, and otherwise nil.
func (q *Quantiser) gridsOf(matrix network.Matrix) checkpoint.Quantised {
	tensors, ok := q.Network.Source.Tensors.(checkpoint.Quantised)
	if !ok || matrix.Format != op.Q4 || !matrix.Source.HasGrids(tensors) {
		return nil
	}
	return tensors
}

// gridPacker returns a function that packs a panel, from the given row on, into
// dst. Each group keeps its grid: on any other it would be rounded twice.
func gridPacker(dst []byte, matrix network.Matrix, tensors checkpoint.Quantised) func(row int, values []float32) error {
	groups := matrix.Groups()
	buffer := make([]checkpoint.Grid, op.PanelRows*groups)
	return func(row int, values []float32) error {
		grids := buffer[:len(values)/op.GroupSize]
		if err := matrix.Source.ReadGrids(tensors, row, grids); err != nil {
			return err
		}
		clear(dst)
		for i, grid := range grids {
			sum := float64(grid.Base + grid.Step)
			if math.IsNaN(sum) || math.IsInf(sum, 0) {
				return errors.New("it holds a NaN or an infinity")
			}
			packOnGrid(dst[i%groups*op.Q4.BlockBytes():], i/groups, (*[op.GroupSize]float32)(values[i*op.GroupSize:]), grid)
		}
		return nil
	}
}

// packOnGrid writes row r of a cleared [op.Q4] block.
func packOnGrid(block []byte, r int, values *[op.GroupSize]float32, grid checkpoint.Grid) {
	word := storable(grid)
	var inverse float32
	if scale := float16.Frombits(word &^ 31).Float32(); scale != 0 {
		inverse = 1 / scale
	}
	zero := float32(word&31)/4 + 0.5 // the half makes truncation round
	for k, value := range values {
		level := int32(float32(value*inverse) + zero)
		block[128*(k/8)+4*r+k%4] |= byte(min(max(level, 0), 15)) << (k & 4)
	}
	binary.LittleEndian.PutUint16(block[512+2*r:], word)
}

// storable returns the scale and zero point nearest to a grid. No level moves by
// half a step, unless the grid has to be stretched to reach zero.
func storable(grid checkpoint.Grid) uint16 {
	near, far := grid.Base, grid.Base+float32(15*grid.Step)
	if max(near, -near) > max(far, -far) {
		near, far = far, near
	}
	if near*far > 0 {
		near = 0
	}
	if far == 0 {
		return 0
	}
	const maxScale = 64512 // the largest float16 whose five low bits are clear
	scale := min(max((far-near)/15, -maxScale), maxScale)
	quarters := uint16(60*near/(near-far) + 0.5)
	return (float16.Fromfloat32(scale).Bits()+16)&^31 | quarters
}
