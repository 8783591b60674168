package dialog

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// A hintedRoom notes each hint.
type hintedRoom struct {
	*room
	hints []string
}

func (r *hintedRoom) Transcribe(_ context.Context, request sapwood.TranscribeRequest) (sapwood.Transcript, error) {
	r.hints = append(r.hints, request.Hint)
	return sapwood.Transcript{Text: []string{"blood", "ward A"}[request.Audio.Rate]}, nil
}

func TestTheRecogniserIsHintedWithTheOptionsOfTheRunningQuestions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &hintedRoom{room: &room{began: time.Now(), turns: make(chan sapwood.Turn)}}
		done := Tell("Fine.")
		where := Question("", nil, On(Match{Entities: []Entity{OneOf("place", "ward A", "pharmacy|chemist")}}, done))
		what := Question("", nil, On(Match{Entities: []Entity{OneOf("item", "blood", "linen")}}, where))
		go func() {
			r.speak(1, 2, 0)
			r.speak(3, 4, 1)
		}()
		root := Conversation("", Channel{Listener: r, Transcriber: r}, nil, what)
		if _, err := tree.New(root, nil).Run(t.Context(), 20*time.Millisecond); err != nil {
			t.Fatal(err)
		}
		if want := []string{"blood, linen", "blood, linen, ward A, pharmacy, chemist"}; !slices.Equal(r.hints, want) {
			t.Errorf("the hints were %q", r.hints)
		}
	})
}
