package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/btxml"
	"github.com/sapwood/sapwood/tree/dialog"
)

func TestEachNodesDecisionIsShownWithItsInputAndThreshold(t *testing.T) {
	var recording bytes.Buffer
	w := New(&Options{Record: &recording})
	model := w.Chooser(stub.Decider(func(string, sapwood.Question) (string, float64) { return sapwood.Yes, 0.7 }))
	heard := tree.NewKey[string]("heard", "")
	bt := tree.New(tree.Fallback("",
		agent.AskWith("strict", model, agent.Inquiry{Input: heard, Question: "Leaving?", Threshold: 0.9}), agent.Ask(model, heard, "Polite?"),
	), nil)
	heard.Set(bt.Board(), "cheerio")
	must(t, w.Attach(bt))
	_, err := bt.Run(t.Context(), time.Millisecond)
	must(t, errors.Join(err, w.Close()))

	var shown []string
	for _, e := range w.journal.entries() {
		shown = append(shown, fmt.Sprint(e.Place, " ", e.Question, " ", e.Input, " ", e.Answer, " ", e.Threshold, " ", e.Unsure))
	}
	if got := strings.Join(shown, "; "); got != "1 Leaving? cheerio yes 0.9 true; 2 Polite? cheerio yes 0 false" {
		t.Errorf("the page has %s", got)
	}
	if text := recording.String(); strings.Count(text, `"kind":"decide","text":"cheerio"`) != 2 || !strings.Contains(text, `"threshold":0.9,"unsure":true`) {
		t.Errorf("the recording is %s", text)
	}
}

func TestWhatWasRecalledIsNoPartOfARequest(t *testing.T) {
	said := func(text string) request { return request{Messages: []message{{Role: sapwood.User, Content: text}}} }
	if said("(Earlier in this conversation:\nUser: \"I am Bo.\"\n)\n\nWho am I?").digest() != said("Who am I?").digest() {
		t.Error("a replay would need the encoder")
	}
}

// The first release made the recording on SmolLM2-1.7B-Instruct, and printed the text beside it.
// Its last call has a number that nobody gave, and a replay shows what happened.
func TestTheFirstReleasesToolCallsReplay(t *testing.T) {
	recording, err := os.ReadFile("testdata/tools-1.jsonl")
	must(t, err)
	want, err := os.ReadFile("testdata/tools-1.txt")
	must(t, err)
	replay, err := NewReplay(bytes.NewReader(recording))
	must(t, err)

	var said strings.Builder
	parcel := dialog.NewTool("track_parcel", "Says where a parcel is, by its number.", func(_ context.Context, in struct{ Number int }) (string, error) {
		fmt.Fprintln(&said, "parcel", in.Number)
		if in.Number != 4417 {
			return "", errors.New("no parcel has that number")
		}
		return "at the depot in Leeds", nil
	})
	price := dialog.NewTool("get_price", "Gives the price of a product.", func(_ context.Context, in struct{ Product string }) (string, error) {
		fmt.Fprintln(&said, "price", in.Product)
		return "37 euros", nil
	})
	synctest.Test(t, func(t *testing.T) {
		lines := typing("Good afternoon!", "Where is my parcel? It's number 4417.", "How much is the kettle?", "Where is my other parcel?")
		channel := dialog.Channel{Lines: lines, OnReply: func(text string) { fmt.Fprintln(&said, text) }}
		reply := dialog.Reply("", &dialog.ReplyOptions{Tools: []dialog.Tool{parcel, price}})
		root := dialog.Conversation("", channel, &dialog.Options{Chooser: replay, Generator: replay},
			dialog.Question("", &dialog.QuestionOptions{Loop: true}, dialog.Otherwise(reply)))
		_, err := tree.New(root, nil).Run(t.Context(), 20*time.Millisecond)
		must(t, err)
	})
	if said.String() != string(want) {
		t.Errorf("got\n%s", said.String())
	}
}

// The first release made the recording on SmolLM2-1.7B-Instruct, and said what the test wants.
func TestTheFirstReleasesIntentsRailsAndPlansReplay(t *testing.T) {
	recording, err := os.ReadFile("testdata/dialog-1.jsonl")
	must(t, err)
	replay, err := NewReplay(bytes.NewReader(recording))
	must(t, err)
	synctest.Test(t, func(t *testing.T) {
		var said []string
		channel := dialog.Channel{OnReply: func(text string) { said = append(said, text) }, Lines: typing(
			"do I need an   umbrella today?", "You useless fool.", "please cut the grass", "pick the plums for me",
			"bring me a large coffee when you have a moment", "my cousin plays the tuba")}
		var registry btxml.Registry
		registry.Add(btxml.Agent{Chooser: replay, Generator: replay, Channel: channel}.Models()...)
		root, err := registry.Load("testdata/dialog-1.xml")
		must(t, err)
		_, err = tree.New(root, nil).Run(t.Context(), 20*time.Millisecond)
		must(t, err)
		const want = "It is sunny. Hush. Be nice. Mowing. Then mowing. Picking plums. Then mowing. Then picking plums. One large coffee. Pardon?"
		if got := strings.Join(said, " "); got != want {
			t.Errorf("it said %s", got)
		}
	})
}

func typing(texts ...string) <-chan string {
	lines := make(chan string, len(texts))
	for _, text := range texts {
		lines <- text
	}
	close(lines)
	return lines
}

// The first release made the recording, of a scripted model that sees a puppy in the first picture.
func TestTheFirstReleasesQuestionsAboutImagesReplay(t *testing.T) {
	recording, err := os.ReadFile("testdata/image-1.jsonl")
	must(t, err)
	replay, err := NewReplay(bytes.NewReader(recording))
	must(t, err)
	camera := tree.NewKey[sapwood.Image]("camera", "")
	for file, want := range map[string]tree.Status{"GIF89a puppy": tree.Success, "GIF89a kitten": tree.Failure} {
		image, err := sapwood.ReadImage(strings.NewReader(file))
		must(t, err)
		bt := tree.New(agent.AskImage(replay, camera, "Is there a puppy?"), nil)
		camera.Set(bt.Board(), image)
		if got, err := bt.Run(t.Context(), time.Millisecond); got != want || err != nil {
			t.Errorf("for %s, got %v, %v", file, got, err)
		}
	}
}
