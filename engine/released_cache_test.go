package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// eachReleasedCache calls test with a model that the first release has converted, the
// path of its weights, and the folder of the conversion.
func eachReleasedCache(t *testing.T, test func(t *testing.T, name, source, converted string)) {
	for name, file := range map[string]string{"tiny/qwen3": "model.safetensors", "tiny/gguf:llama-q4_0.gguf": "llama-q4_0.gguf"} {
		t.Run(file, func(t *testing.T) {
			id, _, _ := strings.Cut(name, ":")
			snapshot, converted := tinymodel.WithReleasedCache(t, id)
			test(t, name, filepath.Join(snapshot, file), converted)
		})
	}
}

// wantSteps opens a model, and checks which of "verify" and "convert" that took.
func wantSteps(t *testing.T, name string, want ...string) {
	t.Helper()
	var got []string
	m := openModel(t, name, Options{Progress: func(p sapwood.Progress) {
		step, _, _ := strings.Cut(p.Step, " ")
		if step != "calibrate" && !slices.Contains(got, step) {
			got = append(got, step)
		}
	}})
	defer m.Close()
	if !slices.Equal(got, want) {
		t.Errorf("the start had the steps %q, want %q", got, want)
	}
	reference := "llama"
	if name == "tiny/qwen3" {
		reference = "qwen3"
	}
	if !(meanError(t, m, reference) < 0.8) {
		t.Error("too far from what transformers computes")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFirstReleasesCacheIsVerifiedOnceAndKept(t *testing.T) {
	eachReleasedCache(t, func(t *testing.T, name, source, _ string) {
		wantSteps(t, name, "verify")
		wantSteps(t, name)
		later := time.Now().Add(time.Hour) // as when the hub's cache is copied
		check(t, os.Chtimes(source, later, later))
		wantSteps(t, name)
	})
}

func TestTheFirstReleasesCacheMayBeReadOnly(t *testing.T) {
	eachReleasedCache(t, func(t *testing.T, name, _, converted string) {
		before, _ := filepath.Glob(filepath.Join(converted, "*"))
		for _, file := range before {
			check(t, os.Chmod(file, 0o444))
		}
		check(t, os.Chmod(converted, 0o555))
		t.Cleanup(func() { check(t, os.Chmod(converted, 0o755)) })
		wantSteps(t, name, "verify")
		if after, _ := filepath.Glob(filepath.Join(converted, "*")); !slices.Equal(after, before) { // root may write all the same
			t.Errorf("the cache now holds %v", after)
		}
	})
}

func TestTheFirstReleasesCacheIsNotUsedIfItsSourceMayHaveBeenDamaged(t *testing.T) {
	eachReleasedCache(t, func(t *testing.T, name, source, _ string) {
		tinymodel.Damage(t, source)
		earlier, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		check(t, os.Chtimes(source, earlier, earlier))
		_, err := Open(t.Context(), name, nil)
		wantError(t, err, "is damaged", "pull --update")

		tinymodel.Damage(t, source) // which puts the bit back, as another program's download would
		check(t, os.Chtimes(source, later, later))
		wantSteps(t, name, "verify", "convert")
		wantSteps(t, name)
	})
}

func TestConvertedWeightsServeACopyOfTheHubCacheWithoutLinks(t *testing.T) {
	eachReleasedCache(t, func(t *testing.T, name, source, converted string) {
		check(t, os.RemoveAll(converted))
		wantSteps(t, name, "verify", "convert")
		blob, err := filepath.EvalSymlinks(source)
		check(t, err)
		check(t, os.Rename(blob, source))
		wantSteps(t, name)
	})
}

func TestADamagedTokenizerIsFoundThoughItsGGUFIsConverted(t *testing.T) {
	snapshot, _ := tinymodel.WithReleasedCache(t, "tiny/gguf")
	const name = "tiny/gguf:llama-q4_0.gguf"
	wantSteps(t, name, "verify")
	edit(t, filepath.Join(snapshot, "llama-q4_0.gguf"), func(b []byte) []byte { return []byte(strings.Replace(string(b), "messages", "massages", 1)) })
	_, err := Open(t.Context(), name, nil)
	wantError(t, err, "is damaged")
}
