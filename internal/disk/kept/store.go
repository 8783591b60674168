// Package kept keeps on disk what a model has computed, for the next start.
//
//	store := kept.Open(origin, identity, limit)
//	store.Put("a key", data)          // returns at once
//	store.Close()                     // waits for the disk
//	data, found := store.Get("a key") // in a later process
//
// An entry is one file in $SAPWOOD_CACHE/kept: its data, and then a CRC-32C of the file's
// name and the data. A file is renamed into place and never changed, so processes need no
// lock. Any entry may be lost or damaged at any time, and is then just not found.
package kept

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/sapwood/sapwood/internal/disk/cachedir"
)

const (
	maxEntryBytes = 256 << 20
	// An entry's time of last use is right to within this, which spares a flash card most writes.
	useInterval = time.Minute
)

// A Store has one model's entries. It is safe for concurrent use. A nil Store keeps nothing.
type Store struct {
	folder   folder
	model    string // how its files' names start
	identity string

	mutex       sync.Mutex
	closed      bool
	queue       []*write // the first is being written
	queuedBytes int
	writer      sync.WaitGroup
}

// Open returns the store of the model whose weights are at origin. It finds only entries
// that were put under the same identity. It touches no file, and returns nil if the
// [Limit] is zero or there is no cache.
func Open(origin, identity string, limit int64) *Store {
	dir, err := Dir()
	if err != nil || limit == 0 {
		return nil
	}
	return &Store{folder: folder{dir: dir, limit: limit}, model: cachedir.PackedName(origin), identity: identity}
}

// Identity is what the store was opened with.
func (s *Store) Identity() string {
	if s == nil {
		return ""
	}
	return s.identity
}

func (s *Store) path(key string) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %s", s.identity, key))
	return filepath.Join(s.folder.dir, fmt.Sprintf("%s-%x", s.model, hash))
}

// Get returns an entry's data.
func (s *Store) Get(key string) (data []byte, found bool) { return s.Read(nil, key) }

// Read is [Store.Get], into buffer if that is large enough.
func (s *Store) Read(buffer []byte, key string) (data []byte, found bool) {
	if s == nil {
		return nil, false
	}
	path := s.path(key)
	s.mutex.Lock()
	closed, queued := s.closed, s.latest(path)
	s.mutex.Unlock()
	if closed {
		return nil, false
	}
	if queued != nil && queued.produce == nil {
		return append(buffer[:0], queued.data...), true
	}
	size, found := use(path)
	if !found {
		return nil, false
	}
	return readFile(path, slices.Grow(buffer[:0], size)[:size])
}

// Use counts an entry as used now, and reports whether it is on disk. It may be damaged.
func (s *Store) Use(key string) bool {
	if s == nil {
		return false
	}
	_, found := use(s.path(key))
	return found
}

func use(path string) (size int, found bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() < crc32.Size || info.Size() > maxEntryBytes {
		return 0, false
	}
	now := time.Now()
	if age(info, now) > useInterval {
		_ = os.Chtimes(path, now, now) // the storage may be read-only
	}
	return int(info.Size()), true
}

// readFile fills contents from the file, and returns its data if that is sound.
func readFile(path string, contents []byte) (data []byte, sound bool) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	if _, err := io.ReadFull(file, contents); err != nil {
		return nil, false
	}
	data = contents[:len(contents)-crc32.Size]
	if !bytes.Equal(contents[len(data):], checksum(path, data)) {
		return nil, false
	}
	return data, true
}

func checksum(path string, data []byte) []byte {
	table := crc32.MakeTable(crc32.Castagnoli)
	ofName := crc32.Checksum([]byte(filepath.Base(path)), table)
	return binary.LittleEndian.AppendUint32(nil, crc32.Update(ofName, table, data))
}
