package agent_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

// scripted stands in for a model from engine.Open and a speaker from
// speech.OpenSpeaker.
type scripted struct{ stub.Decider }

func (scripted) Generate(_ context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	reply := sapwood.Reply{Text: "Hello yourself.", Finish: sapwood.FinishEnd}
	return reply, request.Stream(sapwood.Chunk{Text: reply.Text})
}

func (scripted) Speak(_ context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	fmt.Println("aloud:", request.Text)
	return sapwood.Speech{Text: request.Text}, nil
}

func ExampleAsk() {
	model := scripted{stub.YesTo("I must dash")}
	voice := model
	heard := tree.NewKey[string]("heard", "what the user said last")

	goodbye := tree.New(tree.Sequence("goodbye",
		agent.Ask(model, heard, "Is the user ending the conversation?"),
		agent.Say(voice, "Goodbye!"),
	), nil)
	heard.Set(goodbye.Board(), "Sorry, I must dash.")

	fmt.Println(goodbye.Run(context.Background(), 20*time.Millisecond))
	// Output:
	// aloud: Goodbye!
	// success <nil>
}

func ExampleChat() {
	model := scripted{stub.YesTo("I must dash")}
	lines := make(chan string, 2)
	lines <- "Hello."
	lines <- "Sorry, I must dash."

	chat := tree.New(agent.Chat(model, model, lines, &agent.ChatOptions{
		OnText:  func(piece string) { fmt.Print(piece) },
		OnReply: func(string) { fmt.Println() },
	}), nil)
	if _, err := chat.Run(context.Background(), 10*time.Millisecond); err != nil {
		log.Fatal(err)
	}
	fmt.Println(chat)
	// Output:
	// Hello yourself.
	// Goodbye!
	// Until "chat" [success]
	// └─ Sequence "turn" [success]
	//    ├─ ChatHear "hear" [success]
	//    └─ Fallback "converse" [success]
	//       ├─ Sequence "goodbye" [success]
	//       │  ├─ ChatFarewell "farewell" [success]
	//       │  └─ ChatGoodbye "say goodbye" [success]
	//       └─ ChatReply "reply" [success]
}
