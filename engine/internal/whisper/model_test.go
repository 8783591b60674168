package whisper

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/internal/sound/wav"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t *testing.T, source *checkpoint.Whisper, options device.Options) *Model {
	t.Helper()
	place := must(device.Open(options))(t)
	defer place.Close()
	m := must(Open(t.Context(), source, place))(t)
	t.Cleanup(func() { must(0, m.Close())(t) })
	return m
}

// transformers is what testdata/reference.py wrote.
func transformers(t *testing.T) (want struct {
	Chirp          []float32
	Kennedy, Order Reading
}) {
	must(0, json.Unmarshal(must(os.ReadFile("testdata/reference.json"))(t), &want))(t)
	return want
}

func TestSpectrogramMatchesTransformers(t *testing.T) {
	chirp := make([]float32, 1000)
	for i := range chirp {
		chirp[i] = float32(0.5 * math.Cos(0.0015*float64(i*i)))
	}
	const mels, positions = 80, 5
	s, want := newSpectrogram(mels), transformers(t).Chirp
	s.analyse(chirp)
	padded := append(append(make([]float32, mels), want...), make([]float32, mels)...)
	for i, got := range s.appendRows(nil, positions) {
		row, column := i/(inputFrames*mels), i%(inputFrames*mels)
		if want := padded[2*row*mels+column]; !(math.Abs(float64(got-want)) < 1e-3) {
			t.Fatalf("row %d, column %d is %v, want %v", row, column, got, want)
		}
	}
}

func readWAV(t *testing.T, path string) []float32 {
	samples, _, err := wav.ReadAll(bytes.NewReader(must(os.ReadFile(path))(t)))
	return must(samples, err)(t)
}

func read(t *testing.T, m *Model, samples []float32, positions int) *Reading {
	return must(m.Read(t.Context(), Window{Samples: samples, Positions: positions, Enough: func(*Reading) bool { return false }}))(t)
}

func TestBothWindowsMatchTransformers(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir()) // the conversion is under test too
	source := must(models.LoadWhisper(t.Context(), "openai/whisper-tiny", nil))(t)
	defer source.Tensors.Close()
	m, want := open(t, source, device.Options{Device: "cpu"}), transformers(t)
	t.Run("synthetic speech", func(t *testing.T) {
		// The short window's borrowed silence takes its NoSpeech from 0.08 to 0.22.
		compareWindows(t, m, readWAV(t, "testdata/order.wav"), want.Order, 1.2)
	})
	t.Run("Kennedy", func(t *testing.T) {
		data := os.Getenv("SAPWOOD_TESTDATA")
		if data == "" {
			t.Skip("SAPWOOD_TESTDATA is not set")
		}
		want.Kennedy.Tokens = want.Kennedy.Tokens[:14] // then a comma and a word are all but tied
		compareWindows(t, m, readWAV(t, filepath.Join(data, "wav", "jfk.wav")), want.Kennedy, 0.5)
	})
}

// compareWindows lets the logarithm of NoSpeech be off by 0.5, and by shortSlack in the short window.
func compareWindows(t *testing.T, m *Model, samples []float32, want Reading, shortSlack float64) {
	// The short window comes second, so the full one must have left the silence alone.
	for i, positions := range []int{maxPositions, checkpoint.WhisperWindow(len(samples))} {
		slack := []float64{0.5, shortSlack}[i]
		got := read(t, m, samples, positions)
		if len(got.Tokens) < len(want.Tokens) || !got.Ended || got.Language != "en" || math.Abs(math.Log(got.NoSpeech/want.NoSpeech)) > slack {
			t.Fatalf("%d positions gave %+v, want %+v", positions, got, want)
		}
		var distance float64
		for i, token := range want.Tokens {
			distance += math.Abs(got.Tokens[i].LogProb-token.LogProb) / float64(len(want.Tokens))
			if got.Tokens[i].Text != token.Text {
				t.Errorf("token %d is %q, want %q", i, got.Tokens[i].Text, token.Text)
			}
		}
		t.Logf("%d positions: %.4f nats a token", positions, distance)
		if !(distance < 0.05) {
			t.Error("that is too far from transformers")
		}
	}
}

func TestTheFirstReleasesCacheIsKept(t *testing.T) {
	_, folder := tinymodel.WithReleasedCache(t, "tiny/whisper")
	source := must(models.LoadWhisper(t.Context(), "tiny/whisper", nil))(t)
	defer source.Tensors.Close()
	converted := false
	options := device.Options{Device: "cpu", Progress: func(p sapwood.Progress) { converted = strings.HasPrefix(p.Step, "convert") }}
	got := read(t, open(t, source, options), babble(0.5), 41)
	if converted {
		t.Error("it was converted again")
	}

	t.Setenv("SAPWOOD_CACHE", filepath.Join(folder, "fresh"))
	want := read(t, open(t, source, options), babble(0.5), 41)
	if !converted || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, and from a fresh conversion %+v", got, want)
	}
}

// randomTensors has every tensor, in any shape.
type randomTensors struct{}

func (randomTensors) Check(string, ...int) error { return nil }
func (randomTensors) Close() error               { return nil }

func (randomTensors) Read(name string, offset int, dst []float32) error {
	random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(name))), uint64(offset)))
	for i := range dst {
		if dst[i] = float32(0.2 * random.NormFloat64()); strings.HasSuffix(name, "norm.weight") {
			dst[i]++
		}
	}
	return nil
}

// compareWithTheCPU runs a small random model that knows only English on a device,
// through a short window and three passes of the decoder.
func compareWithTheCPU(t *testing.T, options device.Options) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	source := &checkpoint.Whisper{
		WhisperConfig: checkpoint.WhisperConfig{Mels: 10, Width: 32, Hidden: 40, Heads: 1, EncoderLayers: 1, DecoderLayers: 2, Vocabulary: 70, Context: 16},
		WhisperTokens: checkpoint.WhisperTokens{End: 60, Start: 61, NoSpeech: 62, NoTimestamps: 63},
		Weights:       checkpoint.Weights{Tensors: randomTensors{}, Origin: t.Name()},
	}
	var logProbs [2][]float32
	for side, options := range []device.Options{options, {Device: "cpu"}} {
		m := open(t, source, options)
		err := m.hear(t.Context(), babble(0.5), 41, windowSlot, func(h hearing) error {
			_, fed, err := h.begin(&Reading{}, nil)
			for token := range int32(2) {
				f := must(h.predict(must(fed, err)(t)+int(token), []int32{token}, op.Read{Targets: []int32{0, 9, 33, 69}}))(t)[0]
				for _, logit := range append(f.targets, f.top[0].Logit) {
					logProbs[side] = append(logProbs[side], logit-f.logSum)
				}
			}
			return nil
		})
		must(0, err)(t)
	}
	for i, got := range logProbs[0] {
		if !(math.Abs(float64(got-logProbs[1][i])) < 0.1) {
			t.Fatalf("got %v, and on the CPU %v", logProbs[0], logProbs[1])
		}
	}
}

func TestTheCPUAgreesWithTheReference(t *testing.T) {
	compareWithTheCPU(t, device.Options{Kernels: "reference"})
}
