package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// scripted is both models and the voice. It replies with the line that it got,
// and its token limit cuts any line that ends in a dash.
type scripted struct {
	questions, said []string
	prompts         [][]sapwood.Message
	failure         error // of the next generation
}

func (s *scripted) Choose(_ context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	question := request.Prompt.Messages[0].Content
	s.questions = append(s.questions, question)
	if strings.Contains(question, "See you") {
		return sapwood.Choice{Text: request.Completions[0]}, nil
	}
	return sapwood.Choice{Index: 1, Text: request.Completions[1]}, nil
}

func (s *scripted) Generate(_ context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	messages, err := request.Prompt.Messages, s.failure
	s.prompts, s.failure = append(s.prompts, messages), nil
	reply := sapwood.Reply{Text: "Well. " + messages[len(messages)-1].Content, Finish: sapwood.FinishEnd}
	if strings.HasSuffix(reply.Text, "-") {
		reply.Finish = sapwood.FinishLength
	}
	return reply, err
}

func (s *scripted) Speak(_ context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	s.said = append(s.said, request.Text)
	return sapwood.Speech{Text: request.Text}, nil
}

func (s *scripted) hears(typed ...string) *tree.Tree {
	lines := make(chan string, len(typed))
	readLines(strings.NewReader(strings.Join(typed, "\n")), lines)
	return newTree(s, s, s, lines, &strings.Builder{})
}

func TestTreeHasTheTutorialsShape(t *testing.T) {
	const want = `Fallback "converse"
├─ Sequence "goodbye_test"
│  ├─ CompletionCondition "farewell_classifier"
│  ├─ Action "say_goodbye"
│  └─ Speak "speech_node"
└─ Fallback "conversation_turn"
   ├─ Sequence "speech_seq"
   │  ├─ Condition "more_to_say"
   │  └─ Speak "speech_node"
   ├─ Sequence "thought_seq"
   │  ├─ Condition "time_to_think"
   │  ├─ Generate "chat_node"
   │  └─ SplitSentences "sentence_splitter"
   └─ Background "get_text_input"`
	if got := new(scripted).hears().String(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestEachLineIsCheckedOnceAndAnsweredUntilAFarewell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{}
		if err := converse(t.Context(), s.hears("Hi.", "", "Hi.", "It is 3.5 vo-", `"See you"`, "unheard")); err != nil {
			t.Fatal(err)
		}
		if want := []string{"Well.\nHi.", "Well.\nHi.", "Well.", "Goodbye!"}; !slices.Equal(s.said, want) {
			t.Errorf("said %q", s.said)
		}
		if len(s.questions) != 4 || s.questions[3] != `The last thing the human said was "\"See you\"". Is the user saying Goodbye?` {
			t.Errorf("asked %q", s.questions)
		}
	})
}

func TestFailedGenerationSaysNothingAndKeepsItsLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("broken")
		s := &scripted{failure: broken}
		chat := s.hears("Hi.")
		if err := converse(t.Context(), chat); !errors.Is(err, broken) || len(s.said) > 0 {
			t.Fatalf("got %v, and said %q", err, s.said)
		}
		if err := converse(t.Context(), chat); err != nil || !slices.Equal(s.said, []string{"Well.\nHi."}) {
			t.Errorf("got %v, and said %q", err, s.said)
		}
	})
}

func TestHistoryStaysBoundedAndAlternates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{}
		if err := converse(t.Context(), s.hears(slices.Repeat([]string{"Hi."}, 40)...)); err != nil || len(s.prompts) != 40 {
			t.Fatalf("got %v after %d replies", err, len(s.prompts))
		}
		for _, messages := range s.prompts {
			for i, message := range messages {
				if i > mostMessages || (message.Role == sapwood.User) != (i%2 == 0) {
					t.Fatalf("message %d of %v", i, messages)
				}
			}
		}
	})
}
