package agent

import (
	"context"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// A Farewell tells whether someone is ending the conversation, exactly as [Chat]
// does. It is safe for concurrent use.
type Farewell struct{ decider sapwood.Decider }

// NewFarewell returns a detector that asks model.
func NewFarewell(model sapwood.Chooser) *Farewell { return &Farewell{decide.With(model)} }

// Check returns the probability that utterance is a farewell, and whether the model is sure
// that it is. Hanging up on someone is worse than missing a farewell.
func (f *Farewell) Check(ctx context.Context, utterance string) (probability float64, goodbye bool, err error) {
	answer, err := decision.One(ctx, f.decider, sapwood.Input{Text: utterance}, farewellQuestion)
	if err != nil {
		return 0, false, err
	}
	return decision.ProbabilityOfYes(answer), answer.Option == sapwood.Yes && answer.Sure, nil
}

var farewellModel = catalog.Declare(tree.ConditionNode, "ChatFarewell", "Succeeds if the model is sure that that line is a farewell.",
	func(e *tree.Element) tree.Node {
		f := NewFarewell(service.Chooser.Value(e))
		initial := farewellCheck{condition: newCondition(e, heardKey.Name()), decider: f.decider}
		initial.choice = farewellKey
		warm := func(ctx context.Context, _ *tree.Place) { decision.Warm(ctx, f.decider, farewellQuestion) }
		return e.Define(func() tree.Behavior { return new(initial) }).WarmUp(warm).Passive()
	}, service.Chooser)

// ChatFarewell returns the step of a [Chat] that succeeds if chat.heard is a farewell. An
// unsure answer goes to an [IfUnsure], and with none the line is no farewell.
func ChatFarewell(name string, classifier sapwood.Chooser) tree.Node {
	return farewellModel.New(name, nil, service.Chooser.Is(classifier))
}

// unchecked is the choice about a line that is too long to read, which must not end the chat
// with an error.
const unchecked = "unchecked"

// A farewellCheck is the behavior of a ChatFarewell.
type farewellCheck struct {
	condition
	decider sapwood.Decider
}

func (f *farewellCheck) Tick(place *tree.Place) (tree.Status, error) {
	return f.consultYesOrNo(place, f)
}

func (f *farewellCheck) ask(place *tree.Place, input any) {
	f.job.Start(place, func(ctx context.Context) (verdict, error) {
		answer, err := decision.One(ctx, f.decider, inputOf(input), farewellQuestion)
		if turn.TooLong(err) {
			return verdict{Choice: sapwood.Choice{Index: 1, Text: unchecked}, sure: true}, nil
		}
		choice := sapwood.Choice{Index: 1, Text: "other", Probabilities: answer.Probabilities}
		if answer.Option == sapwood.Yes && answer.Sure {
			choice.Index, choice.Text = 0, "goodbye"
		}
		return verdict{Choice: choice, sure: answer.Sure}, err
	})
}

// The examples are model-labelled.
var farewellQuestion = decision.Predicate(decision.Farewell, []string{
	"ok, catch you tomorrow", "in a while, crocodile", "it's been lovely chatting with you", "I'd better head off",
	"that was a good talk", "I really liked our little talk", "ciao", "so long, partner", "thanks for the chat",
	"it was a pleasure speaking to you", "toodle-oo", "look after yourself!", "it was good seeing you", "be seeing you, buddy",
	"take care",
}, []string{
	"hi there, how's it going?", "thanks a lot, that really helps", "what's the word for farewell in German?",
	"stop, never mind that", "he waved goodbye and drove off", "wait, don't go, I have more to ask", "no thanks",
	"thank you for your help", "okay, thank you", "flip coin", "my brother is off to Italy next week",
	"tell Sam I'll see him later", "many thanks", "set an alarm for when I need to leave", "disconnect the speaker",
	"yes, that's right", "sure", "abort", "good morning", "I appreciate it",
})
