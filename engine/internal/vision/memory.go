package vision

import (
	"container/list"
	"context"
	"crypto/sha256"
	"math"
	"sync"
	"sync/atomic"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/picture"
)

// A Memory encodes each image once, however many callers want it, and remembers the latest.
//
// It also numbers their rows with negative token ids, by which the decoder's prefix cache knows
// them. Each image takes the next block of ids. When those run out it starts again, and passes
// over the blocks that are still in use, so two images never have the same id at once.
type Memory struct {
	tower   *Tower
	decoder *schedule.Lane
	detail  int
	room    int // in rows
	blocks  int // how many there are
	encoded atomic.Int64

	mutex     sync.Mutex
	sights    map[[sha256.Size]byte]*Sight
	idle      list.List // the sights that nobody holds, the least recent first
	idleRows  int
	nextBlock int
	inUse     map[int]bool // the blocks that were, when the ids last ran out
}

// A Sight is an image as the decoder reads it.
type Sight struct {
	memory *Memory
	sum    [sha256.Size]byte
	block  int
	cancel func()

	done chan struct{} // closed once these are set
	rows []float32
	err  error

	holders int           // under the memory's mutex
	idle    *list.Element // likewise
}

// NewMemory remembers up to so many rows, of images with detail tiles along their longer side.
func NewMemory(tower *Tower, decoder *schedule.Lane, detail, rows int) *Memory {
	m := &Memory{tower: tower, decoder: decoder, detail: detail, room: rows, sights: map[[sha256.Size]byte]*Sight{}}
	m.blocks = math.MaxInt32 / m.blockSize()
	return m
}

func (m *Memory) blockSize() int { return (m.detail*m.detail + 1) * m.tower.Config.Tokens() }

// Encoded is how many images have gone through the tower.
func (m *Memory) Encoded() int64 { return m.encoded.Load() }

// Grid says how an image will be cut, with no look at its pixels.
func (m *Memory) Grid(image sapwood.Image) (Grid, error) {
	if m.detail == 1 {
		return Grid{}, nil
	}
	p, err := picture.Decode(image)
	if err != nil {
		return Grid{}, err
	}
	return gridOf(p.Width, p.Height, m.detail, m.tower.Config.TileSize), nil
}

// See returns an image's rows, to be released once no job has their ids. An encoding goes on
// for as long as any caller waits for it.
func (m *Memory) See(ctx context.Context, image sapwood.Image) (*Sight, error) {
	s, err := m.hold(ctx, image)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.done:
		err = s.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

func (m *Memory) hold(ctx context.Context, image sapwood.Image) (*Sight, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s := m.sights[image.Sum()]
	if s == nil {
		block, err := m.takeBlock(ctx)
		if err != nil {
			return nil, err
		}
		wanted, cancel := context.WithCancel(context.Background())
		s = &Sight{memory: m, sum: image.Sum(), block: block, cancel: cancel, done: make(chan struct{})}
		m.sights[s.sum] = s
		go func() {
			defer close(s.done)
			s.rows, s.err = m.encode(wanted, image)
		}()
	}
	if s.idle != nil {
		m.leaveIdle(s)
	}
	s.holders++
	return s, nil
}

func (m *Memory) encode(ctx context.Context, image sapwood.Image) (rows []float32, err error) {
	whole, err := picture.Decode(image)
	if err != nil {
		return nil, &sapwood.RequestError{Err: err}
	}
	rows = make([]float32, 0, m.tower.Config.Tokens()*m.tower.width)
	for tile := range tiles(&m.tower.Config, whole, m.detail) {
		if rows, err = m.tower.encode(ctx, rows, tile); err != nil {
			return nil, err
		}
	}
	m.encoded.Add(1)
	return rows, nil
}

// takeBlock returns a block of ids that no sight has, and that the prefix cache does not hold.
func (m *Memory) takeBlock(ctx context.Context) (int, error) {
	for ; ; m.nextBlock++ {
		if m.nextBlock == m.blocks {
			if err := m.startAgain(ctx); err != nil {
				return 0, err
			}
		}
		if !m.inUse[m.nextBlock] {
			m.nextBlock++
			return m.nextBlock - 1, nil
		}
	}
}

// startAgain happens once in 16 million frames, so it may wait for the device with the mutex held.
func (m *Memory) startAgain(ctx context.Context) error {
	cached, err := m.decoder.CachedTokens(ctx)
	if err != nil {
		return err
	}
	m.inUse = map[int]bool{}
	for _, token := range cached {
		if token < 0 {
			m.inUse[int(-1-token)/m.blockSize()] = true
		}
	}
	for _, s := range m.sights {
		m.inUse[s.block] = true
	}
	m.nextBlock = 0
	return nil
}

func (m *Memory) leaveIdle(s *Sight) {
	m.idle.Remove(s.idle)
	s.idle = nil
	m.idleRows -= s.Len()
}

// Len is the number of rows.
func (s *Sight) Len() int { return len(s.rows) / s.memory.tower.width }

// Row returns a row, and the negative token that stands for it.
func (s *Sight) Row(i int) (token int32, row []float32) {
	width := s.memory.tower.width
	return int32(-1 - s.block*s.memory.blockSize() - i), s.rows[i*width:][:width]
}

// Release lets the image be forgotten. Its rows stay as they are.
func (s *Sight) Release() {
	m := s.memory
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s.holders--
	if s.holders > 0 {
		return
	}
	s.cancel()
	if !s.succeeded() {
		delete(m.sights, s.sum)
		return
	}
	s.idle = m.idle.PushBack(s)
	m.idleRows += s.Len()
	for m.idleRows > m.room {
		oldest := m.idle.Front().Value.(*Sight)
		m.leaveIdle(oldest)
		delete(m.sights, oldest.sum)
	}
}

func (s *Sight) succeeded() bool {
	select {
	case <-s.done:
		return s.err == nil
	default:
		return false
	}
}
