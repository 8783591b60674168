package config

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// FuzzRead holds a config that is accepted to what the kernels rely on.
func FuzzRead(f *testing.F) {
	for _, name := range tinymodel.Names() {
		text, err := os.ReadFile(filepath.Join(tinymodel.Dir(f, name), Model))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text, []byte(`{"eos_token_id": [1, 2]}`))
	}
	f.Add([]byte(`{"model_type": "whisper", "num_mel_bins": 8, "d_model": 8, "encoder_ffn_dim": 8, "encoder_attention_heads": 2, "decoder_attention_heads": 2,
		"encoder_layers": 1, "decoder_layers": 1, "vocab_size": 9, "max_target_positions": 16}`),
		[]byte(`{"eos_token_id": 1, "decoder_start_token_id": 2, "no_timestamps_token_id": 6, "lang_to_id": {"<|en|>": 3}, "task_to_id": {"transcribe": 4}, "suppress_tokens": [7]}`))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, model, generation []byte) {
		frugal.Within(t, 16)
		if err := errors.Join(os.WriteFile(filepath.Join(dir, Model), model, 0o666), os.WriteFile(filepath.Join(dir, Generation), generation, 0o666)); err != nil {
			t.Fatal(err)
		}
		within := func(vocabulary int, ids ...int32) {
			if slices.ContainsFunc(ids, func(id int32) bool { return id < 0 || int(id) >= vocabulary }) {
				t.Errorf("the ids %v are not all among %d tokens", ids, vocabulary)
			}
		}
		if c, err := Read(filepath.Join(dir, Model)); err == nil {
			turns := !slices.ContainsFunc(c.RopeFrequencies, func(angle float32) bool { return !(angle >= 0 && angle <= math.Pi) })
			if !turns || len(c.RopeFrequencies)*2 > c.HeadSize || len(c.Windows) != c.Layers || slices.Min(c.Windows) < 0 || c.Heads%c.KVHeads != 0 {
				t.Errorf("accepted %+v", c)
			}
			stops, _ := Stops(dir, c.Vocabulary)
			within(c.Vocabulary, stops...)
		}
		if c, err := ReadWhisper(dir); err == nil {
			if tokens, err := ReadWhisperTokens(dir, c.Vocabulary); err == nil {
				within(c.Vocabulary, tokens.Start, tokens.End, tokens.NoSpeech, tokens.NoTimestamps)
			}
		}
	})
}
