// Package gguf reads a model in llama.cpp's format, from one file or from its
// parts. The files are the user's and may change, so they are never mapped.
package gguf

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math"

	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// A File is the headers of all of a model's parts.
type File struct {
	modelfile.Files
	*metadata // of the first part
	tensors   map[string]*tensor
}

// Open reads the headers of the model that path is, or is any part of.
func Open(path string) (*File, error) {
	f, parts := &File{tensors: map[string]*tensor{}}, Parts(path)
	for i, part := range parts {
		err := f.add(part, i, len(parts))
		if errors.Is(err, fs.ErrNotExist) && len(parts) > 1 {
			err = fmt.Errorf("part %d of %d is missing; download or copy every part into one folder", i+1, len(parts))
		}
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("%s: %w", part, err)
		}
	}
	if want := f.integer("split.tensors.count", len(f.tensors)); len(parts) > 1 && want != len(f.tensors) {
		f.Close()
		return nil, fmt.Errorf("%s: the parts hold %d tensors, not %d; download or copy every part from one release", path, len(f.tensors), want)
	}
	return f, nil
}

// HeaderSum returns the CRC-32 of all that comes before the first part's tensors.
func (f *File) HeaderSum() (uint32, error) {
	end := int64(math.MaxInt64) // a part may have none
	for _, t := range f.tensors {
		if t.file == f.Files[0] {
			end = min(end, t.start)
		}
	}
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(f.Files[0], 0, end))
	return sum.Sum32(), err
}

func (f *File) add(path string, part, parts int) error {
	file, err := modelfile.Open(path)
	if err != nil {
		return err
	}
	f.Files = append(f.Files, file)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	m, tensors, err := readHeader(file, info.Size())
	if err != nil {
		return err
	}
	if number, count := m.integer("split.no", 0), max(m.integer("split.count", 1), 1); number != part || count != parts {
		return fmt.Errorf("this is part %d of %d, and its name does not say so; put all the parts in one folder, named NAME-00001-of-%05d.gguf to NAME-%05[3]d-of-%05[3]d.gguf", number+1, count, count)
	}
	if part == 0 {
		f.metadata = m
	}
	for _, t := range tensors {
		if f.tensors[t.name] != nil {
			return fmt.Errorf("tensor %.100q is there twice; download or copy the model again", t.name)
		}
		t.file, f.tensors[t.name] = file, t
	}
	return nil
}
