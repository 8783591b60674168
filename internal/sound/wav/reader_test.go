package wav

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestPublishedFilesDecodeToTheirKnownSamples(t *testing.T) {
	data := os.Getenv("SAPWOOD_TESTDATA")
	if data == "" {
		t.Skip("SAPWOOD_TESTDATA is not set")
	}
	for name, want := range map[string]struct {
		rate, channels int
		scale          float64
		samples        []float64
	}{
		"waveformatex-16bit-44100Hz-mono":         {44100, 1, 1 << 15, []float64{2, -3, 5, -7}},
		"waveformatex-16bit-44100Hz-stereo":       {44100, 2, 1 << 15, []float64{2, -3, 5, -7, 11, -13, 17, -19}},
		"pcmwaveformat-8bit-44100Hz-mono":         {44100, 1, 1 << 7, []float64{19, -53, 89, -127}},
		"waveformatextensible-24bit-192kHz-mono":  {192000, 1, 1 << 23, []float64{-17, 4194319, -6291437, 8355817}},
		"waveformatextensible-32bit-48kHz-stereo": {48000, 2, 1 << 31, []float64{19, -229373, 33587161, -2147483497}},
		"waveformatex-ieeefloat-44100Hz-mono":     {44100, 1, 1, []float64{2, 3, -16411, 1019}},
	} {
		file, err := os.ReadFile(filepath.Join(data, "wav", name+".wav"))
		if err != nil {
			t.Fatal(err)
		}
		got, rate, err := ReadAll(bytes.NewReader(file))
		if err != nil || rate != want.rate || len(got)*want.channels != len(want.samples) {
			t.Fatalf("%s: %v at %d Hz, %v", name, got, rate, err)
		}
		for i, sample := range got {
			mean := (want.samples[i*want.channels] + want.samples[(i+1)*want.channels-1]) / 2 / want.scale
			if math.Abs(float64(sample)-mean) > 2e-7*math.Abs(mean) {
				t.Errorf("%s: sample %d is %v, want %v", name, i, sample, mean)
			}
		}
	}
}

// build makes a mono file with an odd-sized chunk before the sound.
func build(tag uint16, width int, extensible bool, size uint32, sound []byte) []byte {
	order := binary.LittleEndian
	format := header(8000, 0)[20:36]
	order.PutUint16(format, tag)
	order.PutUint16(format[12:], uint16(width))
	if extensible {
		order.PutUint16(format, tagExtensible)
		format = append(order.AppendUint16(append(format, make([]byte, 8)...), tag), make([]byte, 14)...)
	}
	file := append(order.AppendUint32([]byte("RIFF\x00\x00\x00\x00WAVEfmt "), uint32(len(format))), format...)
	return append(order.AppendUint32(append(file, "LIST\x03\x00\x00\x00abc\x00data"...), size), sound...)
}

func TestOneRampDecodesAlikeInEveryEncoding(t *testing.T) {
	var want []float32
	var short, triple, single, double []byte
	for value := -32768; value < 32768; value += 771 {
		want = append(want, float32(value)/32768)
		short = append(short, byte(value), byte(value>>8))
		triple = append(triple, 0, byte(value), byte(value>>8))
		single = binary.LittleEndian.AppendUint32(single, math.Float32bits(float32(value)/32768))
		double = binary.LittleEndian.AppendUint64(double, math.Float64bits(float64(value)/32768))
	}
	for name, file := range map[string][]byte{
		"16-bit, with a chunk after it": append(build(tagInteger, 2, false, uint32(len(short)), short), "id3 \x00\x00\x00\x00"...),
		"extensible 24-bit":             build(tagInteger, 3, true, uint32(len(triple)), triple),
		"float":                         build(tagFloat, 4, false, uint32(len(single)), single),
		"extensible double":             build(tagFloat, 8, true, uint32(len(double)), double),
		"piped by ffmpeg":               build(tagInteger, 2, false, unknownSize, short),
		"piped by sox":                  build(tagInteger, 2, false, 0x7ffff000, short),
		"never finished":                build(tagInteger, 2, false, 0, short),
	} {
		got, rate, err := ReadAll(iotest.OneByteReader(bytes.NewReader(file)))
		if err != nil || rate != 8000 || !slices.Equal(got, want) {
			t.Errorf("%s: %d samples at %d Hz, %v", name, len(got), rate, err)
		}
	}
}

func TestTelephoneCodesDecodeAsG711Says(t *testing.T) {
	for tag, want := range map[uint16][]float32{tagALaw: {-5504, -32256, 8, 848}, tagMuLaw: {-32124, -5372, 716, 0}} {
		got, _, _ := ReadAll(bytes.NewReader(build(tag, 1, false, 4, []byte{0, 0x2a, 0xd5, 0xff})))
		for i := range got {
			got[i] *= 1 << 15
		}
		if !slices.Equal(got, want) {
			t.Errorf("encoding %d gave %v, want %v", tag, got, want)
		}
	}
}

func TestCutFileKeepsItsSoundAndSaysSo(t *testing.T) {
	got, _, err := ReadAll(bytes.NewReader(build(tagInteger, 2, false, 100, []byte{0, 64, 0})))
	if !errors.Is(err, errCut) || !slices.Equal(got, []float32{0.5}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSoundPastAStaleSizeIsKeptAndATagIsNot(t *testing.T) {
	sound := bytes.Repeat([]byte{0x81, 0x7f, 0x80}, 667)
	for start, want := range map[string]int{"": 2 * len(sound), "\x00LIST": len(sound), "id3 ": len(sound), "ID3\x04": len(sound)} {
		got, _, err := ReadAll(bytes.NewReader(build(tagInteger, 1, false, uint32(len(sound)), slices.Concat(sound, []byte(start), sound))))
		if err != nil || len(got) != want {
			t.Errorf("%q after the sound gave %d samples, want %d: %v", start, len(got), want, err)
		}
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"": "empty", "caff": "(CAF), which Sapwood does not decode; convert it with: ffmpeg",
		"OggS\x00\n\x80OpusHead": "Opus", "\x00\x00\x00\x20ftypM4A ": "M4A", "hello": `starts with "hello"`,
		"RIFF\x00\x00\x00\x00WAVEfm": "cut short", string(build(0x11, 256, false, 0, nil)): "IMA ADPCM",
	} {
		if _, err := NewReader(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestDamagedHeadersNeverYieldMoreThanTheFileHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		file := build(tagInteger, 2, random.IntN(2) == 0, 40, make([]byte, 40))
		for range 3 {
			file[12+random.IntN(len(file)-12)] = byte(random.IntN(256) >> random.IntN(9))
		}
		if got, _, _ := ReadAll(bytes.NewReader(file)); len(got) > len(file) {
			t.Fatalf("%q gave %d samples", file, len(got))
		}
	}
}
