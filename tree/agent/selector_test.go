package agent

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
)

// A matcher picks the option that its input starts with, or else the last.
// It is sure of it unless the input ends in a question mark.
type matcher struct {
	sapwood.Chooser
	record[sapwood.DecideRequest]
}

func (m *matcher) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	if decision.IsWarming(ctx) {
		return sapwood.Decision{}, nil
	}
	m.add(request)
	if request.Input.Text == "break" {
		return sapwood.Decision{}, errBroken
	}
	if err := pause(ctx, scoreTime); err != nil {
		return sapwood.Decision{}, err
	}
	return stub.Decider(func(text string, _ sapwood.Question) (string, float64) {
		word, isUnsure := strings.CutSuffix(strings.Fields(text)[0], "?")
		if isUnsure {
			return word, 0.55
		}
		return word, 1
	}).Decide(ctx, request)
}

// errands returns a selection whose branches run until they are halted, and log
// their starts and halts.
func errands(log *[]string) Selection {
	branch := func(name string) tree.Node {
		return tree.Action(name, func(place *tree.Place) (tree.Status, error) {
			if place.Status() != tree.Running {
				*log = append(*log, name)
			}
			return tree.Running, nil
		}).OnHalt(func(*tree.Place) { *log = append(*log, "-"+name) })
	}
	return Selection{
		Input: sensed, Threshold: 0.6, Choice: chosen,
		Branches: []Branch{{"go", []string{"off you go", "move"}, branch("go")}, {"dock", []string{"charge"}, branch("dock")}},
		Default:  Branch{Description: "other", Node: branch("other")},
	}
}

func TestSelectRunsTheBestBranchOrTheDefault(t *testing.T) {
	for input, want := range map[string]string{"go": "go", "dock": "dock", "dock?": "other", "other": "other"} {
		synctest.Test(t, func(t *testing.T) {
			var log []string
			model := &matcher{}
			bt := tree.New(Select("pick", model, errands(&log)), nil)
			mustRun(t, bt, tree.Failure) // nothing was written
			sensed.Set(bt.Board(), input)
			for range 10 {
				tick(t, bt)
			}
			if !slices.Equal(log, []string{want}) || len(model.all()) != 1 || len(chosen.Get(bt.Board()).Probabilities) != 3 {
				t.Errorf("%q ran %v after %d scores", input, log, len(model.all()))
			}
		})
	}
}

func TestSelectAsksWithItsExamples(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, selection := &matcher{}, errands(new([]string))
		selection.Default, selection.Instruction = Branch{}, "Pick:"
		bt := tree.New(Select("pick", model, selection), nil)
		sensed.Set(bt.Board(), "dock?")
		mustRun(t, bt, tree.Failure) // too unsure, and there is no default
		options := []sapwood.Option{{Name: "go", Examples: []string{"off you go", "move"}}, {Name: "dock", Examples: []string{"charge"}}}
		want := []sapwood.Question{{Kind: sapwood.OneOf, Text: "Pick:", Options: options, Threshold: 0.6, Keep: true}}
		if request := model.all()[0]; request.Input.Text != "dock?" || !reflect.DeepEqual(request.Questions, want) {
			t.Errorf("asked %+v", request)
		}
	})
}

func TestOnlyAReactiveSelectChangesItsMind(t *testing.T) {
	for reactive, want := range map[bool]string{false: "[go]", true: "[go -go dock]"} {
		synctest.Test(t, func(t *testing.T) {
			var log []string
			selection := errands(&log)
			selection.Reactive = reactive
			bt := tree.New(Select("pick", &matcher{}, selection), nil)
			for _, input := range []string{"go", "go on", "dock"} {
				for range 20 { // as a sensor that is faster than the model
					sensed.Set(bt.Board(), input)
					tick(t, bt)
				}
			}
			if err := bt.Halt(); fmt.Sprint(log[:len(log)-1]) != want || err != nil {
				t.Errorf("reactive %v: got %v, %v", reactive, log, err)
			}
		})
	}
}

func TestSelectReportsMistakesAndErrors(t *testing.T) {
	for want, change := range map[string]func(*Selection){
		"pick: broken":                    func(*Selection) {},
		"pick: Select has 0 descriptions": func(s *Selection) { s.Branches = nil },
		"pick: the threshold is 60":       func(s *Selection) { s.Threshold = 60 },
		`pick: description 2 is "go"`:     func(s *Selection) { s.Branches[1].Description = "go " },
		`pick: description 1 is ""`:       func(s *Selection) { s.Branches[0].Description = "" },
	} {
		selection := errands(new([]string))
		change(&selection)
		bt := tree.New(Select("pick", &matcher{}, selection), nil)
		sensed.Set(bt.Board(), "break")
		if _, err := bt.Run(t.Context(), period); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
