package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

var (
	written = tree.NewKey[string]("written", "")
	queue   = tree.NewKey[[]string]("queue", "")
)

func TestGenerateRunsItsProcessors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		number := tree.NewKey[int]("number", "")
		bt := tree.New(Generate("spell", &parrot{}, Generation[int, []string]{
			Input: number,
			Request: func(n int) sapwood.GenerateRequest {
				return sapwood.GenerateRequest{Prompt: sapwood.Chat(sapwood.Message{Content: fmt.Sprint(n + 1)})}
			},
			Output: queue,
			Result: func(n int, reply sapwood.Reply) []string { return []string{fmt.Sprint(n), reply.Text} },
		}), nil)
		mustRun(t, bt, tree.Failure)
		number.Set(bt.Board(), 4)
		mustRun(t, bt, tree.Success)
		if got := queue.Get(bt.Board()); !slices.Equal(got, []string{"4", "Re: 5"}) {
			t.Errorf("wrote %q", got)
		}
	})
}

func TestFailedOrHaltedGenerationWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bt := tree.New(Generate("reply", &parrot{failing: 1}, Generation[string, string]{Input: sensed, Output: written}), nil)
		sensed.Set(bt.Board(), "old")
		if _, err := bt.Run(t.Context(), period); !errors.Is(err, errBroken) {
			t.Fatalf("got %v", err)
		}
		tick(t, bt)
		time.Sleep(time.Second) // the reply is done, and not collected
		if err := bt.Halt(); err != nil {
			t.Fatal(err)
		}
		sensed.Set(bt.Board(), "new")
		mustRun(t, bt, tree.Success)
		if text, writes := written.Read(bt.Board()); text != "Re: new" || writes != 1 {
			t.Errorf("wrote %q, in %d writes", text, writes)
		}
	})
}

func TestIncompleteNodesSayWhatTheyLack(t *testing.T) {
	for want, node := range map[string]tree.Node{
		"Condition needs the port input": CompletionCondition("n", &judge{}, Question[string]{}),
		"no completions":                 CompletionCondition("n", &judge{}, Question[string]{Input: sensed}),
		"Generate needs the port input":  Generate("n", &parrot{}, Generation[string, string]{}),
		"set Request":                    Generate("n", &parrot{}, Generation[[]string, string]{Input: queue}),
		"set Result":                     Generate("n", &parrot{}, Generation[string, int]{Input: sensed}),
	} {
		synctest.Test(t, func(t *testing.T) {
			bt := tree.New(node, nil)
			sensed.Set(bt.Board(), "text")
			queue.Set(bt.Board(), nil)
			if _, err := bt.Run(t.Context(), period); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestEverySentenceOfShortTextsIsSpokenOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said record[string]
		speaker := voice(said.add)
		bt := tree.New(tree.Sequence("root", SplitSentences("split", queue), Speak("speak", speaker, queue), Say(speaker, "Done.")), nil)
		queue.Set(bt.Board(), []string{"Hi. It is 3.5 volts", "Go!"})
		mustRun(t, bt, tree.Success)
		mustRun(t, bt, tree.Failure)
		if want := []string{"Hi.\nIt is 3.5 volts\nGo!", "Done."}; !slices.Equal(said.all(), want) {
			t.Errorf("said %q", said.all())
		}
	})
}

func TestTextThatFailedToPlayIsNotTriedAgain(t *testing.T) {
	broken := speakerFunc(func(context.Context, sapwood.SpeakRequest) (sapwood.Speech, error) {
		return sapwood.Speech{}, errBroken
	})
	bt := tree.New(Speak("speak", broken, queue), nil)
	queue.Set(bt.Board(), []string{"Hi."})
	if _, err := bt.Run(t.Context(), period); !errors.Is(err, errBroken) {
		t.Fatalf("got %v", err)
	}
	mustRun(t, bt, tree.Failure)
}
