package tree_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/tree"
)

func TestAModelsPortsTakeKeysLiteralsAndDefaults(t *testing.T) {
	goal := tree.Input[string]("goal", "").Default("{home}")
	speed := tree.Parameter[float64]("speed", "").Default("0.5")
	gear := tree.Constant[int]("gear", "")
	var got string
	drive := tree.Model{ID: "Drive", Ports: []tree.AnyPort{goal, speed, gear}, Build: func(e *tree.Element) tree.Node {
		readSpeed := speed.Reader(e)
		return tree.Action("", func(place *tree.Place) (tree.Status, error) {
			fast, err := readSpeed(place)
			got = fmt.Sprintln(goal.Key(e).Get(place.Board()), fast, gear.Value(e))
			return tree.Success, err
		})
	}}
	home, limit := tree.NewKey[string]("home", ""), tree.NewKey[float64]("limit", "")
	for want, arguments := range map[string][]tree.Argument{
		"dock 0.5 1":                {gear.Is(1)},
		"hall 2 3":                  {goal.Is("hall"), speed.Is(limit), gear.Is(3)},
		"Drive needs the port gear": {},
		"port goal of Drive takes a string, and is given a int":   {gear.Is(1), goal.Is(7)},
		"port speed of Drive takes a float64, and is given a int": {gear.Is(1), speed.Is(1)},
		"port gear of Drive takes a int":                          {gear.Is(limit)},
	} {
		got = ""
		robot := tree.New(drive.New("", nil, arguments...), nil)
		home.Set(robot.Board(), "dock")
		limit.Set(robot.Board(), 2)
		if _, err := robot.Tick(t.Context()); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
