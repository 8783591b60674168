package standin_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/standin"
)

func TestStepsAreTakenInTurnAndTheLastRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lines []string
		build, err := standin.New("Failure:1s, 2s,running", func(line string) { lines = append(lines, line) })
		if err != nil {
			t.Fatal(err)
		}
		goal := tree.Input[string]("goal", "")
		place := tree.NewKey[string]("place", "")
		drive := (&tree.Model{ID: "Drive", Ports: []tree.AnyPort{goal}, Build: build}).New("", nil, goal.Is(place))
		robot := tree.New(tree.Repeat("", 4, tree.ForceSuccess("", tree.Timeout("", 3*time.Second, drive))), nil)
		place.Set(robot.Board(), "dock")
		_, err = robot.Run(t.Context(), 10*time.Millisecond)
		want := "Drive goal=dock: failure in 1s|Drive goal=dock: success in 2s" + strings.Repeat("|Drive goal=dock: running|Drive: halted", 2)
		if got := strings.Join(lines, "|"); got != want || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
	})
}

func TestAWrongStepIsNamed(t *testing.T) {
	for _, step := range []string{"", "fail", "skipped", "2", "success:soon"} {
		_, err := standin.New("1s,"+step, nil)
		if wrong, _ := errors.AsType[*standin.StepError](err); wrong == nil || wrong.Step != step {
			t.Errorf("%q gave %v", step, err)
		}
	}
}
