// Package hub downloads files from the Hugging Face hub into the cache that
// huggingface_hub uses:
//
//	models--OWNER--NAME/blobs/DIGEST            a file's bytes
//	models--OWNER--NAME/snapshots/COMMIT/PATH   a relative link to a blob
//	models--OWNER--NAME/refs/REVISION           the commit of a branch or tag
//	models--OWNER--NAME/.no_exist/COMMIT/PATH   a file that the commit lacks
//	models--OWNER--NAME/trees/COMMIT.json       theirs: the commit's list of files
//	models--OWNER--NAME/.repairs                ours: changes when a damaged file is replaced
//	.locks/models--OWNER--NAME/DIGEST.lock      held while a blob is written
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/models/internal/modelfile"
)

var idPattern = regexp.MustCompile(`^(\w([\w.-]{0,94}\w)?/)?\w([\w.-]{0,94}\w)?$`)

// ValidID reports whether id has the form of a repository's id.
func ValidID(id string) bool {
	return idPattern.MatchString(id) && !strings.Contains(id, "--") && !strings.Contains(id, "..")
}

// inside reports whether a slash-separated path stays in the folder that it is joined to.
func inside(path string) bool {
	return fs.ValidPath(path) && path != "." && !strings.ContainsAny(path, "\\\x00")
}

// A Repository is one revision of a model, for use by one goroutine. All its
// files come from one commit: the cached one if there is one, and otherwise the
// one that the hub first answers with.
type Repository struct {
	id, revision  string
	cache, folder string // folder is a name within cache
	commit        string // empty until known
	refresh       bool
	earlier       []string // the files of the commit that Refresh left
	progress      func(sapwood.Progress)
	client        *client // nil until the hub is asked
}

// Open looks the revision up in the cache. It writes nothing and asks nobody.
// An empty revision is main, and progress may be nil.
func Open(id, revision string, progress func(sapwood.Progress)) (*Repository, error) {
	revision = cmp.Or(revision, "main")
	if !ValidID(id) {
		return nil, fmt.Errorf("%q is not a Hugging Face id, which looks like owner/name", id)
	}
	if !inside(revision) {
		return nil, fmt.Errorf("%q is not the name of a branch, a tag or a commit", revision)
	}
	cache, err := cacheFolder()
	if err != nil {
		return nil, err
	}
	if progress == nil {
		progress = func(sapwood.Progress) {}
	}
	r := &Repository{id: id, revision: revision, cache: cache, folder: "models--" + strings.ReplaceAll(id, "/", "--"), progress: progress}
	if sha1Pattern.MatchString(revision) {
		r.commit = revision
	} else if text, err := os.ReadFile(r.path("refs", revision)); err == nil {
		r.commit = sha1Pattern.FindString(strings.TrimSpace(string(text)))
	}
	return r, nil
}

func (r *Repository) path(parts ...string) string {
	return filepath.Join(r.cache, r.folder, filepath.Join(parts...))
}

// Dir returns the folder that holds the files, or "" while the commit is unknown.
func (r *Repository) Dir() string {
	if r.commit == "" {
		return ""
	}
	return r.path("snapshots", r.commit)
}

// Has reports whether the file is in the cache.
func (r *Repository) Has(name string) bool {
	return r.commit != "" && inside(name) && modelfile.Exists(filepath.Join(r.Dir(), name))
}

// Lacks reports whether the hub has said before that there is no such file.
func (r *Repository) Lacks(name string) bool {
	return r.commit != "" && inside(name) && modelfile.Exists(r.path(".no_exist", r.commit, name))
}

// Refresh makes Get ask the hub for the revision's newest commit, and verify
// the files that are cached.
func (r *Repository) Refresh() {
	r.earlier = append(r.earlier, r.Cached()...)
	r.commit, r.refresh = "", true
}

// Get brings a file into Dir, unless it is there.
func (r *Repository) Get(ctx context.Context, name string) error {
	if !r.refresh && r.Has(name) {
		return nil
	}
	return r.get(ctx, name, math.MaxInt64)
}

// get passes over a file for which it would download more than limit bytes.
func (r *Repository) get(ctx context.Context, name string, limit int64) error {
	b, err := r.describe(ctx, name)
	if path := r.path("blobs", b.digest); err == nil && (b.size <= limit || modelfile.Exists(path)) {
		err = r.store(ctx, &download{blob: b, client: r.client, name: name, address: r.address(name), path: path, progress: r.progress})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, r.advise(err))
	}
	return nil
}

// Offers reports whether the hub has the file, without downloading it.
func (r *Repository) Offers(ctx context.Context, name string) (bool, error) {
	_, err := r.describe(ctx, name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return false, fmt.Errorf("%s: %w", name, r.advise(err))
	}
	return err == nil, nil
}

func (r *Repository) describe(ctx context.Context, name string) (b blob, err error) {
	if !inside(name) {
		return b, errors.New("not a path inside a repository")
	}
	if err := r.connect(); err != nil {
		return b, err
	}
	b, err = r.client.describe(ctx, r.address(name))
	switch {
	case r.commit != "" && errors.Is(err, absence{r.commit}):
		return b, cmp.Or(replace(r.path(".no_exist", r.commit, name), ""), err)
	case err != nil:
		return b, err
	case r.commit != "" && b.commit != r.commit:
		return b, fmt.Errorf("the server has commit %s in place of %s: %w", b.commit, r.commit, ErrNotFound)
	}
	r.commit = b.commit
	return b, nil
}

func (r *Repository) connect() (err error) {
	if Offline() {
		return fmt.Errorf("HF_HUB_OFFLINE forbids asking the hub, and the cache at %s does not have what was asked for; unset it, or name a folder", r.cache)
	}
	if r.client == nil {
		r.client, err = newClient()
	}
	return err
}

func (r *Repository) address(name string) string {
	segments := []string{strings.TrimRight(r.client.endpoint.String(), "/"), r.id, "resolve", url.PathEscape(cmp.Or(r.commit, r.revision))}
	for segment := range strings.SplitSeq(name, "/") {
		segments = append(segments, url.PathEscape(segment))
	}
	return strings.Join(segments, "/")
}

// maxCarried is the largest changed file that Publish downloads unasked: a config or
// a tokenizer, and not weights.
const maxCarried = 16 << 20

// Publish points the revision at the commit that Get used. It comes last, so
// that an update that fails leaves the older model in use. The files cached before
// come along, or getting one voice would leave the others unusable offline.
func (r *Repository) Publish(ctx context.Context) error {
	path := r.path("refs", r.revision)
	if old, _ := os.ReadFile(path); r.commit == "" || r.commit == r.revision || string(old) == r.commit {
		return nil
	}
	for _, name := range slices.DeleteFunc(r.earlier, r.Has) {
		if err := r.get(ctx, name, maxCarried); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return r.advise(replace(path, r.commit))
}

// Close releases the connections to the hub.
func (r *Repository) Close() {
	if r.client != nil {
		r.client.transport.CloseIdleConnections()
	}
}

// advise adds the way out to a failure of the cache's disk.
func (r *Repository) advise(err error) error {
	_, network := errors.AsType[*transient](err)
	switch {
	case network:
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w; free some space and try again, which resumes, or set HF_HOME to a larger disk", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%w; set HF_HOME to a folder that you can write to", err)
	}
	return err
}
