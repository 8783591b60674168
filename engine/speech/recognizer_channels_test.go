package speech

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/sound/wav"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

// stereo returns a WAV file with the samples in each channel at its gain.
func stereo(t *testing.T, samples []float32, rate int, left, right float32) []byte {
	var frames []float32
	for _, sample := range samples {
		frames = append(frames, left*sample, right*sample)
	}
	var file bytes.Buffer
	must(t, wav.NewStream(&file, rate).Write(integers(frames)))
	binary.LittleEndian.PutUint16(file.Bytes()[22:], 2) // channels
	binary.LittleEndian.PutUint16(file.Bytes()[32:], 4) // bytes a frame
	return file.Bytes()
}

func TestOppositePhaseIsHeardAndAChannelCanBeChosen(t *testing.T) {
	r, audio := openRecognizer(t, "tiny", nil), piece(readKennedy(t), 0, 2.5)
	for _, c := range []struct {
		left, right float32
		channel     int
		heard       bool
	}{{1, -1, 0, true}, {0, 1, 2, true}, {0, 1, 1, false}} {
		file := bytes.NewReader(stereo(t, audio.Samples, audio.Rate, c.left, c.right))
		got, err := r.TranscribeWAV(t.Context(), WAVRequest{WAV: file, Channel: c.channel, Language: "en"})
		if err != nil || strings.Contains(words(got.Text), "fellow americans") != c.heard {
			t.Errorf("%+v: heard %q, %v", c, got.Text, err)
		}
	}
}

func TestDamagedDownloadOfWhisperIsRefused(t *testing.T) {
	dir, err := models.PullWhisper(t.Context(), "openai/whisper-tiny", nil)
	must(t, err)
	files := map[string]string{}
	for _, name := range []string{"model.safetensors", "tokenizer.json", "generation_config.json", "config.json"} {
		files[name] = filepath.Join(dir, name)
	}
	snapshot := tinymodel.InHubCache(t, "a/ears", files)
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	// Each is met sooner than the one before it.
	for _, name := range []string{"model.safetensors", "tokenizer.json", "generation_config.json", "config.json"} {
		tinymodel.Damage(t, filepath.Join(snapshot, name))
		if _, err := OpenRecognizer(t.Context(), "a/ears", nil); err == nil || !strings.Contains(err.Error(), "/"+name+" is damaged") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
