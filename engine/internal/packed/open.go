package packed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sapwood/sapwood/engine/internal/quantise"
	"github.com/sapwood/sapwood/engine/internal/transformer"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/disk/cachedir"
)

// Layout returns the shapes and formats that a checkpoint's weights will have.
func Layout(ctx context.Context, q *quantise.Quantiser) (*transformer.Model, error) {
	if file, ok := q.Checkpoint.Tensors.(checkpoint.Packed); ok {
		return storedLayout(q.Checkpoint.Config, file, q.Format)
	}
	if err := transformer.Check(q.Checkpoint.Config, q.Checkpoint.Tensors); err != nil {
		return nil, cmp.Or(q.Checkpoint.Verify.Run(ctx, q.Progress), err) // damage may be the cause
	}
	return q.Layout(), nil
}

// Weights are one user's hold on a model that is shared by all who opened it.
type Weights struct {
	*entry
	released bool
}

// An entry outlives its memory, since a GPU knows the matrices that it already
// holds by their addresses.
type entry struct {
	*transformer.Model
	key   key
	users int // guarded by shared

	turn    chan struct{} // a lock that can be waited for with a context; it guards the rest
	readers int           // the users who need the matrices' Data
	memory  []byte        // laid out as a file in the cache is
}

type key struct{ path, identity string }

var shared = struct {
	sync.Mutex
	entries map[key]*entry
}{entries: map[key]*entry{}}

// Open fills in a [Layout], or finds the same weights open. It converts them if no
// sound file of them is cached. Each Open needs one Close.
func Open(ctx context.Context, q *quantise.Quantiser, layout *transformer.Model) (*Weights, error) {
	if q.Checkpoint.Origin == "" { // its values mean nothing, so it is neither cached nor shared
		return hold(ctx, key{identity: fmt.Sprintf("%p", layout)}, layout, func(m *transformer.Model) ([]byte, error) {
			return anonymous(m, func([]byte) error { return q.Sketch(ctx, m) })
		})
	}
	if file, ok := q.Checkpoint.Tensors.(checkpoint.Packed); ok {
		return hold(ctx, key{q.Checkpoint.Origin, q.Checkpoint.Identity}, layout, func(m *transformer.Model) ([]byte, error) {
			return anonymous(m, func(memory []byte) error { return readBody(ctx, file, m, memory) })
		})
	}
	origin := sha256.Sum256([]byte(q.Checkpoint.Origin))
	path, err := cachedir.Path("packed", fmt.Sprintf("%x-%dbit.sapwood", origin[:10], q.Bits()))
	if err != nil {
		return nil, err
	}
	return hold(ctx, key{path, q.Checkpoint.Identity}, layout, func(m *transformer.Model) ([]byte, error) {
		mapping, err := attach(path, q.Checkpoint.Identity, m)
		if err == nil || errors.Is(err, errUnmapped) {
			return mapping, err
		}
		return rebuild(ctx, path, q, m)
	})
}

// hold joins the users of an entry, and fills its memory if it has none.
func hold(ctx context.Context, k key, layout *transformer.Model, fill func(*transformer.Model) ([]byte, error)) (_ *Weights, err error) {
	shared.Lock()
	e := shared.entries[k]
	if e == nil {
		e = &entry{Model: layout, key: k, turn: make(chan struct{}, 1)}
		shared.entries[k] = e
	}
	e.users++
	shared.Unlock()

	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
		if e.readers == 0 {
			e.memory, err = fill(e.Model)
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		e.leave()
		return nil, err
	}
	e.readers++
	return &Weights{entry: e}, nil
}

func (e *entry) leave() {
	shared.Lock()
	defer shared.Unlock()
	if e.users--; e.users == 0 {
		delete(shared.entries, e.key)
	}
}

// Release says that this user is done with the matrices' Data. After the last, their
// memory goes back to the system.
func (w *Weights) Release() error {
	if w.released {
		return nil
	}
	w.released = true
	w.turn <- struct{}{}
	defer func() { <-w.turn }()
	if w.readers--; w.readers > 0 {
		return nil
	}
	for _, matrix := range w.Matrices {
		matrix.Data = nil
	}
	return unix.Munmap(w.memory)
}

// Close gives up the hold.
func (w *Weights) Close() error {
	defer w.leave()
	return w.Release()
}
