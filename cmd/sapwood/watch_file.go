package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
)

// maxPending is what a trace takes in about a quarter of an hour. A run that has
// written so much has started.
const maxPending = 4 << 20

// A runFile is the file of --record or --trace. What is written to it waits in memory
// until begin is called, so an earlier file is untouched until then.
type runFile struct {
	flag, name string
	signature  string // how a file from this flag starts

	file    *os.File
	regular bool // and not a pipe or a device
	created bool // by this run
	earlier bool // it holds an earlier run

	mutex   sync.Mutex
	pending []byte
	begun   bool
	failure error // of beginning
}

// open finds out that the file can be written, and changes nothing in it. It accepts
// only what the same flag wrote before, and no file that is taken.
func (f *runFile) open(taken []os.FileInfo) (os.FileInfo, error) {
	_, err := os.Lstat(f.name)
	f.created = errors.Is(err, fs.ErrNotExist)
	if f.file, err = os.OpenFile(f.name, os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
		return nil, fmt.Errorf("--%s: %w", f.flag, err)
	}
	info, err := f.file.Stat()
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", f.flag, err)
	}
	f.regular = info.Mode().IsRegular()
	f.earlier = f.regular && info.Size() > 0
	if f.regular && slices.ContainsFunc(taken, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil, fmt.Errorf("--%s: another flag uses %s; give each a file of its own", f.flag, f.name)
	}
	if f.earlier && !startsWith(f.name, f.signature) {
		return nil, fmt.Errorf("--%s would overwrite %s, which it did not write; give another name, or remove that file", f.flag, f.name)
	}
	return info, nil
}

func startsWith(name, start string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, int64(len(start))))
	return string(head) == start
}

func (f *runFile) Write(data []byte) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.begun && len(f.pending)+len(data) <= maxPending {
		f.pending = append(f.pending, data...)
		return len(data), nil
	}
	f.beginLocked()
	if f.failure != nil {
		return 0, f.failure
	}
	return f.file.Write(data)
}

// begin replaces what the file held with this run.
func (f *runFile) begin() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.beginLocked()
}

func (f *runFile) beginLocked() {
	if f.begun {
		return
	}
	f.begun = true
	if f.regular {
		// It holds what people said. This fails only where the mode is not ours to set, as on FAT.
		_ = f.file.Chmod(0o600)
		f.failure = f.file.Truncate(0)
	}
	if f.failure == nil {
		_, f.failure = f.file.Write(f.pending)
	}
	f.pending = nil
}

// Close leaves things as it found them, unless the file has begun.
func (f *runFile) Close() error {
	if f.file == nil {
		return nil
	}
	err := errors.Join(f.failure, f.file.Close())
	if f.created && !f.begun {
		err = errors.Join(err, os.Remove(f.name))
	}
	if err != nil {
		return fmt.Errorf("--%s: %w", f.flag, err)
	}
	return nil
}
