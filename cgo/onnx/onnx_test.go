package onnx

import (
	"context"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/cgo/foreign"
)

func count(ctx context.Context, session foreign.Graph, n int64) ([][]float32, error) {
	return session.Run(ctx, foreign.Tensor{Shape: []int64{1}, Ints: []int64{n}}, foreign.Tensor{Shape: []int64{1}, Floats: []float32{0.5}})
}

func TestCancellingStopsARunAndSparesTheSession(t *testing.T) {
	session, err := Open(t.Context(), "testdata/counter.onnx", []string{"count", "start"}, []string{"total"}, 1)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := count(ctx, session, math.MaxInt64); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an endless run gave %v", err)
	}
	if got, err := count(t.Context(), session, 3); err != nil || got[0][0] != 3.5 {
		t.Errorf("got %v, %v; want 3.5", got, err)
	}
	if err := errors.Join(session.Close(), session.Close()); err != nil {
		t.Error(err)
	}
	if _, err := count(t.Context(), session, 3); !errors.Is(err, sapwood.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

// fakeRuntime builds a library in folder that only reports a version.
func fakeRuntime(t *testing.T, folder, version string) string {
	t.Helper()
	if err := os.MkdirAll(folder, 0o777); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder, libraryName)
	compile := exec.Command("cc", "-shared", "-fPIC", "-x", "c", "-o", path, "-")
	compile.Stdin = strings.NewReader(`static const char *version(void) { return "` + version + `"; }
		static void *base[] = {0, version};
		void *OrtGetApiBase(void) { return base; }`)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

func TestAChosenLibraryWinsOverTheCached(t *testing.T) {
	root := t.TempDir()
	t.Setenv("SAPWOOD_CACHE", filepath.Join(root, "cache"))
	t.Setenv("SAPWOOD_ONNXRUNTIME", "")
	for _, folder := range []string{"cache/onnxruntime", "chosen"} {
		want := fakeRuntime(t, filepath.Join(root, folder), "1.27.0")
		if folder == "chosen" {
			t.Setenv("SAPWOOD_ONNXRUNTIME", filepath.Dir(want))
		}
		if got, err := locate(); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestUnusableLibraryIsNamed(t *testing.T) {
	for path, want := range map[string]string{
		fakeRuntime(t, t.TempDir(), "1.21.0"): "1.21.0, and 1.24 or later",
		"testdata/counter.onnx":               "counter.onnx",
		"testdata/absent.so":                  "absent.so",
	} {
		t.Setenv("SAPWOOD_ONNXRUNTIME", path)
		if _, err := locate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", path, err, want)
		}
	}
}
