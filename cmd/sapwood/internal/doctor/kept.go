package doctor

import (
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/sapwood/sapwood/internal/disk/kept"
	"github.com/sapwood/sapwood/models"
)

// keptSpace reports what models have kept for their next start. Keeping nothing costs only time.
func keptSpace(entries []models.Entry) Finding {
	const subject = "Kept"
	limit, err := kept.Limit()
	if err != nil {
		return Finding{subject, Problem, err.Error(), "correct it, or unset it"}
	}
	if limit == 0 {
		return Finding{Subject: subject, State: OK, Detail: "nothing, since SAPWOOD_KEEP_MB is 0"}
	}
	dir, err := kept.Dir()
	if err == nil {
		err = unix.Access(dir, unix.W_OK)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		detail := fmt.Sprintf("nothing new can be kept in %s (%v), so first decisions may be slow", dir, err)
		return Finding{subject, Absent, detail, "set SAPWOOD_CACHE to a folder that you can write to"}
	}
	var bytes int64
	for _, entry := range entries {
		bytes += entry.KeptBytes
	}
	return Finding{Subject: subject, State: OK, Detail: fmt.Sprintf("%s, with %d MB of at most %d MB", dir, (bytes+999999)/1e6, limit/1e6)}
}
