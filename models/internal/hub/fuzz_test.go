package hub

import (
	"bufio"
	"context"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// A canned hub answers each method with the same bytes, at any address and with no socket.
type canned map[string]string

func (c canned) RoundTrip(request *http.Request) (*http.Response, error) {
	return http.ReadResponse(bufio.NewReader(strings.NewReader(c[request.Method])), request)
}

func (c canned) client() *client {
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }}
	transport.RegisterProtocol("canned", c)
	return &client{endpoint: &url.URL{Scheme: "canned", Host: "hub"}, patience: maxPause, transport: transport}
}

// FuzzReplies lets nothing be written outside the cache, and nothing unverified be taken for a file.
func FuzzReplies(f *testing.F) {
	const (
		commit = "0123456789012345678901234567890123456789"
		digest = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824" // of hello
		head   = "\r\nX-Repo-Commit: " + commit + "\r\n"
	)
	f.Add("main", "a/b.json", "HTTP/1.1 200 OK"+head+`ETag: W/"`+digest+"\"\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nhello")
	f.Add("refs/pr/1", "a", "HTTP/1.1 302 Found"+head+"Location: /a\r\nX-Linked-Size: 5\r\nX-Linked-Etag: "+digest+"\r\n\r\n", "HTTP/1.1 206 Partial\r\nContent-Range: bytes 0-2/5\r\n\r\nhel")
	f.Add(commit, "../a", "HTTP/1.1 429 Wait\r\nRetry-After: 9\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\n"+`{"sha": "`+commit+`", "siblings": [{"rfilename": "../../a"}]}`)
	f.Fuzz(func(t *testing.T, revision, name, head, get string) {
		frugal.Within(t, 64)
		outside := t.TempDir()
		cache := filepath.Join(outside, "a", "b", "c", "cache")
		t.Setenv("HF_HUB_CACHE", cache)
		t.Setenv("HF_HUB_OFFLINE", "")
		r, err := Open("owner/name", revision, nil)
		if err != nil {
			return
		}
		r.client = canned{http.MethodHead: head, http.MethodGet: get}.client()
		synctest.Test(t, func(t *testing.T) {
			listed, _ := r.List(t.Context())
			for _, name := range append(listed[:min(len(listed), 2)], name) {
				if r.Get(t.Context(), name) != nil {
					continue
				}
				data, err := os.ReadFile(filepath.Join(r.Dir(), name))
				b, _ := r.client.describe(t.Context(), r.address(name))
				sum := b.newHash()
				if sum.Write(data); err != nil || !b.matches(sum) {
					t.Errorf("%q was taken for %+v: %v", data, b, err)
				}
			}
			_ = r.Publish(t.Context()) // a revision may be too long for a file's name
		})
		_ = filepath.WalkDir(outside, func(path string, _ fs.DirEntry, _ error) error {
			if !strings.HasPrefix(path, cache+"/") && !strings.HasPrefix(cache+"/", path+"/") {
				t.Errorf("%s was written", path)
			}
			return nil
		})
	})
}
