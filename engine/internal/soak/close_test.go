package soak

import (
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/speech"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// reopen opens something 200 times after a warm-up, and closes it twice at once in the
// middle of calls. Each of those gives its serial result, or else ErrClosed.
func reopen[T io.Closer](t *testing.T, open func() T, calls []*call[T]) {
	first := open()
	for _, c := range calls {
		c.rehearse(t, first)
	}
	must(t, first.Close())

	random := rand.New(rand.NewPCG(1, 2))
	var finished atomic.Int64
	cycle := func() {
		opened := open()
		var group sync.WaitGroup
		for _, c := range calls {
			group.Go(func() {
				for c.check(t.Context(), t, opened, sapwood.ErrClosed) {
					finished.Add(1)
				}
			})
		}
		time.Sleep(time.Duration(random.Float64() * 3 * float64(calls[0].took)))
		for range 2 {
			group.Go(func() {
				if err := opened.Close(); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	}
	for range 20 {
		cycle()
	}
	before := measure(t, footprint{})
	for i := 0; i < 200 && !t.Failed(); i++ {
		cycle()
	}
	after := measure(t, before)
	t.Logf("%d calls finished\nbefore: %v\n after: %v", finished.Load(), before, after)
	if checkFlat(t, before, after, len(calls)+2); finished.Load() == 0 {
		t.Error("no call finished before its Close")
	}
}

func TestClosingAModelDuringCallsLeaksNothing(t *testing.T) {
	for kind, name := range map[string]string{"mapped": tinymodel.Dir(t, "qwen2"), "packed": "../../testdata/version1.sapwood"} {
		t.Run(kind, func(t *testing.T) {
			reopen(t, func() *engine.Model { return openModel(t, name, 4, 2) }, modelCalls(rand.New(rand.NewPCG(1, 1)), 5))
		})
	}
}

func TestClosingAVoiceDuringCallsLeaksNothing(t *testing.T) {
	reopen(t, func() *speech.Voice { return openVoice(t, toneVoice) }, voiceCalls(rand.New(rand.NewPCG(1, 1)), 2))
}
