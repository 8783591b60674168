//go:build full

package main

import (
	"cmp"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// It needs a Python with what engine/openai/testdata/requirements.txt lists: $PYTHON, or python3.
func TestFullPythonClientsUseSchemasAndSound(t *testing.T) {
	server, base := startServing(t, "m")
	clients := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), "testdata/clients.py")
	clients.Stdout, clients.Stderr = t.Output(), t.Output()
	clients.Env = append(clients.Environ(), "OPENAI_BASE_URL="+base, "OPENAI_API_KEY=key")
	if err := clients.Run(); err != nil {
		t.Error(err)
	}
	_ = server.Process.Signal(syscall.SIGTERM)
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}
