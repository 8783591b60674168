package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

// cacheTiny starts empty caches, and puts a small model in them under each id.
func cacheTiny(t *testing.T, ids ...string) {
	hub, commit := t.TempDir(), strings.Repeat("a", 40)
	t.Setenv("HF_HUB_CACHE", hub)
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	for _, id := range ids {
		dir := filepath.Join(hub, "models--"+strings.ReplaceAll(id, "/", "--"))
		if err := errors.Join(
			os.CopyFS(filepath.Join(dir, "snapshots", commit), os.DirFS(tinymodel.Dir(t, "llama"))),
			os.Mkdir(filepath.Join(dir, "refs"), 0o777), os.WriteFile(filepath.Join(dir, "refs", "main"), []byte(commit), 0o666),
		); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRemovingAModelTakesItsConvertedWeightsAndNoOthers(t *testing.T) {
	cacheTiny(t, "a/one", "a/two")
	local := tinymodel.Dir(t, "llama")
	for _, name := range []string{"a/one", "a/two", local} {
		execute(t, 0, "", "score", "-m", name, "-p", "a", "b")
	}
	if _, errs := execute(t, 1, "", "models", "remove", "a/one", local); !strings.Contains(errs, "nothing was removed") {
		t.Errorf("removing a folder wrote %q", errs)
	}
	execute(t, 0, "", "models", "remove", "a/one")
	out, _ := execute(t, 0, "", "models", "--json")
	var left []models.Entry
	if err := json.Unmarshal([]byte(out), &left); err != nil || len(left) != 2 || left[0].Name != "a/two" || left[1].Kind != "converted" ||
		left[0].ConvertedBytes == 0 || left[0].ConvertedBytes != left[1].ConvertedBytes {
		t.Errorf("%v in %s", err, out)
	}
	if out, _ := execute(t, 0, "", "models"); !regexp.MustCompile(`\na/two +language +\d+ kB +\d+ kB +0 B\n`).MatchString(out) {
		t.Errorf("got %s", out)
	}
}
