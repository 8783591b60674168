package wav

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/sapwood/sapwood/internal/sound/downmix"
)

// A Reader decodes WAV from a file or a pipe, a piece at a time.
type Reader struct {
	Rate     int // frames a second
	Channels int

	in     *bufio.Reader
	width  int // bytes a sample
	decode func([]byte) float32
	mixer  *downmix.Mixer
	frames []float32 // decoded, and not yet mixed
	left   int64     // bytes of sound that the header still promises
	sized  bool      // whether it promises anything
}

// errCut follows the last sample of a file that holds fewer than its header says.
var errCut = errors.New("the file ends before its header says that it does")

// A program that writes to a pipe cannot go back to fill in the size. It says
// 0, or something huge: sox says this, and ffmpeg and arecord say more.
const placeholderSize = 0x7fff0000

const maxChannels = 256

// NewReader reads the header, and leaves in at the first sample.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 1<<16)}
	start, err := r.in.Peek(12)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, cause(err)
	}
	if len(start) < 12 || string(start[8:]) != "WAVE" || string(start[:4]) != "RIFF" && string(start[:4]) != "RF64" {
		start, _ = r.in.Peek(512)
		return nil, notWAV(start)
	}
	_, _ = r.in.Discard(12) // they were peeked
	if err := r.readChunks(); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the WAV file ends before any sound: it is cut short or damaged")
	} else if err != nil {
		return nil, err
	}
	return r, r.Choose(0)
}

// Choose has Read give one channel, which counts from 1, or with 0 a mix of them all.
func (r *Reader) Choose(channel int) (err error) {
	r.mixer, err = downmix.New(r.Rate, r.Channels, channel)
	return err
}

func (r *Reader) readChunks() error {
	for {
		var chunk struct {
			Name [4]byte
			Size uint32
		}
		if err := binary.Read(r.in, binary.LittleEndian, &chunk); err != nil {
			return err
		}
		switch string(chunk.Name[:]) {
		case "fmt ":
			format, err := r.in.Peek(int(min(chunk.Size, 40)))
			if err != nil {
				return err
			}
			if err := r.setFormat(format); err != nil {
				return err
			}
		case "data":
			if r.decode == nil {
				return errors.New("the WAV file is damaged: its sound comes before its format")
			}
			r.left, r.sized = math.MaxInt64, chunk.Size != 0 && chunk.Size < placeholderSize
			if r.sized {
				r.left = int64(chunk.Size)
			}
			return nil
		}
		if _, err := r.in.Discard(int(chunk.Size) + int(chunk.Size&1)); err != nil {
			return err
		}
	}
}

func (r *Reader) setFormat(format []byte) (err error) {
	if len(format) < 16 {
		return errors.New("the WAV file is damaged: its format is incomplete")
	}
	order := binary.LittleEndian
	tag, frame := order.Uint16(format), int(order.Uint16(format[12:]))
	if tag == tagExtensible && len(format) >= 26 {
		tag = order.Uint16(format[24:])
	}
	r.Channels, r.Rate = int(order.Uint16(format[2:])), int(order.Uint32(format[4:]))
	if r.Channels == 0 || r.Channels > maxChannels || r.Rate == 0 {
		return fmt.Errorf("the WAV file is damaged: it claims %d channels at %d Hz", r.Channels, r.Rate)
	}
	// Samples with fewer bits than their container fill it from the top, so only the container matters.
	r.width = frame / r.Channels
	r.decode, err = decoder(tag, r.width)
	return err
}

// Read fills samples with a mix of the channels, full scale being 1. It
// returns what has arrived, waiting only for the first frame. After the last
// one it returns io.EOF, or errCut.
func (r *Reader) Read(samples []float32) (int, error) {
	frame := r.width * r.Channels
	if r.left < int64(frame) {
		if !r.soundGoesOn() {
			return 0, io.EOF
		}
		r.left, r.sized = math.MaxInt64, false
	}
	if _, err := r.in.Peek(frame); errors.Is(err, io.EOF) && r.sized {
		return 0, errCut
	} else if err != nil {
		return 0, cause(err)
	}
	count := min(len(samples), int(min(int64(r.in.Buffered()), r.left))/frame)
	data, _ := r.in.Peek(count * frame) // they are buffered
	r.frames = r.frames[:0]
	for sample := range slices.Chunk(data, r.width) {
		r.frames = append(r.frames, r.decode(sample))
	}
	r.mixer.Append(samples[:0], r.frames)
	r.left -= int64(len(data))
	_, err := r.in.Discard(len(data))
	return count, err
}

// soundGoesOn reports whether more than a scrap follows the promised sound, and is
// no chunk or tag. A recorder that was killed leaves the last size that it wrote.
func (r *Reader) soundGoesOn() bool {
	const scrap = 512
	next, err := r.in.Peek(int(r.left) + scrap)
	return err == nil && !chunkName.Match(next[r.left:])
}

// chunkName matches the start of a chunk, or of a tag such as ID3, after any padding.
var chunkName = regexp.MustCompile(`^\x00?\w[\w ]{2}`)

// ReadAll returns a whole recording as one channel, and its rate.
func ReadAll(in io.Reader) (samples []float32, rate int, err error) {
	r, err := NewReader(in)
	if err != nil {
		return nil, 0, err
	}
	piece := make([]float32, 1<<14)
	for {
		count, err := r.Read(piece)
		samples = append(samples, piece[:count]...)
		if errors.Is(err, io.EOF) {
			return samples, r.Rate, nil
		} else if err != nil {
			return samples, r.Rate, err
		}
	}
}
