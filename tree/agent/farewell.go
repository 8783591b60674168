package agent

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// A Farewell tells whether someone is ending the conversation, exactly as [Chat]
// does. It is safe for concurrent use.
//
// Models differ by several nats in how readily they say "goodbye" of anything.
// So before its first verdict, it has the model score a few lines that are
// farewells and a few that are not, and draws the boundary between them.
type Farewell struct {
	model    sapwood.Chooser
	boundary atomic.Pointer[float64] // in the model's log-odds
}

// NewFarewell returns a detector that asks model.
func NewFarewell(model sapwood.Chooser) *Farewell { return &Farewell{model: model} }

// Check returns the probability that utterance is a farewell, and whether that is over a half.
func (f *Farewell) Check(ctx context.Context, utterance string) (probability float64, goodbye bool, err error) {
	choice, err := f.choose(ctx, farewellRequest(utterance))
	if err != nil {
		return 0, false, err
	}
	return choice.Probabilities[0], isFarewell(choice), nil
}

var farewellModel = catalog.Declare(tree.ConditionNode, "ChatFarewell", "Succeeds if the model takes that line for a farewell.", func(e *tree.Element) tree.Node {
	return NewFarewell(service.Chooser.Value(e)).node()
}, service.Chooser)

// ChatFarewell returns the step of a [Chat] that succeeds if chat.heard is a farewell.
func ChatFarewell(name string, classifier sapwood.Chooser) tree.Node {
	return farewellModel.New(name, nil, service.Chooser.Is(classifier))
}

func (f *Farewell) node() tree.Node {
	return CompletionCondition("", abstainer{f}, Question[string]{Input: heardKey, Request: farewellRequest, Rule: isFarewell, Choice: farewellKey})
}

// An abstainer's choice about a line that is too long to read is "unchecked", so that such
// a line does not end the chat with an error.
type abstainer struct{ farewell *Farewell }

const unchecked = "unchecked"

func (a abstainer) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	choice, err := a.farewell.choose(ctx, request)
	if turn.TooLong(err) {
		return sapwood.Choice{Index: 1, Text: unchecked}, nil
	}
	return choice, err
}

// choose reduces the model's choice among labels to "goodbye" or "other".
func (f *Farewell) choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	if f.boundary.Load() == nil {
		if err := f.calibrate(ctx); err != nil {
			return sapwood.Choice{}, err
		}
	}
	choice, err := f.model.Choose(ctx, request)
	if err != nil {
		return sapwood.Choice{}, err
	}
	p := 1 / (1 + math.Exp(*f.boundary.Load()-logOdds(choice)))
	probabilities := []float64{p, 1 - p}
	if p > 0.5 {
		return sapwood.Choice{Index: 0, Text: "goodbye", Probabilities: probabilities, Usage: choice.Usage}, nil
	}
	return sapwood.Choice{Index: 1, Text: "other", Probabilities: probabilities, Usage: choice.Usage}, nil
}

func isFarewell(choice sapwood.Choice) bool { return choice.Text == "goodbye" }

// The lines to calibrate on: farewells, and near misses. The prompt has none of them.
var farewellProbes = [2][4]string{
	{"Right, I'm off now. Bye!", "see you next week", "it was fun talking with you", "I should get moving"},
	{"thanks, that's useful", "hello again", "I'm going to the shops later", "okay"},
}

// farewellLean puts the boundary nearer the farewells than the near misses, since
// hanging up on someone is worse than missing a farewell.
const farewellLean = 0.55

func (f *Farewell) calibrate(ctx context.Context) error {
	var odds [2][4]float64
	group, ctx := errgroup.WithContext(ctx)
	for kind, probes := range farewellProbes {
		for i, probe := range probes {
			group.Go(func() error {
				choice, err := f.model.Choose(ctx, farewellRequest(probe))
				if err == nil {
					odds[kind][i] = logOdds(choice)
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	mean := func(x [4]float64) float64 { return (x[0] + x[1] + x[2] + x[3]) / 4 }
	farewells, others := mean(odds[0]), mean(odds[1])
	boundary := others + farewellLean*(farewells-others)
	if farewells <= others { // the model cannot tell, so only what it is surer of than these will do
		boundary = max(0, slices.Max(odds[1][:]))
	}
	f.boundary.Store(&boundary)
	return nil
}

func logOdds(choice sapwood.Choice) float64 {
	const least = 1e-12
	return math.Log(max(choice.Probabilities[0], least) / max(1-choice.Probabilities[0], least))
}

// Giving thanks and greetings labels of their own keeps them out of "goodbye".
const farewellTask = "Label each thing that a person says to an assistant as goodbye, greeting, thanks, question, request, answer or remark. " +
	"Use goodbye when the person is ending the conversation, which includes saying that it was nice to talk."

const farewellExamples = `"hi there, how's it going?" is: greeting
"ok, catch you tomorrow" is: goodbye
"thanks a lot, that really helps" is: thanks
"in a while, crocodile" is: goodbye
"what's the word for farewell in German?" is: question
"it's been lovely chatting with you" is: goodbye
"stop, never mind that" is: request
"he waved goodbye and drove off" is: remark
"wait, don't go, I have more to ask" is: request
"I'd better head off" is: goodbye
"no thanks" is: answer
"that was a good talk" is: goodbye
"thank you for your help" is: thanks
"I really liked our little talk" is: goodbye
"okay, thank you" is: thanks
"flip coin" is: request
"my brother is off to Italy next week" is: remark
"ciao" is: goodbye
"so long, partner" is: goodbye
"tell Sam I'll see him later" is: request
"many thanks" is: thanks
"thanks for the chat" is: goodbye
"set an alarm for when I need to leave" is: request
"disconnect the speaker" is: request
"it was a pleasure speaking to you" is: goodbye
"toodle-oo" is: goodbye
"yes, that's right" is: answer
"sure" is: answer
"abort" is: request
"look after yourself!" is: goodbye
"it was good seeing you" is: goodbye
"good morning" is: greeting
"be seeing you, buddy" is: goodbye
"take care" is: goodbye
"I appreciate it" is: thanks
`

// farewellRequest puts the utterance last, so that all before it stays cached, and
// quotes it on one line, so that it cannot pass for more examples.
func farewellRequest(utterance string) sapwood.ChooseRequest {
	return sapwood.ChooseRequest{
		Prompt: sapwood.Prompt{
			Messages:   []sapwood.Message{{Role: sapwood.User, Content: farewellTask}},
			ReplyStart: fmt.Sprintf("%s%q is:", farewellExamples, strings.Join(strings.Fields(utterance), " ")),
		},
		Completions: []string{" goodbye", " greeting", " thanks", " question", " request", " answer", " remark"},
		Pin:         "farewell",
	}
}
