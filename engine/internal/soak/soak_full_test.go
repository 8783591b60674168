//go:build full

package soak

import (
	"flag"
	"testing"
	"time"

	"github.com/sapwood/sapwood/engine/speech"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

var (
	duration = flag.Duration("soak.duration", 20*time.Minute, "how long TestFullSoak makes calls")
	seed     = flag.Uint64("soak.seed", 1, "the seed of its calls")
)

// TestFullSoak has a real model and a real voice, beside a small model on the same scheduler.
func TestFullSoak(t *testing.T) {
	voice, err := speech.PullVoice(t.Context(), "", nil)
	must(t, err)
	s := newSoak(t, *seed)
	s.addModel(tinymodel.Real, 4, 60)
	s.addModel(tinymodel.Dir(t, "mistral"), 8, 30)
	s.addVoice(tinymodel.SteadyVoice(t, voice), 10)
	rounds := max(4, int(*duration/time.Minute))
	s.run(rounds, func(_ int, elapsed time.Duration) bool { return elapsed < *duration/time.Duration(rounds) })
}
