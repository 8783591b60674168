package main

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

const period = time.Second / 50

var (
	sound = tree.NewKey[sapwood.Audio]("sound", "the last spoken order")
	order = tree.NewKey[string]("order", "the last order, typed or transcribed")
	task  = tree.NewKey[string]("task", "what the robot is doing")
	goal  = tree.NewKey[spot]("goal", "where it is driving")
)

// A robot makes the nodes of the tree.
type robot struct {
	body
	model  sapwood.Chooser
	guard  *guard // or nil
	screen io.Writer
}

// tree ticks the senses, the interpreter and the wheels side by side. They meet
// only on the blackboard, so a slow one never holds up the others.
func (r *robot) tree(senses ...tree.Node) tree.Node {
	return tree.Sequence("robot",
		r.assign("patrol"),
		tree.Parallel("live", tree.All, 1, append(senses, r.simulate(), forever("obey", r.obey()), r.move())...),
	)
}

func (r *robot) simulate() tree.Node {
	return tree.Action("simulate", func(place *tree.Place) (tree.Status, error) {
		r.advance(place.Now())
		return tree.Running, nil
	})
}

func forever(name string, child tree.Node) tree.Node {
	return tree.KeepRunningUntilFailure(name, tree.ForceSuccess("", child))
}

// keyboard takes at most one line a tick, so that the tree sees each.
func keyboard(lines <-chan string) tree.Node {
	return tree.Action("keyboard", func(place *tree.Place) (tree.Status, error) {
		select {
		case line := <-lines:
			if line = strings.TrimSpace(line); line != "" {
				order.Set(place.Board(), line)
			}
		default:
		}
		return tree.Running, nil
	})
}

func ears(listener sapwood.Listener, recognizer sapwood.Transcriber) tree.Node {
	return forever("ears", tree.Sequence("hear",
		agent.Listen("listen", listener, sound),
		agent.Transcribe("transcribe", recognizer, "en", sound, order),
	))
}

// stopWord errs towards stopping: "don't stop" stops the robot too.
var stopWord = regexp.MustCompile(`(?i)\b(stop|halt|freeze)\b`)

// obey turns orders into tasks. A stop word is a reflex that waits for no model. It
// also halts the interpreter and drops the order, so that nothing said before it
// can set the robot off again.
func (r *robot) obey() tree.Node {
	return tree.ReactiveFallback("order",
		tree.Sequence("reflex",
			tree.WasEntryUpdated("new order", order).After(r.echo),
			tree.Condition("stop word", func(place *tree.Place) bool { return stopWord.MatchString(order.Get(place.Board())) }),
			tree.UnsetBlackboard("drop order", order),
			r.assign("wait"),
		),
		tree.WaitValueUpdate("await order", order, r.interpret()),
	)
}

func (r *robot) interpret() tree.Node {
	branch := func(description, task string, examples ...string) agent.Branch {
		return agent.Branch{Description: description, Examples: examples, Node: r.assign(task)}
	}
	return agent.Select("interpret", r.model, agent.Selection{
		Input:       order,
		Instruction: "What is the robot told to do?",
		Branches: []agent.Branch{
			branch("patrol the house", "patrol", "do your rounds", "keep an eye on the place"),
			branch("recharge", "charge", "your battery is low", "go back to your dock"),
			branch("go to the kitchen", "kitchen", "come to the kitchen", "I need you by the stove"),
			branch("answer the door", "door", "someone is knocking", "go to the entrance"),
			branch("stand still", "wait", "hold it right there", "don't move"),
		},
		Default: agent.Branch{
			Description: "not an order",
			Examples:    []string{"what a lovely day", "who won the match?"},
			Node: tree.Action("shrug", func(place *tree.Place) (tree.Status, error) {
				r.say("did not understand, and carries on")
				return tree.Success, nil
			}),
		},
		Threshold: 0.5,
	})
}

// move drives for the current task. When that changes, Switch halts the old drive,
// which brakes, before it starts the new one.
func (r *robot) move() tree.Node {
	wait := tree.Action("wait", func(*tree.Place) (tree.Status, error) { return tree.Running, nil })
	visit := func(name string, to spot) tree.Node {
		return tree.Sequence(name, tree.SetBlackboard("aim", goal, to), r.drive(), wait)
	}
	return tree.Switch("move", tree.Cases(task, "patrol", "charge", "kitchen", "door"),
		tree.Repeat("patrol", tree.Forever, tree.Loop("round", round, goal, tree.Success, r.drive())),
		visit("charge", charger),
		visit("kitchen", kitchen),
		visit("door", door),
		wait,
	)
}

func (r *robot) drive() tree.Node {
	return r.guarded(tree.Action("drive", func(place *tree.Place) (tree.Status, error) {
		to := goal.Get(place.Board())
		if !r.steer(to) {
			return tree.Running, nil
		}
		r.say("at %s", to.name)
		return tree.Success, nil
	}).OnHalt(func(*tree.Place) { r.brake() }))
}

func (r *robot) assign(name string) tree.Node {
	return tree.SetBlackboard(name, task, name).After(func(*tree.Place, tree.Status) { r.say("task: %s", name) })
}

func (r *robot) echo(place *tree.Place, status tree.Status) {
	if status == tree.Success {
		r.say("order: %q", order.Get(place.Board()))
	}
}

func (r *robot) say(format string, arguments ...any) {
	fmt.Fprintf(r.screen, "tick %5d  (%.1f, %.1f)  %s\n", r.steps, r.x, r.y, fmt.Sprintf(format, arguments...))
}
