package soundfile

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hajimehoshi/go-mp3"
	"github.com/mewkiz/flac"

	"github.com/sapwood/sapwood/cgo/sndfile"
)

func openMP3(in *bufio.Reader) (decoder, error) {
	header, _ := in.Peek(4) // Open has seen it
	// Package mp3 lacks MPEG-2.5, which is 8 to 12 kHz. At 22,050 Hz it misses the padding of frames, and garbles the sound.
	version, rateIndex := header[1]>>3&3, header[2]>>2&3
	const mpeg25, mpeg2 = 0, 2
	if version == mpeg25 || version == mpeg2 && rateIndex == 0 {
		return openNative(in)
	}
	channels := 2
	if isMono := header[3]>>6 == 3; isMono {
		channels = 1
	}
	stream, err := mp3.NewDecoder(in)
	if err != nil {
		return decoder{}, err
	}
	const frameBytes = 4 // it always gives two channels of 16 bits
	data := make([]byte, 1152*frameBytes)
	var samples []float32
	return decoder{rate: stream.SampleRate(), channels: channels, next: func() ([]float32, error) {
		count, err := stream.Read(data)
		samples = samples[:0]
		for at := 0; at < count; at += frameBytes / channels {
			samples = append(samples, float32(int16(binary.LittleEndian.Uint16(data[at:])))/(1<<15))
		}
		return samples, err
	}}, nil
}

func openFLAC(in *bufio.Reader) (decoder, error) {
	// Package flac logs a line for each frame at two rates, and takes no 32-bit samples.
	if header, err := in.Peek(22); err == nil {
		fields := binary.BigEndian.Uint32(header[18:]) // 20 bits of rate, 3 of channels and 5 of depth
		if rate, bits := fields>>12, fields>>4&31+1; rate == 24_000 || rate == 176_400 || bits > 24 {
			return openNative(in)
		}
	}
	stream, err := flac.New(in)
	if err != nil {
		return decoder{}, err
	}
	info := stream.Info
	fullScale := float32(int64(1) << (info.BitsPerSample - 1))
	var samples []float32
	var read uint64 // frames
	return decoder{rate: int(info.SampleRate), channels: int(info.NChannels), next: func() ([]float32, error) {
		if info.NSamples > 0 && read >= info.NSamples { // a tag may follow
			return nil, io.EOF
		}
		block, err := stream.ParseNext()
		if errors.Is(err, io.EOF) && info.NSamples > 0 {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, err
		}
		read += uint64(block.BlockSize)
		samples = samples[:0]
		for i := range block.BlockSize {
			for channel := range info.NChannels {
				samples = append(samples, float32(block.Subframes[channel].Samples[i])/fullScale)
			}
		}
		return samples, nil
	}}, nil
}

const maxNativeBytes = 2 << 30

// openNative has libsndfile read a copy with no name, since it must be able to seek.
func openNative(in *bufio.Reader) (decoder, error) {
	spool, err := os.CreateTemp("", "sapwood-sound-")
	if err != nil {
		return decoder{}, err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return decoder{}, err
	}
	size, err := io.Copy(spool, io.LimitReader(in, maxNativeBytes+1))
	if err != nil {
		return decoder{}, err
	}
	if size > maxNativeBytes {
		return decoder{}, fmt.Errorf("it is past the limit of %d GiB", maxNativeBytes>>30)
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return decoder{}, err
	}
	file, err := sndfile.Open(spool)
	if err != nil {
		return decoder{}, err
	}
	samples := make([]float32, 1024*file.Channels)
	return decoder{rate: file.Rate, channels: file.Channels, close: file.Close, next: func() ([]float32, error) {
		count, err := file.Read(samples)
		return samples[:count], err
	}}, nil
}
