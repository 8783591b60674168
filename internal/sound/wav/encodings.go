package wav

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
)

const (
	tagInteger    = 1
	tagFloat      = 3
	tagALaw       = 6
	tagMuLaw      = 7
	tagExtensible = 0xfffe
)

const convert = "convert it with: ffmpeg -i FILE -ar 16000 -ac 1 out.wav"

// decoder returns what reads one sample of width bytes.
func decoder(tag uint16, width int) (func([]byte) float32, error) {
	order := binary.LittleEndian
	switch [2]int{int(tag), width} {
	case [2]int{tagInteger, 1}:
		return func(b []byte) float32 { return (float32(b[0]) - 128) / (1 << 7) }, nil
	case [2]int{tagInteger, 2}:
		return func(b []byte) float32 { return float32(int16(order.Uint16(b))) / (1 << 15) }, nil
	case [2]int{tagInteger, 3}:
		return func(b []byte) float32 { return float32(int32(int8(b[2]))<<16|int32(order.Uint16(b))) / (1 << 23) }, nil
	case [2]int{tagInteger, 4}:
		return func(b []byte) float32 { return float32(int32(order.Uint32(b))) / (1 << 31) }, nil
	case [2]int{tagFloat, 4}:
		return func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) }, nil
	case [2]int{tagFloat, 8}:
		return func(b []byte) float32 { return float32(math.Float64frombits(order.Uint64(b))) }, nil
	case [2]int{tagALaw, 1}:
		return aLaw, nil
	case [2]int{tagMuLaw, 1}:
		return muLaw, nil
	}
	name := map[uint16]string{2: "Microsoft ADPCM", 0x11: "IMA ADPCM", 0x31: "GSM", 0x55: "MP3"}[tag]
	return nil, fmt.Errorf("the WAV file holds %s, which is not supported; %s",
		cmp.Or(name, fmt.Sprintf("%d-byte samples in encoding %#x", width, tag)), convert)
}

// The two telephone codes of G.711 are floats of a sign, 3 bits of exponent and 4 of mantissa.

func aLaw(b []byte) float32 {
	code := int(b[0] ^ 0x55)
	value := code&15<<4 + 8
	if exponent := code >> 4 & 7; exponent > 0 {
		value = (value + 256) << (exponent - 1)
	}
	return float32(value*(code>>7*2-1)) / (1 << 15)
}

func muLaw(b []byte) float32 {
	code := int(^b[0])
	value := (code&15<<3+132)<<(code>>4&7) - 132
	return float32(value*(1-code>>7*2)) / (1 << 15)
}

// notWAV says what a file that starts like this is instead.
func notWAV(start []byte) error {
	if len(start) == 0 {
		return errors.New("the file is empty")
	}
	if bytes.HasPrefix(start, []byte("version https://git-lfs")) {
		return errors.New(`this is a Git LFS pointer, not a recording; run "git lfs pull"`)
	}
	// As Latin-1, so that a pattern can name any byte.
	letters := make([]rune, len(start))
	for i, b := range start {
		letters[i] = rune(b)
	}
	for _, format := range [][2]string{
		{`OggS.*OpusHead`, "Ogg Opus"}, {`OggS`, "Ogg with no Vorbis in it"},
		{`\xff[\xf0\xf1\xf8\xf9]`, "AAC"}, {`....ftyp`, "MP4 or M4A"}, {`\x1a\x45\xdf\xa3`, "WebM or Matroska"},
		{`FORM....AIF`, "AIFF"}, {`caff`, "Core Audio (CAF)"}, {`\.snd`, "Sun AU"}, {`#!AMR`, "AMR"}, {`\x30\x26\xb2\x75`, "WMA"},
		{`RIFF....AVI`, "AVI"}, {`RIFX`, "big-endian RIFX"}, {`riff`, "Wave64"}, {`NIST_1A`, "NIST SPHERE"},
	} {
		if regexp.MustCompile(`(?s)^(` + format[0] + `)`).MatchString(string(letters)) {
			return fmt.Errorf("this is %s, which Sapwood does not decode; %s", format[1], convert)
		}
	}
	start = start[:min(len(start), 12)]
	return fmt.Errorf("this is not WAV, MP3, FLAC or Ogg Vorbis: it starts with %q; if it is a recording, %s", start, convert)
}
