package agent

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

// A notebook is a Memory with nothing more than the interface asks.
type notebook struct{ record[sapwood.Message] }

func (n *notebook) Load() []sapwood.Message { return n.all() }

func (n *notebook) Add(_ context.Context, messages ...sapwood.Message) error {
	for _, m := range messages {
		n.add(m)
	}
	return nil
}

// A clerk is a parrot whose summary is the facts that it was shown, as one word.
type clerk struct {
	parrot
	summaries int
	down      bool
}

var fact = regexp.MustCompile(`fact\d+;`)

func (c *clerk) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	task := lastMessage(request.Prompt)
	if !strings.Contains(task, "Summarise") {
		return c.parrot.Generate(ctx, request)
	}
	if c.down {
		return sapwood.Reply{}, errBroken
	}
	c.summaries++
	facts := ""
	for _, found := range fact.FindAllString(task, -1) {
		if !strings.Contains(facts, found) {
			facts += found
		}
	}
	return sapwood.Reply{Text: " " + facts}, nil
}

// lastPrompt returns that of the last reply.
func (c *clerk) lastPrompt() string { return fmt.Sprint(c.all()[len(c.all())-1].Prompt.Messages) }

func facts(from, to int) (lines []string) {
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprintf("note fact%d;", n))
	}
	return lines
}

func chatWith(t *testing.T, model sapwood.Generator, options *ChatOptions, board *tree.Blackboard, lines ...string) {
	t.Helper()
	input := make(chan string, len(lines))
	for _, line := range lines {
		input <- line
	}
	close(input)
	mustRun(t, tree.New(Chat(model, &judge{}, input, options), &tree.Options{Board: board}), tree.Success)
}

func TestOnlyWhatNoLongerFitsIsSummarised(t *testing.T) {
	for _, memory := range []Memory{nil, &dialog.History{}} {
		synctest.Test(t, func(t *testing.T) {
			model, board, options := &clerk{parrot: parrot{limit: 200}}, &tree.Blackboard{}, &ChatOptions{System: "Be brief.", Memory: memory}
			chatWith(t, model, options, board, facts(0, 30)...) // 50 are reserved, and a turn takes 5
			if model.summaries > 0 || len(historyKey.Get(board)) != 60 {
				t.Fatalf("what fitted got %d summaries", model.summaries)
			}
			chatWith(t, model, options, board, strings.Repeat("verbose ", 200))
			if model.summaries > 0 {
				t.Fatal("a line that cannot fit cost the history its words")
			}
			chatWith(t, model, options, board, facts(30, 100)...)
			for n := range 100 {
				if !strings.Contains(model.lastPrompt(), fmt.Sprintf("fact%d;", n)) {
					t.Fatalf("fact %d is not in %s", n, model.lastPrompt())
				}
			}
			if kept := len(historyKey.Get(board)) / 2; kept < 20 || model.summaries > 12 {
				t.Errorf("%d turns are word for word, after %d summaries", kept, model.summaries)
			}
		})
	}
}

func TestAFailedSummaryIsReportedAndCostsTheMemoryNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var notices record[string]
		model, memory := &clerk{parrot: parrot{limit: 200}, down: true}, &dialog.History{}
		chatWith(t, model, &ChatOptions{System: "Be brief.", Memory: memory, OnNotice: notices.add}, nil, facts(0, 35)...)
		if got := fmt.Sprint(notices.all()); !strings.Contains(got, "could not be summarised: broken") || len(memory.Load()) != 70 {
			t.Errorf("the memory has %d messages, and the notices are %s", len(memory.Load()), got)
		}
	})
}

func TestASummaryGoesWithTheHistoryThatItIsOf(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, board := &clerk{parrot: parrot{limit: 200}}, &tree.Blackboard{}
		chatWith(t, model, nil, board, facts(0, 40)...)
		historyKey.Set(board, nil)
		chatWith(t, model, nil, board, "I am someone else")
		if model.summaries == 0 || strings.Contains(model.lastPrompt(), "fact") {
			t.Errorf("after %d summaries, the next person's prompt is %s", model.summaries, model.lastPrompt())
		}
	})
}

func TestTurnsThatAProgramAddsPushNoneOutOfThePrompt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, board, memory := &clerk{}, &tree.Blackboard{}, &notebook{}
		chatWith(t, model, &ChatOptions{Memory: memory}, board, "fact1;")
		_ = memory.Add(t.Context(), sapwood.Message{Role: sapwood.User, Content: "fact2;"}, sapwood.Message{Role: sapwood.Assistant, Content: "Noted."})
		chatWith(t, model, &ChatOptions{Memory: memory}, board, "Well?")
		if !strings.Contains(model.lastPrompt(), "fact1;") {
			t.Errorf("the prompt is %s", model.lastPrompt())
		}
	})
}

func TestAVoiceChatSummarisesToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, speaker := &clerk{parrot: parrot{limit: 60}}, &person{}
		for _, line := range append(facts(0, 15), "FIRST") {
			speaker.remarks = append(speaker.remarks, remark{line, longTime})
		}
		options := &VoiceChatOptions{ChatOptions: ChatOptions{System: "Be brief."}}
		mustRun(t, tree.New(VoiceChat(model, &judge{}, speaker, speaker, options), nil), tree.Success)
		if model.summaries == 0 || !strings.Contains(model.lastPrompt(), "fact0;") {
			t.Errorf("after %d summaries, the prompt is %s", model.summaries, model.lastPrompt())
		}
	})
}

func TestTwoChatsOnOneBlackboardAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		chat := Chat(&parrot{}, &judge{}, make(chan string), nil)
		ctx, cancel := context.WithTimeout(t.Context(), longTime)
		defer cancel()
		_, err := tree.New(tree.Parallel("", 2, 1, chat, chat), nil).Run(ctx, period)
		if !strings.Contains(fmt.Sprint(err), "same blackboard") {
			t.Errorf("got %v", err)
		}
	})
}
