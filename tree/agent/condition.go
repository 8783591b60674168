package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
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
	yesOrNo     = tree.Constant[string]("question", "A question with the answer yes or no.")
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
	c := newCondition(e, promptInput.Key(e).Name(), request)
	if !endOfTurn.Given(e) && service.Code[func(any) sapwood.ChooseRequest]("Request").Value(e) == nil {
		c.model = wholeReplies{c.model}
	}
	return c.node()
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

var askModel = catalog.Declare(tree.ConditionNode, "Ask", "Succeeds if the model answers yes to a question about a text.", func(e *tree.Element) tree.Node {
	question := yesOrNo.Value(e)
	instruction := sapwood.Message{Role: sapwood.System, Content: "Answer this question about the text, with Yes or No: " + question}
	return newCondition(e, subject.Key(e).Name(), func(text any) sapwood.ChooseRequest {
		quoted := sapwood.Message{Role: sapwood.User, Content: fmt.Sprintf("Text: %q\n%s", text, question)}
		return sapwood.ChooseRequest{Prompt: sapwood.Chat(instruction, quoted), Completions: []string{"Yes", "No"}}
	}).node()
}, service.Chooser, subject, yesOrNo)

// Ask returns a [CompletionCondition] that succeeds if the model answers yes to
// a question about the input's text.
func Ask(model sapwood.Chooser, input tree.Key[string], question string) tree.Node {
	return askModel.New(question, nil, service.Chooser.Is(model), subject.Is(input), yesOrNo.Is(question))
}

// A condition is the behavior of every node here that has a model choose.
type condition struct {
	*tree.Element
	model       sapwood.Chooser
	input       tree.Key[any]
	completions tree.Key[[]string]
	request     func(input any) sapwood.ChooseRequest

	writes   [2]uint64 // of the input and the completions, which drop to zero if they are unset
	version  uint64    // how often writes has changed
	job      tree.Job[sapwood.Choice]
	asked    stamp // the inputs of the job
	choice   sapwood.Choice
	answered stamp  // the inputs of choice
	started  uint64 // the inputs' version when this run of the condition began
}

// newCondition also serves an element that has only some of the ports of a decision.
func newCondition(e *tree.Element, input string, request func(any) sapwood.ChooseRequest) condition {
	if least := threshold.Value(e); !(least >= 0 && least <= 1) {
		e.Errorf("the threshold is %v; give a probability, from 0 to 1", least)
	}
	return condition{Element: e, model: service.Chooser.Value(e), input: tree.NewKey[any](input, ""), completions: completions.Key(e), request: request}
}

func (c condition) node() tree.Node {
	return c.Define(func() tree.Behavior { return new(c) }).Passive()
}

// A stamp identifies a state of a condition's inputs.
type stamp struct {
	version uint64    // counts up from 1
	newest  time.Time // the last tick at which there was no later version
}

func (s *stamp) confirm(current stamp) {
	if s.version == current.version {
		*s = current
	}
}

func (c *condition) Tick(place *tree.Place) (tree.Status, error) {
	status, err := c.consult(place, place.Status() != tree.Running)
	if status == tree.Success && !c.holds(place.Board()) {
		return tree.Failure, nil
	}
	return status, err
}

func (c *condition) Halt(*tree.Place) { c.job.Cancel() }

// consult succeeds when there is a choice to act on, and is Running until then.
func (c *condition) consult(place *tree.Place, starting bool) (tree.Status, error) {
	board := place.Board()
	writes := [2]uint64{c.input.Writes(board), c.completions.Writes(board)}
	if writes[0] == 0 {
		return tree.Failure, nil
	}
	if writes != c.writes {
		c.writes = writes
		c.version++
	}
	current := stamp{c.version, place.Now()}
	if starting {
		c.started = current.version
	}
	if err := c.collect(board); err != nil {
		return tree.Idle, err
	}
	c.asked.confirm(current)
	c.answered.confirm(current)

	usable := c.answered.version >= c.started
	wantsScore := !usable
	if limit := maxAge.Value(c.Element); limit > 0 {
		usable = c.answered.version > 0 && current.newest.Sub(c.answered.newest) <= limit
		wantsScore = c.answered.version != current.version
	}
	if wantsScore && !c.job.Busy() {
		c.asked = current
		c.score(place)
	}
	if !usable {
		return tree.Running, nil
	}
	place.AsOf(c.answered.newest)
	return tree.Success, nil
}

func (c *condition) collect(board *tree.Blackboard) error {
	choice, done, err := c.job.Collect()
	if !done || err != nil {
		return err
	}
	c.choice = choice
	c.answered = c.asked
	wholeChoice.Key(c.Element).Set(board, choice)
	answerText.Key(c.Element).Set(board, choice.Text)
	probability.Key(c.Element).Set(board, c.probability())
	return nil
}

// probability is zero for a choice that has none.
func (c *condition) probability() float64 {
	if c.choice.Index >= len(c.choice.Probabilities) {
		return 0
	}
	return c.choice.Probabilities[c.choice.Index]
}

func (c *condition) holds(board *tree.Blackboard) bool {
	if rule := ruleKey.Key(c.Element).Get(board); rule != nil {
		return rule(c.choice)
	}
	if rule := ruleCode.Value(c.Element); rule != nil {
		return rule(c.choice)
	}
	accepted := accept.Value(c.Element)
	isAccepted := accepted == nil && c.choice.Index == 0 || slices.Contains(accepted, c.choice.Text)
	return isAccepted && c.probability() >= threshold.Value(c.Element)
}

func (c *condition) score(place *tree.Place) {
	input, writes := c.input.Read(place.Board())
	written := c.completions.Get(place.Board())
	c.writes[0] = writes // another goroutine may have written it during this tick
	c.job.Start(place, func(ctx context.Context) (_ sapwood.Choice, err error) {
		request := c.request(input)
		request.Pin = cmp.Or(request.Pin, place.Path())
		if request.Completions, err = completionsOf(request.Completions, written); err != nil {
			return sapwood.Choice{}, err
		}
		return c.model.Choose(ctx, request)
	})
}
