package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/internal/disk/kept"
	"github.com/sapwood/sapwood/internal/op"
)

// run computes some tries together. For those with a prompt to keep, it first loads what
// an earlier start left on disk, and afterwards leaves there what was missing.
func (m *Model) run(ctx context.Context, tries ...*trie) error {
	var g gaze
	defer g.release()
	var unanswered []*trie
	restored := make([]int, len(tries))
	for i, t := range tries {
		if err := m.look(ctx, &g, &t.job, t.images); err != nil {
			return err
		}
		answered := false
		if m.keeps(t) {
			var err error
			if restored[i], answered, err = m.restore(ctx, t); err != nil {
				return err
			}
		}
		if !answered {
			unanswered = append(unanswered, t)
		}
	}
	if err := runAll(ctx, m.lane, unanswered...); err != nil {
		return err
	}
	for i, t := range tries {
		if m.keeps(t) {
			m.keepPrompt(t.keep, restored[i])
		}
	}
	for _, t := range unanswered {
		if m.keeps(t) {
			m.store.Put(resultKey(t), encodeRows(t.values))
		}
	}
	return nil
}

func (m *Model) keeps(t *trie) bool { return t.keep != nil && m.store != nil }

// restore returns how many tokens of a trie's prompt are now cached, and whether the trie
// has its results. It has none unless they all are, since later calls count on that.
func (m *Model) restore(ctx context.Context, t *trie) (cached int, answered bool, err error) {
	var values [][]float64
	for _, step := range t.job.Steps {
		values = append(values, make([]float64, len(step.Read.Targets)))
	}
	result, found := m.store.Get(resultKey(t))
	found = found && decodeRows(values, result)

	keys := pieceKeys(t.keep)
	var buffer []byte
	piece := func(i int) []byte {
		buffer, _ = m.store.Read(buffer, keys[i])
		return buffer
	}
	cached, err = m.lane.Restore(ctx, schedule.Saved{Tokens: t.keep, Piece: piece, Answered: found, Pin: t.job.Pin})
	if err != nil || !found || cached < len(t.keep) {
		return cached, false, err
	}
	t.values = values
	t.cached = cached
	return cached, true, nil
}

// keepPrompt stores the pieces of a cached prompt that the disk lacks. Those past the
// restored tokens may be there and damaged, so they are all stored.
func (m *Model) keepPrompt(tokens []int32, restored int) {
	// The end comes first, and so is the first to go: it is of no use without the start.
	for piece, key := range slices.Backward(pieceKeys(tokens)) {
		end := min((piece+1)*op.PageSlots, len(tokens))
		if end <= restored && m.store.Use(key) {
			continue
		}
		m.store.PutFunc(key, func() ([]byte, error) { return m.lane.CopyOut(context.Background(), tokens, piece) })
	}
}

// pieceKeys names each piece by the tokens up to its end, so prompts that start alike share those.
func pieceKeys(tokens []int32) (keys []string) {
	hash := sha256.New()
	for piece := range slices.Chunk(tokens, op.PageSlots) {
		fmt.Fprint(hash, piece)
		keys = append(keys, fmt.Sprintf("piece %x", hash.Sum(nil)))
	}
	return keys
}

func resultKey(t *trie) string { return fmt.Sprint("result ", t.job.Trunk, t.job.Steps) }

// fits returns the store for what a decider fits. That depends on the chat template
// and the encoder too.
func (m *Model) fits() decide.Store {
	probe := sapwood.Chat(sapwood.Message{Role: sapwood.System, Content: "a"}, sapwood.Message{Role: sapwood.User, Content: "b"})
	template, _, _ := m.tokenizer.Encode(checkpoint.OnFixedDay(probe), nil) // a model with no template has no tokens here
	prefix := fmt.Sprint("fit ", template)
	if m.encoder != nil {
		prefix += m.encoder.store.Identity()
	}
	return section{m.store, prefix}
}

// A section is the part of a store whose keys have a prefix.
type section struct {
	store  *kept.Store
	prefix string
}

func (s section) Get(key string) ([]byte, bool) { return s.store.Get(s.prefix + key) }
func (s section) Put(key string, data []byte)   { s.store.Put(s.prefix+key, data) }

func encodeRows[T float32 | float64](rows [][]T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(rows...)) // floats cannot fail
	return data
}

// decodeRows fills rows that have their lengths, and reports whether data was of that size.
func decodeRows[T float32 | float64](rows [][]T, data []byte) bool {
	for _, row := range rows {
		n, err := binary.Decode(data, binary.LittleEndian, row)
		if err != nil {
			return false
		}
		data = data[n:]
	}
	return len(data) == 0
}
