// Package packed converts a model's weights to the kernels' formats, keeps them in
// a file, and maps that file into memory, so that only the first start is slow.
// The same weights are the body of a packed file, which is the user's to keep.
package packed

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/sapwood/sapwood/engine/internal/transformer"
)

// version must rise whenever the same checkpoint would give other bytes. A file
// of another version is converted again, since the checkpoint is the original.
const version = 1

var magic = [8]byte{'S', 'A', 'P', 'W', 'C', 'A', 'C', 'H'}

// A header starts the file. The model's matrices follow from byte bodyStart, in
// order, and then its vectors as float32. All is little-endian.
type header struct {
	Magic    [8]byte
	Version  uint32
	Checksum uint32            // of the body
	Identity [sha256.Size]byte // the hash of the checkpoint's
}

const bodyStart = 4096

// errStale is a file that has to be converted again.
var errStale = errors.New("it is of another version or model, or is damaged")

// errUnmapped is a file that may be sound. Converting it again would not help.
var errUnmapped = errors.New("cannot map the weights")

// offsets returns where each matrix starts, and then where the vectors do.
func offsets(m *transformer.Model) (starts []int, size int) {
	size = bodyStart
	for _, matrix := range m.Matrices {
		starts, size = append(starts, size), size+matrix.Bytes()
	}
	starts = append(starts, size)
	for _, vector := range m.Vectors {
		size += 4 * len(vector.Values)
	}
	return starts, size
}

// attach maps a file and, if it is sound, points the model's weights into it.
func attach(path, identity string, m *transformer.Model) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	starts, size := offsets(m)
	mapping, err := mapWhole(file, size)
	if err != nil {
		return nil, err
	}
	var h header
	_, err = binary.Decode(mapping, binary.LittleEndian, &h)
	if err != nil || h != newHeader(identity, h.Checksum) || h.Checksum != checksum(mapping[bodyStart:]) {
		return nil, errors.Join(errStale, unix.Munmap(mapping))
	}
	for i, matrix := range m.Matrices {
		matrix.Data = mapping[starts[i]:starts[i+1]]
	}
	decodeVectors(m, mapping)
	return mapping, nil
}

// decodeVectors copies the vectors out of memory of the model's size.
func decodeVectors(m *transformer.Model, memory []byte) {
	starts, _ := offsets(m)
	rest := memory[starts[len(m.Matrices)]:]
	for _, vector := range m.Vectors {
		n, _ := binary.Decode(rest, binary.LittleEndian, vector.Values)
		rest = rest[n:]
	}
}

// seal completes a file whose body has been written.
func seal(file *os.File, identity string, size int) error {
	mapping, err := mapWhole(file, size)
	if err != nil {
		return err
	}
	h := newHeader(identity, checksum(mapping[bodyStart:]))
	encoded, err := binary.Append(nil, binary.LittleEndian, h)
	if err := errors.Join(err, unix.Munmap(mapping)); err != nil {
		return err
	}
	if _, err := file.WriteAt(encoded, 0); err != nil {
		return err
	}
	return file.Sync()
}

func newHeader(identity string, checksum uint32) header {
	return header{magic, version, checksum, sha256.Sum256([]byte(identity))}
}

func mapWhole(file *os.File, size int) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() != int64(size) {
		return nil, errStale
	}
	mapping, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, unmapped(file.Name(), size, err)
	}
	return mapping, nil
}

// checkRoom learns before a long conversion whether its result can be mapped.
func checkRoom(path string, size int) error {
	room, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return unmapped(path, size, err)
	}
	return unix.Munmap(room)
}

func unmapped(path string, size int, cause error) error {
	if errors.Is(cause, unix.ENOMEM) {
		return fmt.Errorf("%w: there is not enough memory for their %d MB (%w); raise any limit on this process's memory, such as ulimit -v, or use a smaller model", errUnmapped, size/1e6+1, cause)
	}
	return fmt.Errorf("%w in %s: %w; set SAPWOOD_CACHE to a folder on a local disk", errUnmapped, path, cause)
}

// checksum is the CRC-32C of the CRC-32Cs of 8 MiB pieces, which lets every core
// help. Reading them also brings the weights into memory before the first call.
func checksum(body []byte) uint32 {
	table, pieces := crc32.MakeTable(crc32.Castagnoli), slices.Collect(slices.Chunk(body, 8<<20))
	sums := make([]byte, 4*len(pieces))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, piece := range pieces {
		group.Go(func() error {
			binary.LittleEndian.PutUint32(sums[4*i:], crc32.Checksum(piece, table))
			return nil
		})
	}
	_ = group.Wait() // none fails
	return crc32.Checksum(sums, table)
}
