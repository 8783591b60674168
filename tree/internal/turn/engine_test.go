package turn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

type speakerFunc func(line string)

func (f speakerFunc) Speak(_ context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	for line := range request.More {
		f(line)
	}
	return sapwood.Speech{}, nil
}

func TestNothingOfAWholeReplyIsLostAndACutOneKeepsItsStart(t *testing.T) {
	parts := []string{" ", ". ", ".", "!", "\n", "\u2028", "\"", "Dr", "3", "Word", "。", "🤖", ", ", strings.Repeat("é", 90)}
	letters := func(text string) string { return strings.Join(strings.Fields(text), "") }
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 1000 {
		var written, said, shown, kept string
		engine := Engine{State: NewState(), Channel: Channel{
			Speaker: speakerFunc(func(line string) { said += line }), OnText: func(piece string) { shown += piece }, OnNotice: func(string) {},
		}}
		u := engine.NewAnswer()
		isCut := i%2 == 0
		write := func(ctx context.Context) (err error) {
			for n := random.IntN(30); n > 0 && err == nil; n-- {
				piece := parts[random.IntN(len(parts))]
				written += piece
				err = u.Write(ctx, piece)
			}
			if isCut {
				u.Cut()
			}
			return err
		}
		err := u.Say(t.Context(), write, func(text string) error { kept = text; return nil })
		written = strings.TrimSpace(written)
		if isCut && kept == written+"…" {
			kept = "" // it has no whole sentence, and none is said
		}
		if err != nil || !strings.HasPrefix(written, kept) || !isCut && kept != written || letters(said) != letters(kept) || letters(shown) != letters(written) {
			t.Fatalf("%q (cut: %v) kept %q, said %q, showed %q: %v", written, isCut, kept, said, shown, err)
		}
	}
}

// A chatterer says the numbers up to itself, each as a turn, and transcribes them too.
type chatterer int

func (c chatterer) Listen(ctx context.Context, report func(sapwood.Turn)) error {
	for i := range int(c) {
		report(sapwood.Turn{Stage: sapwood.TurnSpeaking})
		report(sapwood.Turn{Stage: sapwood.TurnEnded, Audio: sapwood.Audio{Samples: []float32{0}, Rate: i + 1}})
	}
	<-ctx.Done()
	return ctx.Err()
}

func (chatterer) Transcribe(_ context.Context, request sapwood.TranscribeRequest) (sapwood.Transcript, error) {
	return sapwood.Transcript{Text: fmt.Sprint(request.Audio.Rate)}, nil
}

func TestOfChatterThatNobodyAnswersOnlyTheNewestIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := Engine{State: NewState(), Channel: Channel{Listener: chatterer(40), Transcriber: chatterer(0)}}
		listening := tree.New(tree.Action("", func(place *tree.Place) (tree.Status, error) { return tree.Running, engine.Tick(place) }), nil)
		for range 100 {
			if _, err := listening.Tick(t.Context()); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
		}
		if text, _ := engine.Next(); text != "25" || !engine.Final() || !engine.Quiet() {
			t.Errorf("the next message is %q of %q", text, engine.messages)
		}
	})
}
