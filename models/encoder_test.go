package models_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/models"
)

func TestAnEncoderIsPulledOnceAndListed(t *testing.T) {
	h := newHub(t, "bert")
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	h.push(map[string][]byte{"config_sentence_transformers.json": nil}) // it is optional
	if _, err := models.Pull(t.Context(), mockID, nil); !errors.Is(err, models.ErrEncoder) {
		t.Errorf("as a language model, got %v", err)
	}
	dir := must(models.PullEncoder(t.Context(), mockID, nil))
	if !exists(filepath.Join(dir, "1_Pooling", "config.json")) || exists(filepath.Join(dir, "README.md")) {
		t.Errorf("got %v", must(filepath.Glob(filepath.Join(dir, "*"))))
	}
	h.requests = nil
	encoder := must(models.LoadEncoder(t.Context(), mockID, nil))
	check(encoder.Tensors.Close())
	if len(h.requests) > 0 {
		t.Errorf("the second time, it asked for %q", h.requests)
	}
	if entries := must(models.List(t.Context())); len(entries) != 1 || entries[0].Kind != "encoder" {
		t.Errorf("got %+v", entries)
	}
}

func TestAnEncoderThatCannotBeRunIsRefusedBeforeItsWeights(t *testing.T) {
	for _, c := range []struct{ file, old, new string }{
		{"config.json", "bert", "roberta"},
		{"modules.json", "pooling.Pooling", "Dense"},
		{"tokenizer.json", "WordPiece", "Unigram"},
	} {
		h := newHub(t, "bert")
		h.push(map[string][]byte{c.file: bytes.ReplaceAll(h.file(c.file), []byte(c.old), []byte(c.new))})
		_, err := models.PullEncoder(t.Context(), mockID, nil)
		wantError(t, err, c.new)
		if slices.Contains(h.requests, "GET "+weights) {
			t.Errorf("%s: it asked for %q", c.new, h.requests)
		}
	}
}
