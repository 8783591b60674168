package tree_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// A holder holds a tree for a minute before the places of a name, and writes "hold"
// and the halted actions to a trace.
type holder struct{ before string }

func newHolder(bt *tree.Tree, got *trace) *holder {
	h := &holder{}
	enter := func(place *tree.Place) <-chan struct{} {
		if place.Name() != h.before {
			return nil
		}
		over := make(chan struct{})
		time.AfterFunc(time.Minute, func() { close(over) })
		return over
	}
	held := func(halted []*tree.Place) {
		var names []string
		for _, place := range halted {
			names = append(names, place.Name())
		}
		*got = append(*got, "hold"+fmt.Sprint(names))
	}
	bt.Observe(tree.Observer{Enter: enter, Held: held})
	return h
}

func TestAHoldHaltsActionsAndRestartsThemAfterTheirGuards(t *testing.T) {
	guarded := func(guard string) func(*trace) tree.Node {
		return func(tr *trace) tree.Node {
			return tree.ReactiveSequence("root", tr.leaf("safe", guard), tree.Sequence("", tr.leaf("pick", "S"), tr.leaf("drive", "R")))
		}
	}
	for name, test := range map[string]struct {
		build func(*trace) tree.Node
		holds []string // for each tick, the place before which it is held
		want  string
	}{
		"at the root":         {guarded("S"), []string{"", "root", ""}, "safe pick drive | -drive hold[drive] safe | safe drive |"},
		"at the action":       {guarded("S"), []string{"", "drive", ""}, "safe pick drive | safe -drive hold[drive] | safe drive |"},
		"tick after tick":     {guarded("S"), []string{"", "root", "root", ""}, "safe pick drive | -drive hold[drive] safe | hold[drive] safe | safe drive |"},
		"before the start":    {guarded("S"), []string{"root", ""}, "hold[] safe pick drive | safe drive |"},
		"and the guard fails": {guarded("SSF"), []string{"", "root", ""}, "safe pick drive | -drive hold[drive] safe | safe |"},
		"in the tick that started it": {func(tr *trace) tree.Node {
			return tree.Parallel("", tree.All, 1, tr.leaf("a", "R"), tr.leaf("b", "S"), tr.leaf("c", "R"))
		}, []string{"b", ""}, "a -a hold[a] b c | a c |"},
		"a passive leaf goes on": {func(tr *trace) tree.Node {
			return tree.Parallel("root", tree.All, 1, tr.leaf("a", "R").Passive(), tree.Sleep("nap", time.Hour), tr.leaf("b", "R"))
		}, []string{"", "root"}, "a b | -b hold[b] a |"},
		"unless it is given something to stop": {func(tr *trace) tree.Node {
			return tree.Sleep("root", time.Hour).OnHalt(func(*tree.Place) { *tr = append(*tr, "off") })
		}, []string{"", "root"}, "| off hold[root] |"},
		"a clean-up is never held": {func(tr *trace) tree.Node {
			return tree.ReactiveSequence("", tr.leaf("safe", "SF"), tree.TryCatch("", true, tr.leaf("drive", "R"), tr.leaf("brake", "S")))
		}, []string{"", "brake"}, "safe drive | safe -drive brake |"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got trace
			bt := tree.New(test.build(&got), nil)
			holder := newHolder(bt, &got)
			for _, holder.before = range test.holds {
				if _, err := bt.Tick(t.Context()); err != nil {
					t.Fatal(err)
				}
				got = append(got, "|")
			}
			if got.String() != test.want {
				t.Errorf("%s:\ngot  %v\nwant %s", name, &got, test.want)
			}
		})
	}
}

func TestAHoldCancelsWorkThatIsUnfinishedAndRepeatsNoneThatIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var starts, cancels atomic.Int32
		work := func(span time.Duration) tree.Node {
			return tree.Background(span.String(), func(ctx context.Context, _ *tree.Blackboard) (tree.Status, error) {
				starts.Add(1)
				select {
				case <-time.After(span):
				case <-ctx.Done():
					cancels.Add(1)
				}
				return tree.Success, nil
			})
		}
		var got trace
		bt := tree.New(tree.Parallel("root", tree.All, 1, work(time.Second), work(10*time.Second)), nil)
		holder := newHolder(bt, &got)
		mustTick(t, bt, tree.Running)
		time.Sleep(2 * time.Second)
		holder.before = "root"
		mustTick(t, bt, tree.Running)
		if got.String() != "hold[10s]" || cancels.Load() != 1 {
			t.Errorf("got %v, and %d cancellations", &got, cancels.Load())
		}
		holder.before = ""
		if status, err := bt.Run(t.Context(), time.Second); status != tree.Success || err != nil || starts.Load() != 3 {
			t.Errorf("got %v, %v after %d starts", status, err, starts.Load())
		}
	})
}

func TestAnAnswerFromBeforeAHoldRestartsNothing(t *testing.T) {
	for _, clearAfterwards := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var isClear atomic.Bool
			isClear.Store(true)
			look := tree.Poll("clear", time.Second, func(context.Context, *tree.Blackboard) (bool, error) {
				seen := isClear.Load()
				time.Sleep(250 * time.Millisecond)
				return seen, nil
			})
			var got trace
			bt := tree.New(tree.ReactiveSequence("root", look, tree.Sequence("", got.leaf("pick", "S"), got.leaf("drive", "R"))), nil)
			holder := newHolder(bt, &got)
			tick := func(times int) {
				for range times {
					if _, err := bt.Tick(t.Context()); err != nil {
						t.Fatal(err)
					}
					time.Sleep(100 * time.Millisecond)
				}
			}
			tick(4)
			time.AfterFunc(time.Second, func() { isClear.Store(clearAfterwards) })
			holder.before = "root"
			tick(1)
			holder.before = ""
			tick(7)

			want := "pick drive -drive hold[drive]"
			if clearAfterwards {
				want += " drive"
			}
			got = slices.Compact(got)
			if got.String() != want {
				t.Errorf("got  %v\nwant %s", &got, want)
			}
			if err := errors.Join(bt.Halt(), bt.Wait(t.Context())); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestAnActionThatCannotBeHaltedIsAnErrorAtOnce(t *testing.T) {
	for _, paused := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var got trace
			stuck := got.leaf("drive", "R").OnHalt(func(*tree.Place) { panic(errBroken) })
			bt := tree.New(tree.Sequence("root", stuck), nil)
			holder := newHolder(bt, &got)
			mustTick(t, bt, tree.Running)
			holder.before = "root"
			if paused {
				bt.Pause()
			}
			_, err := bt.Tick(t.Context())
			if !errors.Is(err, errBroken) || !strings.Contains(err.Error(), "root/drive: panic") || got.String() != "drive -drive" {
				t.Errorf("got %v: %v", err, &got)
			}
		})
	}
}

// A twin runs a random tree, and holds it at random places. The one that is not real
// holds nothing: its running leaves just make no progress for the rest of that tick.
type twin struct {
	t      *testing.T
	real   bool
	seed   uint64
	tick   uint64
	held   bool // in this tick
	moving map[*tree.Place]bool
	halts  int
	got    trace
}

func (w *twin) node(random *rand.Rand, depth int) tree.Node {
	if depth == 0 || random.IntN(5) == 0 {
		return tree.Sequence("", tree.Action("", w.act).OnHalt(w.halt))
	}
	children := make([]tree.Node, 2+random.IntN(2))
	for i := range children {
		children[i] = w.node(random, depth-1)
	}
	parents := everyParent(1+random.IntN(2), 3*time.Second, random.IntN(2) == 0, children)
	return parents[random.IntN(len(parents))]
}

// roll gives both twins the same number for a place in a tick.
func (w *twin) roll(place *tree.Place, sides int) int {
	return rand.New(rand.NewPCG(w.seed<<16|w.tick, uint64(place.ID()*sides))).IntN(sides)
}

func (w *twin) act(place *tree.Place) (tree.Status, error) {
	if w.moving[place] != (place.Status() == tree.Running) {
		w.t.Errorf("seed %d: %s is %v, and moving is %v", w.seed, place.Path(), place.Status(), w.moving[place])
	}
	if !w.real && w.held && w.moving[place] {
		return tree.Running, nil
	}
	status := []tree.Status{tree.Running, tree.Running, tree.Running, tree.Success, tree.Failure}[w.roll(place, 5)]
	w.moving[place] = status == tree.Running
	w.got = append(w.got, fmt.Sprint(place.ID(), ":", status))
	return status, nil
}

func (w *twin) halt(place *tree.Place) {
	if !w.moving[place] {
		w.t.Errorf("seed %d: %s was halted twice", w.seed, place.Path())
	}
	w.moving[place] = false
	w.halts++
}

func (w *twin) enter(place *tree.Place) <-chan struct{} {
	if w.roll(place, 12) > 0 {
		return nil
	}
	w.held = true
	if !w.real {
		return nil
	}
	over := make(chan struct{})
	close(over)
	return over
}

func (w *twin) checkStill([]*tree.Place) {
	for place, moving := range w.moving {
		if moving {
			w.t.Errorf("seed %d: %s moves in a held tree", w.seed, place.Path())
		}
	}
}

func (w *twin) run() {
	w.moving = map[*tree.Place]bool{}
	clock := &skippingClock{}
	bt := tree.New(w.node(rand.New(rand.NewPCG(w.seed, 0)), 3), &tree.Options{Clock: clock})
	bt.Observe(tree.Observer{Enter: w.enter, Held: w.checkStill})
	for w.tick = range 30 {
		w.held = false
		status, err := bt.Tick(w.t.Context())
		w.got = append(w.got, fmt.Sprint(status, err))
		clock.now = clock.now.Add(time.Second)
	}
	_ = bt.Halt() // a random tree may have mistakes
	w.checkStill(nil)
}

func TestNothingMovesInAHeldTreeAndNoControlLosesItsPlace(t *testing.T) {
	haltsByHolds := 0
	for seed := range uint64(500) {
		real, reference := &twin{t: t, seed: seed, real: true}, &twin{t: t, seed: seed}
		real.run()
		reference.run()
		if !slices.Equal(real.got, reference.got) {
			t.Fatalf("seed %d:\ngot  %v\nwant %v", seed, &real.got, &reference.got)
		}
		haltsByHolds += real.halts - reference.halts
	}
	if haltsByHolds < 1000 {
		t.Errorf("only %d halts were exercised", haltsByHolds)
	}
}
