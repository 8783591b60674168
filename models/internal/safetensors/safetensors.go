// Package safetensors reads a model's weights, from one file or from shards, as
// float32. The files are the user's and may change, so they are never mapped.
package safetensors

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood/models/internal/modelfile"
	"github.com/sapwood/sapwood/models/internal/widen"
)

type format struct {
	size  int // bytes a value
	widen func(dst []float32, src []byte)
}

var formats = map[string]format{
	"BF16": {2, widen.BF16},
	"F16":  {2, widen.F16},
	"F32":  {4, widen.F32},
}

// Weights implements checkpoint.Tensors.
type Weights struct {
	modelfile.Files
	dir     string
	tensors map[string]*tensor
}

// Open reads the headers of the model's files in dir.
func Open(dir string) (*Weights, error) {
	names, err := Files(dir)
	if err != nil {
		return nil, err
	}
	w := &Weights{dir: dir, tensors: map[string]*tensor{}}
	for _, name := range names {
		if err := w.add(filepath.Join(dir, name)); err != nil {
			w.Close()
			return nil, err
		}
	}
	return w, nil
}

func (w *Weights) add(path string) error {
	file, err := modelfile.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing, and %s names it; download or copy every shard", path, Index)
	}
	if err != nil {
		return err
	}
	w.Files = append(w.Files, file)
	tensors, err := readHeader(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, t := range tensors {
		if other := w.tensors[t.name]; other != nil {
			return fmt.Errorf("tensor %q is in both %s and %s; download or copy every shard from one release", t.name, other.file.Name(), path)
		}
		w.tensors[t.name] = t
	}
	return nil
}

// Translate gives each tensor another name, and a number to add to its values.
func (w *Weights) Translate(translate func(stored string) (name string, addend float32)) error {
	translated := make(map[string]*tensor, len(w.tensors))
	for stored, t := range w.tensors {
		name, addend := translate(stored)
		if other := translated[name]; other != nil {
			return fmt.Errorf("%s: the tensors %q and %q stand for the same weights; save the model again", w.dir, other.name, stored)
		}
		t.addend = addend
		translated[name] = t
	}
	w.tensors = translated
	return nil
}

// Has reports whether the tensor exists.
func (w *Weights) Has(name string) bool { return w.tensors[name] != nil }

func (w *Weights) find(name string) (*tensor, format, error) {
	t := w.tensors[name]
	if t == nil {
		return nil, format{}, fmt.Errorf("%s: the weights have no tensor %q, which config.json calls for; check that both are of the same model", w.dir, name)
	}
	format, ok := formats[t.Type]
	if !ok {
		return nil, format, fmt.Errorf("%s: tensor %q holds %s; use a release in BF16, F16 or F32", t.file.Name(), name, t.Type)
	}
	return t, format, nil
}

// Check returns an error unless the tensor exists, holds floats and has this shape.
func (w *Weights) Check(name string, shape ...int) error {
	t, _, err := w.find(name)
	if err != nil {
		return err
	}
	if !slices.Equal(t.Shape, shape) {
		return fmt.Errorf("%s: tensor %q has shape %v, and config.json calls for %v; check that both are of the same model",
			t.file.Name(), t.name, t.Shape, shape)
	}
	return nil
}

// Read fills dst with a tensor's row-major values, from the offset'th on.
func (w *Weights) Read(name string, offset int, dst []float32) error {
	t, format, err := w.find(name)
	if err != nil {
		return err
	}
	if offset < 0 || int64(offset) > t.elements-int64(len(dst)) {
		return fmt.Errorf("read %d values from %d of tensor %q: it has %d", len(dst), offset, name, t.elements)
	}
	position := t.start + int64(offset)*int64(format.size)
	if err := modelfile.Decode(t.file, position, dst, 1, format.size, format.widen); err != nil {
		return fmt.Errorf("%s: read tensor %q: %w", t.file.Name(), name, err)
	}
	if t.addend != 0 {
		for i := range dst {
			dst[i] += t.addend
		}
	}
	return nil
}
