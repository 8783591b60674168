package gguf

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"os"
	"slices"

	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// Magic starts every GGUF file.
const Magic = "GGUF"

// The limits are ten times what the largest models have, or more.
const (
	maxHeader  = 128 << 20 // bytes
	maxEntries = 1 << 16   // keys, and tensors
	maxList    = 1 << 22   // items
	maxValues  = 1 << 40   // in a tensor
)

var errTruncated = errors.New("the file is truncated or damaged; download or copy it again")

type tensor struct {
	name   string
	shape  []int // outermost first, as in transformers; the file has it backwards
	values int64
	format *format
	start  int64 // in file
	file   *os.File

	// Where llama.cpp stores a tensor otherwise than transformers does, these undo it.
	storedRow  func(row int) int
	storedHead func(head int) int // among the columns, in heads of headSize
	headSize   int
	restore    func(value float32) float32
}

// readHeader reads a file's metadata, and its tensors, which lie within its size.
func readHeader(file io.ReaderAt, size int64) (*metadata, []*tensor, error) {
	r := &reader{source: bufio.NewReaderSize(io.NewSectionReader(file, 0, size), 64<<10), size: size}
	if string(r.next(4)) != Magic {
		return nil, nil, cmp.Or(modelfile.Impostor(file), errors.New("this is not a GGUF file; download or copy it again"))
	}
	switch version := r.uint32(); {
	case version == 2, version == 3, r.err != nil:
	case bits.ReverseBytes32(version) <= 3:
		return nil, nil, errors.New("big-endian GGUF is not supported; use the little-endian release")
	default:
		return nil, nil, fmt.Errorf("GGUF version %d is not supported; only 2 and 3 are", version)
	}
	tensors, keys := make([]*tensor, r.count("tensors", maxEntries)), r.count("keys", maxEntries)
	m := &metadata{values: map[string]value{}}
	for range keys {
		key := r.text()
		if _, twice := m.values[key]; twice {
			r.fail(fmt.Errorf("the key %.100q is there twice; convert the model again", key))
		}
		m.values[key] = r.value(key)
	}
	for i := range tensors {
		tensors[i] = r.tensor()
	}
	alignment := int64(m.integer("general.alignment", 32))
	if err := cmp.Or(r.err, m.err); err != nil {
		return nil, nil, err
	}
	if bits.OnesCount64(uint64(alignment)) != 1 {
		return nil, nil, fmt.Errorf("general.alignment is %d, and must be a power of two", alignment)
	}
	return m, tensors, place(tensors, (r.position+alignment-1)/alignment*alignment, size)
}

// place moves the tensors' starts past the header. They may not overlap, so a
// small file cannot stand for a large model.
func place(tensors []*tensor, data, size int64) error {
	slices.SortStableFunc(tensors, func(a, b *tensor) int { return cmp.Compare(a.start, b.start) })
	end := data
	for _, t := range tensors {
		if t.start += data; t.start < end {
			return fmt.Errorf("tensor %.100q overlaps another: %w", t.name, errTruncated)
		}
		end = t.start + t.values/int64(t.format.values)*int64(t.format.size)
	}
	if end > size && len(tensors) > 0 {
		return fmt.Errorf("it has %d bytes of %d: %w", size, end, errTruncated)
	}
	return nil
}

// A reader keeps its first error, and gives zeros from then on.
type reader struct {
	source         *bufio.Reader
	position, size int64
	buffer         []byte
	err            error
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

// next returns n bytes, which last until the next call, or else nil.
func (r *reader) next(n uint64) []byte {
	if n > uint64(r.size-r.position) {
		r.fail(errTruncated)
	} else if n > uint64(maxHeader-r.position) {
		r.fail(fmt.Errorf("the header is larger than the limit of %d MiB", maxHeader>>20))
	}
	if r.err != nil {
		return nil
	}
	r.buffer, r.position = slices.Grow(r.buffer[:0], int(n))[:n], r.position+int64(n)
	_, r.err = io.ReadFull(r.source, r.buffer)
	return r.buffer
}

func (r *reader) uint32() uint32 { return uint32(unsigned(r.next(4))) }
func (r *reader) uint64() uint64 { return unsigned(r.next(8)) }
func (r *reader) text() string   { return string(r.next(r.uint64())) }

// unsigned reads a little-endian number of up to eight bytes.
func unsigned(raw []byte) uint64 {
	var padded [8]byte
	copy(padded[:], raw)
	return binary.LittleEndian.Uint64(padded[:])
}

func (r *reader) count(what string, limit uint64) int {
	n := r.uint64()
	if n > limit {
		r.fail(fmt.Errorf("it claims %d %s, and the limit is %d; download or copy it again", n, what, limit))
	} else if n > uint64(r.size-r.position) {
		r.fail(errTruncated)
	}
	if r.err != nil {
		return 0
	}
	return int(n)
}

func (r *reader) value(key string) value {
	v, count := value{kind: kind(r.uint32())}, 1
	if v.kind == kindList {
		v.list, v.kind = true, kind(r.uint32())
		count = r.count("items in a list", maxList)
	}
	switch {
	case v.kind == kindText:
		for i := 0; i < count && r.err == nil; i++ {
			v.texts = append(v.texts, r.text())
		}
	case v.kind.size() > 0:
		v.raw = slices.Clone(r.next(uint64(count * v.kind.size())))
	default:
		r.fail(fmt.Errorf("the key %.100q has a value of type %d, which is not supported; download or copy the file again", key, v.kind))
	}
	return v
}

func (r *reader) tensor() *tensor {
	t := &tensor{name: r.text(), values: 1}
	rank := r.uint32()
	possible := rank >= 1 && rank <= 4
	for i := uint32(0); i < rank && possible; i++ {
		length := r.uint64()
		if possible = length >= 1 && length <= uint64(maxValues/t.values); possible {
			t.shape, t.values = slices.Insert(t.shape, 0, int(length)), t.values*int64(length)
		}
	}
	if !possible {
		r.fail(fmt.Errorf("tensor %.100q has an impossible shape: %w", t.name, errTruncated))
	}
	code, start := r.uint32(), r.uint64()
	switch t.format, t.start = formats[code], int64(start); {
	case r.err != nil:
	case t.format == nil:
		r.fail(fmt.Errorf("tensor %.100q has the type %s, which is not supported; %s", t.name, cmp.Or(otherFormats[code], fmt.Sprint(code)), useInstead))
	case t.shape[rank-1]%t.format.values != 0:
		r.fail(fmt.Errorf("tensor %.100q has rows that are not whole blocks of %s: %w", t.name, t.format.name, errTruncated))
	case start > 4*maxValues:
		r.fail(errTruncated)
	}
	return t
}
