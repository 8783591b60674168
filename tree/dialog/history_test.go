package dialog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

type generator func(context.Context, sapwood.GenerateRequest) (sapwood.Reply, error)

func (g generator) Generate(ctx context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
	return g(ctx, r)
}

// A shelf is a store in memory.
type shelf struct{ record Record }

func (s *shelf) Load(context.Context) (Record, error)   { return s.record, nil }
func (s *shelf) Save(_ context.Context, r Record) error { s.record = r; return nil }

func open(t *testing.T, options HistoryOptions) *History {
	h, err := OpenHistory(t.Context(), &options)
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

func addTurn(t *testing.T, h *History, n int) {
	must(t, h.Add(t.Context(), sapwood.Message{Role: sapwood.User, Content: fmt.Sprint("q", n)}, sapwood.Message{Role: sapwood.Assistant, Content: fmt.Sprint("a", n)}))
}

func TestPlainWindowedAndSummarisedHistories(t *testing.T) {
	model := &fake{replies: []string{"S1", "S2"}}
	for want, options := range map[string]HistoryOptions{
		"[{user q1} {assistant a1} {user q2}":                                                      {},
		"[{user q6} {assistant a6} {user q7} {assistant a7}]":                                      {Window: 2},
		"[{system The conversation so far: S2} {user q6} {assistant a6} {user q7} {assistant a7}]": {Summarizer: model, Prompt: "Sum up."},
	} {
		h := open(t, options)
		for n := 1; n <= 7; n++ {
			addTurn(t, h, n)
			must(t, h.Wait(t.Context()))
		}
		wantIn(t, h.Load(), want)
		if must(t, h.Clear(t.Context())); len(h.Load()) > 0 {
			t.Errorf("cleared, it has %v", h.Load())
		}
	}
	wantIn(t, model.prompts[1], `Earlier notes: "S1"`, `User: "q4"`, `Assistant: "a6"`, "Sum up.")
}

func TestPromptStaysBoundedWhateverTheSummariserDoes(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for _, failure := range []error{nil, errors.New("down")} {
		h := open(t, HistoryOptions{Summarizer: generator(func(context.Context, sapwood.GenerateRequest) (sapwood.Reply, error) {
			return sapwood.Reply{Text: "S"}, failure
		})})
		for n := range 500 {
			if addTurn(t, h, n); len(h.Load()) > 52 {
				t.Fatalf("turn %d has %d messages", n, len(h.Load()))
			}
		}
	}
}

func TestASummaryHoldsNothingUpAndDoesNotOutliveAClear(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		h := open(t, HistoryOptions{Summarizer: generator(func(context.Context, sapwood.GenerateRequest) (sapwood.Reply, error) {
			<-release
			return sapwood.Reply{Text: "S"}, nil
		})})
		for n := range 5 {
			addTurn(t, h, n)
		}
		must(t, h.Clear(t.Context()))
		addTurn(t, h, 9)
		close(release)
		if must(t, h.Wait(t.Context())); fmt.Sprint(h.Load()) != "[{user q9} {assistant a9}]" {
			t.Errorf("it has %v", h.Load())
		}
	})
}

func TestAFormResumesWhereItWasAndRepeatsNothing(t *testing.T) {
	store, drives := &shelf{}, 0
	drive := tree.Action("drive", func(*tree.Place) (tree.Status, error) { drives++; return tree.Success, nil })
	confirm := OnChange(ask("Sure?", intent("yes"), intent("no", tree.AlwaysFailure(""))))
	root := tree.AsyncSequence("", Tell("Welcome."), drive, SetField("volatile.key", "'hidden'"), SetField("global.n", "(global.n ?? 0) + 1"),
		trip(confirm, intent("weather", ask("Day?", Otherwise(Tell("Sunny."))))), Tell("Trip {{ global.n }}, {{ volatile.key ?? 'no key' }}."))
	for _, script := range []string{
		"Welcome. / Where? / > Paris, first class / Paris it is. / Seats?",
		"Seats? / > weather / Day?",
		"Day? / > today / Sunny. / Seats? / > NYC / Sure?",
		"Sure? / > yes / New York it is. / Seats?",
		"Seats? / > 2 / 2 first to New York / Trip 1, no key. / (end)",
		"Welcome. / Where? / > 1 first to Paris / * / * / Trip 2, hidden. / (end)",
	} {
		if play(t, &Options{History: open(t, HistoryOptions{Store: store})}, root, script); strings.Contains(string(store.record.State), "hidden") {
			t.Errorf("volatile memory was stored: %s", store.record.State)
		}
	}
	if drives != 2 {
		t.Errorf("two conversations drove %d times", drives)
	}
}

// A recorder keeps every record, each of which is where a crash could leave a conversation.
type recorder struct {
	shelf
	all []Record
}

func (r *recorder) Save(_ context.Context, record Record) error {
	r.all = append(r.all, record)
	return nil
}

func TestEverySaveResumesAfterWhatWasSaid(t *testing.T) {
	root, store := tree.Sequence("", Tell("A"), ask("B", Otherwise(tree.Sequence("", Tell("C"), Tell("D")))), Tell("E")), &recorder{}
	play(t, &Options{History: open(t, HistoryOptions{Store: store})}, root, "A / B / > x / C / D / E / (end)")
	rest := []string{"B", "B", "D / E / (end)", "E / (end)", "(end)", "A / B"}
	if len(store.all) != len(rest) {
		t.Fatalf("there were %d saves", len(store.all))
	}
	for i, record := range store.all {
		play(t, &Options{History: open(t, HistoryOptions{Store: &shelf{record}})}, root, rest[i])
	}
	play(t, &Options{History: open(t, HistoryOptions{Store: &shelf{store.all[1]}})}, ask("Another tree", Otherwise(End(""))), "Another tree / > x / (end)")
	newer := &Options{History: open(t, HistoryOptions{Store: &shelf{Record{State: []byte(`{"version": 3}`)}}})}
	wantIn(t, tryPlay(t, newer, root, "A"), "has version 3")
}

func TestAPlanResumesAtItsStep(t *testing.T) {
	root := Improvise("", Improvisation{}, Allow(Skill{Name: "pay"}, Tell("Paid.")),
		Allow(Skill{Name: "ask", Argument: []byte(`{"type": "integer"}`)}, ask("{{ message.argument + 1 }}?", intent("yes"))))
	model := &fake{replies: []string{`{"answer": [{"action": "pay"}, {"action": "ask", "argument": 6}, {"action": "pay"}]}`}}
	options, store := model.options(), &recorder{}
	options.History = open(t, HistoryOptions{Store: store})
	play(t, options, root, "Paid. / 7? / > yes / Paid. / (end)")
	for i, rest := range []string{"7? / > yes / Paid. / (end)", "7? / > yes / Paid. / (end)", "(end)"} {
		play(t, &Options{History: open(t, HistoryOptions{Store: &shelf{store.all[i]}})}, root, rest)
	}
	options.History = open(t, HistoryOptions{Store: &shelf{store.all[0]}})
	model.replies = []string{`{"answer": [{"action": "pay"}]}`}
	play(t, options, Improvise("", Improvisation{}, root.Children()[0]), "Paid. / (end)") // a skill of the saved plan is gone
}

func TestANewTreeGoesOnAndRepeatsNoParallelBranch(t *testing.T) {
	options, posts := &Options{History: &History{}}, 0
	post := tree.Action("post", func(*tree.Place) (tree.Status, error) { posts++; return tree.Success, nil })
	root := tree.Parallel("", 2, 1, tree.Sequence("", ask("A", Otherwise(Tell("Noted"))), ask("B", Otherwise(End("")))), post)
	if play(t, options, root, "A / > a / Noted / B", "B / > b / (end)"); posts != 1 {
		t.Errorf("it posted %d times", posts)
	}
}

func TestAMessageTooLongToReadIsStillSummarised(t *testing.T) {
	h := open(t, HistoryOptions{Every: 1, Summarizer: generator(func(_ context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
		if len(flatten(r.Prompt)) > 1000 {
			return sapwood.Reply{}, &sapwood.ContextError{}
		}
		return sapwood.Reply{Text: " spoke."}, nil
	})})
	must(t, h.Add(t.Context(), sapwood.Message{Role: sapwood.User, Content: strings.Repeat("é", 50_000)}))
	must(t, h.Wait(t.Context()))
	wantIn(t, h.Load()[0], "so far: The user spoke.")
}

func TestANewConversationSkipsNothingForWhatTheLastOneHeard(t *testing.T) {
	root := tree.Sequence("", ask("Age?", on(Number("age"))), ask("Where?", on(OneOf("city", "Paris"))))
	play(t, &Options{History: &History{}}, root, "Age? / > 30 / Where? / > Paris, for 2 days / (end)", "Age?")
}

func TestAChangeOfMindResumesInATreeThatHasLostItsRoute(t *testing.T) {
	options, confirm := &Options{History: &History{}}, OnChange(ask("Sure?", intent("yes")))
	play(t, options, ask("Age?", on(Number("age"), ask("Well?", intent("bye"))), confirm), "Age? / > 15 / Well? / > 16 / Sure?")
	play(t, options, ask("Age?", on(Number("years")), confirm), "Age? / > 16 / (end)")
}
