// Package checksum verifies downloaded files against the hashes that they are
// stored under. The Hugging Face cache names each blob by its hash, and so does
// Ollama's.
package checksum

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/sapwood/sapwood"
)

// pieceBytes is how much is read between looks at the context.
const pieceBytes = 16 << 20

// New returns the hash that gives such a digest for a file of size bytes: SHA-256
// for a file in LFS, and git's SHA-1 for any other.
func New(digest string, size int64) hash.Hash {
	if len(digest) == 2*sha256.Size {
		return sha256.New()
	}
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}

// Verify reads the file, and returns an error that says how to repair it if its
// bytes do not match its [Digest]. A file with no digest passes unread. Progress
// may be nil.
func Verify(ctx context.Context, file *os.File, progress func(sapwood.Progress)) error {
	digest := Digest(file.Name())
	if digest == "" {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	sum := New(digest, info.Size())
	step := sapwood.Progress{Step: "verify " + filepath.Base(file.Name()), Total: info.Size()}
	for step.Done < step.Total {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := io.Copy(sum, io.NewSectionReader(file, step.Done, pieceBytes)); err != nil {
			return err
		}
		step.Done = min(step.Done+pieceBytes, step.Total)
		if progress != nil {
			progress(step)
		}
	}
	if hex.EncodeToString(sum.Sum(nil)) != digest {
		return fmt.Errorf("%s is damaged or was edited, for it no longer has the checksum that it was downloaded with; %s", file.Name(), Repair(file.Name()))
	}
	return nil
}

// VerifyPath is [Verify] for the file at path. It leaves one that is missing, or is
// not a regular file, for its reader to report.
func VerifyPath(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return Verify(ctx, file, nil)
}
