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

// A session is a chat between scripted models and piped lines.
type session struct {
	model      parrot
	classifier judge
	options    ChatOptions
	tree       *tree.Tree

	replies, notices, said record[string]
}

func newSession() *session {
	s := &session{}
	s.options = ChatOptions{System: "Be brief.", Speaker: voice(s.said.add), OnReply: s.replies.add, OnNotice: s.notices.add}
	return s
}

// pipe returns the lines that the chat has yet to take.
func (s *session) pipe(lines ...string) <-chan string {
	input := make(chan string, len(lines))
	for _, line := range lines {
		input <- line
	}
	close(input)
	s.tree = tree.New(Chat(&s.model, &s.classifier, input, &s.options), nil)
	return input
}

func (s *session) talk(t *testing.T, lines ...string) {
	t.Helper()
	s.pipe(lines...)
	mustRun(t, s.tree, tree.Success)
}

// history checks that the roles alternate, and returns the contents.
func (s *session) history(t *testing.T) (contents []string) {
	t.Helper()
	for i, message := range historyKey.Get(s.tree.Board()) {
		if message.Role != []sapwood.Role{sapwood.User, sapwood.Assistant}[i%2] {
			t.Errorf("message %d is %+v", i, message)
		}
		contents = append(contents, message.Content)
	}
	return contents
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\ngot  %q\nwant %q", what, got, want)
	}
}

func (s *session) expectOneNotice(t *testing.T, part string) {
	t.Helper()
	if notices := s.notices.all(); len(notices) != 1 || !strings.Contains(notices[0], part) {
		t.Errorf("got the notices %q, want one with %q", notices, part)
	}
}

func TestEachLineIsCheckedOnceAndAnsweredInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession()
		s.talk(t, "\ufeffone\r", "", " \t", "two", "two", "assistant: three")
		expect(t, "history", s.history(t), "one", "Re: one", "two", "Re: two", "two", "Re: two", "assistant: three", "Re: assistant: three")
		if checks := len(s.classifier.all()); checks != 4 {
			t.Errorf("%d farewell checks", checks)
		}
		expect(t, "notices", s.notices.all())
	})
}

func TestNoInputAsksNoModelAndNilOptionsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, classifier, lines := &parrot{}, &judge{}, make(chan string)
		bt := tree.New(Chat(model, classifier, lines, nil), nil)
		for range 50 {
			if status := tick(t, bt); status != tree.Running || len(model.all())+len(classifier.all()) > 0 {
				t.Fatalf("an idle chat is %v, or asked a model", status)
			}
		}
		go func() {
			lines <- "hi"
			close(lines)
		}()
		mustRun(t, bt, tree.Success)
		request := model.all()[0]
		if request.Prompt.Messages[0].Role != sapwood.System || request.Reserve != request.MaxTokens || request.Prompt.ControlTokens {
			t.Errorf("sent %+v", request)
		}
	})
}

func TestFarewellEndsTheChatAndAnotherCanFollow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession()
		s.options.Goodbye = "So long."
		left := s.pipe("FIRST", "back again")
		mustRun(t, s.tree, tree.Success)
		expect(t, "said", s.said.all(), "So long.\n")
		if len(left) != 1 || len(s.model.all()) != 0 {
			t.Error("the chat went on after the farewell")
		}
		mustRun(t, s.tree, tree.Success)
		expect(t, "replies", s.replies.all(), "So long.", "Re: back again")
	})
}

func TestFirstSentencePlaysWhileTheSecondIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events record[string]
		s, began := newSession(), time.Now()
		s.options.Speaker = voice(func(text string) { events.add("say " + text) })
		s.options.OnReady = func() { events.add(fmt.Sprintf("ready at %ds", time.Since(began)/time.Second)) }
		s.options.OnText = func(piece string) {
			synctest.Wait()
			events.add(piece)
		}
		s.options.OnReply = func(string) { events.add("end") }
		s.talk(t, "One. Two three.")
		expect(t, "events", events.all(),
			"ready at 0s", "Re:", " One.", "say Re: One.\n", " Two", " three.", "end", "say Two three.\n", "ready at 2s")
	})
}

func TestCutReplyKeepsOnlyWholeSentences(t *testing.T) {
	long := strings.Repeat("wordy", 40) // two of them are past what the splitter holds
	for _, test := range []struct{ line, kept string }{
		{"One. Two three four five.", "Re: One."},
		{"One.\n\nTwo. Three. Four. Five.", "Re: One.\n\nTwo. Three. Four."},
		{"One. Ask Dr. Lee.", "Re: One."},
		{"One. Try 3. 5", "Re: One."},
		{"list\n- a\n- b c d", "Re: list\n- a"},
		{"One. " + long + " " + long + " end.", "Re: One."},
		{"a b c d e", "Re: a b c…"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newSession()
			s.options.Adjust = func(request *sapwood.GenerateRequest) { request.MaxTokens = 4 }
			s.talk(t, test.line)
			expect(t, "replies", s.replies.all(), test.kept)
			spoken := strings.Fields(test.kept)
			if strings.HasSuffix(test.kept, "…") { // half a sentence is remembered, and not said
				spoken = nil
			}
			expect(t, "said", strings.Fields(strings.Join(s.said.all(), "")), spoken...)
			expect(t, "history", s.history(t), test.line, test.kept)
			s.expectOneNotice(t, "sentence")
		})
	}
}

func TestFailedVoiceIsReportedOnceAndTheChatGoesOn(t *testing.T) {
	for _, fail := range []func() error{func() error { return errBroken }, func() error { panic(errBroken) }} {
		synctest.Test(t, func(t *testing.T) {
			s, calls := newSession(), 0
			s.options.Speaker = speakerFunc(func(context.Context, sapwood.SpeakRequest) (sapwood.Speech, error) {
				calls++
				return sapwood.Speech{}, fail()
			})
			many := strings.Repeat("Go.\n", 2048) + "Stop."
			s.talk(t, many, "two", "FIRST")
			expect(t, "replies", s.replies.all(), "Re: "+many, "Re: two", "Goodbye!")
			s.expectOneNotice(t, "broken")
			if calls != 1 {
				t.Errorf("the voice was tried %d times", calls)
			}
		})
	}
}

func TestFailedGenerationKeepsItsLineForTheNextRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession()
		s.model.failing = 1
		s.pipe("one", "two")
		if _, err := s.tree.Run(t.Context(), period); !errors.Is(err, errBroken) {
			t.Fatalf("got %v", err)
		}
		expect(t, "history after the error", s.history(t))
		expect(t, "said after the error", s.said.all())
		mustRun(t, s.tree, tree.Success)
		expect(t, "history", s.history(t), "one", "Re: one", "two", "Re: two")
	})
}

func TestFailedClassifierIsAnError(t *testing.T) {
	s := newSession()
	s.classifier.fail = func(string) error { return errBroken }
	s.pipe("one")
	if _, err := s.tree.Run(t.Context(), period); fmt.Sprint(err) != "chat/turn/converse/goodbye/farewell: broken" {
		t.Errorf("got %v", err)
	}
}

func TestHaltAtAnyMomentStopsAtOnceAndLosesNoLine(t *testing.T) {
	for after := period / 2; after < 3*time.Second; after += period {
		synctest.Test(t, func(t *testing.T) {
			s, began := newSession(), time.Now()
			s.pipe("One. Two.", "three")
			ctx, cancel := context.WithTimeout(t.Context(), after)
			defer cancel()
			if _, err := s.tree.Run(ctx, period); !errors.Is(err, context.DeadlineExceeded) || time.Since(began) != after {
				t.Fatalf("got %v after %v, want a stop after %v", err, time.Since(began), after)
			}
			mustRun(t, s.tree, tree.Success)
			expect(t, "history", s.history(t), "One. Two.", "Re: One. Two.", "three", "Re: three")
			expect(t, "notices", s.notices.all())
		})
	}
}

func TestAMemoryThatCannotSummariseLosesWholeTurnsRarelyAndSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession()
		s.options.Memory = &notebook{}
		s.model.limit = 200 // 50 are reserved, and a turn takes 5
		var lines []string
		for i := range 100 {
			lines = append(lines, fmt.Sprint("line ", i))
		}
		s.talk(t, lines...)
		drops, previous := 0, s.model.all()[0].Prompt.Messages
		probe := func(request sapwood.GenerateRequest) bool { return request.MaxTokens == 1 }
		for i, request := range slices.DeleteFunc(s.model.all(), probe) {
			messages := request.Prompt.Messages
			first := i - (len(messages)-2)/2
			if messages[0].Content != "Be brief." || messages[1].Content != lines[first] || lastMessage(request.Prompt) != lines[i] {
				t.Fatalf("request %d is %v", i, messages)
			}
			if messages[1] != previous[1] {
				drops++
			}
			previous = messages
		}
		if notices := s.notices.all(); drops != 5 || len(notices) != drops || !strings.Contains(notices[0], "oldest 16 of its 30 turns") {
			t.Errorf("%d drops, with the notices %q", drops, notices)
		}
	})
}

func TestLineTooLongGetsANoticeAndCostsNoHistory(t *testing.T) {
	for limit, notice := range map[int]string{100: "too long to answer", 1000: "too long to check for a farewell"} {
		synctest.Test(t, func(t *testing.T) {
			s, long := newSession(), strings.Repeat("verbose ", 200)
			s.model.limit = limit
			s.classifier.fail = func(last string) error {
				if strings.Contains(last, "verbose") {
					return fmt.Errorf("score: %w", &sapwood.ContextError{Tokens: 200, Limit: 100})
				}
				return nil
			}
			s.talk(t, "one", long, "two")
			history := slices.DeleteFunc(s.history(t), func(text string) bool { return limit == 1000 && strings.Contains(text, "verbose") })
			expect(t, "history", history, "one", "Re: one", "two", "Re: two")
			s.expectOneNotice(t, notice)
		})
	}
}
