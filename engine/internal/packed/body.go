package packed

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// pieceBytes is how much is read or written between looks at the context.
const pieceBytes = 8 << 20

var errBody = errors.New("the weights in the file are damaged; copy it again")

// storedLayout returns the shapes and formats of the weights in a packed file.
func storedLayout(n *network.Network, file checkpoint.Packed) (*network.Weights, error) {
	body, _ := file.Body()
	w, err := n.Layout(op.Q4)
	if err != nil || len(body.Formats) != len(w.Matrices) {
		return nil, errBody
	}
	for i, format := range body.Formats {
		if !slices.Contains([]op.Format{op.Q4, op.Q8, op.F16}, format) {
			return nil, fmt.Errorf("it has weights of %d bits, which this Sapwood cannot run; update it", format)
		}
		w.Matrices[i].Format = format
	}
	if int64(fileSize(w)-bodyStart) != body.Size {
		return nil, errBody
	}
	if n.Format != 0 && n.Format != w.Bits() {
		return nil, fmt.Errorf("it was packed at %d bits, not %d; leave the bits unset, or name the original model", w.Bits(), n.Format)
	}
	return w, nil
}

// readBody copies a packed file's weights. They are never mapped: if the user then
// replaced the file, or pulled out its disk, the next pass would kill the process.
func readBody(ctx context.Context, file checkpoint.Packed, w *network.Weights, memory []byte) error {
	body, weights := file.Body()
	r := io.NewSectionReader(weights, 0, body.Size)
	err := eachPiece(ctx, memory[bodyStart:], func(piece []byte) (int, error) { return io.ReadFull(r, piece) })
	if err != nil {
		return fmt.Errorf("read the weights: %w", err)
	}
	if checksum(memory[bodyStart:]) != body.Checksum {
		return errBody
	}
	decodeVectors(w, memory)
	return nil
}

// Body describes the weights for the preface of a packed file.
func (h *Handle) Body() checkpoint.Body {
	data := h.memory[bodyStart:]
	body := checkpoint.Body{Size: int64(len(data)), Checksum: checksum(data)}
	for _, matrix := range h.Matrices {
		body.Formats = append(body.Formats, matrix.Format)
	}
	return body
}

// Checksum is that of the body, as it was found when the weights were opened from source.
// It tells apart conversions on different CPUs. Call it before Release.
func (h *Handle) Checksum(source *checkpoint.Weights) uint32 {
	if file, ok := source.Tensors.(checkpoint.Packed); ok {
		body, _ := file.Body()
		return body.Checksum
	}
	return binary.LittleEndian.Uint32(h.memory[unsafe.Offsetof(header{}.Checksum):])
}

// WriteBody writes the weights, as they follow the preface.
func (h *Handle) WriteBody(ctx context.Context, dst io.Writer) error {
	return eachPiece(ctx, h.memory[bodyStart:], dst.Write)
}

func eachPiece(ctx context.Context, data []byte, move func([]byte) (int, error)) error {
	for piece := range slices.Chunk(data, pieceBytes) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := move(piece); err != nil {
			return err
		}
	}
	return nil
}
