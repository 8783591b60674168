package tree_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/sapwood/sapwood/tree"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBroken = errors.New("broken")

// A trace records what leaves do: "a" for a tick of a, and "-a" for its halt.
type trace []string

// leaf plays one letter a tick, and stays on the last: Running, Success,
// Failure, sKipped, Error or Panic.
func (tr *trace) leaf(name, script string) tree.Node {
	return tree.Action(name, func(*tree.Place) (tree.Status, error) {
		*tr = append(*tr, name)
		letter := script[0]
		script = script[min(1, len(script)-1):]
		switch letter {
		case 'E':
			return tree.Failure, errBroken
		case 'P':
			panic(errBroken)
		}
		return tree.Status(strings.IndexByte(letters, letter)), nil
	}).OnHalt(func(*tree.Place) { *tr = append(*tr, "-"+name) })
}

func (tr *trace) String() string { return strings.Join(*tr, " ") }

func mustTick(t *testing.T, bt *tree.Tree, want tree.Status) {
	t.Helper()
	if status, err := bt.Tick(t.Context()); status != want || err != nil {
		t.Fatalf("the tick gave %v, %v; want %v\n%v", status, err, want, bt)
	}
}

func TestControlsTickAndHaltInOrder(t *testing.T) {
	for _, test := range []struct {
		name    string
		control func(string, ...tree.Node) tree.Node
		scripts string
		want    string
	}{
		{"sequence resumes", tree.Sequence, "SF RS S", "a b running b c success a failure"},
		{"sequence starts over after failing", tree.Sequence, "S RFS", "a b running b failure a b success"},
		{"fallback resumes", tree.Fallback, "FS RF F", "a b running b c failure a success"},
		{"failed guard halts", tree.ReactiveSequence, "SSF R", "a b running a b running a -b failure"},
		{"running guard halts", tree.ReactiveSequence, "SRS R", "a b running a -b running a b running"},
		{"priority pre-empts", tree.ReactiveFallback, "FRS R", "a b running a -b running a success"},
		{"empty sequence", tree.Sequence, "", "success success success"},
		{"empty fallback", tree.Fallback, "", "failure failure failure"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got trace
			var children []tree.Node
			for i, script := range strings.Fields(test.scripts) {
				children = append(children, got.leaf("abc"[i:i+1], script))
			}
			bt := tree.New(test.control("root", children...), nil)
			for range 3 {
				status, err := bt.Tick(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, status.String())
			}
			if got.String() != test.want {
				t.Errorf("got  %v\nwant %s", &got, test.want)
			}
		})
	}
}

func TestUntilRepeatsOnceATickAndLetsTheChildFinish(t *testing.T) {
	var got trace
	done := tree.NewKey[bool]("done", "")
	bt := tree.New(tree.Until("loop", done, got.leaf("a", "SFRF")), nil)
	mustTick(t, bt, tree.Running)
	mustTick(t, bt, tree.Running)
	done.Set(bt.Board(), true)
	mustTick(t, bt, tree.Running)
	mustTick(t, bt, tree.Success)
	if got.String() != "a a a a" {
		t.Errorf("got %v", &got)
	}
}

func TestErrorOrPanicNamesItsNodeAndHaltsWhatRuns(t *testing.T) {
	for _, script := range []string{"SES", "SPS"} {
		var got trace
		bt := tree.New(tree.Fallback("root",
			tree.ReactiveSequence("guarded", got.leaf("check", "S"), got.leaf("check", script), got.leaf("drive", "R")),
			got.leaf("rescue", "S"),
		), nil)
		mustTick(t, bt, tree.Running)
		got = nil
		status, err := bt.Tick(t.Context())
		blamed, ok := errors.AsType[*tree.Error](err)
		if !ok || status != tree.Idle || !errors.Is(err, errBroken) || blamed.Path != "root/guarded/check#2" {
			t.Fatalf("%s gave %v, %v", script, status, err)
		}
		if hasStack := strings.Contains(blamed.Stack, "tree_test.go"); hasStack != (script == "SPS") {
			t.Errorf("%s gave the stack %q", script, blamed.Stack)
		}
		if got.String() != "check check -drive" {
			t.Errorf("%s: got %v", script, &got)
		}
		mustTick(t, bt, tree.Running)
	}
}

func TestPanicInOneHaltDoesNotStopTheOthers(t *testing.T) {
	var got trace
	bt := tree.New(tree.ReactiveFallback("root",
		got.leaf("urgent", "FR"),
		got.leaf("drive", "R").OnHalt(func(*tree.Place) { panic("brakes") }),
	), nil)
	mustTick(t, bt, tree.Running)
	if _, err := bt.Tick(t.Context()); fmt.Sprint(err) != "root/drive: panic: brakes" {
		t.Errorf("got the error %v", err)
	}
	if got.String() != "urgent drive urgent -drive -urgent" {
		t.Errorf("got %v", &got)
	}
}

func TestMistakesAreErrors(t *testing.T) {
	var ignored trace
	for want, node := range map[string]tree.Node{
		"root/?: this is a zero Node":    {},
		"root/a: the tick returned idle": ignored.leaf("a", "I"),
		"root/b: background work returned running": tree.Background("b",
			func(context.Context, *tree.Blackboard) (tree.Status, error) { return tree.Running, nil }),
		`root/d: blackboard entry "item" has no value`:              tree.Repeat("d", item, tree.AlwaysSuccess("")),
		"root/e: success_count is 2, and there are only 1 children": tree.Parallel("e", 2, 1, tree.AlwaysSuccess("")),
		"root/f: IfThenElse takes at least 2 children":              tree.IfThenElse("f"),
		"root/g: TryCatch takes at least 2 children":                tree.TryCatch("g", true),
		"root/h: a switch has no children":                          tree.Switch("h", 0),
		"root/i: msec is -1000":                                     tree.Sleep("i", -time.Second),
		"root/j: maxAge is 0s":                                      tree.Poll("j", 0, nil),
		"root/k: broken":                                            tree.AlwaysSuccess("k").Setup(func(*tree.Place) error { return errBroken }),
		"root/l: broken":                                            tree.AlwaysSuccess("l").OnEnd(func(*tree.Place, tree.Status) error { return errBroken }),
		"root/m: a guard returned running":                          tree.AlwaysSuccess("m").Guard(func(*tree.Place) (tree.Status, error) { return tree.Running, nil }),
		"root/n: panic: oops":                                       tree.AlwaysSuccess("n").Setup(func(*tree.Place) error { panic("oops") }),
		"root/c: panic: oops": tree.Background("c",
			func(context.Context, *tree.Blackboard) (tree.Status, error) { panic("oops") }),
	} {
		_, err := tree.New(tree.Sequence("root", node), nil).Run(t.Context(), time.Millisecond)
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := tree.New(tree.Sequence("root"), nil).Run(t.Context(), 0); err == nil {
		t.Error("a period of zero was accepted")
	}
}

func TestHooksSurroundEachTickOfTheirCopyOnly(t *testing.T) {
	var got trace
	note := func(text string) func(*tree.Place) { return func(*tree.Place) { got = append(got, text) } }
	shared := got.leaf("a", "RSSE").Before(note("1")).Before(note("2")).Before(note("3"))
	after := func(_ *tree.Place, status tree.Status) { got = append(got, status.String()) }
	bt := tree.New(tree.Sequence("root", shared.Before(note("x")).After(after), shared.Before(note("y"))), nil)
	mustTick(t, bt, tree.Running)
	mustTick(t, bt, tree.Success)
	if _, err := bt.Tick(t.Context()); err == nil {
		t.Fatal("no error")
	}
	if want := "1 2 3 x a running 1 2 3 x a success 1 2 3 y a 1 2 3 x a"; got.String() != want {
		t.Errorf("got  %v\nwant %s", &got, want)
	}
}

func TestOneNodeInTwoPlacesKeepsTwoStates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := tree.NewKey[int]("started", "")
		work := tree.Sequence("shared", tree.Background("work", func(ctx context.Context, board *tree.Blackboard) (tree.Status, error) {
			started.Update(board, func(n int) int { return n + 1 })
			time.Sleep(time.Second)
			return tree.Success, ctx.Err()
		}))
		bt := tree.New(tree.Parallel("root", tree.All, 1, work, work), nil)
		status, err := bt.Run(t.Context(), time.Second/4)
		if status != tree.Success || err != nil || started.Get(bt.Board()) != 2 {
			t.Errorf("got %v, %v\n%v", status, err, bt.Board())
		}
	})
}

func TestHaltDoesNotWaitAndTheNextRunDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runs, release := tree.NewKey[int]("runs", ""), make(chan struct{})
		bt := tree.New(tree.Background("slow to stop", func(ctx context.Context, board *tree.Blackboard) (tree.Status, error) {
			if runs.Update(board, func(n int) int { return n + 1 }); runs.Get(board) > 1 {
				return tree.Success, nil
			}
			<-ctx.Done()
			<-release
			return tree.Failure, errBroken
		}), nil)
		mustTick(t, bt, tree.Running)
		synctest.Wait()
		if err := bt.Halt(); err != nil {
			t.Fatal(err)
		}
		mustTick(t, bt, tree.Running)
		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := bt.Wait(brief); !errors.Is(err, context.DeadlineExceeded) || runs.Get(bt.Board()) != 1 {
			t.Fatalf("Wait gave %v after %d runs", err, runs.Get(bt.Board()))
		}
		close(release)
		synctest.Wait()
		mustTick(t, bt, tree.Success)
	})
}

func TestRunEndsWithItsContextAndOutlastsItsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		_, err := tree.New(tree.Background("work", func(ctx context.Context, _ *tree.Blackboard) (tree.Status, error) {
			<-ctx.Done()
			time.Sleep(time.Second)
			return tree.Success, nil
		}), nil).Run(ctx, time.Hour)
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != 2*time.Second {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

// A skippingClock jumps to the end of each wait.
type skippingClock struct{ now time.Time }

func (c *skippingClock) Now() time.Time { return c.now }

func (c *skippingClock) After(wait time.Duration) <-chan time.Time {
	c.now = c.now.Add(wait)
	return time.After(0)
}

func TestRunKeepsItsRateAndDropsMissedTicks(t *testing.T) {
	clock := &skippingClock{time.Unix(0, 0)}
	costs := []time.Duration{3, 7, 50, 1, 0}
	var ticks []int64
	_, err := tree.New(tree.Action("work", func(place *tree.Place) (tree.Status, error) {
		clock.now = clock.now.Add(costs[len(ticks)] * time.Minute)
		if ticks = append(ticks, place.Now().Unix()/60); len(ticks) < len(costs) {
			return tree.Running, nil
		}
		return tree.Success, nil
	}), &tree.Options{Clock: clock}).Run(t.Context(), 20*time.Minute)
	if want := []int64{0, 20, 40, 100, 120}; err != nil || !slices.Equal(ticks, want) {
		t.Errorf("ticked at %v (%v), want %v", ticks, err, want)
	}
}
