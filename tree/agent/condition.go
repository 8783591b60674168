package agent

import (
	"fmt"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/deciding"
)

// A condition keeps a model's verdict on an entry up to date. Every node here that has a
// model judge one is built on it.
type condition struct {
	*tree.Element
	input       tree.Key[any]
	completions tree.Key[[]string]
	choice      tree.Key[sapwood.Choice] // receives each verdict

	writes      [2]uint64 // of the input and the completions, which drop to zero if they are unset
	version     uint64    // how often writes has changed
	job         tree.Job[verdict]
	asked       stamp  // the inputs of the job
	askedWrites uint64 // of the input, then
	verdict     verdict
	answered    stamp  // the inputs of verdict
	started     uint64 // the inputs' version when this run of the condition began
	raised      bool   // its IfUnsure is about to halt it
}

// A verdict is what a model made of an input.
type verdict struct {
	sapwood.Choice
	probability float64 // for the port of that name
	sure        bool
}

func verdictOf(question sapwood.Question, answer sapwood.Answer) verdict {
	index := slices.Index(question.Answers(), answer.Option)
	choice := sapwood.Choice{Index: index, Text: answer.Option, Probabilities: answer.Probabilities}
	return verdict{Choice: choice, probability: answer.Probability, sure: answer.Sure && index >= 0}
}

// withThreshold returns a question as the condition asks it at a place.
func (c *condition) withThreshold(place *tree.Place, question sapwood.Question) sapwood.Question {
	question.Threshold = deciding.Threshold(place, sureFrom.Value(c.Element))
	return question
}

// A questioner gets a condition its verdicts.
type questioner interface {
	// ask starts the condition's job, or has it accept a verdict at once.
	ask(place *tree.Place, input any)
}

// newCondition also serves an element that has only some of the ports of a decision.
func newCondition(e *tree.Element, input string) condition {
	if least := threshold.Value(e); !(least >= 0 && least <= 1) {
		e.Errorf("the threshold is %v; give a probability, from 0 to 1", least)
	}
	return condition{Element: e, input: tree.NewKey[any](input, ""), completions: completions.Key(e), choice: wholeChoice.Key(e)}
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

// Halt spares the job when the halt is the answer to the condition's own doubt. The job is then on a newer
// input, and under a reactive parent it would be cancelled at every tick until the unsure verdict expired.
func (c *condition) Halt(*tree.Place) {
	if !c.raised {
		c.job.Cancel()
	}
	c.raised = false
}

// raise hands the condition's doubt to its IfUnsure, and reports whether it has one.
func (c *condition) raise(place *tree.Place) bool {
	c.raised = deciding.Raise(place)
	return c.raised
}

// consult succeeds when there is a verdict to act on, and is Running until then.
func (c *condition) consult(place *tree.Place, starting bool, q questioner) (tree.Status, error) {
	board := place.Board()
	writes := [2]uint64{c.input.Writes(board), c.completions.Writes(board)}
	if writes[0] == 0 {
		return c.withoutInput(place)
	}
	if writes != c.writes {
		c.writes = writes
		c.version++
	}
	current := stamp{c.version, place.Now()}
	if starting {
		c.started = current.version
	}
	v, done, err := c.job.Collect()
	if err != nil {
		return tree.Idle, err
	}
	if done {
		c.accept(board, v)
	}
	c.asked.confirm(current)
	c.answered.confirm(current)

	if c.wantsVerdict() && !c.job.Busy() {
		input, inputWrites := c.input.Read(board) // another goroutine may have changed it during this tick
		if inputWrites == 0 {
			return c.withoutInput(place)
		}
		c.writes[0] = inputWrites
		c.askedWrites = inputWrites
		c.asked = current
		q.ask(place, input)
	}
	if !c.isUsable(current.newest) {
		return tree.Running, nil
	}
	place.AsOf(c.answered.newest)
	return tree.Success, nil
}

// withoutInput fails for an input that is merely absent. One that is lost must not read as "no".
func (c *condition) withoutInput(place *tree.Place) (tree.Status, error) {
	entry, _ := place.Board().Lookup(c.input.Name())
	switch {
	case entry.Writes > 0: // it has only just come
		return tree.Running, nil
	case entry.Lost == nil:
		return tree.Failure, nil
	case c.raise(place):
		return tree.Running, nil
	}
	return tree.Idle, fmt.Errorf("its input, the entry %q, is lost: %w; an IfUnsure above it can handle that", entry.Name, entry.Lost)
}

func (c *condition) wantsVerdict() bool {
	if maxAge.Value(c.Element) > 0 {
		return c.answered.version != c.version
	}
	return c.answered.version < c.started
}

func (c *condition) isUsable(now time.Time) bool {
	if limit := maxAge.Value(c.Element); limit > 0 {
		return c.answered.version > 0 && now.Sub(c.answered.newest) <= limit
	}
	return c.answered.version >= c.started
}

// accept takes the verdict on the inputs that were last asked about.
func (c *condition) accept(board *tree.Blackboard, v verdict) {
	c.verdict = v
	c.answered = c.asked
	c.choice.Set(board, v.Choice)
	answerText.Key(c.Element).Set(board, v.Text)
	probability.Key(c.Element).Set(board, v.probability)
}

// consultYesOrNo succeeds for a sure first option. Any doubt goes to an IfUnsure, or fails.
func (c *condition) consultYesOrNo(place *tree.Place, q questioner) (tree.Status, error) {
	status, err := c.consult(place, place.Status() != tree.Running, q)
	switch {
	case status != tree.Success:
		return status, err
	case !c.verdict.sure && c.raise(place):
		return tree.Running, nil
	case c.verdict.sure && c.verdict.Index == 0:
		return tree.Success, nil
	}
	return tree.Failure, nil
}

var unsureModel = catalog.Declare(tree.ControlNode, "IfUnsure", "Runs its first child, or its second once a decision there is unsure.",
	func(e *tree.Element) tree.Node {
		e.NeedChildren(2, 2)
		return e.Define(func() tree.Behavior { return &deciding.Branch{} })
	})

// IfUnsure returns a control that runs a child and gives its status. If a deciding node at or
// below that child is unsure, the child is halted there, and the unsure branch runs in its
// place. The nearest IfUnsure takes the doubt.
func IfUnsure(name string, child, unsure tree.Node) tree.Node {
	return unsureModel.New(name, []tree.Node{child, unsure})
}
