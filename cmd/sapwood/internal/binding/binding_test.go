package binding

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestACommandIsSplitWithQuotesAndNoShell(t *testing.T) {
	want := command{"./my lift.py", "--name", "a|b", "$HOME", "007", "yes"}
	for _, text := range []string{
		`Lift: ./my\ lift.py --name 'a|b' "$HOME" 007 yes`,
		`Lift: [./my lift.py, --name, a|b, $HOME, 007, yes]`,
		`{"Lift": {"action": ["./my lift.py", "--name", "a|b", "$HOME", "007", "yes"]}}`,
	} {
		var programs map[string]programBinding
		if err := load(text, &programs); err != nil || !slices.Equal(programs["Lift"].Action, want) {
			t.Errorf("%s gives %q, %v", text, programs["Lift"].Action, err)
		}
	}
}

func TestMistakesInAFileAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "it is empty",
		"Lift: ./lift.py":                  "line 1: a file has programs and ros at its top, and not Lift",
		"programs:\n  Lift:./lift.py":      "line 2: names and values belong here",
		"programs:\n  Lift:":               "Lift: give it one command",
		"programs:\n  A: cat\n  A: cat":    "line 3: mapping key",
		"programs:\n  A: ./lfit.py":        "A: there is no file",
		"programs:\n  A: cat > log":        `line 2: no shell runs the command, so ">" means nothing`,
		"programs:\n  A: cat 'x":           "unterminated single-quoted string",
		"programs:\n  A:\n    sensr: cat":  "line 3: a program has no sensr; it has action,",
		"programs:\n  A:\n    grace: 2":    "line 3: `2` is no time",
		"ros:\n  nodes:\n    A: {actn: x}": "line 3: actn is no setting",

		"programs:\n  A: {action: cat, sensor: cat}":          "give it one command",
		"programs:\n  A: {action: cat, max_age: 1s}":          "are for a condition or a sensor",
		"programs:\n  A: {sensor: cat, allow_lag: true}":      "is for a condition",
		"programs:\n  A: {action: cat, grace: -1s}":           "negative",
		"programs:\n  A: {action: cat, action: cat}":          "line 2: mapping key",
		"programs: {A: cat}\nros: {nodes: {A: {service: a}}}": "A is bound both",
	} {
		if err := new(Set).AddFile(text, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestALaterBindingReplacesAnEarlierOne(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "lift"), []byte("#!/bin/sh\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	var s Set
	for _, text := range []string{
		"programs: {A: ./lift, B: ./lift}\n" +
			"ros: {url: 'ws://127.0.0.1:1', nodes: {C: {service: c}, D: {service: d}}, entries: {x: {topic: x}}}",
		"programs: {C: cat}\nros: {nodes: {B: {service: b}, E: {service: e}}, entries: {y: {topic: y}}}",
	} {
		if err := s.AddFile(text, dir); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.AddFlag("E={sensor: cat, max_age: 1s}"); err != nil {
		t.Fatal(err)
	}
	programs := strings.Join(slices.Sorted(maps.Keys(s.programs)), "")
	inROS := strings.Join(slices.Sorted(maps.Keys(s.ROS.Nodes)), "")
	if programs != "ACE" || inROS != "BD" || len(s.ROS.Entries) != 2 || s.ROS.URL != "ws://127.0.0.1:1" {
		t.Errorf("programs have %s, and ROS has %s in %+v", programs, inROS, s.ROS)
	}
}
