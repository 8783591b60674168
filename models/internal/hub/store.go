package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// store makes the download's blob exist and links the snapshot to it.
func (r *Repository) store(ctx context.Context, d *download) error {
	pointer := filepath.Join(r.Dir(), d.name)
	lockPath := filepath.Join(r.cache, ".locks", r.folder, d.digest+".lock")
	for _, path := range []string{d.path, pointer, lockPath} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
	}
	lock := flock.New(lockPath, flock.SetPermissions(0o664))
	defer lock.Close()
	waited, err := d.await(ctx, lock)
	if err != nil {
		return err
	}
	verb := "verify"
	if waited {
		verb = "download" // which finishes the step that await reported
	}
	if info, err := os.Lstat(pointer); err == nil && info.Mode().IsRegular() && d.intact(ctx, verb, pointer) {
		return nil // a cache on a disk without links
	}
	if !d.intact(ctx, verb, d.path) {
		if err := r.replaceBlob(ctx, d); err != nil {
			return err
		}
	}
	return link(d.path, pointer)
}

// replaceBlob downloads a blob that is missing or damaged.
func (r *Repository) replaceBlob(ctx context.Context, d *download) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if r.Has(d.name) {
		if err := replace(r.path(repairs), rand.Text()); err != nil {
			return err
		}
	}
	damaged := sharedFile(r.cache, d.path)
	if err := d.run(ctx); err != nil {
		return err
	}
	_, err := releaseShared(r.cache, damaged)
	return err
}

// await takes the lock, and meanwhile reports how far its holder has come.
func (d *download) await(ctx context.Context, lock *flock.Flock) (waited bool, err error) {
	for ; ; waited = true {
		if locked, err := lock.TryLock(); locked || err != nil {
			return waited, err
		}
		var done int64
		if info, err := os.Stat(d.path + partialSuffix); err == nil {
			done = info.Size()
		}
		d.report("download", done)
		if err := sleep(ctx, reportInterval); err != nil {
			return waited, err
		}
	}
}

// link points at the blob by a relative path, so that the cache can be moved.
// Where the disk has no links, as with exFAT, the blob itself moves.
func link(blob, pointer string) error {
	target, err := filepath.Rel(filepath.Dir(pointer), blob)
	if err != nil {
		return err
	}
	if old, _ := os.Readlink(pointer); old == target {
		return nil
	}
	if err := os.Remove(pointer); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = os.Symlink(target, pointer)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) {
		return os.Rename(blob, pointer)
	}
	return err
}

// replace writes a small file so that a reader sees all of it or none.
func replace(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path + "." + rand.Text() + ".tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
