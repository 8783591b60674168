package gguf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// weights implements [checkpoint.Tensors].
type weights struct {
	modelfile.Files
	tensors map[string]*tensor
	names   map[string]string // in GGUF, by those in transformers
}

func (w *weights) find(name string) (*tensor, error) {
	if t := w.tensors[w.names[name]]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the file has no tensor %q; convert the model again", cmp.Or(w.names[name], name))
}

func (w *weights) Check(name string, shape ...int) error {
	t, err := w.find(name)
	if err != nil {
		return err
	}
	return t.check(shape...)
}

func (t *tensor) check(shape ...int) error {
	if len(shape) == 3 && shape[1] == 1 { // a convolution, which llama.cpp squeezes
		shape = []int{shape[0], shape[2]}
	}
	if !slices.Equal(t.shape, shape) {
		return fmt.Errorf("tensor %q has shape %v, and the file's keys call for %v; convert the model again", t.name, t.shape, shape)
	}
	return nil
}

func (w *weights) Read(name string, offset int, dst []float32) error {
	t, err := w.find(name)
	if err != nil {
		return err
	}
	if err := read(t, offset, dst, 1, t.format.decode); err != nil {
		return err
	}
	if t.restore != nil {
		for i, value := range dst {
			dst[i] = t.restore(value)
		}
	}
	return nil
}

// quantised implements [checkpoint.Quantised].
type quantised struct{ *weights }

func (q quantised) HasGrids(name string) bool {
	t, err := q.find(name)
	return err == nil && t.format.grids != nil && t.headSize%groupSize == 0
}

func (q quantised) ReadGrids(name string, offset int, dst []checkpoint.Grid) error {
	if !q.HasGrids(name) {
		return fmt.Errorf("tensor %q has no grids", name)
	}
	t, _ := q.find(name)
	return read(t, offset, dst, groupSize, t.format.grids)
}

// read fills dst with whole blocks, in the order of transformers. An item of dst
// stands for so many values.
func read[T any](t *tensor, offset int, dst []T, values int, decode func([]T, []byte)) error {
	items, perBlock := int(t.values)/values, t.format.values/values
	perRow := items / t.shape[0]
	unit := perBlock
	if t.storedHead != nil {
		unit = perRow
	}
	if offset < 0 || offset > items-len(dst) || offset%unit != 0 || len(dst)%unit != 0 || t.storedRow != nil && perRow < perBlock {
		return fmt.Errorf("read %d items from %d of tensor %q: it has %d, in blocks of %d", len(dst), offset, t.name, items, unit)
	}
	for len(dst) > 0 {
		from, run := offset, len(dst)
		if t.storedRow != nil {
			row, col := offset/perRow, offset%perRow
			from = t.storedRow(row)*perRow + col
			run = min(run, perRow-col)
		}
		position := t.start + int64(from/perBlock)*int64(t.format.size)
		if err := modelfile.Decode(t.file, position, dst[:run], perBlock, t.format.size, decode); err != nil {
			return fmt.Errorf("%s: read tensor %q: %w", t.file.Name(), t.name, err)
		}
		if t.storedHead != nil {
			for row := range slices.Chunk(dst[:run], perRow) {
				reorder(row, t.headSize/values, t.storedHead)
			}
		}
		offset, dst = offset+run, dst[run:]
	}
	return nil
}

// reorder moves the heads of a row, of size items each, from where they are stored.
func reorder[T any](row []T, size int, storedHead func(int) int) {
	stored := slices.Clone(row)
	for head := range len(row) / size {
		copy(row[head*size:][:size], stored[storedHead(head)*size:])
	}
}
