package speech

import (
	"fmt"
	"slices"
	"time"

	"github.com/sapwood/sapwood/engine/speech/internal/turns"
)

// silentAfter is for how long someone must have listened to no signal for [ErrSilent].
const silentAfter = 5 * time.Second

// flatRange is how far a muted microphone's samples may spread. Most give zeros, and
// some an offset or a bit of dither. The hiss of a live one spreads further.
const flatRange = 3.0 / (1 << 15)

// A muteWatch notices each time that a microphone's signal goes flat.
type muteWatch struct {
	hadSignal bool
	flat      int // samples that have been listened to since the last signal
}

// hear reports whether the recording completes a silence of [silentAfter].
func (w *muteWatch) hear(recorded []float32, listenedTo bool) bool {
	const limit = int(silentAfter/time.Second) * turns.Rate
	if len(recorded) > 0 && slices.Max(recorded)-slices.Min(recorded) > flatRange {
		w.hadSignal, w.flat = true, 0
		return false
	}
	if !listenedTo || w.flat >= limit {
		return false
	}
	w.flat += len(recorded)
	return w.flat >= limit
}

// checkMuted ends the calls of Listen if the microphone has never worked. One that
// has may only be muted for a while, or have a noise gate, so they go on.
func (l *Listener) checkMuted(recorded []float32) {
	l.mutex.Lock()
	listenedTo := len(l.audience) > 0
	l.mutex.Unlock()
	if !l.mute.hear(recorded, listenedTo) {
		return
	}
	err := fmt.Errorf("%w: it has given no signal for %v; unmute it, or choose another microphone or channel", ErrSilent, silentAfter)
	if l.mute.hadSignal {
		l.onMute(err)
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.tell(func(a *audience) { a.err = err })
}
