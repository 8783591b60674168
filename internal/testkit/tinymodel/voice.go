package tinymodel

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// SteadyVoice returns the path of a Piper voice without its randomness. A test that
// transcribes speech needs one, or now and then a word is misheard.
func SteadyVoice(t testing.TB, model string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(model))
	settings, err := os.ReadFile(model + ".json")
	settings = regexp.MustCompile(`("noise_(scale|w)": *)[\d.]+`).ReplaceAll(settings, []byte("${1}0"))
	if err := errors.Join(err, os.Symlink(model, path), os.WriteFile(path+".json", settings, 0o666)); err != nil {
		t.Fatal(err)
	}
	return path
}
