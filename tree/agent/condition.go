package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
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

// CompletionCondition returns a condition that a model decides, by choosing
// among completions of a prompt.
//
// It fails until its input is first written. It keeps its answer, across halts
// too, until Input or Completions is written again, and is then Running while
// the model scores. A write never cancels a score: the one in flight finishes,
// and the newest input is scored next. Without MaxAge, an answer is always about
// an input that was the newest at some time after the condition started.
func CompletionCondition[In any](name string, model sapwood.Chooser, question Question[In]) tree.Node {
	return tree.Define("CompletionCondition", name, func() tree.Behavior {
		return &condition[In]{Question: question, model: model}
	}).Passive()
}

// Ask returns a [CompletionCondition] that succeeds if the model answers yes to
// a question about the input's text.
func Ask(model sapwood.Chooser, input tree.Key[string], question string) tree.Node {
	instruction := sapwood.Message{Role: sapwood.System, Content: "Answer this question about the text, with Yes or No: " + question}
	return CompletionCondition(question, model, Question[string]{
		Input: input,
		Request: func(text string) sapwood.ChooseRequest {
			quoted := sapwood.Message{Role: sapwood.User, Content: fmt.Sprintf("Text: %q\n%s", text, question)}
			return sapwood.ChooseRequest{Prompt: sapwood.Chat(instruction, quoted), Completions: []string{"Yes", "No"}}
		},
	})
}

type condition[In any] struct {
	Question[In]
	model  sapwood.Chooser
	absent func(In) bool // if not nil, whether an input counts as never written

	writes   [2]uint64 // of Input and Completions, which drop to zero if they are unset
	version  uint64    // how often writes has changed
	job      tree.Job[sapwood.Choice]
	asked    stamp // the inputs of the job
	choice   sapwood.Choice
	answered stamp  // the inputs of choice
	started  uint64 // the inputs' version when this run of the condition began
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

func (c *condition[In]) Tick(place *tree.Place) (tree.Status, error) {
	status, err := c.consult(place, place.Status() != tree.Running)
	if status == tree.Success && !c.holds(place.Board()) {
		return tree.Failure, nil
	}
	return status, err
}

// consult succeeds when there is a choice to act on, and is Running until then.
func (c *condition[In]) consult(place *tree.Place, starting bool) (tree.Status, error) {
	if c.Input.Name() == "" {
		return tree.Idle, errors.New("the question has no Input; give it a key from tree.NewKey")
	}
	board := place.Board()
	input, inputWrites := c.Input.Read(board)
	if inputWrites == 0 || c.absent != nil && c.absent(input) {
		return tree.Failure, nil
	}
	completions, completionWrites := c.Completions.Read(board)
	if writes := [2]uint64{inputWrites, completionWrites}; writes != c.writes {
		c.writes, c.version = writes, c.version+1
	}
	current := stamp{c.version, place.Now()}
	if starting {
		c.started = current.version
	}

	if choice, done, err := c.job.Collect(); err != nil {
		return tree.Idle, err
	} else if done {
		c.choice, c.answered = choice, c.asked
		c.Choice.Set(board, choice)
	}
	c.asked.confirm(current)
	c.answered.confirm(current)

	usable := c.answered.version >= c.started
	wantsScore := !usable
	if c.MaxAge > 0 {
		usable = c.answered.version > 0 && current.newest.Sub(c.answered.newest) <= c.MaxAge
		wantsScore = c.answered.version != current.version
	}
	if wantsScore && !c.job.Busy() {
		c.asked = current
		c.score(place, input, completions)
	}
	if !usable {
		return tree.Running, nil
	}
	place.AsOf(c.answered.newest)
	return tree.Success, nil
}

func (c *condition[In]) Halt(*tree.Place) { c.job.Cancel() }

func (c *condition[In]) holds(board *tree.Blackboard) bool {
	if rule := c.RuleKey.Get(board); rule != nil {
		return rule(c.choice)
	}
	if c.Rule != nil {
		return c.Rule(c.choice)
	}
	return c.choice.Index == 0
}

var errNoCompletions = errors.New("there are no completions to choose from; return them from Request, or write them to the Completions key")

func (c *condition[In]) score(place *tree.Place, input In, completions []string) {
	c.job.Start(place, func(ctx context.Context) (choice sapwood.Choice, err error) {
		var request sapwood.ChooseRequest
		if c.Request != nil {
			request = c.Request(input)
		} else if request.Prompt, err = promptOf(input); err != nil {
			return choice, err
		}
		if len(completions) > 0 {
			request.Completions = completions
		}
		if len(request.Completions) == 0 {
			return choice, errNoCompletions
		}
		request.Pin = cmp.Or(request.Pin, place.Path())
		return c.model.Choose(ctx, request)
	})
}
