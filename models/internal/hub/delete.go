package hub

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Locks returns the files that are locked while the repository is downloaded.
func (f *Folder) Locks() ([]string, error) {
	names, err := filesUnder(f.locks)
	for i, name := range names {
		names[i] = filepath.Join(f.locks, name)
	}
	return names, err
}

// Delete removes files of snapshots, and leftovers, and returns the bytes freed. A
// blob goes with the last link to it.
func (f *Folder) Delete(paths []string) (freed int64, err error) {
	before := *f
	if freed, err = f.deleteFiles(paths); err != nil {
		return freed, err
	}
	if err := f.scan(); err != nil {
		return freed, err
	}
	once := slices.Collect(maps.Values(before.blobs))
	orphans := slices.DeleteFunc(slices.Clone(f.Leftovers), func(blob string) bool { return !slices.Contains(once, blob) })
	more, err := f.deleteFiles(orphans)
	freed += more
	if err != nil {
		return freed, err
	}
	for _, snapshot := range before.Snapshots {
		if removeEmpty(snapshot.Dir) {
			if err := f.forget(snapshot); err != nil {
				return freed, err
			}
		}
	}
	// huggingface_hub calls a repository corrupt if it has no folder of snapshots.
	if left, _ := filesUnder(f.dir); len(left) == 0 || slices.Equal(left, []string{repairs}) {
		_, err = DeleteFiles([]string{filepath.Join(f.dir, repairs)})
		removeEmpty(f.dir)
	}
	return freed, err
}

// deleteFiles is [DeleteFiles], and takes along a shared file with its last blob.
func (f *Folder) deleteFiles(paths []string) (freed int64, err error) {
	cache := filepath.Dir(f.dir)
	var shared []string
	for _, path := range paths {
		shared = append(shared, sharedFile(cache, path))
	}
	if freed, err = DeleteFiles(paths); err != nil {
		return freed, err
	}
	for _, file := range shared {
		more, err := releaseShared(cache, file)
		freed += more
		if err != nil {
			return freed, err
		}
	}
	return freed, nil
}

// forget removes what is noted about a snapshot that is gone.
func (f *Folder) forget(s Snapshot) error {
	for _, ref := range s.Refs {
		if err := os.Remove(filepath.Join(f.dir, "refs", ref)); unlessMissing(err) != nil {
			return err
		}
	}
	if err := os.Remove(filepath.Join(f.dir, "trees", s.Commit+".json")); unlessMissing(err) != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(f.dir, ".no_exist", s.Commit))
}

// DeleteFiles removes files, and links but not what they lead to. It returns the bytes freed.
func DeleteFiles(paths []string) (freed int64, err error) {
	for _, path := range paths {
		info, err := os.Lstat(path)
		if err == nil {
			err = os.Remove(path)
		}
		if unlessMissing(err) != nil {
			return freed, fmt.Errorf("%w; run this as the cache's owner, on a disk that can be written", err)
		}
		if err == nil && info.Mode().IsRegular() {
			freed += info.Size()
		}
	}
	return freed, nil
}

// removeEmpty removes the folders under dir that hold no file, and reports whether dir went too.
func removeEmpty(dir string) bool {
	entries, _ := os.ReadDir(dir) // what cannot be read stays
	for _, entry := range entries {
		if entry.Type() == fs.ModeDir {
			removeEmpty(filepath.Join(dir, entry.Name()))
		}
	}
	return syscall.Rmdir(dir) == nil // unlike os.Remove, it spares a link to a folder
}
