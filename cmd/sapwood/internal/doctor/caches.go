package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/sapwood/sapwood/internal/disk/cachedir"
	"github.com/sapwood/sapwood/models"
)

// leastFree is room for the default model's converted weights.
const leastFree = 1.1e9

func caches(ctx context.Context) []Finding {
	findings := []Finding{
		folder("Downloads", "HF_HUB_CACHE", models.CacheDir),
		folder("Converted", "SAPWOOD_CACHE", func() (string, error) { return cachedir.Path(cachedir.Packed) }),
	}
	if entries, err := models.List(ctx); err == nil {
		return append(append(findings, keptSpace(entries)), contents(entries)...)
	} else if findings[0].State == OK && findings[1].State == OK {
		return append(findings, Finding{"Models", Problem, err.Error(), "make that readable, or remove it"})
	}
	return findings
}

// folder examines a cache, or the folder that it would be made in.
func folder(subject, variable string, locate func() (string, error)) Finding {
	elsewhere := "set " + variable + " to a folder that you can write to; a packed file needs no cache"
	path, err := locate()
	if err != nil {
		return Finding{subject, Problem, err.Error(), elsewhere}
	}
	nearest := path
	held, err := os.ReadDir(nearest)
	for errors.Is(err, fs.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		_, err = os.Stat(nearest)
	}
	var disk unix.Statfs_t
	if err == nil {
		err = unix.Statfs(nearest, &disk)
	}
	if err != nil {
		return Finding{subject, Problem, err.Error(), elsewhere}
	}
	if err := unix.Access(nearest, unix.W_OK); err != nil && len(held) > 0 {
		return Finding{Subject: subject, State: OK, Detail: path + ", read-only"}
	} else if err != nil {
		return Finding{subject, Problem, fmt.Sprintf("%s cannot be written: %v", path, err), elsewhere}
	}
	free := int64(disk.Bavail) * disk.Bsize
	f := Finding{Subject: subject, State: OK, Detail: path + ", with " + gigabytes(free) + " free"}
	if free < leastFree {
		f.State, f.Fix = Problem, `make room with "sapwood models remove", or set `+variable+" to a larger disk"
	}
	return f
}

func contents(entries []models.Entry) (findings []Finding) {
	var usable, bytes int64
	for _, entry := range entries {
		switch bytes += entry.Bytes + entry.ConvertedBytes + entry.KeptBytes; entry.Kind {
		case "language", "encoder", "whisper", "voice":
			usable++
		case "incomplete":
			findings = append(findings, Finding{"Models", Absent, entry.Name + " is an unfinished download", `pull the model again, or "sapwood models remove" that name`})
		}
	}
	if usable == 0 {
		return append(findings, Finding{"Models", Absent, "no model or voice is cached", `"sapwood pull" gets the defaults; docs/install.md covers a robot with no network`})
	}
	return append(findings, Finding{Subject: "Models", State: OK, Detail: fmt.Sprintf(`%d ready, and %s in all; see "sapwood models"`, usable, gigabytes(bytes))})
}
