package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sapwood/sapwood/cmd/sapwood/internal/apiserver"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai"
)

// beginReply returns a stream that the model has begun to write.
func beginReply(t *testing.T, base, maxTokens string) io.Reader {
	t.Helper()
	request, _ := http.NewRequest(http.MethodPost, base+"/completions", strings.NewReader(`{"prompt": "a", "stream": true, "max_tokens": `+maxTokens+`}`))
	request.Header.Set("Authorization", "Bearer key")
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

// startServing returns a server that takes the key "key", and its address.
func startServing(t *testing.T, name string, flags ...string) (_ *exec.Cmd, base string) {
	t.Setenv("SAPWOOD_API_KEY", "key\r\n")
	cmd := command(t, append([]string{"serve", "--addr", "0", "--name", name}, flags...)...)
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	found := false
	for lines := bufio.NewScanner(stderr); !found && lines.Scan(); {
		_, base, found = strings.Cut(lines.Text(), "serving "+name+" at ")
	}
	return cmd, base
}

func TestARecognizerGetsWhatTheModelLeavesOfTheBudget(t *testing.T) {
	model := engine.Stats{WeightBytes: 400, CacheBytes: 200, ScratchBytes: 50, EncoderBytes: 50}
	for budget, want := range map[int64]int64{0: 0, 1000: 300, 700: 1} {
		if got := recognizerBeside(engine.Options{VRAMBudget: budget}, model).VRAMBudget; got != want {
			t.Errorf("of %d it gets %d, want %d", budget, got, want)
		}
	}
}

func TestServeFinishesAReplyAfterSIGTERM(t *testing.T) {
	cmd, base := startServing(t, "tiny", "--model", "shape:tiny", "--encoder", "none")
	keyless, err := http.Get(base + "/models")
	if err != nil || !strings.HasPrefix(base, "http://127.0.0.1:") || keyless.StatusCode != http.StatusUnauthorized {
		t.Fatal(base, keyless, err)
	}
	keyless.Body.Close()
	stream := beginReply(t, base, "500")
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if events, err := io.ReadAll(stream); err != nil || strings.Count(string(events), "data: ") != 502 || !strings.HasSuffix(string(events), "[DONE]\n\n") {
		t.Errorf("the stream ends %q, %v", events[max(0, len(events)-300):], err)
	}
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestServeEndsALateReplyWithAnError(t *testing.T) {
	m, err := engine.Open(t.Context(), "shape:tiny", &engine.Options{Context: 32768})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	listener, err := apiserver.Listen("0", "")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- apiserver.Serve(ctx, listener, openai.NewHandler(m, nil), m, time.Millisecond) }()
	stream := beginReply(t, "http://"+listener.Addr().String()+"/v1", "32000")
	stop()
	if events, err := io.ReadAll(stream); err != nil || !strings.Contains(string(events), "the server has closed its model") {
		t.Errorf("the stream ends %q, %v", events[max(0, len(events)-300):], err)
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestServeNeedsAKeyOffLoopback(t *testing.T) {
	t.Setenv("SAPWOOD_API_KEY", " ")
	for address, want := range map[string]string{":0": "needs an API key", "0.0.0.0:0": "needs an API key", "[::]:0": "needs an API key", "": "needs an API key", "localhost": "give a port"} {
		if _, errs := execute(t, 1, "", "serve", "--model", "shape:tiny", "--addr", address); !strings.Contains(errs, want) {
			t.Errorf("%q gave %q, want %q", address, errs, want)
		}
	}
}

func TestServeRefusesARemoteModel(t *testing.T) {
	if _, errs := execute(t, 1, "", "serve", "--model", "http://127.0.0.1:0", "--addr", "0"); !strings.Contains(errs, "only local models") {
		t.Errorf("got %q", errs)
	}
}
