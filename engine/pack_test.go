package engine

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func packInto(t *testing.T, name string, bits int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.sapwood")
	if err := Pack(t.Context(), name, path, &PackOptions{Bits: bits}); err != nil {
		t.Fatal(err)
	}
	return path
}

// homeless leaves the process with nowhere to find a cache, and no hub.
func homeless(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "SAPWOOD_CACHE", "HF_HOME", "HF_HUB_CACHE"} {
		t.Setenv(variable, "")
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
}

var greeting = sapwood.GenerateRequest{Prompt: sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "Open the door"}), MaxTokens: 6}

func TestAPackedFileAnswersAsItsModelDoes(t *testing.T) {
	for i, name := range tinymodel.Names() {
		t.Run(name, func(t *testing.T) {
			bits := []int{4, 8, 16}[i%3]
			original, path := openModel(t, name, Options{Bits: bits}), packInto(t, tinymodel.Dir(t, name), bits)
			homeless(t)
			m := openModel(t, path, Options{})
			if beside, _ := os.ReadDir(filepath.Dir(path)); len(beside) != 1 || m.Stats().Bits != bits {
				t.Errorf("it has %d bits, and its folder holds %v", m.Stats().Bits, beside)
			}
			edit(t, path, func([]byte) []byte { return nil }) // a mapping would not survive this
			if distance(t, m, original) != 0 {
				t.Error("the scores differ")
			}
			if got, want := generate(t, m, greeting), generate(t, original, greeting); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestABadPackedFileIsExplained(t *testing.T) {
	for _, c := range []struct {
		damage func([]byte) []byte
		want   string
	}{
		{func(b []byte) []byte { return b[:12] }, "truncated"},
		{func(b []byte) []byte { return b[:100] }, "truncated"},
		{func(b []byte) []byte { return b[:len(b)-1] }, "truncated"},
		{func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) }, "damaged"},
		{func(b []byte) []byte { b[100] ^= 1; return b }, "damaged"},
		{func(b []byte) []byte { b[len(b)/2] ^= 1; return b }, "weights in the file are damaged"},
		{func(b []byte) []byte { b[len(b)-1] ^= 1; return b }, "weights in the file are damaged"},
		{func(b []byte) []byte { b[8]++; return b }, "version 2, and this Sapwood reads version 1"},
		{func(b []byte) []byte { clear(b); return b }, "not a .sapwood file"},
	} {
		path := packInto(t, "testdata/version1.sapwood", 0)
		edit(t, path, c.damage)
		_, err := Open(t.Context(), path, nil)
		wantError(t, err, path, c.want)
	}
	_, err := Open(t.Context(), "testdata/version1.sapwood", &Options{Bits: 8})
	wantError(t, err, "packed at 4 bits, not 8")
}

func TestAFileFromTheCacheIsNotTakenForAPackedOne(t *testing.T) {
	cached := freshCache(t)
	openModel(t, tinymodel.Dir(t, "qwen2"), Options{})
	_, err := Open(t.Context(), cached()[0], nil)
	wantError(t, err, "sapwood pack")
}

func TestPackLosesNothing(t *testing.T) {
	freshCache(t)
	dir := tinymodel.Copy(t, "qwen2")
	for path, want := range map[string]string{
		"": "not the name of a file", dir: "not the name of a file", dir + "/new/": "not the name of a file",
		dir + "/model.safetensors": "is not a packed model", dir + "/no/m.sapwood": "cannot write to the folder",
	} {
		wantError(t, Pack(t.Context(), dir, path, nil), want)
	}

	path := packInto(t, dir, 8)
	wantError(t, Pack(t.Context(), "shape:tiny", path, nil), "name a model")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Pack(ctx, dir, path, &PackOptions{Progress: func(sapwood.Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if beside, _ := os.ReadDir(filepath.Dir(path)); len(beside) != 1 || openModel(t, path, Options{}).Stats().Bits != 8 {
		t.Errorf("after two failures, the folder holds %v", beside)
	}
	if err := Pack(t.Context(), dir, path, nil); err != nil || openModel(t, path, Options{}).Stats().Bits != 4 {
		t.Errorf("the file was not replaced: %v", err)
	}
}
