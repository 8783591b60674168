package watch

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// A run tells one watcher from the next at the same address. A page gets it once.
type run struct {
	ID      string    `json:"id"`
	Began   time.Time `json:"began"`
	Program string    `json:"program"`
	Process int       `json:"process"`
}

func newRun(began time.Time) run {
	program, _ := os.Executable() // the arguments may hold a key
	return run{ID: rand.Text(), Began: began, Program: filepath.Base(program), Process: os.Getpid()}
}

// A runState is what changes about a run, whether or not it has a tree.
type runState struct {
	Seconds float64 `json:"seconds"`
	Replay  bool    `json:"replay"`
	Ended   bool    `json:"ended"`
	Error   string  `json:"error,omitempty"` // why it ended
}

func (w *Watcher) runState() runState {
	state := runState{Seconds: seconds(time.Since(w.began)), Replay: w.replaying.Load(), Ended: w.closed()}
	if err := w.cause.get(); err != nil && !errors.Is(err, context.Canceled) {
		state.Error = clip(err.Error(), maxValue)
	}
	return state
}

// noteReplay keeps the page from calling a replay live.
func (w *Watcher) noteReplay(model any) {
	if _, isReplay := model.(*Replay); isReplay {
		w.replaying.Store(true)
	}
}
