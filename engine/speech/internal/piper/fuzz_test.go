package piper

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzConfig lets no settings give the graph an id or a speaker that it lacks, or an endless phrase.
func FuzzConfig(f *testing.F) {
	const settings = `{"audio": {"sample_rate": 16000}, "phoneme_type": "text", "num_symbols": 9, "num_speakers": 2, "speaker_id_map": {"b": 1}, "inference": {"length_scale": 1.5},
		"phoneme_map": {"c": ["a", " "]}, "vowel_clusters": [["a", "ɪ"]], "phoneme_id_map": {"_": [0], "^": [1], "$": [2], " ": [3], "a": [4, 5], "aɪ": [6], ",": [9]}}`
	f.Add(settings, "b", strings.Repeat("aɪ c, é", 40))
	f.Add(strings.Replace(settings, "[0]", "["+strings.Repeat("0,", 200)+"0]", 1), "", strings.Repeat("a", maxPhonemes))
	path := filepath.Join(f.TempDir(), "voice.onnx.json")
	f.Fuzz(func(t *testing.T, settings, speaker, text string) {
		frugal.Within(t, 64+uint64(len(text))>>8)
		if err := os.WriteFile(path, []byte(settings), 0o666); err != nil {
			t.Fatal(err)
		}
		c, err := readConfig(path)
		if err != nil {
			return
		}
		if id, err := c.speaker(speaker); err == nil && (id < 0 || id >= max(c.Speakers, 1)) {
			t.Errorf("got speaker %d of %d", id, c.Speakers)
		}
		runs, _ := (&Model{config: c, logger: slog.New(slog.DiscardHandler)}).Phrases(t.Context(), text)
		for _, ids := range runs {
			if slices.Min(ids) < 0 || slices.Max(ids) >= c.Symbols || len(ids) > 2*maxSymbolIDs*(maxPhonemes+2) {
				t.Errorf("got %d ids from %d to %d, of %d symbols", len(ids), slices.Min(ids), slices.Max(ids), c.Symbols)
			}
		}
	})
}
