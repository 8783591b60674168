package models_test

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

const (
	mockID  = "owner/tiny"
	weights = "model.safetensors"
)

// A mockHub serves one repository on loopback as the hub does: weights by a 302
// to a CDN on another port, and other files by a relative 307.
type mockHub struct {
	t     *testing.T
	cache string

	mutex    sync.Mutex
	commit   string
	commits  map[string]map[string][]byte
	requests []string // "METHOD file", as asked of the hub, apart from redirects
	tokens   map[string]bool
	// intercept may answer in place of the hub, and says whether it did.
	intercept func(w http.ResponseWriter, r *http.Request) bool
}

func newHub(t *testing.T, model string) *mockHub {
	h := &mockHub{t: t, commits: map[string]map[string][]byte{}, tokens: map[string]bool{}}
	files := map[string][]byte{"README.md": []byte("unwanted"), "consolidated.safetensors": []byte("unwanted")}
	dir := os.DirFS(tinymodel.Dir(t, model))
	check(fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(dir, name)
		}
		return err
	}))
	h.push(files)
	cdn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serve(w, r, "cdn", "") }))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.serve(w, r, "hub", cdn.URL) }))
	t.Cleanup(cdn.Close)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "HUGGING") || name == "TRANSFORMERS_OFFLINE" {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	h.cache = filepath.Join(home, "hub", "models--owner--tiny")
	return h
}

// push makes a commit with these changes. A nil file is deleted.
func (h *mockHub) push(changes map[string][]byte) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	files := map[string][]byte{}
	for _, layer := range []map[string][]byte{h.commits[h.commit], changes} {
		for name, content := range layer {
			files[name] = content
		}
	}
	h.commit = fmt.Sprintf("%040x", len(h.commits)+1)
	h.commits[h.commit] = files
}

func (h *mockHub) file(name string) []byte {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.commits[h.commit][name]
}

func isLarge(name string) bool { return path.Ext(name) == ".safetensors" || path.Ext(name) == ".gguf" }

func digest(name string, content []byte) string {
	if isLarge(name) {
		return fmt.Sprintf("%x", sha256.Sum256(content))
	}
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

func (h *mockHub) blob(name string) string {
	return filepath.Join(h.cache, "blobs", digest(name, h.file(name)))
}

func (h *mockHub) serve(w http.ResponseWriter, r *http.Request, host, cdn string) {
	if revision, ok := strings.CutPrefix(r.URL.Path, "/api/models/"+mockID+"/revision/"); ok {
		h.list(w, revision)
		return
	}
	rest, first := strings.CutPrefix(r.URL.Path, "/"+mockID+"/resolve/")
	commit, name, _ := strings.Cut(strings.TrimPrefix(rest, "/content/"), "/")
	h.mutex.Lock()
	if commit == "main" {
		commit = h.commit
	}
	content, intercept := h.commits[commit][name], h.intercept
	known := h.commits[commit] != nil
	if first {
		h.requests = append(h.requests, r.Method+" "+name)
	}
	h.tokens[host+" "+r.Header.Get("Authorization")] = true
	h.mutex.Unlock()

	switch {
	case first && intercept != nil && intercept(w, r):
	case content == nil:
		if known {
			w.Header().Set("X-Repo-Commit", commit)
		}
		http.NotFound(w, r)
	case !first:
		w.Header().Set("ETag", `"not-a-checksum"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	default:
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("X-Linked-Etag", strconv.Quote(digest(name, content)))
		if target := "/content/" + commit + "/" + name; isLarge(name) {
			w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
			http.Redirect(w, r, cdn+target, http.StatusFound)
		} else {
			http.Redirect(w, r, target, http.StatusTemporaryRedirect)
		}
	}
}

func (h *mockHub) list(w http.ResponseWriter, commit string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if commit == "main" {
		commit = h.commit
	}
	h.requests = append(h.requests, "LIST")
	var files []keys
	for name, content := range h.commits[commit] {
		if content != nil {
			files = append(files, keys{"rfilename": name})
		}
	}
	_ = json.NewEncoder(w).Encode(keys{"sha": commit, "siblings": files})
}

func (h *mockHub) on(intercept func(w http.ResponseWriter, r *http.Request) bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.intercept = intercept
}

// onWeights has the handlers answer the next downloads of the weights, one each.
func (h *mockHub) onWeights(handlers ...http.HandlerFunc) {
	queue := make(chan http.HandlerFunc, len(handlers))
	for _, handler := range handlers {
		queue <- handler
	}
	close(queue)
	h.on(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet || path.Base(r.URL.Path) != weights {
			return false
		}
		handler, ok := <-queue
		if ok {
			handler(w, r)
		}
		return ok
	})
}

// sendPart starts to send the weights, and stops after so many bytes.
func (h *mockHub) sendPart(w http.ResponseWriter, size int) {
	w.Header().Set("Content-Length", strconv.Itoa(len(h.file(weights))))
	_, _ = w.Write(h.file(weights)[:size])
	w.(http.Flusher).Flush()
}

// sendRest answers a request that must be for the weights from this byte on.
func (h *mockHub) sendRest(from int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got, want := r.Header.Get("Range"), fmt.Sprintf("bytes=%d-", from); got != want {
			h.t.Errorf("Range is %q, want %q", got, want)
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(h.file(weights)))
	}
}

// asked counts the requests that start with prefix.
func (h *mockHub) asked(prefix string) (count int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, request := range h.requests {
		if strings.HasPrefix(request, prefix) {
			count++
		}
	}
	return count
}

// pull pulls the model, and checks that each file it got is the hub's newest.
func (h *mockHub) pull(options *models.Options) string {
	h.t.Helper()
	dir, err := models.Pull(h.t.Context(), mockID, options)
	if err != nil {
		h.t.Fatal(err)
	}
	for _, entry := range must(os.ReadDir(dir)) {
		if name := entry.Name(); !entry.IsDir() && !bytes.Equal(must(os.ReadFile(filepath.Join(dir, name))), h.file(name)) {
			h.t.Errorf("%s differs from the hub's", name)
		}
	}
	if options == nil || options.Files == nil {
		load(h.t, dir)
	}
	return dir
}

func (h *mockHub) fail(options *models.Options, parts ...string) {
	h.t.Helper()
	_, err := models.Pull(h.t.Context(), mockID, options)
	wantError(h.t, err, append(parts, mockID)...)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func write(path string, content []byte) {
	check(os.MkdirAll(filepath.Dir(path), 0o777))
	check(os.WriteFile(path, content, 0o666))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
