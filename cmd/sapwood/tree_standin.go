package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
)

// addStandIns returns their IDs. Building a tree deletes those that it has.
func addStandIns(registry *btxml.Registry, flags []string) (unused map[string]bool, err error) {
	unused = map[string]bool{}
	for _, flag := range flags {
		id, text, _ := strings.Cut(flag, "=")
		steps, err := parseSteps(cmp.Or(text, "success"))
		if err != nil {
			return nil, fmt.Errorf("--stand-in %s: %w", id, err)
		}
		if id != "*" {
			unused[id] = true
		}
		registry.StandIn(id, func(e *btxml.Element) tree.Node {
			delete(unused, id)
			if len(e.Children) > 0 {
				return tree.Sequence("", e.Children...)
			}
			return tree.Define("", "", func() tree.Behavior { return &standIn{steps: steps} }).Passive()
		})
	}
	return unused, nil
}

type step struct {
	result tree.Status
	takes  time.Duration
}

func parseSteps(text string) (steps []step, err error) {
	results := map[string]tree.Status{"success": tree.Success, "failure": tree.Failure, "running": tree.Running}
	for word := range strings.SplitSeq(text, ",") {
		next := step{result: tree.Success}
		for part := range strings.SplitSeq(strings.ToLower(strings.TrimSpace(word)), ":") {
			if result, ok := results[part]; ok {
				next.result = result
			} else if next.takes, err = time.ParseDuration(part); err != nil {
				return nil, fmt.Errorf("%q is not success, failure, running, a time such as 2s, or failure:2s", word)
			}
		}
		steps = append(steps, next)
	}
	return steps, nil
}

type standIn struct {
	steps []step // those to come; the last stays
	step  step
	began time.Time
	line  string // what it last printed
}

// polling is how soon a run counts as the same question asked again, which a
// reactive parent does on every tick, and is not printed.
const polling = 100 * time.Millisecond

func (s *standIn) Tick(place *tree.Place) (tree.Status, error) {
	if place.Status() != tree.Running {
		if s.step = s.steps[0]; len(s.steps) > 1 {
			s.steps = s.steps[1:]
		}
		line := fmt.Sprintf("%s: %v", describeCall(place), s.step.result)
		if s.step.takes > 0 {
			line += fmt.Sprint(" in ", s.step.takes)
		}
		if line != s.line || s.step.takes > 0 || place.Now().Sub(s.began) > polling {
			fmt.Fprintln(stdout, line)
		}
		s.line, s.began = line, place.Now()
	}
	if place.Now().Sub(s.began) < s.step.takes {
		return tree.Running, nil
	}
	return s.step.result, nil
}

func (s *standIn) Halt(place *tree.Place) {
	fmt.Fprintf(stdout, "%s: halted\n", printable(place.Node().Kind()))
	s.line = ""
}

// describeCall shows each port, with its entry's value if that has one.
func describeCall(place *tree.Place) string {
	call := place.Node().Kind()
	for name, given := range place.Node().Parameters() {
		if text := fmt.Sprint(given); strings.HasPrefix(text, "{") {
			if entry, _ := place.Board().Lookup(strings.Replace(strings.Trim(text, "{}"), "=", name, 1)); entry.Writes > 0 {
				given = entry.Value
			}
		}
		if !strings.HasPrefix(name, "_") {
			call += fmt.Sprintf(" %s=%v", name, given)
		}
	}
	return printable(call)
}
