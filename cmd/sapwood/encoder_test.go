package main

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// classifyOnce returns how many times a command that has a use for an encoder said that it had none.
func classifyOnce(t *testing.T, args ...string) int {
	t.Helper()
	intents := saved(t, "intents.yaml", "go: [go on]\nhalt: [stop]\n")
	out, errs := execute(t, 0, "stop\ngo\n", append([]string{"classify", "--intents", intents}, args...)...)
	if strings.Count(out, "\n") != 2 {
		t.Errorf("%q gave %q", args, out)
	}
	return strings.Count(errs, "going on with no encoder")
}

func TestWithoutTheDefaultEncoderTheCommandDecidesAndSaysSoOnce(t *testing.T) {
	cacheTiny(t, "a/one")
	if said := classifyOnce(t, "-m", "a/one"); said != 1 {
		t.Errorf("offline, it said so %d times", said)
	}
	if said := classifyOnce(t, "-m", "a/one", "--encoder", "none"); said != 0 {
		t.Errorf("with none, it said so %d times", said)
	}
	if _, errs := execute(t, 0, "", "score", "-m", "a/one", "-p", "a", "b"); strings.Contains(errs, "encoder") {
		t.Errorf("scoring has no use for one, and said %q", errs)
	}
	_, errs := execute(t, 1, "", "classify", "-m", "a/one", "--encoder", "a/absent")
	wantAll(t, errs, "its encoder a/absent")

	var requests atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_OFFLINE", "")
	if said := classifyOnce(t, "-m", tinymodel.Dir(t, "llama")); said != 1 || requests.Load() != 0 {
		t.Errorf("with a model's path, it said so %d times, and asked the hub %d times", said, requests.Load())
	}
}

func TestACachedEncoderIsUsedListedPackedAndRemoved(t *testing.T) {
	dir, files := tinymodel.Dir(t, "mpnet"), map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = filepath.Join(dir, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	snapshot := tinymodel.InHubCache(t, engine.DefaultEncoder, files)
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	model, packed := tinymodel.Dir(t, "llama"), filepath.Join(t.TempDir(), "encoder.sapwood")

	out, _ := execute(t, 0, "", "pull", engine.DefaultEncoder)
	wantAll(t, out, snapshot)
	if classifyOnce(t, "-m", model) != 0 {
		t.Error("the cached encoder was not used")
	}
	out, _ = execute(t, 0, "", "models")
	if !regexp.MustCompile(engine.DefaultEncoder + ` +encoder +\d+ kB +\d+ kB`).MatchString(out) {
		t.Errorf("got %s", out)
	}
	execute(t, 0, "", "pack", engine.DefaultEncoder, packed)
	execute(t, 0, "", "models", "remove", engine.DefaultEncoder)
	if classifyOnce(t, "-m", model) != 1 || classifyOnce(t, "-m", model, "--encoder", packed) != 0 {
		t.Error("once it is removed, only the packed encoder should open")
	}
}
