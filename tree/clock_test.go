package tree_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/nav2"
)

func TestTimersFollowTheInjectedClock(t *testing.T) {
	span := tree.NewKey[time.Duration]("span", "")
	for want, build := range map[string]func(*trace) tree.Node{
		"running running success running":          func(*trace) tree.Node { return tree.Sleep("", span) },
		"running running a running a success":      func(tr *trace) tree.Node { return tree.Delay("", 2*time.Hour, tr.leaf("a", "RS")) },
		"a running a running -a failure a running": func(tr *trace) tree.Node { return tree.Timeout("", 2*time.Hour, tr.leaf("a", "R")) },
		"a running a success a running a running":  func(tr *trace) tree.Node { return tree.Timeout("", 2*time.Hour, tr.leaf("a", "RSR")) },
		"a b running b running a b running b running": func(tr *trace) tree.Node {
			return nav2.PipelineSequence("", nav2.RateController("", 1/7000.0, tr.leaf("a", "S")), tr.leaf("b", "R"))
		},
	} {
		var got trace
		clock := &skippingClock{}
		bt := tree.New(build(&got), &tree.Options{Clock: clock})
		span.Set(bt.Board(), 2*time.Hour)
		for range 4 {
			status, err := bt.Tick(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			got, clock.now = append(got, status.String()), clock.now.Add(time.Hour)
		}
		if got.String() != want {
			t.Errorf("got  %v\nwant %s", &got, want)
		}
	}
}

func TestPauseHaltsActionsAndStopsTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got trace
		bt := tree.New(tree.Timeout("", 3*time.Second, got.leaf("a", "R")), nil)
		go func() {
			time.Sleep(1500 * time.Millisecond)
			bt.Pause()
			time.Sleep(time.Minute)
			bt.Pause() // twice is as once
			time.Sleep(time.Minute)
			if !bt.Paused() {
				t.Error("the tree is not paused")
			}
			bt.Resume()
		}()
		began := time.Now()
		status, err := bt.Run(t.Context(), time.Second)
		if took := time.Since(began); status != tree.Failure || err != nil || took != 123*time.Second || got.String() != "a a -a a -a" {
			t.Errorf("got %v, %v after %v: %v", status, err, took, &got)
		}
	})
}

func TestPausedTreeStillEndsWithItsContext(t *testing.T) {
	var got trace
	bt := tree.New(got.leaf("a", "R"), nil)
	mustTick(t, bt, tree.Running)
	bt.Pause()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := bt.Run(ctx, time.Second); !errors.Is(err, context.Canceled) || got.String() != "a -a" {
		t.Errorf("got %v: %v", err, &got)
	}
}

func TestYieldingCostsNoTimeAndEndlessLoopsKeepThePeriod(t *testing.T) {
	for _, test := range []struct {
		cycles int
		want   string
	}{
		{5, "success after 5 runs and 0s"},
		{tree.Forever, "failure after 3 runs and 3s"},
		{1e9, "failure after 303 runs and 3s"},
	} {
		var got trace
		clock := &skippingClock{}
		bt := tree.New(tree.Timeout("", 3*time.Second, tree.Repeat("", test.cycles, got.leaf("a", "S"))), &tree.Options{Clock: clock})
		status, err := bt.Run(t.Context(), time.Second)
		if result := fmt.Sprintf("%v after %d runs and %v", status, len(got), clock.now.Sub(time.Time{})); result != test.want || err != nil {
			t.Errorf("%d cycles: got %s (%v), want %s", test.cycles, result, err, test.want)
		}
	}
}
