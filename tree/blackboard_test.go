package tree_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood/tree"
)

func TestEqualWritesAreCounted(t *testing.T) {
	var board tree.Blackboard
	heard := tree.NewKey[string]("heard", "")
	for want := range uint64(3) {
		if _, writes := tree.NewKey[string]("heard", "another key to it").Read(&board); writes != want {
			t.Errorf("%d writes, want %d", writes, want)
		}
		heard.Set(&board, "")
	}
}

func TestZeroKeyDiscardsWrites(t *testing.T) {
	var board tree.Blackboard
	var none tree.Key[int]
	none.Set(&board, 1)
	if value, writes := none.Read(&board); value != 0 || writes != 0 {
		t.Errorf("read %d, written %d times", value, writes)
	}
}

func TestTwoTypesUnderOneNameAreAnErrorOfTheTick(t *testing.T) {
	board := &tree.Blackboard{}
	tree.NewKey[int]("speed", "").Set(board, 0)
	_, err := tree.New(tree.Condition("fast", func(place *tree.Place) bool {
		return tree.NewKey[float64]("speed", "").Get(place.Board()) > 0.9
	}), &tree.Options{Board: board}).Tick(t.Context())
	if !strings.Contains(fmt.Sprint(err), `"speed" has type int, not float64`) {
		t.Errorf("got %v", err)
	}
}

func TestSensorsLoseNoUpdates(t *testing.T) {
	var board tree.Blackboard
	count := tree.NewKey[uint64]("count", "")
	var sensors sync.WaitGroup
	for range 8 {
		sensors.Go(func() {
			for range 200 {
				count.Update(&board, func(n uint64) uint64 { return n + 1 })
				if value, writes := count.Read(&board); value != writes || !strings.Contains(board.String(), "count") {
					t.Errorf("read %d after %d writes", value, writes)
				}
			}
		})
	}
	sensors.Wait()
	if got := count.Get(&board); got != 1600 {
		t.Errorf("counted %d", got)
	}
}

func TestPrintedValuesStayOnOneShortLine(t *testing.T) {
	var board tree.Blackboard
	tree.NewKey[[]string]("lines", "").Set(&board, []string{"a\nb\t\x1b[2J", strings.Repeat("é", 500)})
	table := board.String()
	if strings.Count(table, "\n") != 1 || strings.Contains(table, "\x1b") || !strings.Contains(table, "é…") {
		t.Errorf("got %q", table)
	}
}

func TestAccessByNameAgreesWithKeys(t *testing.T) {
	var board tree.Blackboard
	if err := errors.Join(board.Declare("loose", reflect.TypeFor[any]()), board.Store("item", 3)); err != nil {
		t.Fatal(err)
	}
	if entry, found := board.Lookup("loose"); !found || entry.Writes != 0 {
		t.Errorf("declared %+v", entry)
	}
	item.Update(&board, func(n int) int { return n + 1 })
	tree.NewKey[any]("item", "").Update(&board, func(n any) any { return n.(int) * 2 })
	tree.NewKey[string]("loose", "").Set(&board, "text")
	if got := fmt.Sprint(board.Entries()); got != "[{item  int 8 3 <nil>} {loose  interface {} text 1 <nil>}]" || tree.NewKey[string]("loose", "").Get(&board) != "text" {
		t.Errorf("got %s", got)
	}
	for _, err := range []error{board.Store("item", 0.5), board.Store("item", nil), board.Declare("item", reflect.TypeFor[bool]())} {
		if !strings.Contains(fmt.Sprint(err), `"item" has type int, not`) || item.Get(&board) != 8 {
			t.Errorf("got %v", err)
		}
	}
}
