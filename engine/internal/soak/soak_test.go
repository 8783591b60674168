package soak

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

const callers = 32

// A soak has models and a voice open, and calls whose results are known.
type soak struct {
	*testing.T
	seed   uint64
	rounds uint64
	models []*engine.Model
	calls  []func(*rand.Rand)
	settle func() // ends a round

	mutex               sync.Mutex
	finished, cancelled map[string]int // by kind
}

func newSoak(t *testing.T, seed uint64) *soak {
	return &soak{T: t, seed: seed, finished: map[string]int{}, cancelled: map[string]int{}}
}

// addModel learns each call's result from a model that has nothing cached, on one thread.
func (s *soak) addModel(name string, bits, count int) {
	model := openModel(s.T, name, bits, 3)
	s.Cleanup(func() { must(s.T, model.Close()) })
	s.models = append(s.models, model)
	for _, c := range modelCalls(rand.New(rand.NewPCG(s.seed, uint64(len(s.calls)))), count) {
		cold := openModel(s.T, name, bits, 1)
		c.rehearse(s.T, cold)
		must(s.T, cold.Close())
		add(s, c, model)
	}
}

func (s *soak) addVoice(name string, count int) {
	voice := openVoice(s.T, name)
	s.Cleanup(func() { must(s.T, voice.Close()) })
	calls := voiceCalls(rand.New(rand.NewPCG(s.seed, 0)), count)
	for _, c := range calls {
		c.rehearse(s.T, voice)
		add(s, c, voice)
	}
	// A cancelled call may end espeak-ng, and the next starts it again.
	s.settle = func() { calls[0].check(s.Context(), s.T, voice, nil) }
}

// add has one call in three cancelled, anywhere from before it starts to after it has
// waited for all the others.
func add[T any](s *soak, c *call[T], on T) {
	s.calls = append(s.calls, func(random *rand.Rand) {
		ctx, cancel := context.WithCancel(s.Context())
		defer cancel()
		var excuse error
		if random.IntN(3) == 0 {
			excuse = context.Canceled
			defer time.AfterFunc(time.Duration(random.Float64()*float64(c.took<<random.IntN(6))), cancel).Stop()
		}
		counts := s.cancelled
		if c.check(ctx, s.T, on, excuse) {
			counts = s.finished
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		counts[c.kind]++
	})
}

// goOn says whether a caller makes another call in this round.
type goOn func(made int, elapsed time.Duration) bool

// round has each caller make calls at random, and returns the footprint afterwards.
func (s *soak) round(more goOn, earlier footprint) footprint {
	s.rounds++
	began := time.Now()
	var group sync.WaitGroup
	for caller := range uint64(callers) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(s.seed, s.rounds*callers+caller))
			for made := 0; more(made, time.Since(began)) && !s.Failed(); made++ {
				s.calls[random.IntN(len(s.calls))](random)
			}
		})
	}
	group.Wait()
	s.settle()
	f := measure(s.T, earlier)
	s.Logf("round %d: %v", s.rounds, f)
	return f
}

// run compares each round's footprint with the second's, by when all is in use.
func (s *soak) run(rounds int, more goOn) {
	s.round(more, footprint{})
	warm := s.round(more, footprint{})
	for i := 2; i < rounds && !s.Failed(); i++ {
		checkFlat(s.T, warm, s.round(more, warm), callers)
	}
	s.Logf("seed %d: finished with the serial result: %v; cancelled: %v", s.seed, s.finished, s.cancelled)
	for _, kind := range []string{"score", "choose", "likelihood", "generate", "speak"} {
		if s.finished[kind] == 0 || s.cancelled[kind] == 0 {
			s.Errorf("no call to %s finished, or none was cancelled", kind)
		}
	}
	for _, model := range s.models {
		stats := model.Stats()
		s.Logf("%d-bit model: %d passes computed %d tokens, and found %d in a cache of %d", stats.Bits, stats.Passes, stats.ComputedTokens, stats.CachedTokens, stats.CacheTokens)
		if stats.CachedTokens == 0 || stats.ComputedTokens < 10*int64(stats.CacheTokens) {
			s.Error("its cache was not used, or not overrun")
		}
	}
}

func TestSoak(t *testing.T) {
	s := newSoak(t, 1)
	s.addModel(tinymodel.Dir(t, "llama-bias"), 4, 30)
	s.addModel(tinymodel.Dir(t, "mistral"), 8, 30)
	s.addModel(tinymodel.Dir(t, "qwen3"), 16, 30)
	s.addVoice(toneVoice, 6)
	s.run(4, func(made int, _ time.Duration) bool { return made < 20 })
}
