package whisper

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/internal/sound/wav"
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
	m := must(Open(t.Context(), source, place, nil))(t)
	t.Cleanup(func() { must(0, m.Close())(t) })
	return m
}

// transformers is what testdata/reference.py wrote.
func transformers(t *testing.T) (want struct {
	Chirp []float32
	Reading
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

func TestBothWindowsMatchTransformers(t *testing.T) {
	if os.Getenv("SAPWOOD_TESTDATA") == "" {
		t.Skip("SAPWOOD_TESTDATA is not set")
	}
	samples, _, err := wav.ReadAll(bytes.NewReader(must(os.ReadFile(filepath.Join(os.Getenv("SAPWOOD_TESTDATA"), "wav", "jfk.wav")))(t)))
	source := must(models.LoadWhisper(t.Context(), "openai/whisper-tiny", nil))(t)
	defer source.Tensors.Close()
	m, want := open(t, must(source, err)(t), device.Options{Device: "cpu"}), transformers(t)
	const agreed = 14 // tokens; then a comma and a word are all but tied
	// The short window comes second, so the full one must have left the silence alone.
	for _, positions := range []int{maxPositions, checkpoint.WhisperWindow(len(samples))} {
		got := must(m.Read(t.Context(), Window{Samples: samples, Positions: positions, Enough: func(*Reading) bool { return false }}))(t)
		if len(got.Tokens) < agreed || !got.Ended || got.Language != "en" || math.Abs(math.Log(got.NoSpeech/want.NoSpeech)) > 0.5 {
			t.Fatalf("%d positions gave %+v, want %+v", positions, got, want.Reading)
		}
		var distance float64
		for i, token := range got.Tokens[:agreed] {
			if distance += math.Abs(token.LogProb-want.Tokens[i].LogProb) / agreed; token.Text != want.Tokens[i].Text {
				t.Errorf("token %d is %q, want %q", i, token.Text, want.Tokens[i].Text)
			}
		}
		if t.Logf("%d positions: %.4f nats a token", positions, distance); !(distance < 0.05) {
			t.Error("that is too far from transformers")
		}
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
		Tensors:       randomTensors{}, Origin: t.Name(),
	}
	var logProbs [2][]float32
	for side, options := range []device.Options{options, {Device: "cpu"}} {
		m := open(t, source, options)
		must(0, m.encodeWindow(t.Context(), Window{Samples: babble(0.5), Positions: 41}))(t)
		_, fed, err := m.begin(t.Context(), &Reading{})
		for token := range int32(2) {
			f := must(m.predict(t.Context(), must(fed, err)(t)+int(token), []int32{token}, op.Read{Targets: []int32{0, 9, 33, 69}}))(t)[0]
			for _, logit := range append(f.targets, f.top[0].Logit) {
				logProbs[side] = append(logProbs[side], logit-f.logSum)
			}
		}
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
