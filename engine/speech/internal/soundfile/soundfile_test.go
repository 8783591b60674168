package soundfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func load(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readAll(file []byte, channel int) (samples []float32, rate int, _ error) {
	r, err := Open(iotest.HalfReader(bytes.NewReader(file)), channel)
	if err != nil {
		return nil, 0, err
	}
	defer r.Close()
	piece := make([]float32, 1000)
	for err == nil {
		var count int
		count, err = r.Read(piece)
		samples = append(samples, piece[:count]...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return samples, r.Rate, err
}

// amplitude is that of a frequency from 0.25 to 0.45 s, which is inside the tone whatever an encoder's delay.
func amplitude(samples []float32, rate int, hertz float64) float64 {
	var sum complex128
	for i, sample := range samples[rate/4:][:rate/5] {
		sum += cmplx.Rect(float64(sample), 2*math.Pi*hertz*float64(i)/float64(rate))
	}
	return 2 * cmplx.Abs(sum) / float64(rate/5)
}

var files = strings.Fields(`stereo-44100.mp3 stereo-24000.mp3 mono-16000.mp3 mono-8000.mp3 stereo-8000.flac mono-12345.flac
	mono-22050.mp3 mono-24000.flac stereo-48000.ogg mono-11025.ogg`)

func TestEachFormatGivesItsTonesWithAndWithoutTags(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	// The tag is 128 KiB, as a cover is, of bytes that look like the start of a frame.
	tag := slices.Concat([]byte("ID3\x03\x00\x00\x00\x08\x00\x00"), bytes.Repeat([]byte("\xff\xfb"), 1<<16), make([]byte, 100))
	for _, name := range files {
		want := map[int][2]float64{0: {0.5, 0}}
		if strings.HasPrefix(name, "stereo") {
			want = map[int][2]float64{0: {0.25, 0.25}, 2: {0, 0.5}}
		}
		for channel, amplitudes := range want {
			for _, file := range [][]byte{load(t, name), slices.Concat(tag, load(t, name))} {
				samples, rate, err := readAll(file, channel)
				if err != nil || !strings.Contains(name, fmt.Sprint("-", rate, ".")) || len(samples) < rate/2 || len(samples) > rate*4/5 {
					t.Fatalf("%s gave %d samples at %d Hz, and %v", name, len(samples), rate, err)
				}
				low, high := amplitude(samples, rate, 440), amplitude(samples, rate, 1000)
				if math.Abs(low-amplitudes[0]) > 0.04 || math.Abs(high-amplitudes[1]) > 0.04 {
					t.Errorf("channel %d of %s has %.3f and %.3f, want %v", channel, name, low, high, amplitudes)
				}
			}
		}
	}
	if logged.Len() > 0 {
		t.Errorf("a decoder logged %.200q", logged.String())
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for want, file := range map[string][]byte{
		"this is Ogg Opus":                   load(t, "voice.opus"),
		"this is MP4 or M4A":                 load(t, "voice.m4a"),
		"MP3 file ends before any sound":     load(t, "stereo-44100.mp3")[:30],
		"FLAC file cannot be read":           load(t, "stereo-8000.flac")[:2000],
		"the Ogg Vorbis file cannot be read": load(t, "mono-11025.ogg")[:100],
	} {
		if _, _, err := readAll(file, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, _, err := readAll(load(t, "mono-16000.mp3"), 2); err == nil {
		t.Error("a file of one channel has a second")
	}
}

func TestDamagedFilesEndAndLeaveNothingOpen(t *testing.T) {
	before, _ := os.ReadDir("/dev/fd")
	random := rand.New(rand.NewPCG(1, 0))
	for _, name := range []string{"mono-16000.mp3", "stereo-8000.flac", "mono-11025.ogg"} {
		for range 50 {
			file := load(t, name)
			for range 4 {
				file[random.IntN(len(file))>>random.IntN(6)] = byte(random.IntN(256))
			}
			if samples, _, _ := readAll(file, 0); len(samples) > 100_000 {
				t.Errorf("a damaged %s gave %d samples", name, len(samples))
			}
		}
	}
	if after, _ := os.ReadDir("/dev/fd"); len(after) > len(before) {
		t.Errorf("%d files were left open", len(after)-len(before))
	}
}
