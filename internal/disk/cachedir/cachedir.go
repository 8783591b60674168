// Package cachedir says where Sapwood keeps what it can make or fetch again.
package cachedir

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Packed is the folder of converted weights.
const Packed = "packed"

// PackedName is how the names of a checkpoint's files in [Packed] start. A hyphen follows it.
func PackedName(origin string) string {
	return fmt.Sprintf("%.10x", sha256.Sum256([]byte(origin)))
}

// Path joins elem to $SAPWOOD_CACHE, or else to the folder sapwood in the
// user's cache. It creates nothing.
//
// A file that came with the program takes the place of the cache's: one of that
// name in lib or ../lib, beside the executable.
func Path(elem ...string) (string, error) {
	name := filepath.Join(elem...)
	if executable, err := os.Executable(); err == nil {
		if path := shipped(executable, name); path != "" {
			return path, nil
		}
	}
	root := os.Getenv("SAPWOOD_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("find the cache: %w; set SAPWOOD_CACHE to a folder", err)
		}
		root = filepath.Join(user, "sapwood")
	}
	return filepath.Join(root, name), nil
}

// shipped needs no links resolved, since Linux names an executable by its real path.
func shipped(executable, name string) string {
	for _, folder := range []string{"lib", "../lib"} {
		path := filepath.Join(filepath.Dir(executable), folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}
