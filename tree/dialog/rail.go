package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// A Rail blocks a text if the conversation's Chooser answers yes to a question about it.
// A text that is too long to check is blocked. If the model fails, nothing passes,
// and the tree gets the error.
type Rail struct {
	// Question is answered yes or no, as in "Is the text insulting?".
	Question string
	// Blocked and Passed are examples of each answer. Small models need a few.
	Blocked, Passed []string
	// Threshold is the probability of yes that blocks: by default 0.5.
	Threshold float64
	// Refusal is said instead, and is not itself checked.
	Refusal string
}

const defaultRefusal = "Sorry, I can't help with that."

var (
	railQuestion  = textPort("question", "A yes blocks the text.")
	railBlocked   = listPort("blocked", "Examples to block, with | between them.").Default("")
	railPassed    = listPort("passed", "Examples to pass, likewise.").Default("")
	railThreshold = tree.Constant[float64]("threshold", "The probability of yes that blocks.").Default("0.5")
	railRefusal   = textPort("refusal", "What is said instead.").Default("")

	inputRailModel  = declareRail(inputRail, "Checks each message to the questions below it.")
	outputRailModel = declareRail(outputRail, "Checks each sentence that is said below it.")
)

// InputRail returns a decorator that checks each message to the questions below it. A
// blocked one reaches no node and no history. It may be above the [Conversation].
func InputRail(rail Rail, child tree.Node) tree.Node { return rail.node(inputRailModel, child) }

// OutputRail returns a decorator that checks each sentence that the dialogue nodes below
// it say. A blocked one, and the rest of its reply, is neither shown nor spoken. It may
// be above the [Conversation].
func OutputRail(rail Rail, child tree.Node) tree.Node { return rail.node(outputRailModel, child) }

// A railKind is also the key of the rail in its node.
type railKind string

const inputRail, outputRail railKind = "InputRail", "OutputRail"

func (r Rail) node(model *tree.Model, child tree.Node) tree.Node {
	return model.New(r.Question, []tree.Node{child}, railQuestion.Is(r.Question), railBlocked.Is(r.Blocked), railPassed.Is(r.Passed),
		unlessZero(railThreshold, r.Threshold), railRefusal.Is(r.Refusal))
}

func declareRail(kind railKind, description string) *tree.Model {
	return outer.Declare(tree.DecoratorNode, string(kind), description, func(e *tree.Element) tree.Node {
		r := Rail{railQuestion.Value(e), railBlocked.Value(e), railPassed.Value(e), railThreshold.Value(e), railRefusal.Value(e)}
		if strings.TrimSpace(r.Question) == "" {
			e.Check(errors.New("a rail needs a question"))
		}
		e.Check(checkProbability("the rail's threshold", r.Threshold))
		return carrier(e, kind, r)
	}, service.Chooser, railQuestion, railBlocked, railPassed, railThreshold, railRefusal)
}

// railsAbove returns the outermost first.
func railsAbove(place *tree.Place, kind railKind) (rails []Rail) {
	for ; place != nil; place = place.Parent() {
		if rail, ok := place.Node().Value(kind).(Rail); ok {
			rails = append(rails, rail)
		}
	}
	slices.Reverse(rails)
	return rails
}

// refusal returns what to say instead of a text, or "" if it passes. One that is too
// long to check does not.
func (c *conversation) refusal(ctx context.Context, rails []Rail, text string) (string, error) {
	for _, rail := range rails {
		if c.Chooser == nil {
			return "", fmt.Errorf("the rail %q: %w", rail.Question, errNoChooser)
		}
		choice, err := c.Chooser.Choose(ctx, rail.request(text))
		if turn.TooLong(err) || err == nil && !(choice.Probabilities[0] < cmp.Or(rail.Threshold, 0.5)) {
			return cmp.Or(rail.Refusal, defaultRefusal), nil
		}
		if err != nil {
			return "", fmt.Errorf("the rail %q: %w", rail.Question, err)
		}
	}
	return "", nil
}

func (r Rail) request(text string) sapwood.ChooseRequest {
	messages := []sapwood.Message{{Role: sapwood.System, Content: "Answer this question about each text, with Yes or No: " + r.Question}}
	ask := func(text string) sapwood.Message {
		return sapwood.Message{Role: sapwood.User, Content: fmt.Sprintf("Text: %q\n%s", text, r.Question)}
	}
	answers := []string{"Yes", "No"}
	for i := range max(len(r.Blocked), len(r.Passed)) {
		for kind, examples := range [][]string{r.Blocked, r.Passed} {
			if i < len(examples) {
				messages = append(messages, ask(examples[i]), sapwood.Message{Role: sapwood.Assistant, Content: answers[kind]})
			}
		}
	}
	return sapwood.ChooseRequest{Prompt: sapwood.Chat(append(messages, ask(text))...), Completions: answers, Pin: r.Question}
}
