package dialog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
	"github.com/sapwood/sapwood/tree/internal/service"
)

// A Skill is something that [Improvise] may do.
type Skill struct {
	// Name and Description are what the model reads.
	Name, Description string
	// Argument, if not nil, is the JSON Schema of a value that the model gives with
	// each use. The skill's nodes find it in message.argument.
	Argument json.RawMessage
}

type skillKey struct{}

var (
	allowAction      = textPort("action", "Its name, which the model reads.")
	allowDescription = textPort("description", "What it does.")
	allowArgument    = schemaPort("argument", "The type of message.argument, if the model is to give one.").Default("")
)

var allowModel = inner.Declare(tree.DecoratorNode, "Allow", "An action that Improvise may plan.", func(e *tree.Element) tree.Node {
	skill := Skill{allowAction.Value(e), allowDescription.Value(e), allowArgument.Value(e)}
	if skill.Name == "" {
		e.Check(errors.New("a skill needs a name"))
	}
	if skill.Argument != nil && !json.Valid(skill.Argument) {
		e.Check(errors.New("the argument's schema is not JSON"))
	}
	return carrier(e, skillKey{}, skill)
}, allowAction, allowDescription, allowArgument)

// Allow returns a child of [Improvise] that does a skill.
func Allow(skill Skill, child tree.Node) tree.Node {
	return allowModel.New(skill.Name, []tree.Node{child}, allowAction.Is(skill.Name), allowDescription.Is(skill.Description), allowArgument.Is(skill.Argument))
}

// An Improvisation is what [Improvise] has the model plan.
type Improvisation struct {
	_ [0]func() // leaves room for fields that == cannot compare

	// Description is a template that says what the plan is for.
	Description string
	// MaxSteps is the longest plan: by default 5. With 1 and a Chooser, the model decides
	// which skill suits the user's last message, which small models do better than planning.
	MaxSteps int
}

var (
	planDescription = textPort("description", "A template that says what the plan is for.")
	planSteps       = tree.Constant[int]("max_steps", "The longest plan.").Default("5")
)

var improviseModel = inner.Declare(tree.ControlNode, "Improvise", "Has the model plan a sequence of its children, and runs it.", func(e *tree.Element) tree.Node {
	planner := improviser{description: templateOf(e, planDescription.Value(e)), maxSteps: cmp.Or(planSteps.Value(e), 5)}
	for _, node := range e.Children {
		skill, isSkill := node.Value(skillKey{}).(Skill)
		if !isSkill {
			e.Check(fmt.Errorf("%s is not a skill; put it inside Allow", node.Kind()))
		} else if planner.index(skill.Name) >= 0 {
			e.Check(fmt.Errorf("two skills are named %q", skill.Name))
		}
		planner.skills = append(planner.skills, skill)
	}
	if len(e.Children) == 0 || planner.maxSteps < 0 {
		e.Check(errors.New("it needs at least one skill, and at least one step"))
	}
	planner.isLiteral = isLiteral(planDescription.Value(e))
	node := e.Define(func() tree.Behavior { return new(planner) })
	if planner.picksOne() {
		return node.WarmUp(warming(planner.question(planDescription.Value(e))))
	}
	return node
}, service.Generator, planDescription, planSteps)

// Improvise returns a control that has the model plan a sequence of its children, from
// a description and the conversation. It runs the plan as a Sequence would, and then
// drops it. Its children come from [Allow], and nothing else can be in a plan.
func Improvise(name string, improvisation Improvisation, skills ...tree.Node) tree.Node {
	return improviseModel.New(name, skills, planDescription.Is(improvisation.Description), unlessZero(planSteps, improvisation.MaxSteps))
}

type improviser struct {
	description template.Template
	isLiteral   bool // the description is
	skills      []Skill
	maxSteps    int

	job tree.Job[[]step]
}

type step struct {
	Action   string          `json:"action"`
	Argument json.RawMessage `json:"argument,omitempty"`
}

func (m *improviser) index(name string) int {
	return slices.IndexFunc(m.skills, func(s Skill) bool { return s.Name == name })
}

func (m *improviser) Tick(place *tree.Place) (tree.Status, error) {
	c, err := of(place)
	if err != nil {
		return tree.Idle, err
	}
	if place.Status() != tree.Running && !m.resume(c, place) {
		c.working = true
		return tree.Running, m.start(c, place)
	}
	if m.job.Busy() {
		c.working = true
		plan, done, err := m.job.Collect()
		if d, isDoubt := errors.AsType[*doubt](err); isDoubt {
			return d.raise(place)
		}
		if !done || err != nil {
			return tree.Running, err
		}
		if plan == nil {
			return tree.Failure, nil
		}
		c.plans[place] = plan
	}
	for ; len(c.plans[place]) > 0; c.plans[place] = c.plans[place][1:] {
		child := place.Children()[m.index(c.plans[place][0].Action)]
		if status, err := child.Tick(); status == tree.Running || status == tree.Failure || err != nil {
			return status, err
		}
	}
	return tree.Success, nil
}

func (m *improviser) Halt(*tree.Place) { m.job.Cancel() }

// resume drops the last run's plan, and takes up a saved one if the skills still allow it.
func (m *improviser) resume(c *conversation, place *tree.Place) bool {
	delete(c.plans, place)
	saved := c.saved.Plans[place.Path()]
	delete(c.saved.Plans, place.Path())
	if m.validate(saved) == nil {
		c.plans[place] = saved
	} else {
		c.trail.abandonBelow(place)
	}
	return len(c.plans[place]) > 0
}

func (m *improviser) start(c *conversation, place *tree.Place) error {
	if c.Generator == nil {
		return errNoGenerator
	}
	description, err := m.description.Render(c.scopes(place), template.Plain)
	if err != nil {
		return err
	}
	history := upToConfirmed(c.History.Load(), c.confirmedText())
	m.job.Start(place, func(ctx context.Context) ([]step, error) { return m.plan(ctx, c, place, history, description) })
	return nil
}
