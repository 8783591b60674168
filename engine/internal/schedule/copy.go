package schedule

import (
	"context"
	"errors"
	"log/slog"

	"github.com/sapwood/sapwood/internal/op"
)

// A Saved is a prompt whose keys and values may have been copied out before. They come
// in pieces of op.PageSlots tokens, of which the last may be shorter.
type Saved struct {
	Tokens []int32
	// Piece returns what [Lane.CopyOut] gave for a piece, or nil. It is not used after the next call.
	Piece func(piece int) []byte
	// Answered says that no job will follow if all the tokens are cached. They are then
	// pinned, and counted, as a job's would be.
	Answered bool
	Pin      string
}

// Restore caches a saved prompt, up to the first piece that is missing or finds no room,
// and returns how many of its tokens are cached. It takes turns on the device as a
// decision does. The lane's runner must be an [op.Copier].
func (l *Lane) Restore(ctx context.Context, saved Saved) (cached int, err error) {
	err = l.takeTurns(ctx, true, func(lease *Lease) error {
		// Other work runs between turns, and may evict what was restored. Then this gives up.
		for restored := 0; ; restored = (cached/op.PageSlots + 1) * op.PageSlots {
			if err := lease.awaitTurn(); err != nil {
				return err
			}
			cached = l.cachedPrefix(saved.Tokens)
			if cached == len(saved.Tokens) || cached < restored || !l.copyIn(saved, cached/op.PageSlots) {
				break
			}
		}
		reused := 0
		if saved.Answered && cached == len(saved.Tokens) {
			l.pin(saved.Pin, saved.Tokens)
			reused = cached
		}
		l.countCached(reused)
		return nil
	})
	return cached, err
}

func (l *Lane) cachedPrefix(tokens []int32) int {
	path := l.cache.Path()
	defer path.Release()
	path.Follow(tokens)
	return path.Len()
}

// copyIn caches a piece whose ancestors are cached, and reports whether it could.
func (l *Lane) copyIn(saved Saved, piece int) bool {
	copier := l.runner.(op.Copier)
	first := piece * op.PageSlots
	tokens := saved.Tokens[:min(first+op.PageSlots, len(saved.Tokens))]
	data := saved.Piece(piece)
	if len(data) != (len(tokens)-first)*copier.SlotBytes() {
		return false
	}

	path := l.cache.Path()
	defer l.cache.Rollback() // unless it is committed
	defer path.Release()
	for _, token := range tokens {
		if !path.Extend(token) {
			return false
		}
	}
	if err := copier.CopyIn(data, path.Slots()[first:]); err != nil {
		slog.Debug("a saved prompt will be computed again", "reason", err)
		return false
	}
	l.cache.Commit()
	return true
}

// CopyOut returns the keys and values of a piece of some tokens. It gives way to
// decisions. The lane's runner must be an [op.Copier].
func (l *Lane) CopyOut(ctx context.Context, tokens []int32, piece int) ([]byte, error) {
	copier := l.runner.(op.Copier)
	first := piece * op.PageSlots
	tokens = tokens[:min(first+op.PageSlots, len(tokens))]
	data := make([]byte, (len(tokens)-first)*copier.SlotBytes())
	err := l.takeTurns(ctx, false, func(lease *Lease) error {
		if err := lease.awaitTurn(); err != nil {
			return err
		}
		path := l.cache.Path()
		defer path.Release()
		path.Follow(tokens)
		if path.Len() < len(tokens) {
			return errors.New("the tokens are no longer cached")
		}
		return copier.CopyOut(data, path.Slots()[first:])
	})
	return data, err
}
