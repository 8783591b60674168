package network

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// A Part is a module whose tensor gives a weight some of its rows.
type Part struct {
	Name string
	Rows int
	Bias bool // whether it has one; beside parts that do, it otherwise gets zeros

	// For a tensor that is not stored as the matrix, such as a convolution: the shape of
	// each stored row, and how to put one into a row of zeros.
	RowShape []int
	Arrange  func(row, stored []float32)

	// For a part that has only some of its tensor's rows, or has them in another order: how
	// many the tensor has, and where it has each of the part's.
	StoredRows int
	StoredRow  func(row int) int

	Scale float32 // multiplies the values; zero is 1
	Bare  bool    // Name is the tensor's, with no ".weight" after it
}

// A Source makes one weight out of the rows of a checkpoint's tensors.
type Source struct {
	parts  []Part
	cols   int  // zero for a vector
	isBias bool // whether it is the parts' biases, and not their weights
	gated  bool // two parts take turns, as op.SwiGLU wants
}

func weightOf(cols int, parts ...Part) Source { return Source{parts: parts, cols: cols} }

func (s Source) hasBias() bool {
	return slices.ContainsFunc(s.parts, func(p Part) bool { return p.Bias })
}

func (s Source) bias() Source { return Source{parts: s.parts, isBias: true, gated: s.gated} }

func (s Source) rowSize() int { return max(s.cols, 1) }

func (s Source) rows() (rows int) {
	if s.gated {
		return (s.parts[0].Rows + op.GateRows - 1) / op.GateRows * op.PanelRows
	}
	for _, p := range s.parts {
		rows += p.Rows
	}
	return rows
}

func (s Source) tensor(p Part) string {
	switch {
	case s.isBias:
		return p.Name + ".bias"
	case p.Bare:
		return p.Name
	}
	return p.Name + ".weight"
}

// String names the tensors.
func (s Source) String() string {
	var names []string
	for _, p := range s.parts {
		names = append(names, s.tensor(p))
	}
	return strings.Join(names, " or ")
}

func (s Source) check(tensors checkpoint.Tensors) error {
	for _, p := range s.parts {
		shape := []int{cmp.Or(p.StoredRows, p.Rows)}
		switch {
		case s.isBias && !p.Bias:
			continue
		case s.cols == 0:
		case p.Arrange != nil:
			shape = append(shape, p.RowShape...)
		default:
			shape = append(shape, s.cols)
		}
		if err := tensors.Check(s.tensor(p), shape...); err != nil {
			return err
		}
	}
	return nil
}

// Read fills dst with whole rows, from the given one on.
func (s Source) Read(tensors checkpoint.Tensors, row int, dst []float32) error {
	return gather(s, row, s.rowSize(), dst, func(p Part, first int, dst []float32) error {
		switch {
		case s.isBias && !p.Bias:
			return nil
		case !s.isBias && p.Arrange != nil:
			return s.readArranged(tensors, p, first, dst)
		}
		err := tensors.Read(s.tensor(p), first*s.rowSize(), dst)
		if p.Scale != 0 {
			for i := range dst {
				dst[i] *= p.Scale
			}
		}
		return err
	})
}

func (s Source) readArranged(tensors checkpoint.Tensors, p Part, row int, dst []float32) error {
	size := 1
	for _, dimension := range p.RowShape {
		size *= dimension
	}
	stored := make([]float32, size)
	for arranged := range slices.Chunk(dst, s.cols) {
		if err := tensors.Read(s.tensor(p), row*size, stored); err != nil {
			return err
		}
		p.Arrange(arranged, stored)
		row++
	}
	return nil
}

// HasGrids reports whether ReadGrids can read all of a matrix.
func (s Source) HasGrids(tensors checkpoint.Quantised) bool {
	return !slices.ContainsFunc(s.parts, func(p Part) bool {
		return p.Arrange != nil || p.Scale != 0 || !tensors.HasGrids(s.tensor(p))
	})
}

// ReadGrids is Read for the grids that the rows' groups lie on.
func (s Source) ReadGrids(tensors checkpoint.Quantised, row int, dst []checkpoint.Grid) error {
	groups := s.cols / op.GroupSize
	return gather(s, row, groups, dst, func(p Part, first int, dst []checkpoint.Grid) error {
		return tensors.ReadGrids(s.tensor(p), first*groups, dst)
	})
}

// gather clears dst, and has read fill it with each part's rows, of rowSize items each.
func gather[T any](s Source, row, rowSize int, dst []T, read func(p Part, first int, dst []T) error) error {
	clear(dst)
	for len(dst) > 0 {
		part, first, run := s.locate(row)
		run = min(run, len(dst)/rowSize)
		stored := min(run, part.Rows-first) // the rest is padding
		if stored > 0 && part.StoredRow != nil {
			first, stored, run = part.StoredRow(first), 1, 1
		}
		if stored > 0 {
			if err := read(part, first, dst[:stored*rowSize]); err != nil {
				return err
			}
		}
		row += run
		dst = dst[run*rowSize:]
	}
	return nil
}

// locate finds a row's place in its part, and how many rows run on from there.
func (s Source) locate(row int) (part Part, first, run int) {
	if s.gated {
		turn, within := row/op.GateRows, row%op.GateRows
		return s.parts[turn%2], turn/2*op.GateRows + within, op.GateRows - within
	}
	for _, part = range s.parts {
		if row < part.Rows {
			break
		}
		row -= part.Rows
	}
	return part, row, part.Rows - row
}
