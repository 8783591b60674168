package main

import (
	"path/filepath"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestAPackedFileRunsWithNoEnvironment(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	model, path := tinymodel.GGUF(t, "qwen3"), filepath.Join(t.TempDir(), "robot.sapwood")
	execute(t, 2, "", "pack", model)
	execute(t, 0, "", "pack", "--bits", "8", model, path)
	want, _ := execute(t, 0, "", "score", "--bits", "8", "-m", model, "--prompt", "Open the", " door", " hall")

	cmd := command(t, "score", "-m", path, "--prompt", "Open the", " door", " hall")
	cmd.Env = []string{}
	if got, err := cmd.Output(); string(got) != want || want == "" {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
