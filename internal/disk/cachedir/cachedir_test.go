package cachedir

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestVariableOverridesUserCache(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "/user")
	for variable, want := range map[string]string{"": "/user/sapwood/a/b", "/own": "/own/a/b"} {
		t.Setenv("SAPWOOD_CACHE", variable)
		if got, err := Path("a", "b"); got != want || err != nil {
			t.Errorf("with SAPWOOD_CACHE=%q: got %q, %v; want %q", variable, got, err, want)
		}
	}
}

func TestNoHomeNamesTheWayOut(t *testing.T) {
	for _, name := range []string{"SAPWOOD_CACHE", "XDG_CACHE_HOME", "HOME"} {
		t.Setenv(name, "")
	}
	if _, err := Path(); err == nil || !strings.Contains(err.Error(), "SAPWOOD_CACHE") {
		t.Errorf("got %v", err)
	}
}

func TestTheNearestShippedFileWinsAndAFolderIsNone(t *testing.T) {
	root := t.TempDir()
	executable := filepath.Join(root, "bin", "robot")
	for _, folder := range []string{"lib", "bin/lib"} {
		want := filepath.Join(root, folder, "a", "b")
		if err := errors.Join(os.MkdirAll(filepath.Dir(want), 0o777), os.WriteFile(want, nil, 0o666)); err != nil {
			t.Fatal(err)
		}
		if got := shipped(executable, "a/b"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, name := range []string{"", "a", "a/c"} {
		if got := shipped(executable, name); got != "" {
			t.Errorf("%q gave %q", name, got)
		}
	}
}
