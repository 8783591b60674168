package tinymodel

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// InHubCache starts an offline hub cache that holds one repository, and returns the
// folder of its snapshot. Files maps each path in it to the file to copy there.
func InHubCache(t testing.TB, id string, files map[string]string) (snapshot string) {
	t.Helper()
	cache, commit := t.TempDir(), strings.Repeat("a", 40)
	t.Setenv("HF_HUB_CACHE", cache)
	t.Setenv("HF_HUB_OFFLINE", "1")
	dir := filepath.Join(cache, "models--"+strings.ReplaceAll(id, "/", "--"))
	snapshot = filepath.Join(dir, "snapshots", commit)
	write(t, filepath.Join(dir, "refs", "main"), []byte(commit))
	for name, source := range files {
		content, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		blob := filepath.Join(dir, "blobs", fmt.Sprintf("%x", sha256.Sum256(content)))
		write(t, blob, content)
		link := filepath.Join(snapshot, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(blob, link)); err != nil {
			t.Fatal(err)
		}
	}
	return snapshot
}

// WithReleasedCache puts a model into the hub's cache, and then starts a cache of converted
// weights as the first release left it on x86-64. Those files are never made again. The id
// is "tiny/qwen3", "tiny/whisper", or "tiny/gguf" for the GGUF files.
func WithReleasedCache(t testing.TB, id string) (snapshot, converted string) {
	t.Helper()
	dir := Dir(t, strings.TrimPrefix(id, "tiny/"))
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = filepath.Join(dir, entry.Name())
	}
	snapshot = InHubCache(t, id, files)

	cache := t.TempDir()
	t.Setenv("SAPWOOD_CACHE", cache)
	converted = filepath.Join(cache, "packed")
	if err := os.CopyFS(converted, os.DirFS(Dir(t, "converted"))); err != nil {
		t.Fatal(err)
	}
	return snapshot, converted
}

// Damage changes one bit near the end of a file.
func Damage(t testing.TB, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	content[len(content)-4] ^= 1
	write(t, path, content)
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
		t.Fatal(err)
	}
}
