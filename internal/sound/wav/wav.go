// Package wav reads WAV of any usual kind and writes 16-bit mono, both as the
// samples arrive.
package wav

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
)

const (
	headerBytes = 44
	// unknownSize is what a stream says for sizes that it cannot go back to
	// fill in. Readers take it to mean "to the end".
	unknownSize = math.MaxUint32
)

func header(rate int, dataBytes uint32) []byte {
	riffBytes := uint32(min(uint64(dataBytes)+headerBytes-8, unknownSize))
	order := binary.LittleEndian
	b := order.AppendUint32([]byte("RIFF"), riffBytes)
	b = order.AppendUint32(append(b, "WAVEfmt "...), 16)
	b = order.AppendUint16(b, 1) // integer samples
	b = order.AppendUint16(b, 1) // channels
	b = order.AppendUint32(b, uint32(rate))
	b = order.AppendUint32(b, uint32(rate)*2) // bytes a second
	b = order.AppendUint16(b, 2)              // bytes a frame
	b = order.AppendUint16(b, 16)             // bits a sample
	return order.AppendUint32(append(b, "data"...), dataBytes)
}

// A Stream writes WAV of unknown length, as a pipe needs.
type Stream struct {
	out     io.Writer
	rate    int
	started bool
}

// NewStream returns a stream to out. It writes nothing before the first samples.
func NewStream(out io.Writer, rate int) *Stream { return &Stream{out: out, rate: rate} }

// Write appends samples.
func (s *Stream) Write(samples []int16) error {
	if !s.started {
		s.started = true
		if _, err := s.out.Write(header(s.rate, unknownSize)); err != nil {
			return err
		}
	}
	return binary.Write(s.out, binary.LittleEndian, samples)
}

// A Draft is a WAV file under a hidden name, until it is whole.
type Draft struct {
	file      *os.File
	stream    *Stream
	dataBytes int64
}

// NewDraft starts a file in folder. The caller must Discard it, even after Commit.
func NewDraft(folder string, rate int) (*Draft, error) {
	// Not os.CreateTemp, whose files ignore the umask and are private.
	file, err := os.OpenFile(filepath.Join(folder, ".wav-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, cause(err)
	}
	return &Draft{file: file, stream: NewStream(file, rate)}, nil
}

// Write appends samples.
func (d *Draft) Write(samples []int16) error {
	d.dataBytes += 2 * int64(len(samples))
	if d.dataBytes+headerBytes > math.MaxUint32 {
		return errors.New("a WAV file holds at most 4 GiB; split the text")
	}
	return cause(d.stream.Write(samples))
}

// Commit finishes the file and moves it to path, in the same folder.
func (d *Draft) Commit(path string) error {
	if _, err := d.file.WriteAt(header(d.stream.rate, uint32(d.dataBytes)), 0); err != nil {
		return cause(err)
	}
	if err := d.file.Close(); err != nil {
		return cause(err)
	}
	return cause(os.Rename(d.file.Name(), path))
}

// Discard removes the file, unless it was committed.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// cause drops the hidden name from a file's error, where it would only confuse.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
