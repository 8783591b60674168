package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
)

// scripted is every model and device. It hears its lines, one a turn.
type scripted struct{ lines []string }

func (*scripted) Generate(_ context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	messages := request.Prompt.Messages
	return sapwood.Reply{Text: fmt.Sprintf("Message %d is %q.", len(messages), messages[len(messages)-1].Content)}, nil
}

func (*scripted) Choose(context.Context, sapwood.ChooseRequest) (sapwood.Choice, error) {
	return sapwood.Choice{}, errors.ErrUnsupported
}

func (*scripted) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return stub.YesTo("must dash").Decide(ctx, request)
}

func (*scripted) Speak(_ context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	fmt.Println("aloud:", request.Text)
	return sapwood.Speech{Text: request.Text}, nil
}

func (*scripted) Listen(ctx context.Context, report func(sapwood.Turn)) error {
	report(sapwood.Turn{Stage: sapwood.TurnEnded, Audio: sapwood.Audio{Samples: make([]float32, 16000), Rate: 16000}})
	<-ctx.Done()
	return ctx.Err()
}

func (s *scripted) Transcribe(context.Context, sapwood.TranscribeRequest) (heard sapwood.Transcript, _ error) {
	heard.Text, s.lines = s.lines[0], s.lines[1:]
	return heard, nil
}

func Example_oneNode() {
	fmt.Println(oneNode(context.Background(), &scripted{}))
	// Output:
	// Generate "answer" [success]
	// Message 1 is "What is the capital of France?".
	// <nil>
}

func Example_conversation() {
	fmt.Println(talk(context.Background(), plainTurn(&scripted{}, keyboard(strings.NewReader("Hi.\r\n\nHi.")))))
	// Output:
	// Ready.
	// agent: Message 2 is "Hi.".
	// agent: Message 4 is "Hi.".
	// <nil>
}

func Example_spoken() {
	all := &scripted{lines: []string{"Hi.", "[BLANK_AUDIO]", "I must dash."}}
	fmt.Println(talk(context.Background(), turn(all, microphone(all, all), aloud(all))))
	// Output:
	// Ready.
	// you: Hi.
	// agent: Message 2 is "Hi.".
	// aloud: Message 2 is "Hi.".
	// you: I must dash.
	// agent: Goodbye!
	// aloud: Goodbye!
	// <nil>
}
