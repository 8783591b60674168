package tree_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/tree"
)

func TestObserverSeesTicksSkipsHaltsAndErrors(t *testing.T) {
	var got, ignored trace
	bt := tree.New(tree.ReactiveSequence("r", ignored.leaf("a", "KE"), ignored.leaf("b", "R")), nil)
	bt.Observe(tree.Observer{})
	bt.Observe(tree.Observer{
		BeforeTick: func() { got = append(got, "(") },
		AfterTick:  func(status tree.Status, err error) { got = append(got, fmt.Sprint(status, " ", err, " )")) },
		Enter:      func(place *tree.Place) <-chan struct{} { got = append(got, fmt.Sprint(place.ID())); return nil },
		Leave: func(place *tree.Place, from, to tree.Status) {
			got = append(got, fmt.Sprintf("%s:%c%c", place.Name(), letters[from], letters[to]))
		},
	})
	mustTick(t, bt, tree.Running)
	if _, err := bt.Tick(t.Context()); err == nil {
		t.Fatal("no error")
	}
	if want := "( 0 1 a:IK 2 b:IR r:IR running <nil> ) ( 0 1 a:KI b:RI r:RI idle r/a: broken )"; got.String() != want {
		t.Errorf("got  %v\nwant %s", &got, want)
	}
}

func TestHoldStopsTimeAndEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got trace
		bt := tree.New(tree.Timeout("", time.Second, got.leaf("a", "R")), nil)
		step := make(chan struct{})
		bt.Observe(tree.Observer{Enter: func(place *tree.Place) <-chan struct{} {
			if place.Name() == "a" {
				return step
			}
			return nil
		}})
		go func() {
			for range 2 {
				time.Sleep(time.Minute)
				step <- struct{}{}
			}
		}()
		mustTick(t, bt, tree.Running)
		mustTick(t, bt, tree.Running)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := bt.Tick(ctx); !errors.Is(err, context.DeadlineExceeded) || got.String() != "a -a" {
			t.Errorf("got %v: %v", err, &got)
		}
	})
}

func TestNodeShowsItsPortsAndCarriesOtherValues(t *testing.T) {
	type line struct{}
	node := tree.Parallel("both", mode, 2, tree.AlwaysSuccess(""), tree.AlwaysSuccess("")).With(line{}, 7).With("note", 1).With("note", 2.5)
	var got []string
	for name, text := range node.Ports() {
		got = append(got, name+"="+text)
	}
	if fmt.Sprint(got) != "[success_count={mode} failure_count=2 note=2.5]" || node.Port("failure_count") != "2" || node.Value(line{}) != 7 {
		t.Errorf("got %v and %v", got, node.Value(line{}))
	}
}
