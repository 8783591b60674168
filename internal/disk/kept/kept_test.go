package kept

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const testLimit = 32 * leastFileBytes

func emptyCache(t *testing.T) (dir string) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	dir, _ = Dir()
	return dir
}

func open() *Store { return Open("model", "identity", testLimit) }

func put(key string, data []byte) {
	s := open()
	s.Put(key, data)
	s.Close()
}

func TestAnEntryIsFoundOnlyByItsModelAndIdentity(t *testing.T) {
	dir := emptyCache(t)
	put("key", []byte("old"))
	put("key", []byte("new"))
	if data, _ := open().Get("key"); string(data) != "new" {
		t.Errorf("got %q", data)
	}
	for _, other := range []*Store{Open("other", "identity", testLimit), Open("model", "other", testLimit), Open("model", "identity", 0)} {
		if _, found := other.Get("key"); found {
			t.Errorf("%+v found it", other)
		}
	}
	for _, path := range []string{dir, open().path("key")} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", path, info, err)
		}
	}
}

func TestPutDoesNotWaitForTheDiskAndCloseDoes(t *testing.T) {
	emptyCache(t)
	s, slow := open(), make(chan struct{})
	s.PutFunc("slow", func() ([]byte, error) {
		<-slow
		return []byte("a"), nil
	})
	s.PutFunc("failing", func() ([]byte, error) { return []byte("b"), errors.New("no") })
	data := []byte("c")
	s.Put("queued", data)
	data[0] = 'x'
	if got, _ := s.Get("queued"); string(got) != "c" {
		t.Errorf("before it was written, got %q", got)
	}
	close(slow)
	s.Close()
	for key, want := range map[string]string{"slow": "a", "failing": "", "queued": "c"} {
		if got, _ := open().Get(key); string(got) != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	if _, found := s.Get("slow"); found {
		t.Error("a closed store found an entry")
	}
}

func TestADamagedEntryIsNotFoundAndCanBeReplaced(t *testing.T) {
	emptyCache(t)
	put("key", []byte("some data"))
	put("other", []byte("more data"))
	path := open().path("key")
	sound, _ := os.ReadFile(path)
	swapped, _ := os.ReadFile(open().path("other"))
	damaged := [][]byte{swapped, append(bytes.Clone(sound), 0), make([]byte, len(sound))}
	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1
		damaged = append(damaged, flipped, sound[:i])
	}
	for _, contents := range damaged {
		if err := os.WriteFile(path, contents, 0o600); err != nil {
			t.Fatal(err)
		}
		if data, found := open().Get("key"); found {
			t.Errorf("%q gave %q", contents, data)
		}
	}
	if err := errors.Join(os.Remove(path), unix.Mkfifo(path, 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, found := open().Get("key"); found {
		t.Error("a pipe was read")
	}
	put("key", nil)
	if _, found := open().Get("key"); !found {
		t.Error("it was not replaced")
	}
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	dir := emptyCache(t)
	data := make([]byte, testLimit/5)
	for key, used := range map[string]time.Duration{"read": -4, "old": -3, "recent": -1, "future": 1000} {
		put(key, data)
		if err := os.Chtimes(open().path(key), time.Time{}, time.Now().Add(used*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	foreign := filepath.Join(dir, "notes.txt")
	if err := os.WriteFile(foreign, make([]byte, testLimit), 0o600); err != nil {
		t.Fatal(err)
	}
	open().Get("read")
	put("a", data)
	put("b", data)
	put("too large", make([]byte, testLimit))
	wants := map[string]bool{"read": true, "old": false, "recent": true, "future": false, "a": true, "b": true, "too large": false}
	for key, want := range wants {
		if open().Use(key) != want {
			t.Errorf("%s: want found to be %v", key, want)
		}
	}
	if _, err := os.Stat(foreign); err != nil {
		t.Error(err)
	}
}

func TestOneWriterStaysWithinTheLimit(t *testing.T) {
	dir := emptyCache(t)
	s := open()
	for i := range 200 {
		s.PutFunc(fmt.Sprint(i), func() ([]byte, error) {
			var total int64
			for _, file := range list(dir) {
				total += file.Size()
			}
			if total > testLimit {
				t.Errorf("%d bytes after %d entries", total, i)
			}
			return make([]byte, i*1000), nil
		})
	}
	s.Close()
	if !open().Use("199") {
		t.Error("the last is missing")
	}
}

func TestStoresShareAFolderThatIsDeletedUnderThem(t *testing.T) {
	dir := emptyCache(t)
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 100 {
				key, want := fmt.Sprint(i%5), bytes.Repeat([]byte{byte(i % 5)}, 5000)
				put(key, want)
				if got, found := open().Get(key); found && !bytes.Equal(got, want) {
					t.Errorf("%s has other data", key)
				}
				if worker == 0 && i%10 == 0 {
					_ = os.RemoveAll(dir) // it fails if a file is added meanwhile
				}
			}
		})
	}
	group.Wait()
	put("last", nil)
	if !open().Use("last") {
		t.Error("the folder was not made again")
	}
}

func TestAWrongLimitIsRefusedByName(t *testing.T) {
	for setting, want := range map[string]int64{"": defaultLimit, "0": 0, "50": 50e6, "-1": -1, "2GB": -1, "1e99": -1} {
		t.Setenv("SAPWOOD_KEEP_MB", setting)
		if got, err := Limit(); (err != nil) != (want < 0) || got != max(want, 0) {
			t.Errorf("%q gave %d, %v", setting, got, err)
		}
	}
}
