package models_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/sapwood/sapwood/internal/disk/cachedir"
	"github.com/sapwood/sapwood/models"
)

// A fakeCache is both caches, laid out by hand as huggingface_hub would.
type fakeCache struct {
	t    *testing.T
	root string
	// owned has each entry's files, with their contents.
	owned map[string]map[string]string
}

var commit1, commit2 = strings.Repeat("1", 40), strings.Repeat("2", 40)

func (c *fakeCache) write(owner, name, content string) string {
	path := filepath.Join(c.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		c.t.Fatal(err)
	}
	c.own(owner, path, content)
	return path
}

func (c *fakeCache) own(owner, path, content string) {
	if c.owned[owner] == nil {
		c.owned[owner] = map[string]string{}
	}
	c.owned[owner][path] = content
}

func (c *fakeCache) link(owner, repository, commit, file, content string) {
	blob := c.write(owner, "hub/models--"+repository+"/blobs/"+digest(file, []byte(content)), content)
	path := filepath.Join(c.root, "hub/models--"+repository, "snapshots", commit, file)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Symlink(must(filepath.Rel(filepath.Dir(path), blob)), path)); err != nil {
		c.t.Fatal(err)
	}
	c.own(owner, path, content)
}

// newFakeCache gives the files that no entry owns to "".
func newFakeCache(t *testing.T) *fakeCache {
	c := &fakeCache{t, filepath.Join(t.TempDir(), "my [caches]"), map[string]map[string]string{}}
	t.Setenv("HF_HUB_CACHE", filepath.Join(c.root, "hub"))
	t.Setenv("SAPWOOD_CACHE", filepath.Join(c.root, "own"))
	for name, commit := range map[string]string{"a/m": commit1, "a/m@refs/pr/1": commit2} {
		c.link(name, "a--m", commit, "config.json", "shared")
		c.link(name, "a--m", commit, weights, name)
		c.write(name, "own/packed/"+cachedir.PackedName("models--a--m/snapshots/"+commit)+"-4bit.sapwood", "converted")
	}
	c.write("a/m", "hub/models--a--m/refs/main", commit1)
	c.write("a/m", "hub/models--a--m/refs/alias", commit1+"\n")
	c.write("a/m", "hub/models--a--m/.no_exist/"+commit1+"/chat_template.jinja", "")
	c.write("a/m@refs/pr/1", "hub/models--a--m/refs/refs/pr/1", commit2)
	c.write("a/m:incomplete", "hub/models--a--m/blobs/"+commit1+".incomplete", "half")
	c.write("a/m2@"+commit1, "hub/models--a--m2/snapshots/"+commit1+"/config.json", "on a disk without links")

	for _, part := range []string{"1", "2"} {
		c.link("a/g:big/g-Q8_0-00001-of-00002.gguf", "a--g", commit1, "big/g-Q8_0-0000"+part+"-of-00002.gguf", part)
	}
	c.link("a/g:g-Q4_0.gguf", "a--g", commit1, "g-Q4_0.gguf", "four")
	c.write("a/g:g-Q4_0.gguf", "own/packed/"+cachedir.PackedName("models--a--g/snapshots/"+commit1+"/g-Q4_0.gguf")+"-8bit.sapwood", "converted")
	c.write("shared", "hub/models--a--g/refs/main", commit1)
	for _, voice := range []string{"en_US-a-low", "en_US-b-low"} {
		for _, commit := range []string{commit1, commit2} {
			c.link(voice, "rhasspy--piper-voices", commit, "en/"+voice+".onnx", voice)
			c.link(voice, "rhasspy--piper-voices", commit, "en/"+voice+".onnx.json", "{}")
		}
	}
	c.write("converted:"+commit1[:20], "own/packed/"+commit1[:20]+"-16bit.sapwood.partial", "local")

	c.write("", "own/packed/robot.sapwood", "the user's")
	c.write("", "hub/datasets--a--m/snapshots/"+commit1+"/rows.csv", "a data set")
	outside := c.write("", "tuned/config.json", "the user's")
	if err := os.Symlink(filepath.Dir(outside), filepath.Join(c.root, "hub/models--a--m2/snapshots", commit1, "linked")); err != nil {
		t.Fatal(err)
	}
	return c
}

// check fails unless just these entries are listed, with all their files.
func (c *fakeCache) check(want []string) {
	c.t.Helper()
	var got []string
	for _, entry := range must(models.List(c.t.Context())) {
		got = append(got, entry.Name)
	}
	if !slices.Equal(got, want) {
		c.t.Fatalf("got %q, want %q", got, want)
	}
	for _, name := range append(got, "") {
		for path, content := range c.owned[name] {
			if text, err := os.ReadFile(path); string(text) != content || err != nil {
				c.t.Fatalf("%q lost %s: %v", name, path, err)
			}
		}
	}
}

func (c *fakeCache) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.owned)), func(name string) bool { return name == "" || name == "shared" })
}

func TestRemovingInAnyOrderTakesOnlyWhatIsNamed(t *testing.T) {
	for seed := range uint64(20) {
		c, random := newFakeCache(t), rand.New(rand.NewPCG(seed, 0))
		for left := c.names(); len(left) > 0; c.check(left) {
			i := random.IntN(len(left))
			if _, err := models.Remove(t.Context(), left[i]); err != nil {
				t.Fatal(err)
			}
			left = slices.Delete(left, i, i+1)
		}
		_ = filepath.WalkDir(c.root, func(path string, entry fs.DirEntry, _ error) error {
			if _, kept := c.owned[""][path]; strings.Contains(path, "models--") || !entry.IsDir() && !kept && filepath.Ext(path) != ".lock" {
				t.Errorf("seed %d left %s", seed, path)
			}
			return nil
		})
	}
}

func TestRemoveTakesTheNamesThatPullDoes(t *testing.T) {
	for name, want := range map[string]string{
		" a/m/ ": "a/m 12", "a/m@alias": "a/m 12", "https://huggingface.co/a/m": "a/m 12", "a/m@" + commit2: "a/m@refs/pr/1 22",
		"a/g:q4_0": "a/g:g-Q4_0.gguf 13", "hf.co/a/g:Q8_0": "a/g:big/g-Q8_0-00001-of-00002.gguf 2", "en_US-a-low": "en_US-a-low 11",
	} {
		c := newFakeCache(t)
		entry, _, _ := strings.Cut(want, " ")
		if freed, err := models.Remove(t.Context(), name, name); fmt.Sprint(entry, " ", freed) != want || err != nil {
			t.Errorf("%q freed %d bytes, %v; want %s", name, freed, err, want)
		}
		c.check(slices.DeleteFunc(c.names(), func(name string) bool { return name == entry }))
	}
}

func TestOneBadNameRemovesNothing(t *testing.T) {
	c := newFakeCache(t)
	t.Chdir(c.root)
	for _, path := range []string{"hub/.locks/models--a--m2/" + commit1 + ".lock", "own/packed/" + commit1[:20] + "-16bit.sapwood.lock"} {
		lock := flock.New(c.write("", path, ""))
		if err := lock.Lock(); err != nil {
			t.Fatal(err)
		}
		defer lock.Close()
	}
	for name, want := range map[string]string{
		"": "no model is named", "a": "not cached", "a/*": "not a Hugging Face id", "b/m": "not cached",
		"tuned": "a path", "..": "a path", "own/packed/robot.sapwood": "a path", "hub/models--a--m": "a path",
		"a/g": "a/g:g-Q4_0.gguf", "a/g:g": "choose from", "a/m:Q4_0": "choose from", "a/m@v9": "choose from", "A/M": "choose from a/m,",
		"a/m2": "a/m2@" + commit1, "rhasspy/piper-voices": "en_US-a-low, en_US-b-low",
		"a/m2@" + commit1: "being downloaded", "converted:" + commit1[:20]: "or converted",
	} {
		if _, err := models.Remove(t.Context(), "a/m", name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q in it", name, err, want)
		}
		c.check(c.names())
	}
}

func TestListFollowsAPullAndARemovedModelComesBack(t *testing.T) {
	h := newHub(t, "llama")
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	for range 2 {
		if entries := must(models.List(t.Context())); len(entries) > 0 {
			t.Fatalf("an empty cache lists %v", entries)
		}
		dir := must(models.Pull(t.Context(), mockID, nil))
		want := models.Entry{Name: mockID, Kind: "language"}
		for _, file := range must(os.ReadDir(dir)) {
			want.Bytes += int64(len(h.file(file.Name())))
		}
		if got := must(models.List(t.Context())); !slices.Equal(got, []models.Entry{want}) {
			t.Errorf("got %v, want %v", got, want)
		}
		if err := os.Remove(h.blob(weights)); err != nil {
			t.Fatal(err)
		}
		if got := must(models.List(t.Context())); got[0].Kind != "incomplete" {
			t.Errorf("without its weights: %v", got)
		}
		must(models.Remove(t.Context(), mockID))
	}
}
