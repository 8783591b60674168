package checksum

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sapwood/sapwood/internal/sound/voices"
)

// maxLinks is the length of the longest chain of links that Linux follows.
const maxLinks = 40

var (
	hubBlob    = regexp.MustCompile(`/models--[^/]+/blobs/([0-9a-f]{40}|[0-9a-f]{64})$`)
	ollamaBlob = regexp.MustCompile(`/blobs/sha256-([0-9a-f]{64})$`)
	snapshot   = regexp.MustCompile(`/models--([^/]+)/snapshots/([0-9a-f]{40})(?:/(.+))?$`)
)

// Digest returns the hash that the file at path is stored under, or "" if it is
// not stored under one.
func Digest(path string) string {
	for _, pattern := range []*regexp.Regexp{hubBlob, ollamaBlob} {
		if match := findName(path, pattern); match != nil {
			return match[1]
		}
	}
	return ""
}

// Repair says how to replace a damaged download. The path is that of the file, or
// of its model's folder.
func Repair(path string) string {
	if name := pullName(path); name != "" {
		return fmt.Sprintf(`run "sapwood pull --update %s" to replace the damaged files`, name)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return fmt.Sprintf("delete %s, and download it again", path)
}

// pullName returns the name under which a pull gets the file, or "" if there is
// none. It has the commit, so that a repair does not change the model.
func pullName(filePath string) string {
	match := findName(filePath, snapshot)
	if match == nil {
		return ""
	}
	id, commit, file := strings.ReplaceAll(match[1], "--", "/"), match[2], match[3]
	voice := voices.Owner(id, file)
	extension := strings.ToLower(path.Ext(file))
	switch {
	case voice != "":
		return voice
	case extension == ".gguf":
		return id + "@" + commit + ":" + file
	case strings.HasSuffix(strings.TrimSuffix(file, ".json"), ".onnx"), extension == ".bin", strings.Contains(file, "/"):
		return ""
	}
	return id + "@" + commit
}

// findName matches pattern against the path, and then against each name that its
// links lead through. The last name is not enough: huggingface_hub links a blob on
// to a shared file, which is named by another kind of hash.
func findName(path string, pattern *regexp.Regexp) []string {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil
	}
	for range maxLinks {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if err != nil {
			return nil
		}
		for _, name := range []string{path, filepath.Join(dir, filepath.Base(path))} {
			if match := pattern.FindStringSubmatch(name); match != nil {
				return match
			}
		}
		if path, err = os.Readlink(path); err != nil {
			return nil
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
	}
	return nil
}
