package watch

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/dialog"
)

func TestAHoldHaltsNoPartOfAConversation(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	lines := make(chan string, 2)
	model := script{delay: time.Millisecond}
	talk := tree.Sequence("",
		dialog.Tell("Hello."), dialog.Reply("", nil), dialog.Silence("", 10*time.Millisecond),
		dialog.HTTPRequest("", dialog.Request{URL: server.URL, Body: "{}"}), dialog.End(""))
	robot := tree.New(tree.Sequence("",
		agent.Chat(model, model, lines, &agent.ChatOptions{OnReady: func() { time.AfterFunc(20*time.Millisecond, func() { lines <- "bye" }) }}),
		dialog.Conversation("", dialog.Channel{Lines: make(chan string)}, &dialog.Options{Generator: model}, talk),
	), nil)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	over := make(chan struct{})
	close(over)
	robot.Observe(tree.Observer{
		Enter: func(*tree.Place) <-chan struct{} { return over },
		Held: func(halted []*tree.Place) {
			if len(halted) > 0 && ctx.Err() == nil {
				t.Errorf("%s was halted", halted[0].Path())
				stop()
			}
		},
	})
	if status, err := robot.Run(ctx, time.Millisecond); status != tree.Success || err != nil || requests.Load() != 1 {
		t.Errorf("got %v, %v after %d requests", status, err, requests.Load())
	}
}

func TestAModelsAnswerFromBeforeAPauseRestartsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &motor{}
		question := agent.Question[string]{Input: heard, Completions: tree.NewKey[[]string]("answers", ""), MaxAge: time.Second}
		guard := agent.CompletionCondition("", script{delay: 200 * time.Millisecond}, question)
		robot := tree.New(tree.ReactiveSequence("", guard, m.drive()), nil)
		question.Completions.Set(robot.Board(), []string{"Yes", "No"})
		heard.Set(robot.Board(), `"bye"`)
		time.AfterFunc(time.Second, robot.Pause)
		time.AfterFunc(time.Minute, func() { heard.Set(robot.Board(), "stay") })
		time.AfterFunc(2*time.Minute, robot.Resume)
		status, err := robot.Run(t.Context(), 20*time.Millisecond)
		must(t, err)
		if status != tree.Failure || m.starts.Load() != 1 {
			t.Errorf("got %v after %d starts", status, m.starts.Load())
		}
	})
}
