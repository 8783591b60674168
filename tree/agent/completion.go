package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
)

// A Rule says whether a model's choice makes a condition succeed.
type Rule func(sapwood.Choice) bool

// A Question is what a [CompletionCondition] asks. Input is required, and
// completions must come from Request or Completions.
type Question[In any] struct {
	// Input is what the question is about.
	Input tree.Key[In]
	// Request makes the prompt and completions, off the ticking goroutine. It
	// may be nil if In is a string (a user's message), a []sapwood.Message or
	// a sapwood.Prompt. An empty Pin becomes the node's path.
	Request func(In) sapwood.ChooseRequest
	// Rule judges the choice on every tick. By default the condition succeeds
	// if the first completion is the likeliest.
	Rule Rule

	// Completions, once written, replaces the request's completions.
	Completions tree.Key[[]string]
	// RuleKey, once written, replaces Rule. That needs no new score.
	RuleKey tree.Key[Rule]
	// Choice receives each new answer, with its probabilities.
	Choice tree.Key[sapwood.Choice]

	// MaxAge, if positive, is how long an answer may be used after its input
	// was replaced. Within it, the condition keeps answering while the next
	// score runs, so a reactive parent does not halt the action that it guards.
	// Past it, the condition is Running until it has a recent enough answer.
	MaxAge time.Duration
}

// The ports of a model's decisions. A script or a switch cannot look inside a Choice, so
// its parts have ports of their own.
var (
	subject     = tree.Input[string]("input", "The text to judge. Until it is written, the node fails.")
	accept      = tree.Constant[[]string]("accept", "The completions that mean success; by default the first.").Default("")
	threshold   = tree.Constant[float64]("threshold", "The least probability that counts, from 0 to 1.").Default("0")
	maxAge      = tree.Constant[time.Duration]("max_age", "How long an answer may stand after its input changed, such as 500ms.").Default("")
	wholeChoice = tree.Output[sapwood.Choice]("choice", "The whole answer, with every probability.")
	answerText  = tree.Output[string]("answer", "The likeliest completion.")
	probability = tree.Output[float64]("probability", "Its probability, from 0 to 1.")
	ruleCode    = service.Code[Rule]("Rule")
	ruleKey     = service.Code[Rule]("RuleKey")

	completionModel = catalog.Declare(tree.ConditionNode, "CompletionCondition", "Succeeds if the model's choice among completions is an accepted one.", buildCompletion,
		service.Chooser, promptInput, completions, accept, threshold, systemPrompt, asChat, endOfTurn, maxAge, answerText, probability, wholeChoice)
)

// CompletionCondition returns a condition that a model decides, by choosing
// among completions of a prompt.
//
// It fails until its input is first written. It keeps its answer, across halts
// too, until Input or Completions is written again, and is then Running while
// the model scores. A write never cancels a score: the one in flight finishes,
// and the newest input is scored next. Without MaxAge, it never answers about an
// input that had already been replaced when the condition started.
//
// Where one reply to a chat begins another, as "1" does "10", each is scored as the whole
// reply. A Request is sent as it is: set its EndOfTurn for that.
func CompletionCondition[In any](name string, model sapwood.Chooser, q Question[In]) tree.Node {
	return completionModel.New(name, nil, service.Chooser.Is(model), promptInput.Is(q.Input), requestIs(q.Request), completions.Default("").Is(q.Completions),
		ruleCode.Is(q.Rule), ruleKey.Is(q.RuleKey), wholeChoice.Is(q.Choice), maxAge.Is(q.MaxAge))
}

func buildCompletion(e *tree.Element) tree.Node {
	listed := completions.Value(e)
	for _, text := range accept.Value(e) {
		if listed != nil && !slices.Contains(listed, text) {
			e.Errorf("accept has %q, which is not among the completions %q", text, listed)
		}
	}
	request := requester(e, func(prompt sapwood.Prompt) sapwood.ChooseRequest {
		return sapwood.ChooseRequest{Prompt: prompt, EndOfTurn: endOfTurn.Value(e)}
	})
	c := completer{condition: newCondition(e, promptInput.Key(e).Name()), model: service.Chooser.Value(e), request: request}
	isAsGiven := endOfTurn.Given(e) || service.Code[func(any) sapwood.ChooseRequest]("Request").Value(e) != nil
	if !isAsGiven && decision.FirstReleaseOf(c.model) == nil {
		c.model = wholeReplies{c.model}
	}
	return e.Define(func() tree.Behavior { return new(c) }).Passive()
}

// completionsOf prefers those of the blackboard to those of a request.
func completionsOf(requested, written []string) ([]string, error) {
	if len(written) > 0 {
		return written, nil
	}
	if len(requested) == 0 {
		return nil, errors.New("there are no completions to choose from; return them from Request, or write them to the Completions key")
	}
	return requested, nil
}

// A completer is the behavior of a CompletionCondition.
type completer struct {
	condition
	model   sapwood.Chooser
	request func(input any) sapwood.ChooseRequest
}

func (c *completer) Tick(place *tree.Place) (tree.Status, error) {
	status, err := c.consult(place, place.Status() != tree.Running, c)
	if status == tree.Success && !c.holds(place.Board()) {
		return tree.Failure, nil
	}
	return status, err
}

func (c *completer) ask(place *tree.Place, input any) {
	written := c.completions.Get(place.Board())
	c.job.Start(place, func(ctx context.Context) (_ verdict, err error) {
		request := c.request(input)
		request.Pin = cmp.Or(request.Pin, place.Path())
		if request.Completions, err = completionsOf(request.Completions, written); err != nil {
			return verdict{}, err
		}
		choice, err := c.model.Choose(ctx, request)
		v := verdict{Choice: choice}
		if choice.Index < len(choice.Probabilities) {
			v.probability = choice.Probabilities[choice.Index]
		}
		return v, err
	})
}

func (c *completer) holds(board *tree.Blackboard) bool {
	choice := c.verdict.Choice
	if rule := ruleKey.Key(c.Element).Get(board); rule != nil {
		return rule(choice)
	}
	if rule := ruleCode.Value(c.Element); rule != nil {
		return rule(choice)
	}
	accepted := accept.Value(c.Element)
	isAccepted := accepted == nil && choice.Index == 0 || slices.Contains(accepted, choice.Text)
	return isAccepted && c.verdict.probability >= threshold.Value(c.Element)
}
