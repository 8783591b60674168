package kept

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/sapwood/sapwood/internal/disk/cachedir"
)

const (
	defaultLimit = 2000e6
	// A file counts as at least this, which bounds how many there are to look through.
	leastFileBytes = 64 << 10
)

// Dir is the folder of all models' entries. It need not exist.
func Dir() (string, error) { return cachedir.Path("kept") }

// Limit is the most bytes that [Dir] may hold.
func Limit() (int64, error) {
	setting := os.Getenv("SAPWOOD_KEEP_MB")
	if setting == "" {
		return defaultLimit, nil
	}
	megabytes, err := strconv.ParseUint(setting, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("SAPWOOD_KEEP_MB is %.40q; set it to a whole number of megabytes, or to 0 to keep nothing", setting)
	}
	return int64(megabytes) * 1e6, nil
}

// Files returns the paths of the entries, by their model's [cachedir.PackedName]. A folder
// that cannot be read, such as another user's, has none.
func Files() map[string][]string {
	paths := map[string][]string{}
	dir, err := Dir()
	if err != nil {
		return paths
	}
	for _, file := range list(dir) {
		model := fileName.FindStringSubmatch(file.Name())[1]
		paths[model] = append(paths[model], filepath.Join(dir, file.Name()))
	}
	return paths
}

var fileName = regexp.MustCompile(`^([0-9a-f]+)-[0-9a-f]+(\.partial\d+)?$`)

// list includes what a process that was killed left half written.
func list(dir string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && fileName.MatchString(entry.Name()) {
			files = append(files, info)
		}
	}
	return files
}

// age is how long ago a file was used. One from the future is old too: the clock has been
// set back, as at every start of a robot that has no battery for it.
func age(file fs.FileInfo, now time.Time) time.Duration { return now.Sub(file.ModTime()).Abs() }

// A folder holds [Dir] to its limit. It is for one goroutine at a time.
type folder struct {
	dir   string
	limit int64
	room  int64 // what may be written before the files are counted again
}

// makeRoom deletes the least recently used files, until a new one fits. It frees a
// sixteenth of the limit at a time, so that is the most by which another writer oversteps.
func (f *folder) makeRoom(size int64) error {
	size = max(size, leastFileBytes)
	if size > min(f.limit, maxEntryBytes) {
		return errors.New("it is too large")
	}
	if size > f.room {
		room := max(size, f.limit/16)
		if err := f.shrinkTo(f.limit - room); err != nil {
			return err
		}
		f.room = room
	}
	f.room -= size
	return nil
}

func (f *folder) shrinkTo(most int64) error {
	files := list(f.dir)
	now := time.Now()
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return cmp.Compare(age(a, now), age(b, now)) })
	var total int64
	for _, file := range files {
		total += max(file.Size(), leastFileBytes)
		if total <= most {
			continue
		}
		err := os.Remove(filepath.Join(f.dir, file.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
