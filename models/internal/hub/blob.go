package hub

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood/internal/disk/checksum"
)

var (
	sha1Pattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// maxUnsized bounds a file that is measured by reading it. The hub states the
// size of every file that is kept in LFS, as larger ones are.
const maxUnsized = 64 << 20

// A blob is what the hub says of one file. Commit and digest become names in
// the cache, so both are checked to be hexadecimal.
type blob struct {
	commit string
	digest string // SHA-256 of a file in LFS, and git's SHA-1 of any other
	size   int64
}

func (b *blob) newHash() hash.Hash { return checksum.New(b.digest, b.size) }

func (b *blob) matches(sum hash.Hash) bool { return hex.EncodeToString(sum.Sum(nil)) == b.digest }

// describe asks about the file at address. The hub describes a large file in
// its redirect to a CDN, whose own ETag means something else. A small file is
// described after redirects within the hub, and a mirror may answer directly.
func (c *client) describe(ctx context.Context, address string) (blob, error) {
	var b blob
	err := retry(ctx, func() (bool, error) {
		var commit, etag, size string
		note := func(header http.Header) bool {
			commit = cmp.Or(commit, header.Get("X-Repo-Commit"))
			etag = cmp.Or(etag, header.Get("X-Linked-Etag"))
			size = cmp.Or(size, header.Get("X-Linked-Size"))
			return commit != "" && etag != "" && size != ""
		}
		return false, c.send(ctx, call{method: http.MethodHead, address: address, enough: note}, func(response *http.Response) error {
			note(response.Header)
			etag = cmp.Or(etag, response.Header.Get("ETag"))
			b = blob{commit, strings.Trim(strings.TrimPrefix(etag, "W/"), `"`), response.ContentLength}
			if linked, err := strconv.ParseInt(size, 10, 64); err == nil {
				b.size = linked
			}
			return nil
		})
	})
	switch {
	case err != nil:
		return b, err
	case !sha1Pattern.MatchString(b.commit):
		return b, fmt.Errorf("%s did not answer as a hub does (X-Repo-Commit is %.80q); check HF_ENDPOINT, and any proxy or sign-in page in between", c.endpoint.Host, b.commit)
	case !sha1Pattern.MatchString(b.digest) && !sha256Pattern.MatchString(b.digest):
		return b, fmt.Errorf("%s gave no checksum to verify the file by (ETag is %.80q); check HF_ENDPOINT, and any proxy in between", c.endpoint.Host, b.digest)
	case b.size < 0:
		b.size, err = c.measure(ctx, address)
	}
	return b, err
}

// measure finds a size that a proxy has dropped from the headers.
func (c *client) measure(ctx context.Context, address string) (size int64, err error) {
	err = retry(ctx, func() (bool, error) {
		return false, c.send(ctx, call{method: http.MethodGet, address: address}, func(response *http.Response) (err error) {
			if size = response.ContentLength; size >= 0 {
				return nil
			}
			if size, err = io.Copy(io.Discard, io.LimitReader(response.Body, maxUnsized+1)); size > maxUnsized {
				return errors.New("the server did not give the file's size; check HF_ENDPOINT, and any proxy in between")
			}
			return err
		})
	})
	return size, err
}
