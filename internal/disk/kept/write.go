package kept

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
)

// Past either of these, the disk is not keeping up, and further entries are dropped.
const (
	maxQueued      = 4096
	maxQueuedBytes = maxEntryBytes
)

// A write is an entry on its way to the disk. It has either its data, or a way to get that.
type write struct {
	path    string
	data    []byte
	produce func() ([]byte, error)
}

// Put adds or replaces an entry, in the background.
func (s *Store) Put(key string, data []byte) { s.enqueue(key, &write{data: slices.Clone(data)}) }

// PutFunc is [Store.Put] for data that is too large to wait in memory, and that is always
// the same for its key. Produce is called from another goroutine, if at all.
func (s *Store) PutFunc(key string, produce func() ([]byte, error)) {
	s.enqueue(key, &write{produce: produce})
}

// Close returns when all that was put has been written. After it the store has no entries.
func (s *Store) Close() {
	if s == nil {
		return
	}
	s.mutex.Lock()
	s.closed = true
	s.mutex.Unlock()
	s.writer.Wait()
}

func (s *Store) enqueue(key string, w *write) {
	if s == nil {
		return
	}
	w.path = s.path(key)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	full := len(s.queue) == maxQueued || s.queuedBytes+len(w.data) > maxQueuedBytes
	repeated := w.produce != nil && s.latest(w.path) != nil
	if s.closed || full || repeated {
		return
	}
	s.queue = append(s.queue, w)
	s.queuedBytes += len(w.data)
	if len(s.queue) == 1 {
		s.writer.Go(func() { s.drain(w) })
	}
}

// latest returns the last write to a path that is queued, or nil. The mutex must be held.
func (s *Store) latest(path string) *write {
	for _, w := range slices.Backward(s.queue) {
		if w.path == path {
			return w
		}
	}
	return nil
}

func (s *Store) drain(first *write) {
	for w := first; w != nil; w = s.next() {
		if err := s.write(w); err != nil {
			slog.Debug("an entry was not kept for the next start", "reason", err)
		}
	}
}

// next takes the first write off the queue, and returns the one after it, or nil.
func (s *Store) next() *write {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.queuedBytes -= len(s.queue[0].data)
	s.queue = slices.Delete(s.queue, 0, 1)
	if len(s.queue) == 0 {
		return nil
	}
	return s.queue[0]
}

// write does not sync the file: the checksum finds what a power cut has left of it.
func (s *Store) write(w *write) error {
	if err := os.MkdirAll(s.folder.dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(s.folder.dir, filepath.Base(w.path)+".partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(s.fill(file, w), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), w.path)
}

func (s *Store) fill(file *os.File, w *write) (err error) {
	data := w.data
	if w.produce != nil {
		if data, err = w.produce(); err != nil {
			return err
		}
	}
	sum := checksum(w.path, data)
	if err := s.folder.makeRoom(int64(len(data) + len(sum))); err != nil {
		return err
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	_, err = file.Write(sum)
	return err
}
