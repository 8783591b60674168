package dialog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// errands returns a question whose drives take a time, and counts those that are halted.
func errands(drive time.Duration, halts *int) tree.Node {
	driving := tree.Sleep("", drive).OnHalt(func(*tree.Place) { *halts++ })
	return Question("", &QuestionOptions{Loop: true},
		on(OneOf("room", "lab", "hall"), Tell("To the {{ context.room }}."), driving, Tell("Arrived.")),
		intent("deliver", ask("To whom?", on(OneOf("who", "Bo"), Tell("To Bo."), driving))),
		On(Match{Intent: Intent{"stop", []string{"stop"}}, Preempt: true}, Tell("Stopped.")),
		OnUnsure(Tell("Did you mean it?")), Helper(Tell("Pardon?")),
	)
}

func stopper() *fake {
	return &fake{picks: map[string]string{"whoa": "stop", "er": "stop?", "rude": "yes"}}
}

func TestAStopHaltsTheRunningRoute(t *testing.T) {
	for _, script := range []string{
		"> lab / To the lab. / > Stop! / Stopped. / > hall / To the hall. / > stop / Stopped.",
		"> lab / To the lab. / > whoa there / Stopped. / > tuba / Pardon? / > hall / To the hall. / > er / Stopped.",
		"> deliver / To whom? / > Bo / To Bo. / > whoa / Stopped. / > lab / To the lab. / > tuba / > stop / Stopped.",
		"> deliver / To whom? / > stop / Stopped. / > Bo / Pardon? / > lab / To the lab. / > stop / Stopped. / > hall / To * / > stop / Stopped.",
	} {
		halts := 0
		if play(t, stopper().options(), errands(time.Hour, &halts), script); halts != 2 {
			t.Errorf("%s halted %d drives", script, halts)
		}
	}
}

func TestOtherMessagesWaitForTheRunningRoute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		halts := 0
		root := InputRail(Rail{Question: "Rude?", Refusal: "Hush."}, errands(time.Second, &halts))
		play(t, stopper().options(), root, "> lab / To the lab. / > hall / > whoa, rude / > tuba / Arrived. / To the hall. / Arrived. / Hush. / Pardon?")
		if halts > 0 {
			t.Errorf("%d drives were halted", halts)
		}
	})
}

func TestAStopNeedsOneTickAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		history, lines, halts := open(t, HistoryOptions{Store: &shelf{}}), make(chan string, 3), 0
		var notices []string
		channel := Channel{Lines: lines, OnNotice: func(text string) { notices = append(notices, text) }}
		bt := tree.New(Conversation("", channel, &Options{History: history}, errands(time.Hour, &halts)), nil)
		say := func(line string, ticks int) {
			must(t, history.Receive(t.Context(), line))
			lines <- line
			for range ticks {
				_, err := bt.Tick(t.Context())
				must(t, err)
				synctest.Wait()
			}
		}
		say("lab", 20)
		say("hall", 20)
		if say("stop", 1); halts != 1 {
			t.Errorf("%d drives were halted in the first tick", halts)
		}
		say("tuba", 20)
		must(t, bt.Halt())
		transcript, err := history.Transcript(t.Context())
		must(t, err)
		var said []string
		for _, m := range transcript {
			said = append(said, m.Content)
		}
		if got := fmt.Sprint(said, history.Waiting()); got != "[lab To the lab. hall stop Stopped. tuba Pardon?] []" {
			t.Errorf("the transcript and the waiting lines are %s", got)
		}
		wantIn(t, notices, `"hall" came before "stop"`)
	})
}

// A mouth is a microphone and a recogniser, whose sound is one sample for each byte.
type mouth chan string

func (m mouth) Listen(ctx context.Context, report func(sapwood.Turn)) error {
	for {
		select {
		case words := <-m:
			ended := sapwood.Turn{Stage: sapwood.TurnEnded}
			for _, letter := range []byte(words) {
				ended.Audio.Samples = append(ended.Audio.Samples, float32(letter))
			}
			report(sapwood.Turn{Stage: sapwood.TurnSpeaking})
			report(ended)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (mouth) Transcribe(_ context.Context, request sapwood.TranscribeRequest) (heard sapwood.Transcript, _ error) {
	for _, sample := range request.Audio.Samples {
		heard.Text += string(rune(sample))
	}
	return heard, nil
}

func TestASpokenStopPreempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		person, halts := make(mouth, 1), 0
		var said []string
		note := func(text string) { said = append(said, text) }
		channel := Channel{Listener: person, Transcriber: person, OnHeard: note, OnReply: note, OnNotice: func(string) {}}
		bt := tree.New(Conversation("", channel, stopper().options(), errands(time.Hour, &halts)), nil)
		for _, words := range []string{"lab", "hall", "whoa"} {
			person <- words
			for range 20 {
				_, err := bt.Tick(t.Context())
				must(t, err)
				synctest.Wait()
			}
		}
		must(t, errors.Join(bt.Halt(), bt.Wait(t.Context())))
		if got := fmt.Sprint(said); got != "[lab To the lab. hall whoa Stopped.]" || halts != 1 {
			t.Errorf("%d drives were halted, and the talk was %s", halts, got)
		}
	})
}

func TestAStopThatNamesAValueIsStillAStop(t *testing.T) {
	halts := 0
	play(t, stopper().options(), errands(time.Hour, &halts), "> lab / To the lab. / > whoa, wait in the hall / Stopped. / > whoa, the lab / Stopped.")
}

func TestAGuessIsEnoughForAStopUnderAnyThreshold(t *testing.T) {
	options := stopper().options()
	options.Threshold = 0.8
	root := Question("", &QuestionOptions{Loop: true},
		on(OneOf("room", "lab"), Tell("Off."), tree.Sleep("", time.Second), Tell("Arrived.")),
		On(Match{Intent: Intent{"stop", []string{"stop"}}, Preempt: true}, Tell("Stopped.")),
	)
	synctest.Test(t, func(t *testing.T) { play(t, options, root, "> lab / Off. / > er / Stopped. / > er / Stopped.") })
}

// A ponderer takes a second over each decision.
type ponderer struct{ *fake }

func (p ponderer) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	select {
	case <-time.After(time.Second):
		return p.fake.Decide(ctx, request)
	case <-ctx.Done():
		return sapwood.Decision{}, ctx.Err()
	}
}

func TestMoreWordsDoNotPutOffAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines, halts := make(chan string, 1), 0
		channel := Channel{Lines: lines, OnNotice: func(string) {}}
		bt := tree.New(Conversation("", channel, &Options{Chooser: ponderer{stopper()}}, errands(time.Hour, &halts)), nil)
		for _, line := range []string{"lab", "whoa", "hey", "look out", "mind the cat"} {
			lines <- line
			for range 15 {
				_, err := bt.Tick(t.Context())
				must(t, err)
				time.Sleep(20 * time.Millisecond)
			}
		}
		if halts != 1 {
			t.Errorf("%d drives were halted, 1.2 s after a stop that takes 1 s to understand", halts)
		}
		must(t, errors.Join(bt.Halt(), bt.Wait(t.Context())))
	})
}

func TestAGuessThatTheMessageNegatesStopsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, halts := &fake{picks: map[string]string{"stop": "stop?", "move": "stop?"}}, 0
		play(t, model.options(), errands(time.Second, &halts),
			"> lab / To the lab. / > don't stop / Arrived. / Pardon?",
			"> lab / To the lab. / > there is no need to stop / Arrived. / Pardon?",
			"> lab / To the lab. / > please do not stop yet! / Arrived. / Pardon?",
			"> lab / To the lab. / > don't stop there, stop here / Stopped.",
			"> lab / To the lab. / > don't move / Stopped.",
			"> lab / To the lab. / > no no stop / Stopped.",
			"> lab / To the lab. / > no stop / Stopped.",
			"> lab / To the lab. / > not there, stop / Stopped.",
			"> lab / To the lab. / > not there stop / Stopped.",
			"> lab / To the lab. / > why did you not stop / Stopped.",
			"> deliver / To whom? / > no, stop that / Stopped.",
		)
		confirm := ask("Sure?", intent("no", Tell("Pity.")))
		stop := On(Match{Intent: Intent{"stop", []string{"stop"}}, Preempt: true}, Tell("Stopped."))
		root := Question("", nil, intent("go", confirm), stop, OnUnsure(Tell("Did you mean it?")))
		play(t, model.options(), root, "> go / Sure? / > no, stop that / Stopped.")
	})
}

func TestAStopLetsNoBlockedMessageIntoTheTranscript(t *testing.T) {
	options, halts := stopper().options(), 0
	options.History = open(t, HistoryOptions{Store: &shelf{}})
	root := InputRail(Rail{Question: "Rude?"}, errands(time.Hour, &halts))
	play(t, options, root, "> lab / To the lab. / > rude / > hall / > stop / Stopped.")
	transcript, err := options.History.Transcript(t.Context())
	must(t, err)
	if wantIn(t, transcript, "hall", "not kept"); strings.Contains(fmt.Sprint(transcript), "rude") {
		t.Errorf("the transcript is %v", transcript)
	}
}
