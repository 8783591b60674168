// Package pack reads and writes the preface of a packed file: all of a model but its
// weights, which follow it. docs/pack.md has the layout.
package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// version must rise whenever an older reader would mistake a file: when a key of the
// [settings], a format of op, or the order of a network's weights changes its meaning.
// A new key needs no new version.
const version = 1

const (
	maxContents = 128 << 20 // bytes; twenty times those of the largest vocabulary
	alignment   = 4096      // of the weights in the file
)

// A header starts the file, and the contents follow it. Magic and Version stay where
// they are in every version.
type header struct {
	Magic    [8]byte
	Version  uint32
	Checksum uint32 // CRC-32 of the contents
	Size     uint64 // of the contents, with the zeros that pad them
}

var headerSize = binary.Size(header{})

var errDamaged = errors.New("the file is truncated or damaged; copy it again")

// Preface returns the header and the contents.
func (c *Contents) Preface() ([]byte, error) {
	preface, err := c.append(make([]byte, headerSize))
	if err != nil {
		return nil, err
	}
	preface = append(preface, make([]byte, -len(preface)&(alignment-1))...)
	encoded := preface[headerSize:]
	h := header{[8]byte([]byte(checkpoint.PackedMagic)), version, crc32.ChecksumIEEE(encoded), uint64(len(encoded))}
	_, err = binary.Encode(preface, binary.LittleEndian, h)
	return preface, err
}

// Read returns the contents of a file that starts with the magic, and its weights.
func Read(file io.ReaderAt, size int64) (*Contents, *io.SectionReader, error) {
	r := io.NewSectionReader(file, 0, size)
	start := int64(headerSize)
	var h header
	if size < start {
		return nil, nil, errDamaged
	}
	if err := binary.Read(r, binary.LittleEndian, &h); err != nil {
		return nil, nil, err
	}
	switch {
	case h.Version > version:
		return nil, nil, fmt.Errorf("it is a packed file of version %d, and this Sapwood reads version %d; update Sapwood, or pack the model again with this one", h.Version, version)
	case h.Version < version:
		return nil, nil, fmt.Errorf("it is a packed file of version %d, which is no longer read; pack the model again", h.Version)
	case h.Size > uint64(min(size-start, maxContents)):
		return nil, nil, errDamaged
	}
	encoded := make([]byte, h.Size)
	if _, err := io.ReadFull(r, encoded); err != nil {
		return nil, nil, err
	}
	if crc32.ChecksumIEEE(encoded) != h.Checksum {
		return nil, nil, errDamaged
	}
	c, err := decode(encoded)
	if err != nil {
		return nil, nil, err
	}
	start += int64(h.Size)
	weights := c.Body.Size + c.VisionBody.Size
	if size-start != weights {
		return nil, nil, fmt.Errorf("it has %d bytes, not %d: %w", size, start+weights, errDamaged)
	}
	return c, io.NewSectionReader(file, start, weights), nil
}
