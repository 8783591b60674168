//go:build full

package openai

import (
	"cmp"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"

	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// runAgainstServer runs a client in a folder, against the real model at 16 bits.
func runAgainstServer(t *testing.T, dir, program string, args ...string) {
	m, err := engine.Open(t.Context(), tinymodel.Real, &engine.Options{Device: "cpu", Bits: 16, Encoder: engine.DefaultEncoder})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	server := httptest.NewServer(NewHandler(m, &HandlerOptions{Name: tinymodel.Real, APIKey: "key"}))
	defer server.Close()
	client := exec.CommandContext(t.Context(), program, args...)
	client.Dir, client.Stdout, client.Stderr = dir, t.Output(), t.Output()
	client.Env = append(client.Environ(), "OPENAI_BASE_URL="+server.URL+"/v1", "OPENAI_API_KEY=key", "HF_DATASETS_CACHE="+t.TempDir(), "HF_DATASETS_OFFLINE=1", "TQDM_DISABLE=1")
	client.Env = append(client.Env, "TYPESAFE_BASE_URL="+server.URL, "TYPESAFE_API_KEY=key")
	if err := client.Run(); err != nil {
		t.Fatal(err)
	}
}

func TestFullOpenAIsGoClient(t *testing.T) {
	runAgainstServer(t, "testdata/goclient", "go", "test", "-count=1", "-v", ".")
}

// These need a Python with what testdata/requirements.txt lists: $PYTHON, or python3.
var clientsPython = cmp.Or(os.Getenv("PYTHON"), "python3")

func TestFullOpenAIsPythonClient(t *testing.T) {
	runAgainstServer(t, "testdata", clientsPython, "client.py", tinymodel.Real)
}

func TestFullPythonClientsDecideAndEmbed(t *testing.T) {
	runAgainstServer(t, "testdata", clientsPython, "decisions.py", tinymodel.Real)
}

func TestFullHarnessAgreesWithTransformers(t *testing.T) {
	runAgainstServer(t, "testdata", clientsPython, "harness.py", tinymodel.Real)
}
