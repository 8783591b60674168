package packed

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/sapwood/sapwood/engine/internal/quantise"
	"github.com/sapwood/sapwood/engine/internal/transformer"
)

// rebuild converts the checkpoint, unless another process does so first.
func rebuild(ctx context.Context, path string, q *quantise.Quantiser, m *transformer.Model) ([]byte, error) {
	_, size := offsets(m)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, withCacheAdvice(err, size)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, withCacheAdvice(err, size)
	}
	defer lock.Close()
	mapping, reason := attach(path, q.Checkpoint.Identity, m)
	if reason == nil || errors.Is(reason, errUnmapped) {
		return mapping, reason
	}

	if err := checkRoom(path, size); err != nil {
		return nil, err
	}
	if err := q.Checkpoint.Verify.Run(ctx, q.Progress); err != nil {
		return nil, err
	}
	if !errors.Is(reason, fs.ErrNotExist) {
		slog.Info("converting the model again", "file", path, "reason", reason)
	}
	if err := convert(ctx, path, q, m); err != nil {
		return nil, withCacheAdvice(err, size)
	}
	return attach(path, q.Checkpoint.Identity, m)
}

func withCacheAdvice(err error, size int) error {
	if _, ofAFile := errors.AsType[*fs.PathError](err); !ofAFile {
		return err
	}
	return fmt.Errorf("cache the packed weights (%d MB): %w; make room, or set SAPWOOD_CACHE to another folder", size/1e6+1, err)
}

// convert writes the cache's file. Under its final name it is always whole, and is
// never changed.
func convert(ctx context.Context, path string, q *quantise.Quantiser, m *transformer.Model) error {
	file, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	size, err := writeBody(ctx, file, m, q)
	if err == nil {
		err = seal(file, q.Checkpoint.Identity, size)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// writeBody converts the model into a file, and returns the file's size.
func writeBody(ctx context.Context, file io.WriterAt, m *transformer.Model, q *quantise.Quantiser) (int, error) {
	starts, size := offsets(m)
	err := q.Convert(ctx, m, func(i int) io.WriterAt { return io.NewOffsetWriter(file, int64(starts[i])) })
	if err != nil {
		return 0, err
	}
	var vectors []byte
	for _, vector := range m.Vectors {
		vectors, _ = binary.Append(vectors, binary.LittleEndian, vector.Values)
	}
	_, err = file.WriteAt(vectors, int64(starts[len(m.Matrices)]))
	return size, err
}
