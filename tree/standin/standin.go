// Package standin plays the part of nodes that have no code, so that a tree can be tried
// without its robot.
//
//	build, err := standin.New("failure:1s,2s", func(line string) { fmt.Println(line) })
//	registry.StandIn("Drive", build)
//
// Each Drive then fails after a second the first time, and later succeeds after two.
package standin

import (
	"fmt"
	"strings"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// A StepError names a step that cannot be read.
type StepError struct{ Step string }

func (e *StepError) Error() string {
	return fmt.Sprintf("%q is not success, failure, running, a time such as 2s, or failure:2s", e.Step)
}

// New returns a stand-in, for a btxml.Registry. The steps, between commas, are for its first
// run, its second and so on, and the last repeats. During a tick, report gets a line about
// each run and each halt. A node with children runs them in sequence instead.
func New(steps string, report func(line string)) (func(*tree.Element) tree.Node, error) {
	initial := standIn{report: report}
	for word := range strings.SplitSeq(steps, ",") {
		next := step{result: tree.Success}
		for part := range strings.SplitSeq(strings.ToLower(strings.TrimSpace(word)), ":") {
			if takes, err := time.ParseDuration(part); err == nil {
				next.takes = takes
			} else if next.result.Set(part) != nil || next.result == tree.Skipped {
				return nil, &StepError{word}
			}
		}
		initial.steps = append(initial.steps, next)
	}
	return func(e *tree.Element) tree.Node {
		if len(e.Children) > 0 {
			return tree.Sequence("", e.Children...)
		}
		return e.Define(func() tree.Behavior { return new(initial) }).Passive()
	}, nil
}

type step struct {
	result tree.Status
	takes  time.Duration
}

type standIn struct {
	report func(string)
	steps  []step // those to come; the last stays
	step   step
	began  time.Time
	line   string // what it last reported
}

// polling is how soon a run counts as the same question asked again, which a
// reactive parent does on every tick, and is not reported.
const polling = 100 * time.Millisecond

func (s *standIn) Tick(place *tree.Place) (tree.Status, error) {
	if place.Status() != tree.Running {
		s.start(place)
	}
	if place.Now().Sub(s.began) < s.step.takes {
		return tree.Running, nil
	}
	return s.step.result, nil
}

func (s *standIn) start(place *tree.Place) {
	s.step = s.steps[0]
	if len(s.steps) > 1 {
		s.steps = s.steps[1:]
	}
	line := fmt.Sprintf("%s: %v", describeCall(place), s.step.result)
	if s.step.takes > 0 {
		line += fmt.Sprint(" in ", s.step.takes)
	}
	if line != s.line || s.step.takes > 0 || place.Now().Sub(s.began) > polling {
		s.report(line)
	}
	s.line = line
	s.began = place.Now()
}

func (s *standIn) Halt(place *tree.Place) {
	s.report(place.Node().Kind() + ": halted")
	s.line = ""
}

// describeCall shows each port, with its entry's value if that has one.
func describeCall(place *tree.Place) string {
	call := place.Node().Kind()
	for name, text := range place.Node().Ports() {
		if entry, _ := place.Board().Lookup(port.Entry(name, text)); entry.Writes > 0 {
			call += fmt.Sprintf(" %s=%v", name, entry.Value)
		} else if text != "" && !strings.HasPrefix(name, "_") {
			call += fmt.Sprintf(" %s=%s", name, text)
		}
	}
	return call
}
