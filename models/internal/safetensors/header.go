package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/sapwood/sapwood/models/internal/modelfile"
)

const (
	maxHeader   = 100_000_000 // bytes; the format's own limit
	maxElements = 1 << 40
)

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"` // bytes: start and end, after the header

	name     string
	file     *os.File
	start    int64 // bytes, in the file
	elements int64
	addend   float32 // to each value, as it is read
}

// readHeader returns the file's tensors, having checked that they fill the rest
// of it exactly. A file is an 8-byte length, that much JSON, then the data.
func readHeader(file *os.File) ([]*tensor, error) {
	if err := modelfile.Impostor(file); err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var prefix [8]byte
	if info.Size() < 8 {
		return nil, truncated(info.Size(), 8)
	}
	if _, err := file.ReadAt(prefix[:], 0); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length == 0 || length > maxHeader {
		return nil, fmt.Errorf("not a safetensors file: its header would be %d bytes long", length)
	}
	data := 8 + int64(length)
	if info.Size() < data {
		return nil, truncated(info.Size(), data)
	}
	text := make([]byte, length)
	if _, err := file.ReadAt(text, 8); err != nil {
		return nil, err
	}
	tensors, err := parseHeader(text)
	if err != nil {
		return nil, fmt.Errorf("its header is damaged (%w); download or copy it again", err)
	}
	end := data
	for _, t := range tensors {
		t.file, t.start, end = file, data+t.Offsets[0], data+t.Offsets[1]
	}
	if info.Size() < end {
		return nil, truncated(info.Size(), end)
	}
	if info.Size() > end {
		return nil, fmt.Errorf("%d stray bytes follow its last tensor; download or copy it again", info.Size()-end)
	}
	return tensors, nil
}

func truncated(size, want int64) error {
	return fmt.Errorf("the file is truncated: it has %d bytes and needs %d; download or copy it again", size, want)
}

// parseHeader returns the tensors in the order of their data.
func parseHeader(text []byte) ([]*tensor, error) {
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(text, &entries); err != nil {
		return nil, err
	}
	delete(entries, "__metadata__")
	tensors := make([]*tensor, 0, len(entries))
	for name, entry := range entries {
		t := &tensor{name: name}
		if err := t.parse(entry); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		tensors = append(tensors, t)
	}
	slices.SortFunc(tensors, func(a, b *tensor) int {
		return cmp.Or(slices.Compare(a.Offsets[:], b.Offsets[:]), cmp.Compare(a.name, b.name))
	})
	var end int64
	for _, t := range tensors {
		if t.Offsets[0] != end {
			return nil, fmt.Errorf("tensor %q starts at %d, and the one before it ends at %d", t.name, t.Offsets[0], end)
		}
		end = t.Offsets[1]
	}
	return tensors, nil
}

func (t *tensor) parse(entry []byte) error {
	if err := json.Unmarshal(entry, t); err != nil {
		return err
	}
	t.elements = 1
	for _, size := range t.Shape {
		if size < 0 || size > 0 && t.elements > maxElements/int64(size) {
			return errors.New("its shape is impossible")
		}
		t.elements *= int64(size)
	}
	start, end := t.Offsets[0], t.Offsets[1]
	if start < 0 || end < start || end > 8*maxElements {
		return fmt.Errorf("its offsets %v are impossible", t.Offsets)
	}
	// Tensors of other types are an error only if the model needs them.
	if format, ok := formats[t.Type]; ok && end-start != t.elements*int64(format.size) {
		return fmt.Errorf("%d bytes do not hold %s of shape %v", end-start, t.Type, t.Shape)
	}
	return nil
}
