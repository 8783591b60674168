package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/deciding"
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
	// Threshold is the probability of yes that blocks: by default 0.5. Below an agent.IfUnsure,
	// a text is in doubt unless its yes or its no has that, or by default the model's threshold.
	Threshold float64
	// Refusal is said instead, and is not itself checked.
	Refusal string
}

const defaultRefusal = "Sorry, I can't help with that."

var (
	railQuestion  = textPort("question", "A yes blocks the text.")
	railBlocked   = service.Examples(listPort("blocked", "Examples to block, with | between them.")).Default("")
	railPassed    = service.Examples(listPort("passed", "Examples to pass, likewise.")).Default("")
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
		return carrier(e, kind, r).WarmUp(warming(decision.Predicate(r.Question, r.Blocked, r.Passed)))
	}, service.Chooser, railQuestion, railBlocked, railPassed, railThreshold, railRefusal)
}

// railsAbove returns the outermost first.
func railsAbove(place *tree.Place, kind railKind) (rails []*tree.Place) {
	for ; place != nil; place = place.Parent() {
		if place.Node().Value(kind) != nil {
			rails = append(rails, place)
		}
	}
	slices.Reverse(rails)
	return rails
}

func railAt(place *tree.Place) Rail { return place.Node().Value(railKind(place.Node().Kind())).(Rail) }

// question has a threshold for both answers. A rail that blocks from 0.3 passes a text only if
// no has 0.7, so that is its threshold.
func (r Rail) question(place *tree.Place) sapwood.Question {
	question := decision.Predicate(r.Question, r.Blocked, r.Passed)
	if r.Threshold != 0 && r.Threshold != 0.5 {
		question.Threshold = max(r.Threshold, 1-r.Threshold)
	}
	question.Threshold = deciding.Threshold(place, question.Threshold)
	return question
}

// refusal returns what to say instead of a text, or "" if it passes. One that is too
// long to check does not. The error may be a doubt, if no rail is sure to block.
func (c *conversation) refusal(ctx context.Context, rails []*tree.Place, text string) (string, error) {
	if len(rails) == 0 {
		return "", nil
	}
	outermost := railAt(rails[0])
	if c.decider == nil {
		return "", fmt.Errorf("the rail %q: %w", outermost.Question, errNoChooser)
	}
	if len(rails) > 1 && decision.FirstReleaseOf(c.Chooser) != nil {
		if refusal, err := c.refusal(ctx, rails[:1], text); refusal != "" || err != nil {
			return refusal, err
		}
		return c.refusal(ctx, rails[1:], text)
	}

	var questions []sapwood.Question
	for _, place := range rails {
		questions = append(questions, railAt(place).question(place))
	}
	decided, err := decision.All(deciding.For(ctx, rails...), c.decider, sapwood.Input{Text: text}, questions...)
	if turn.TooLong(err) {
		return cmp.Or(outermost.Refusal, defaultRefusal), nil
	}
	if err != nil {
		return "", fmt.Errorf("the rail %q: %w", outermost.Question, err)
	}
	for i, answer := range decided.Answers {
		rail := railAt(rails[i])
		passes := decision.ProbabilityOfYes(answer) < cmp.Or(rail.Threshold, 0.5) // which a NaN is not
		if !answer.Sure && deciding.BranchOf(rails[i]) != nil {
			err = &doubt{rails[i], answer.Option}
		} else if !passes {
			return cmp.Or(rail.Refusal, defaultRefusal), nil
		}
	}
	return "", err
}
