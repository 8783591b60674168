package hub

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// huggingface_hub keeps a file that came through Xet once for all repositories:
//
//	blobs/.huggingface-shared-blobs   the layout's version
//	blobs/XX/XET_HASH                 the bytes, to which a repository's blob links
//	blobs/XX/XET_HASH.refs            the paths of those links in the cache, one a line
//	blobs/XX/XET_HASH.lock            held while a link is added, or the file removed
const (
	sharedMarker  = ".huggingface-shared-blobs"
	sharedVersion = "1\n"
)

var sharedName = regexp.MustCompile(`^blobs/[0-9a-f]{2}/[0-9a-f]{64}$`)

// sharedFile returns the shared file that a blob links to, or "" if it links to none.
func sharedFile(cache, blob string) string {
	target, err := os.Readlink(blob)
	if err != nil {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(blob), target)
	}
	name, err := filepath.Rel(cache, target)
	if err != nil || !sharedName.MatchString(name) {
		return ""
	}
	return target
}

// releaseShared deletes a shared file unless a blob still links to it, and returns
// the bytes freed. As in huggingface_hub, a file whose users cannot be known stays.
func releaseShared(cache, file string) (freed int64, err error) {
	version, _ := os.ReadFile(filepath.Join(cache, "blobs", sharedMarker))
	if file == "" || string(version) != sharedVersion {
		return 0, nil
	}
	lock := flock.New(file+".lock", flock.SetPermissions(0o666))
	if err := lock.Lock(); err != nil {
		return 0, unlessMissing(err)
	}
	defer lock.Close()
	manifest, err := os.ReadFile(file + ".refs")
	if err != nil {
		return 0, unlessMissing(err)
	}
	for user := range strings.SplitSeq(strings.TrimSpace(string(manifest)), "\n") {
		blob := filepath.Join(cache, user)
		if _, err := os.Lstat(blob); unlessMissing(err) != nil || sharedFile(cache, blob) == file {
			return 0, nil
		}
	}
	if freed, err = DeleteFiles([]string{file}); err != nil {
		return freed, err
	}
	return freed, unlessMissing(os.Remove(file + ".refs"))
}
