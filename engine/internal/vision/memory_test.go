package vision

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/decoder"
	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newMemory remembers so many images of the tiny model.
func newMemory(t *testing.T, images int) *Memory {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	source := must(models.Load(tinymodel.Dir(t, tinymodel.Vision)))
	defer source.Tensors.Close()
	place := must(device.Open(device.Options{Device: "cpu", Threads: 1}))
	tower := must(Open(t.Context(), source, place, 0))
	limits := op.Limits{Rows: 16, Reads: 1, Context: 64, Length: 16, Slots: 64}
	text := must(place.Load(t.Context(), decoder.Network(source, op.Q8), limits))
	t.Cleanup(func() { _ = errors.Join(tower.Close(), text.Close()) })
	return NewMemory(tower, text.Lane, 1, images*tower.Config.Tokens())
}

func grey(level byte) sapwood.Image {
	return must(sapwood.Frame{Format: sapwood.Gray, Width: 1, Height: 1, Pix: []byte{level}}.Image())
}

// occupy keeps the tower from encoding until the result is called.
func occupy(t *testing.T, m *Memory) (free func()) {
	taken, freed := make(chan struct{}), make(chan struct{})
	go func() {
		_ = m.tower.Lane.Lease(t.Context(), false, func(*schedule.Lease) error {
			close(taken)
			<-freed
			return nil
		})
	}()
	<-taken
	return func() { close(freed) }
}

func TestOneCallersCancellationDoesNotFailAnother(t *testing.T) {
	m := newMemory(t, 1)
	free := occupy(t, m)
	ctx, cancel := context.WithCancel(t.Context())
	first := must(m.hold(ctx, grey(1)))
	second := must(m.hold(t.Context(), grey(1)))
	cancel()
	first.Release()
	free()
	if <-second.done; second.err != nil || m.Encoded() != 1 {
		t.Errorf("got %v after %d encodings", second.err, m.Encoded())
	}
}

func TestAnImageThatNobodyWaitsForIsGivenUp(t *testing.T) {
	m := newMemory(t, 1)
	free := occupy(t, m)
	abandoned := must(m.hold(t.Context(), grey(1)))
	abandoned.Release()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := m.See(ctx, grey(1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if <-abandoned.done; !errors.Is(abandoned.err, context.Canceled) {
		t.Errorf("got %v", abandoned.err)
	}
	free()
	if sight, err := m.See(t.Context(), grey(1)); err != nil || sight.Len() != 9 || m.Encoded() != 1 {
		t.Errorf("got %v after %d encodings", err, m.Encoded())
	}
}

func TestTheLeastRecentImageIsForgotten(t *testing.T) {
	m := newMemory(t, 2)
	var encoded []int64
	for _, level := range []byte{1, 2, 1, 3, 1, 2} {
		must(m.See(t.Context(), grey(level))).Release()
		encoded = append(encoded, m.Encoded())
	}
	if want := []int64{1, 2, 2, 3, 3, 4}; !slices.Equal(encoded, want) {
		t.Errorf("encoded %v, want %v", encoded, want)
	}
}

func TestIdsInUseAreNotGivenAgainWhenTheyRunOut(t *testing.T) {
	m := newMemory(t, 0)
	m.blocks = 4
	forgotten := must(m.See(t.Context(), grey(0))) // only the prefix cache will have it
	cached, row := forgotten.Row(8)
	outcome := <-m.decoder.Start(t.Context(), schedule.Job{
		Trunk: []int32{cached}, Steps: []schedule.Step{{Position: 1}},
		Row:    func(int32) []float32 { return row },
		Answer: func(int, op.Result) ([]schedule.Step, error) { return nil, nil },
	})
	if outcome.Err != nil {
		t.Fatal(outcome.Err)
	}
	forgotten.Release()
	held, _ := must(m.See(t.Context(), grey(1))).Row(8)

	for level := range byte(8) {
		sight := must(m.See(t.Context(), grey(2+level)))
		if token, _ := sight.Row(8); token == cached || token == held || token < -4*9 {
			t.Errorf("image %d has the id %d, with %d cached and %d held", level, token, cached, held)
		}
		sight.Release()
	}
}
