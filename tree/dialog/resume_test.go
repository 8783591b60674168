package dialog

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// resumed plays each script to its tree, with a restart between them.
func resumed(t *testing.T, treesAndScripts ...any) {
	t.Helper()
	store := &shelf{}
	for pair := range slices.Chunk(treesAndScripts, 2) {
		play(t, &Options{History: open(t, HistoryOptions{Store: store})}, pair[0].(tree.Node), pair[1].(string))
	}
}

// unnamed is a question whose path goes by its order.
func unnamed(prompt string, steps ...tree.Node) tree.Node {
	return Question("", &QuestionOptions{Prompts: []string{prompt}}, Otherwise(tree.Sequence("", steps...)))
}

func sequence(children ...tree.Node) tree.Node { return tree.Sequence("", children...) }

func TestAnEditedTreeGoesOnFromBeforeTheChange(t *testing.T) {
	a, b, c, age, sure := unnamed("A?"), unnamed("B?"), unnamed("C?"), unnamed("Age?"), unnamed("Sure?")
	bare := Question("", nil, Otherwise(sequence()))
	number := func(prompt, name string, steps ...tree.Node) tree.Node {
		return Question("", &QuestionOptions{Prompts: []string{prompt}}, on(Number(name), steps...))
	}
	for name, test := range map[string][]any{
		"inserted first":   {sequence(a, b), "A? / > x / B?", sequence(age, a, b), "Age? / > x / A? / > x / B?"},
		"inserted between": {sequence(a, b), "A? / > x / B?", sequence(a, age, b), "Age? / > x / B? / > x / (end)"},
		"added later":      {sequence(a, b), "A? / > x / B?", sequence(a, b, age), "B? / > x / Age?"},
		"removed":          {sequence(a, b, c), "A? / > x / B?", sequence(b, c), "B? / > x / C?"},
		"open one removed": {sequence(a, b, c), "A? / > x / B?", sequence(a, c), "C? / > x / (end)"},
		"swapped":          {sequence(a, b), "A? / > x / B?", sequence(b, a), "B? / > x / A?"},
		"in a finished sequence": {
			sequence(sequence(a), b), "A? / > x / B?", sequence(sequence(a, age), b), "A? / > x / Age? / > x / B?"},
		"in a finished route": {
			sequence(a, b), "A? / > x / B?", sequence(unnamed("A?", age), b), "A? / > x / Age?"},
		"in a running route": {
			unnamed("A?", b, c), "A? / > x / B? / > x / C?", unnamed("A?", b, age, c), "Age? / > x / C? / > x / (end)"},
		"the same words about another thing": {
			sequence(a, sure, c), "A? / > x / Sure? / > x / C?", sequence(b, sure, c), "B? / > x / Sure?"},
		"asked by a Tell": {
			sequence(Tell("Cheese?"), bare, c), "Cheese? / > x / C?", sequence(Tell("Adult?"), bare, c), "Adult? / > x / C?"},
		"a stricter check": {
			sequence(tree.Fallback("", compareModel.New("", nil, compareIf.Is("17 > 16")), age), b), "B?",
			sequence(tree.Fallback("", compareModel.New("", nil, compareIf.Is("17 > 18")), age), b), "Age?"},
		"another question's progress": {
			number("Pizzas?", "n", Tell("Ok"), b), "Pizzas? / > 20 / Ok / B?", number("Age?", "n", Tell("Ok"), b), "Age?"},
		"another question's misses and prompts": {
			number("Pizzas?", "n"), "Pizzas? / > x / Pizzas? / > x / Pizzas? / > x / Pizzas?",
			Question("", &QuestionOptions{Prompts: []string{"Age?", "Years?"}}, on(Number("n"))), "Age? / > x / Years?"},
		"another question's answer": {
			sequence(number("Pizzas?", "n"), b), "Pizzas? / > 20 / B?",
			sequence(tree.Fallback("", Compare("(context.n ?? 0) >= 18"), age), b), "Age?"},
		"another question's spare value": {
			sequence(ask("Where?", on(OneOf("city", "Oslo"))), b, number("Seats?", "n")), "Where? / > Oslo, 20 seats / B?",
			sequence(ask("Where?", on(OneOf("city", "Oslo"))), b, number("Age?", "n")), "B? / > x / Age?"},
	} {
		t.Run(name, func(t *testing.T) { resumed(t, test...) })
	}
}

func TestAfterAnyEditEachQuestionIsAskedUnlessItAndAllBeforeItWere(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	form := func(prompts []string) tree.Node {
		var questions []tree.Node
		for _, prompt := range prompts {
			questions = append(questions, unnamed(prompt))
		}
		return sequence(questions...)
	}
	for range 60 {
		var before []string
		for range 5 {
			before = append(before, fmt.Sprint("Q", random.IntN(4)))
		}
		after, i, j := slices.Clone(before), random.IntN(5), random.IntN(5)
		switch random.IntN(3) {
		case 0:
			after = slices.Insert(after, i, fmt.Sprint("Q", random.IntN(6)))
		case 1:
			after = slices.Delete(after, i, i+1)
		default:
			after[i], after[j] = after[j], after[i]
		}
		answered, same := random.IntN(4), 0
		for same < answered && before[same] == after[same] {
			same++
		}
		resumed(t, form(before), strings.Join(before[:answered+1], " / > x / "),
			form(after), strings.Join(after[same:], " / > x / ")+" / > x / (end)")
	}
}

// together runs all of its children at once, last first, and remembers which have ended.
type together struct{ ended map[*tree.Place]bool }

func (c *together) Tick(place *tree.Place) (tree.Status, error) {
	if place.Status() != tree.Running {
		c.ended = map[*tree.Place]bool{}
	}
	for _, child := range slices.Backward(place.Children()) {
		if c.ended[child] {
			continue
		}
		status, err := child.Tick()
		if err != nil {
			return tree.Idle, err
		}
		if status != tree.Running {
			c.ended[child] = true
		}
	}
	if len(c.ended) == len(place.Children()) {
		return tree.Success, nil
	}
	return tree.Running, nil
}

func (*together) Halt(*tree.Place) {}

func TestAnyControlResumesWhateverItIsCalled(t *testing.T) {
	runs := 0
	act := tree.Action("act", func(*tree.Place) (tree.Status, error) { runs++; return tree.Success, nil })
	own := tree.Define("Together", "", func() tree.Behavior { return &together{} }, act, sequence(unnamed("A?"), unnamed("B?")), act)
	resumed(t, own, "A? / > x / B?", own, "B?", own, "B? / > x / (end)")
	if runs != 2 {
		t.Errorf("two actions ran %d times", runs)
	}

	// In its second run, what the later children gave in the first does not count.
	loop := tree.Repeat("", 2, (&tree.Model{ID: "ParallelParking"}).Label("", sequence(unnamed("A?"), unnamed("B?"))))
	resumed(t, loop, "A? / > x / B? / > x / A?", loop, "A? / > x / B? / > x / (end)")
}

func TestCountersAndLoopsGoOnFromWhereTheyWere(t *testing.T) {
	pin := tree.Fallback("", tree.Retry("", 3, unnamed("PIN?", tree.AlwaysFailure(""))), Tell("Locked."))
	resumed(t, pin, "PIN? / > 1 / PIN?", pin, "PIN? / > 2 / PIN?", pin, "PIN? / > 3 / Locked. / (end)")

	rooms := func(names ...string) tree.Node {
		return tree.Loop("", names, tree.NewKey[string]("room", ""), tree.Success, sequence(unnamed("{{ volatile.room }}?"), unnamed("Sure?")))
	}
	list := tree.NewKey[[]string]("list", "")
	fromBoard := func(names ...string) tree.Node {
		loop := tree.Loop("", list, tree.NewKey[string]("room", ""), tree.Success, rooms().Children()[0])
		return loop.Setup(func(place *tree.Place) error { list.Set(place.Board(), names); return nil })
	}
	const start = "hall? / > x / Sure? / > x / lab? / > x / Sure?"
	resumed(t, rooms("hall", "lab"), start, rooms("hall", "lab"), "Sure? / > x / (end)")
	resumed(t, fromBoard("hall", "lab"), start, fromBoard("dock", "lab"), "dock? / > x / Sure? / > x / lab?")

	remembering := tree.Retry("", 3, tree.SequenceWithMemory("", unnamed("A?"), unnamed("B?", Compare("message.text == 'yes'"))))
	resumed(t, remembering, "A? / > x / B? / > no / B?", remembering, "B? / > yes / (end)")
}

func TestWhatWasSavedWaitsUntilItIsReached(t *testing.T) {
	root := tree.Delay("", 10*time.Millisecond, sequence(Tell("Paid."), unnamed("A?"), unnamed("B?")))
	resumed(t, root, "Paid. / A? / > x / B?", root, "B? / > x / (end)")
}

func TestAGuardIsLookedAtAgainAfterARestart(t *testing.T) {
	guarded := func(safe bool) tree.Node {
		guard := tree.Condition("safe", func(*tree.Place) bool { return safe })
		return tree.Fallback("", tree.ReactiveSequence("", guard, sequence(unnamed("A?"), unnamed("B?"))), Tell("Unsafe."))
	}
	resumed(t, guarded(true), "A? / > x / B?", guarded(true), "B?", guarded(false), "Unsafe. / (end)")
}

// FuzzSavedPosition starts from every state that a form goes through. Any may be refused,
// and none may panic.
func FuzzSavedPosition(f *testing.F) {
	root := tree.Repeat("", 2, sequence(Tell("Hi"), trip(OnChange(unnamed("Sure?")))))
	converse := func(store Store) error {
		history, err := OpenHistory(context.Background(), &HistoryOptions{Store: store})
		if err != nil {
			return nil
		}
		lines := make(chan string, 8)
		for _, line := range []string{"Paris", "NYC", "yes", "2", "first", "Paris"} {
			lines <- line
		}
		close(lines)
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		_, err = tree.New(Conversation("", Channel{Lines: lines, OnNotice: func(string) {}}, &Options{History: history}, root), nil).Run(ctx, time.Millisecond)
		return err
	}
	store := &recorder{}
	if err := converse(store); err != nil {
		f.Fatal(err)
	}
	for _, record := range store.all {
		f.Add(record.State)
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		synctest.Test(t, func(t *testing.T) {
			if err := converse(&shelf{Record{State: state}}); strings.Contains(fmt.Sprint(err), "panic") {
				t.Error(err)
			}
		})
	})
}

func TestAChangedPropertyPassesNoQuestion(t *testing.T) {
	root := sequence(tree.Fallback("", Compare("!tree.check"), unnamed("Over 18?")), unnamed("Else?"))
	store := &shelf{}
	play(t, &Options{History: open(t, HistoryOptions{Store: store}), Properties: map[string]any{"check": false}}, root, "Else?")
	play(t, &Options{History: open(t, HistoryOptions{Store: store}), Properties: map[string]any{"check": true}}, root, "Over 18?")
}
