package models_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/models"
)

const pullVariable = "SAPWOOD_TEST_PULL"

// TestMain lets the test binary stand in for another process that pulls.
func TestMain(m *testing.M) {
	if name := os.Getenv(pullVariable); name != "" {
		must(models.Pull(context.Background(), name, nil))
		return
	}
	m.Run()
}

func startPull(t *testing.T) *exec.Cmd {
	process := exec.CommandContext(t.Context(), must(os.Executable()))
	process.Env, process.Stderr = append(os.Environ(), pullVariable+"="+mockID), os.Stderr
	check(process.Start())
	return process
}

func (h *mockHub) partial() string { return h.blob(weights) + ".incomplete" }

func (h *mockHub) awaitPartial(size int64) {
	h.t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(5 * time.Millisecond) {
		if info, err := os.Stat(h.partial()); err == nil && info.Size() == size {
			return
		}
	}
	h.t.Fatalf("the download never reached %d bytes", size)
}

func (h *mockHub) wantNoWeights() {
	h.t.Helper()
	if exists(h.blob(weights)) || exists(filepath.Join(h.cache, "snapshots", h.commit, weights)) {
		h.t.Error("unfinished weights are under their final name")
	}
}

func (h *mockHub) stallAt(size int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h.sendPart(w, size)
		<-r.Context().Done()
	}
}

func TestResumeGivesTheRightFileWhateverIsAnswered(t *testing.T) {
	for name, answer := range map[string]func(*mockHub, http.ResponseWriter){
		"range ignored": func(h *mockHub, w http.ResponseWriter) { h.sendPart(w, len(h.file(weights))) },
		"range refused": func(_ *mockHub, w http.ResponseWriter) { w.WriteHeader(http.StatusRequestedRangeNotSatisfiable) },
		"another range": func(h *mockHub, w http.ResponseWriter) {
			w.Header().Set("Content-Range", "bytes 100-199/*")
			w.WriteHeader(http.StatusPartialContent)
			_, _ = w.Write(h.file(weights)[100:200])
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, "llama")
			write(h.partial(), h.file(weights)[:400])
			h.onWeights(func(w http.ResponseWriter, _ *http.Request) { answer(h, w) })
			h.pull(nil)
			if name == "range ignored" && h.asked("GET "+weights) != 1 {
				t.Errorf("the whole file was not used: %v", h.requests)
			}
		})
	}
}

func TestResumeGivesTheRightFileWhateverWasLeft(t *testing.T) {
	good := newHub(t, "llama").file(weights)
	for _, left := range [][]byte{good[:400], good, make([]byte, 400), make([]byte, len(good)), slices.Concat(good, good)} {
		h := newHub(t, "llama")
		write(h.partial(), left)
		h.pull(nil)
	}
}

func TestWrongBytesNeverGetTheFinalName(t *testing.T) {
	h := newHub(t, "llama")
	flipped := bytes.Clone(h.file(weights))
	flipped[5000] ^= 1
	h.onWeights(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(flipped) })
	h.fail(nil, weights, "checksum")
	h.wantNoWeights()
	h.pull(nil)

	h = newHub(t, "llama") // a file outside LFS has git's checksum
	h.on(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			_, _ = w.Write(bytes.ToUpper(h.file("config.json")))
		}
		return r.Method == http.MethodGet
	})
	h.fail(nil, "config.json", "checksum")
}

func TestBrokenAndStalledDownloadsGoOn(t *testing.T) {
	h := newHub(t, "llama")
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
	var handlers []http.HandlerFunc
	for i := range 6 { // more than the limit for attempts that gain nothing
		handlers = append(handlers, func(w http.ResponseWriter, _ *http.Request) { h.sendPart(w, 100*(i+1)) })
	}
	h.onWeights(append(handlers, h.stallAt(900), h.sendRest(900))...)
	h.pull(nil)
}

func TestRetriesAreBounded(t *testing.T) {
	for after, want := range map[string]int{"": 5, "3600": 1} {
		h := newHub(t, "llama")
		h.on(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Retry-After", after)
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		})
		h.fail(nil, "503")
		if h.asked("") != want {
			t.Errorf("Retry-After %q: %d requests, want %d", after, h.asked(""), want)
		}
	}
}

func TestRateLimitIsWaitedOutOrNamed(t *testing.T) {
	h := newHub(t, "llama")
	limit := func(quota string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("RateLimit", quota)
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}
	h.onWeights(limit(`"resolvers";r=0;t=249`))
	h.fail(nil, "429", "try again in 4m10s")

	h.onWeights(limit(`"resolvers";r=7;t=249`), limit(`"resolvers"; r=0; t=0`))
	began := time.Now()
	h.pull(nil)
	if took := time.Since(began); took < time.Second {
		t.Errorf("it asked again within %v", took)
	}
}

func TestFullDiskIsExplained(t *testing.T) {
	h := newHub(t, "llama")
	check(os.MkdirAll(filepath.Dir(h.partial()), 0o777))
	check(os.Symlink("/dev/full", h.partial()))
	_, err := models.Pull(t.Context(), mockID, nil)
	wantError(t, err, weights, "free some space")
	if !errors.Is(err, syscall.ENOSPC) || h.asked("GET "+weights) != 1 {
		t.Errorf("got %v after %v", err, h.requests)
	}
	h.wantNoWeights()
	check(os.Remove(h.partial()))
	h.pull(nil)
}

func TestKilledDownloadResumes(t *testing.T) {
	h := newHub(t, "llama")
	h.onWeights(h.stallAt(70000), h.sendRest(70000))
	process := startPull(t)
	h.awaitPartial(70000)
	check(process.Process.Kill())
	wantError(t, process.Wait(), "killed")
	h.wantNoWeights()
	h.pull(nil)
}

func TestCancelledDownloadResumes(t *testing.T) {
	h := newHub(t, "llama")
	h.onWeights(h.stallAt(400), h.sendRest(400))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error)
	go func() {
		_, err := models.Pull(ctx, mockID, nil)
		result <- err
	}()
	h.awaitPartial(400)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	h.pull(nil)
}

func TestTwoProcessesDownloadOnce(t *testing.T) {
	h := newHub(t, "llama")
	waiting, release := context.WithCancel(t.Context())
	defer release()
	h.onWeights(func(w http.ResponseWriter, _ *http.Request) {
		h.sendPart(w, 400)
		<-waiting.Done()
		_, _ = w.Write(h.file(weights)[400:])
	})
	other := startPull(t)
	h.awaitPartial(400)
	h.pull(&models.Options{Progress: func(sapwood.Progress) { release() }})
	if err := other.Wait(); err != nil || h.asked("GET "+weights) != 1 {
		t.Errorf("the other process: %v; requests: %v", err, h.requests)
	}
}

func TestWaitForTheStandardLockCanBeCancelled(t *testing.T) {
	h := newHub(t, "llama")
	path := filepath.Join(h.cache, "..", ".locks", filepath.Base(h.cache), filepath.Base(h.blob("config.json"))+".lock")
	write(path, nil)
	lock := flock.New(path)
	check(lock.Lock())
	defer lock.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := models.Pull(ctx, mockID, &models.Options{Progress: func(sapwood.Progress) { cancel() }})
	if !errors.Is(err, context.Canceled) || exists(h.blob("config.json")+".incomplete") {
		t.Errorf("got %v after %v", err, h.requests)
	}
}
