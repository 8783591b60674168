package watch

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

func awaitHold(t *testing.T, w *Watcher, place int) (held *frame) {
	t.Helper()
	eventually(t, fmt.Sprint("a hold at ", place), func() bool {
		held = w.frame(w.view.Load())
		return held.Held == place
	})
	return held
}

func awaitTicks(t *testing.T, w *Watcher, more uint64) {
	t.Helper()
	view := w.view.Load()
	want := view.ticks.Load() + more
	eventually(t, "more ticks", func() bool { return view.ticks.Load() >= want })
}

// A motor turns from the start of its action until that is halted.
type motor struct {
	on     atomic.Bool
	starts atomic.Int32
}

func (m *motor) drive() tree.Node {
	return tree.Action("drive", func(place *tree.Place) (tree.Status, error) {
		if place.Status() != tree.Running {
			m.starts.Add(1)
			m.on.Store(true)
		}
		return tree.Running, nil
	}).OnHalt(func(*tree.Place) {
		time.Sleep(20 * time.Millisecond) // so that a page which said "held" too early would be caught
		m.on.Store(false)
	})
}

// The places of delivery.
const (
	guardPlace = 1
	motorPlace = 5
)

// delivery loads once, and then drives for ever.
func delivery(m *motor) tree.Node {
	load := tree.Action("load", func(p *tree.Place) (tree.Status, error) {
		beeps.Update(p.Board(), func(n int) int { return n + 1 })
		return tree.Success, nil
	})
	return tree.ReactiveSequence("delivery", tree.AlwaysSuccess("safe"), tree.Sequence("", load, tree.Timeout("", time.Hour, m.drive())))
}

func TestEveryWayToHoldStopsTheMotor(t *testing.T) {
	for _, command := range []string{"pause", "step", "tick", fmt.Sprint("break?place=", guardPlace)} {
		t.Run(command, func(t *testing.T) {
			w, m := New(nil), &motor{}
			robot, url := attach(t, w, delivery(m)), serve(t, w)
			join(t, url)
			start(t, robot)
			eventually(t, "the motor", m.on.Load)
			post(t, url+"debug/"+command, http.StatusNoContent)
			var held *frame
			eventually(t, "the hold", func() bool {
				held = w.frame(w.view.Load())
				return held.Held >= 0
			})
			if m.on.Load() || !slices.Equal(held.Halted, []int{motorPlace}) {
				t.Errorf("the motor is on: %v; the page lists %v as halted", m.on.Load(), held.Halted)
			}

			post(t, fmt.Sprint(url, "debug/unbreak?place=", guardPlace), http.StatusNoContent)
			post(t, url+"debug/tick", http.StatusNoContent)
			awaitHold(t, w, 0)
			for _, next := range []int{guardPlace, 2, 4, motorPlace, 0} {
				post(t, url+"debug/step", http.StatusNoContent)
				awaitHold(t, w, next)
			}
			if starts := m.starts.Load(); starts != 1 {
				t.Errorf("after some steps the motor has started %d times", starts)
			}
			post(t, url+"debug/continue", http.StatusNoContent)
			eventually(t, "the motor again", m.on.Load)
			if loads := beeps.Get(robot.Board()); loads != 1 {
				t.Errorf("it loaded %d times", loads)
			}
		})
	}
}

func TestAStepStartsAnActionAndTheNextHoldHaltsIt(t *testing.T) {
	w, m := New(&Options{Hold: true}), &motor{}
	robot, url := attach(t, w, m.drive()), serve(t, w)
	start(t, robot)
	awaitHold(t, w, 0)
	if m.starts.Load() != 0 {
		t.Error("the motor started before the first step")
	}
	post(t, url+"debug/step", http.StatusNoContent)
	awaitHold(t, w, 0)
	if m.on.Load() || m.starts.Load() != 1 {
		t.Errorf("the motor is on: %v, after %d starts", m.on.Load(), m.starts.Load())
	}
}

func TestAModelWritesOnWhileTheTreeIsHeld(t *testing.T) {
	w := New(&Options{Hold: true})
	reply := agent.Generate("", w.Generator(script{delay: 100 * time.Millisecond}), agent.Generation[string, string]{Input: heard})
	robot, url := attach(t, w, reply), serve(t, w)
	heard.Set(robot.Board(), "a few words")
	start(t, robot)
	awaitHold(t, w, 0)
	post(t, url+"debug/step", http.StatusNoContent)
	var calls []entry
	eventually(t, "the end of the call", func() bool {
		calls = w.journal.entries()
		return len(calls) > 0 && calls[0].State != "asking"
	})
	if calls[0].State != "answered" {
		t.Errorf("the call was %s", calls[0].State)
	}
}

func TestClosingThePageStartsNoMotor(t *testing.T) {
	logged, log := io.Pipe()
	warnings := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	w, m := New(&Options{Logger: warnings}), &motor{}
	w.audience.patience = time.Millisecond
	robot, url := attach(t, w, delivery(m)), serve(t, w)
	page := join(t, url)
	post(t, fmt.Sprint(url, "debug/break?place=", motorPlace), http.StatusNoContent)
	start(t, robot)
	awaitHold(t, w, motorPlace)
	must(t, page.Close())
	warning, err := bufio.NewReader(logged).ReadString('\n')
	must(t, err)
	logged.Close()
	if held := w.frame(w.view.Load()).Held; held != motorPlace || m.on.Load() || !strings.Contains(warning, "stays held") {
		t.Errorf("it is held at %d, and the log says %s", held, warning)
	}
	join(t, url)
	post(t, url+"debug/continue", http.StatusNoContent)
	eventually(t, "the motor", m.on.Load)
}

func TestBreakpointsStopNothingWhileNoPageIsOpen(t *testing.T) {
	w := New(nil)
	w.audience.patience = time.Millisecond
	robot, url := attach(t, w, delivery(&motor{})), serve(t, w)
	post(t, fmt.Sprint(url, "debug/break?place=", guardPlace), http.StatusNoContent)
	eventually(t, "the page to be missed", w.view.Load().debugger.unattended.Load)
	start(t, robot)
	awaitTicks(t, w, 3)
	join(t, url)
	awaitHold(t, w, guardPlace)
}

func TestClosingTheWatcherLetsAHeldTreeGo(t *testing.T) {
	w := New(&Options{Hold: true})
	wait := start(t, attach(t, w, wide(1, succeed)))
	post(t, serve(t, w)+"debug/break?place=5", http.StatusNoContent)
	awaitHold(t, w, 0)
	must(t, w.Close())
	if status := wait(); status != tree.Success {
		t.Errorf("the tree ended in %v", status)
	}
}

func TestABreakpointHoldsOnlyAStart(t *testing.T) {
	w := New(nil)
	robot, url := attach(t, w, errand(script{})), serve(t, w)
	join(t, url)
	post(t, fmt.Sprint(url, "debug/break?place=", drivePlace), http.StatusNoContent)
	start(t, robot)
	awaitHold(t, w, drivePlace)
	post(t, url+"debug/continue", http.StatusNoContent)
	awaitTicks(t, w, 3)
	post(t, url+"debug/tick", http.StatusNoContent)
	awaitHold(t, w, 0)
	post(t, url+"debug/continue", http.StatusNoContent)
	awaitTicks(t, w, 3) // nor the restart after a hold
}

func TestRestoredBreakpointsGiveWayToNewerChoices(t *testing.T) {
	w := New(nil)
	attach(t, w, wide(1, succeed))
	url := serve(t, w)
	for _, command := range []string{"restore?place=2&place=3", "unbreak?place=2", "restore?place=2&place=4"} {
		post(t, url+"debug/"+command, http.StatusNoContent)
	}
	if got := w.frame(w.view.Load()).Breakpoints; !slices.Equal(got, []int{3}) {
		t.Errorf("the breakpoints are %v", got)
	}
}
