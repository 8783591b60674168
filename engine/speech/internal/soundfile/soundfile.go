// Package soundfile reads WAV, MP3, FLAC and Ogg Vorbis as one channel, a piece at a time.
// It tells them apart by their first bytes, and leaves each to a decoder.
package soundfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sapwood/sapwood/internal/sound/downmix"
	"github.com/sapwood/sapwood/internal/sound/wav"
)

// A Reader must be closed.
type Reader struct {
	Rate int
	// Read is as io.Reader's, with samples whose full scale is 1.
	Read  func(samples []float32) (int, error)
	Close func()
}

// A decoder gives interleaved samples.
type decoder struct {
	rate, channels int
	next           func() ([]float32, error) // good until the next call
	close          func()
}

// Open reads a file's header. The channel counts from 1, and 0 mixes them all.
func Open(file io.Reader, channel int) (*Reader, error) {
	in := bufio.NewReaderSize(file, 1<<16)
	start, err := skipTags(in)
	if err != nil {
		return nil, err
	}
	var name string
	var open func(*bufio.Reader) (decoder, error)
	switch {
	case bytes.HasPrefix(start, []byte("fLaC")):
		name, open = "FLAC", openFLAC
	case bytes.HasPrefix(start, []byte("OggS")) && bytes.Contains(start, []byte("\x01vorbis")):
		name, open = "Ogg Vorbis", openNative
	case len(start) >= 4 && start[0] == 0xff && start[1]&0xe6 == 0xe2: // the sync word, and layer 3
		name, open = "MP3", openMP3
	default: // it names any other format
		return openWAV(in, channel)
	}
	var d decoder
	err = guard(name, func() (err error) {
		d, err = open(in)
		return err
	})
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("the %s file ends before any sound: it is cut short or damaged", name)
	}
	if err != nil {
		return nil, err
	}
	return d.mixed(name, channel)
}

func openWAV(in io.Reader, channel int) (*Reader, error) {
	r, err := wav.NewReader(in)
	if err != nil {
		return nil, err
	}
	return &Reader{Rate: r.Rate, Read: r.Read, Close: func() {}}, r.Choose(channel)
}

// skipTags passes any ID3v2 tags, with the padding after them, and returns the start of what follows.
func skipTags(in *bufio.Reader) ([]byte, error) {
	const headerBytes, hasFooter = 10, 0x10
	for tagged := false; ; tagged = true {
		start, err := in.Peek(64)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		size := 0
		switch {
		case bytes.HasPrefix(start, []byte("ID3")) && len(start) >= headerBytes:
			for _, b := range start[6:headerBytes] {
				size = size<<7 | int(b&0x7f)
			}
			size += headerBytes
			if start[5]&hasFooter != 0 {
				size += headerBytes
			}
		case bytes.HasPrefix(start, []byte("ID3")), tagged && len(start) == 0:
			return nil, errors.New("the MP3 file ends before any sound: it is cut short or damaged")
		case tagged:
			size = len(start) - len(bytes.TrimLeft(start, "\x00"))
		}
		if size == 0 {
			return start, nil
		}
		_, _ = in.Discard(size) // the next Peek meets any error
	}
}

// guard names the format in a decoder's error. A damaged file can also make one panic.
func guard(name string, decode func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("the %s file is damaged", name)
		}
	}()
	err = decode()
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("the %s file cannot be read: %w", name, err)
	}
	return err
}

func (d decoder) mixed(name string, channel int) (*Reader, error) {
	r := &Reader{Rate: d.rate, Close: func() {}}
	if d.close != nil {
		r.Close = d.close
	}
	mixer, err := downmix.New(d.rate, d.channels, channel)
	if err != nil {
		r.Close()
		return nil, err
	}
	var frames []float32 // decoded, and not yet mixed
	decode := func() (err error) {
		frames, err = d.next()
		return err
	}
	r.Read = func(samples []float32) (int, error) {
		for len(frames) == 0 {
			if err := guard(name, decode); err != nil {
				return 0, err
			}
		}
		count := min(len(samples), len(frames)/d.channels)
		mixer.Append(samples[:0], frames[:count*d.channels])
		frames = frames[count*d.channels:]
		return count, nil
	}
	return r, nil
}
