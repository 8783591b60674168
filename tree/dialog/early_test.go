package dialog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
)

// A stage is a person, a model and a voice, and notes all that happens in the world. The
// model takes half a second to write, and the voice as long to prepare each phrase and a
// second to play it.
type stage struct {
	turns chan sapwood.Turn
	audio sapwood.Audio // of the person's present turn

	mutex     sync.Mutex
	events    []string
	generated []string
	firstNote time.Time // of the last thing that was played
}

func (s *stage) note(format string, values ...any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.events = append(s.events, fmt.Sprintf(format, values...))
}

// take returns the events since it was last called.
func (s *stage) take() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	events := strings.Join(s.events, "; ")
	s.events = nil
	return events
}

// say speaks, and then pauses.
func (s *stage) say(words string, pause time.Duration) {
	s.turns <- sapwood.Turn{Stage: sapwood.TurnSpeaking}
	time.Sleep(300 * time.Millisecond)
	for _, r := range " " + words {
		s.audio.Samples = append(s.audio.Samples, float32(r))
	}
	s.turns <- sapwood.Turn{Stage: sapwood.TurnPaused, Audio: s.audio}
	time.Sleep(pause)
}

func (s *stage) endTurn(silence time.Duration) {
	s.turns <- sapwood.Turn{Stage: sapwood.TurnEnded, Audio: s.audio}
	s.audio = sapwood.Audio{}
	time.Sleep(silence)
}

func (s *stage) Listen(ctx context.Context, report func(sapwood.Turn)) error {
	return (&room{turns: s.turns}).Listen(ctx, report)
}

func (s *stage) Transcribe(_ context.Context, request sapwood.TranscribeRequest) (heard sapwood.Transcript, _ error) {
	for _, sample := range request.Audio.Samples {
		heard.Text += string(rune(sample))
	}
	return heard, nil
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (s *stage) Speak(ctx context.Context, request sapwood.SpeakRequest) (said sapwood.Speech, _ error) {
	if err := sleep(ctx, 500*time.Millisecond); err != nil {
		return said, err
	}
	for line := range request.More {
		for played := 0; played < 100; {
			if !request.Hold.Load() {
				played++
				s.noteSound(played == 1, said.Text == "", line)
			}
			if err := sleep(ctx, 10*time.Millisecond); err != nil {
				return said, err
			}
		}
		said.Text = strings.TrimSpace(said.Text + "\n" + line)
	}
	return said, nil
}

func (s *stage) noteSound(startsPhrase, startsUtterance bool, line string) {
	if !startsPhrase {
		return
	}
	s.note("play %s", strings.TrimSpace(line))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if startsUtterance {
		s.firstNote = time.Now()
	}
}

func (s *stage) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	last := request.Prompt.Messages[len(request.Prompt.Messages)-1].Content
	s.mutex.Lock()
	s.generated = append(s.generated, last)
	s.mutex.Unlock()
	if err := sleep(ctx, 500*time.Millisecond); err != nil || request.Stream == nil {
		return sapwood.Reply{Text: "1"}, err
	}
	return sapwood.Reply{}, request.Stream(sapwood.Chunk{Text: "Noted."})
}

func (s *stage) Choose(context.Context, sapwood.ChooseRequest) (sapwood.Choice, error) {
	return sapwood.Choice{}, errors.ErrUnsupported
}

// Decide picks the first intent or tool, and the last option of any other question.
func (s *stage) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	first := func(_ string, question sapwood.Question) (string, float64) {
		if question.None == nil {
			return "", 1
		}
		return question.Answers()[0], 1
	}
	return stub.Decider(first).Decide(ctx, request)
}

func (s *stage) Load(context.Context) (Record, error) { return Record{}, nil }

func (s *stage) Save(_ context.Context, record Record) error {
	s.note("save %d", len(record.Messages))
	return nil
}

func (s *stage) RoundTrip(request *http.Request) (*http.Response, error) {
	s.note("request %s", request.URL.Path)
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

// perform runs a conversation while the person acts.
func perform(t *testing.T, build func(*stage) tree.Node, act func(*stage, *History)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{turns: make(chan sapwood.Turn)}
		history := open(t, HistoryOptions{Store: s})
		channel := Channel{
			Listener: s, Transcriber: s, Speaker: s, OnText: func(piece string) { s.note("show %s", piece) },
			OnHeard: func(line string) { s.note("heard %s", line) }, OnInterrupt: func(played string) { s.note("cut %s", played) },
		}
		root := Conversation("", channel, &Options{History: history, Generator: s, Chooser: s}, build(s))
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() {
			if _, err := tree.New(root, nil).Run(ctx, 5*time.Millisecond); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		})
		defer running.Wait()
		defer stop()
		time.Sleep(time.Second)
		s.take()
		act(s, history)
	})
}

func TestAnAnswerIsPreparedAtThePauseAndPlayedAsTheTurnEnds(t *testing.T) {
	for want, node := range map[string]tree.Node{
		"Noted.":       Reply("", nil),
		"Table 5, 1.":  Tell("Table {{ context.n }}, {{ local.said }}."),
		"Really five?": ask("Really {{ message.text }}?", Otherwise(End(""))),
	} {
		build := func(*stage) tree.Node { return Question("", nil, on(Number("n"), SetField("global.a", "1"), node)) }
		perform(t, build, func(s *stage, _ *History) {
			s.say("five", 2*time.Second)
			ended := time.Now()
			s.endTurn(3 * time.Second)
			wantIn(t, s.take(), "heard five", "show "+want)
			if wait := s.firstNote.Sub(ended); wait < 0 || wait > 30*time.Millisecond || len(s.generated) > 1 {
				t.Errorf("%q came %v after the turn, from the prompts %q", want, wait, s.generated)
			}
		})
	}
}

func TestAnEarlyAnswerDoesNothingAndIsTakenBack(t *testing.T) {
	for name, test := range map[string]struct {
		node func(*stage) tree.Node
		want string
	}{
		"words": {func(*stage) tree.Node { return Tell("{{ message.text }} {{ local.said }}") }, "play go home 1"},
		"reply": {func(*stage) tree.Node { return Reply("", nil) }, "play Noted."},
		"action": {func(s *stage) tree.Node {
			drive := tree.Condition("", func(*tree.Place) bool { s.note("drive"); return true })
			return sequence(drive, Tell("There."))
		}, "drive"},
		"hook": {func(s *stage) tree.Node {
			return Tell("Hi").Before(func(place *tree.Place) {
				if place.Status() != tree.Running {
					s.note("hook")
				}
			})
		}, "hook"},
		"request": {func(s *stage) tree.Node {
			return sequence(HTTPRequest("", Request{URL: "http://localhost/{{ message.text }}", Client: &http.Client{Transport: s}}), Tell("Sent."))
		}, "request /go home"},
		"tool": {func(s *stage) tree.Node {
			tool := NewTool("pay", "", func(context.Context, struct{}) (int, error) { s.note("pay"); return 0, nil })
			return Reply("", &ReplyOptions{Tools: []Tool{tool.ReadOnly()}})
		}, "pay"},
	} {
		for pause := 5 * time.Millisecond; pause < 2*time.Second; pause *= 3 {
			build := func(s *stage) tree.Node {
				onlooker := tree.Action("", func(place *tree.Place) (tree.Status, error) {
					text, err := Get(place, "message.text")
					if text == "go" {
						s.note("seen")
					}
					return tree.Running, err
				})
				return tree.Parallel("", 1, 1, Question("", nil, Otherwise(test.node(s))), onlooker)
			}
			perform(t, build, func(s *stage, history *History) {
				s.say("go", pause)
				s.say("home", pause)
				if early := s.take(); early != "" || len(history.Load()) > 0 {
					t.Fatalf("%s, before the end of the turn: %s, and the history is %v", name, early, history.Load())
				}
				s.endTurn(time.Minute)
				if got := s.take(); strings.Count(got, test.want) != 1 || history.Load()[0].Content != "go home" {
					t.Errorf("%s: got %s, and the history is %v", name, got, history.Load())
				}
			})
		}
	}
}

func TestAWrongGuessIsNeverSaid(t *testing.T) {
	build := func(*stage) tree.Node {
		return always(SetField("global.n", "(global.n ?? 0) + 1"), tree.IfThenElse("", Compare("global.n < 3"), Tell("Visit {{ global.n ?? 0 }}."), Tell("Enough.")))
	}
	perform(t, build, func(s *stage, history *History) {
		for range 3 {
			s.say("hi", 2*time.Second)
			s.endTurn(3 * time.Second)
		}
		played := slices.DeleteFunc(strings.Split(s.take(), "; "), func(event string) bool { return !strings.HasPrefix(event, "play") })
		if got := fmt.Sprint(played); got != "[play Visit 1. play Visit 2. play Enough.]" {
			t.Error(got)
		}
	})
}

func TestWordsStopTheVoiceAtTheirFirstPauseAndACoughDoesNot(t *testing.T) {
	for interjection, want := range map[string]string{
		"stop":    "[{user go} {assistant One.} {user stop}]",
		"(cough)": "[{user go} {assistant One. Two. Three.}]",
	} {
		build := func(*stage) tree.Node {
			return sequence(Question("", nil, Otherwise(Tell("One. Two. Three."))), Question("", nil, Otherwise(Silence("", time.Hour))))
		}
		perform(t, build, func(s *stage, history *History) {
			s.say("go", time.Second)
			s.endTurn(1500 * time.Millisecond)
			s.say(interjection, time.Second)
			if got := s.take(); strings.Contains(got, "Three.; cut") || strings.Contains(got, "cut One.") != (interjection == "stop") {
				t.Errorf("after %s: %s", interjection, got)
			}
			s.endTurn(time.Minute)
			if got := fmt.Sprint(history.Load()); got != want {
				t.Errorf("after %s, the history is %s", interjection, got)
			}
		})
	}
}

func TestAMessageArrivesWhileWorkRuns(t *testing.T) {
	build := func(s *stage) tree.Node {
		drive := tree.Sleep("", time.Hour).OnHalt(func(*tree.Place) { s.note("brake") })
		return tree.Parallel("", 1, 1, drive, Question("", nil, intent("stop")))
	}
	perform(t, build, func(s *stage, _ *History) {
		s.say("stop", 500*time.Millisecond)
		s.endTurn(15 * time.Millisecond)
		wantIn(t, s.take(), "brake")
	})
}
