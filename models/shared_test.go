package models_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/models"
)

// share moves a blob to huggingface_hub's shared folder, as a download through Xet
// does, and links it there from each of the other blobs too.
func share(cache, blob string, others ...string) (shared string) {
	shared = filepath.Join(cache, "blobs", "ab", strings.Repeat("ab", 32))
	write(filepath.Join(cache, "blobs", ".huggingface-shared-blobs"), []byte("1\n"))
	write(shared, must(os.ReadFile(blob)))
	var manifest string
	for _, user := range append(others, blob) {
		write(user, nil)
		check(os.Remove(user))
		check(os.Symlink(must(filepath.Rel(filepath.Dir(user), shared)), user))
		manifest += must(filepath.Rel(cache, user)) + "\n"
	}
	write(shared+".refs", []byte(manifest))
	return shared
}

func TestSharedFileGoesWithItsLastUser(t *testing.T) {
	h := newHub(t, "llama")
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	h.pull(nil)
	write(filepath.Join(h.cache, "trees", h.commit+".json"), []byte("{}"))
	cache := filepath.Dir(h.cache)
	other := filepath.Join(cache, "models--other--copy", "blobs", filepath.Base(h.blob(weights)))
	shared := share(cache, h.blob(weights), other)
	check(verify(t, mockID))

	size := int64(len(h.file(weights)))
	if freed := must(models.Remove(t.Context(), mockID)); freed >= size || !exists(shared) || exists(h.cache) {
		t.Errorf("the first user freed %d bytes; the shared file is left: %t; its folder: %t", freed, exists(shared), exists(h.cache))
	}
	if freed := must(models.Remove(t.Context(), "other/copy:incomplete")); freed != size || exists(shared) || exists(shared+".refs") {
		t.Errorf("the last user freed %d of %d bytes", freed, size)
	}
}

func TestSharedFileStaysUnlessItsUsersAreKnown(t *testing.T) {
	for _, missing := range []string{"", ".huggingface-shared-blobs", "ab/" + strings.Repeat("ab", 32) + ".refs"} {
		h := newHub(t, "llama")
		t.Setenv("SAPWOOD_CACHE", t.TempDir())
		h.pull(nil)
		cache := filepath.Dir(h.cache)
		shared := share(cache, h.blob(weights))
		if missing != "" {
			check(os.Remove(filepath.Join(cache, "blobs", missing)))
		}
		must(models.Remove(t.Context(), mockID))
		if exists(shared) != (missing != "") {
			t.Errorf("without %q, the file is left: %t", missing, exists(shared))
		}
	}
}

func TestDamagedSharedFileIsRepairedAndFreed(t *testing.T) {
	h := newHub(t, "llama")
	h.pull(nil)
	shared := share(filepath.Dir(h.cache), h.blob(weights))
	flip(shared, 100)
	repair(t, verify(t, mockID))
	if err := verify(t, mockID); err != nil || exists(shared) {
		t.Errorf("got %v; the damaged file is left: %t", err, exists(shared))
	}
}
