package dialog

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// A room has a person, and a voice that takes 20 s for anything.
type room struct {
	turns chan sapwood.Turn
	began time.Time
	mutex sync.Mutex
	log   []string
}

func (r *room) Listen(ctx context.Context, report func(sapwood.Turn)) error {
	for {
		select {
		case turn := <-r.turns:
			report(turn)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *room) Transcribe(_ context.Context, request sapwood.TranscribeRequest) (sapwood.Transcript, error) {
	return sapwood.Transcript{Text: []string{"[cough]", "stop"}[request.Audio.Rate]}, nil
}

func (r *room) Speak(ctx context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	from, text := time.Since(r.began), ""
	for piece := range request.More {
		text += piece
	}
	select {
	case <-time.After(20 * time.Second):
	case <-ctx.Done():
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.log = append(r.log, fmt.Sprintf("%s %.0f-%.0f", strings.TrimSpace(text), from.Seconds(), time.Since(r.began).Seconds()))
	return sapwood.Speech{}, ctx.Err()
}

func (r *room) speak(from, to time.Duration, words int) {
	time.Sleep(from*time.Second - time.Since(r.began))
	r.turns <- sapwood.Turn{Stage: sapwood.TurnSpeaking}
	time.Sleep((to - from) * time.Second)
	r.turns <- sapwood.Turn{Stage: sapwood.TurnEnded, Audio: sapwood.Audio{Samples: []float32{0}, Rate: words}}
}

func TestSilenceCountsNobodysSpeechAndWordsInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &room{turns: make(chan sapwood.Turn), began: time.Now()}
		root := Conversation("", Channel{Listener: r, Transcriber: r, Speaker: r}, nil, tree.Sequence("",
			Tell("Hi"), Silence("", 5*time.Second),
			Question("", &QuestionOptions{Prompts: []string{"Well?", ""}, StayOnLast: true}, OnSilence(12*time.Second, Tell("Hello?")), intent("stop", Tell("Bye")))))
		go func() {
			r.speak(50, 60, 0)
			r.speak(75, 77, 1)
		}()
		_, err := tree.New(root, nil).Run(t.Context(), 20*time.Millisecond)
		if got := strings.Join(r.log, ", "); got != "Hi 0-20, Well? 25-45, Hello? 72-77, Bye 77-97" || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func TestClearingTheHistoryStartsTheConversationAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		history, lines, said := &History{}, make(chan string), make(chan string, 8)
		root := Conversation("", Channel{Lines: lines, OnReply: func(text string) { said <- text }}, &Options{History: history},
			tree.Sequence("", Tell("Hi {{ global.name ?? 'you' }}"), always(SetField("global.name", "message.text"), Tell("Noted"))))
		go func() {
			defer close(lines)
			lines <- "Ann"
			time.Sleep(time.Second)
			_ = history.Clear(t.Context())
			time.Sleep(time.Second)
		}()
		status, err := tree.New(root, nil).Run(t.Context(), 20*time.Millisecond)
		if got := fmt.Sprint(status, err, <-said, <-said, <-said, history.Load()); got != "success <nil>Hi youNotedHi you[{assistant Hi you}]" {
			t.Error(got)
		}
	})
}

func TestTheHistoryKeepsOnlyWhatWasPlayedOfAnInterruptedReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, history := &room{turns: make(chan sapwood.Turn), began: time.Now()}, &History{}
		root := Conversation("", Channel{Listener: r, Transcriber: r, Speaker: r}, &Options{History: history},
			tree.Sequence("", Tell("Hi"), Tell("Mind the step."), Question("", nil, intent("stop"))))
		go r.speak(25, 26, 1)
		_, err := tree.New(root, nil).Run(t.Context(), 20*time.Millisecond)
		if got := fmt.Sprint(history.Load(), err); got != "[{assistant Hi} {user stop}] <nil>" {
			t.Error(got)
		}
	})
}
