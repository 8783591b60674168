package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// A matcher picks the completion that its input starts with, or else the first.
// It is sure of it unless the input ends in a question mark.
type matcher struct{ record[sapwood.ChooseRequest] }

func (m *matcher) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	m.add(request)
	input := lastMessage(request.Prompt)
	if input == "break" {
		return sapwood.Choice{}, errBroken
	}
	choice := sapwood.Choice{Probabilities: make([]float64, len(request.Completions))}
	choice.Index = max(0, slices.IndexFunc(request.Completions, func(text string) bool { return strings.HasPrefix(input, text) }))
	if choice.Probabilities[choice.Index] = 1; strings.HasSuffix(input, "?") {
		choice.Probabilities[choice.Index] = 0.5
	}
	return choice, pause(ctx, scoreTime)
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

func TestSelectAsksWithItsExamplesAndTheInputLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model, selection := &matcher{}, errands(new([]string))
		selection.Default, selection.Instruction = Branch{}, "Pick:"
		bt := tree.New(Select("pick", model, selection), nil)
		sensed.Set(bt.Board(), "dock?")
		mustRun(t, bt, tree.Failure) // too unsure, and there is no default
		request := model.all()[0]
		var got []string
		for _, message := range request.Prompt.Messages {
			got = append(got, message.Content)
		}
		want := []string{"Pick:\ngo\ndock", "off you go", "go", "charge", "dock", "move", "go", "dock?"}
		if !slices.Equal(got, want) || !request.EndOfTurn || request.Pin != "pick" {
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
