package agent

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

var (
	sensed  = tree.NewKey[string]("sensed", "")
	options = tree.NewKey[[]string]("options", "")
	chosen  = tree.NewKey[sapwood.Choice]("chosen", "")
	rule    = tree.NewKey[Rule]("rule", "")
)

func questioned(model *judge, maxAge time.Duration) *tree.Tree {
	question := Question[string]{Input: sensed, Completions: options, RuleKey: rule, Choice: chosen, MaxAge: maxAge}
	bt := tree.New(tree.Sequence("root", CompletionCondition("check", model, question)), nil)
	options.Set(bt.Board(), []string{"yes", "no"})
	return bt
}

func TestConditionScoresOnceForEachWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &judge{}
		bt := questioned(model, 0)
		mustRun(t, bt, tree.Failure) // nothing was written, so nothing is scored
		for writes := 1; writes <= 2; writes++ {
			sensed.Set(bt.Board(), "FIRST")
			mustRun(t, bt, tree.Success)
			for range 10 {
				if status := tick(t, bt); status != tree.Success || bt.Halt() != nil {
					t.Fatalf("the kept answer is %v", status)
				}
			}
			if got := len(model.all()); got != writes {
				t.Fatalf("%d scores after %d writes", got, writes)
			}
		}
		if pin := model.all()[0].Pin; pin != "root/check" {
			t.Errorf("pinned as %q", pin)
		}
	})
}

func TestConditionFollowsTheBlackboard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &judge{}
		bt := questioned(model, 0)
		sensed.Set(bt.Board(), "other")
		mustRun(t, bt, tree.Failure)
		rule.Set(bt.Board(), func(choice sapwood.Choice) bool { return choice.Text == "no" })
		mustRun(t, bt, tree.Success)
		if len(model.all()) != 1 {
			t.Error("a new rule caused a new score")
		}
		options.Set(bt.Board(), []string{"left", "right", "no"})
		mustRun(t, bt, tree.Failure)
		if choice := chosen.Get(bt.Board()); choice.Text != "right" || !slices.Equal(choice.Probabilities, []float64{0, 1, 0}) {
			t.Errorf("wrote %+v", choice)
		}
	})
}

func TestFastSensorNeitherStarvesNorQueues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &judge{}
		bt := questioned(model, 0)
		var answeredAt []int
		for i := range 18 {
			sensed.Set(bt.Board(), strconv.Itoa(i))
			if tick(t, bt) != tree.Running {
				answeredAt = append(answeredAt, i)
			}
		}
		var scored []string
		for _, request := range model.all() {
			scored = append(scored, lastMessage(request.Prompt))
		}
		if got := fmt.Sprint(scored, answeredAt); got != "[0 6 12] [5 11 17]" {
			t.Errorf("scored and answered at %s", got)
		}
	})
}

func TestHaltedConditionDoesNotAnswerForAnOldInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bt := questioned(&judge{}, 0)
		sensed.Set(bt.Board(), "FIRST")
		tick(t, bt)
		time.Sleep(scoreTime)
		if err := bt.Halt(); err != nil {
			t.Fatal(err)
		}
		sensed.Set(bt.Board(), "other")
		mustRun(t, bt, tree.Failure)
	})
}

func TestMaxAgeKeepsAGuardAnsweringWhileItScores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bt := questioned(&judge{}, 3*scoreTime)
		sensed.Set(bt.Board(), "FIRST")
		mustRun(t, bt, tree.Success)
		for i := range 100 {
			if i >= 50 { // an answer does not age while its input stands
				sensed.Set(bt.Board(), "FIRST")
			}
			if status := tick(t, bt); status != tree.Success {
				t.Fatalf("tick %d gave %v", i, status)
			}
		}
		changed := time.Now()
		for sensed.Set(bt.Board(), "other"); tick(t, bt) == tree.Success; {
			if time.Since(changed) > 3*scoreTime {
				t.Fatal("the old answer outlived MaxAge")
			}
		}
		mustRun(t, bt, tree.Failure)
	})
}

func TestAnswersOlderThanMaxAgeAreNotUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bt := questioned(&judge{}, scoreTime/2)
		for i := range 30 {
			sensed.Set(bt.Board(), "FIRST")
			if status := tick(t, bt); status != tree.Running {
				t.Fatalf("tick %d gave %v", i, status)
			}
		}
		mustRun(t, bt, tree.Success)
	})
}

func TestHaltingTheTreeDropsARefreshWithoutAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bt := questioned(&judge{}, period)
		sensed.Set(bt.Board(), "FIRST")
		mustRun(t, bt, tree.Success)
		sensed.Set(bt.Board(), "other")
		mustRun(t, bt, tree.Success) // on the old answer; its end cancels the new score
		time.Sleep(time.Second)
		mustRun(t, bt, tree.Failure)
	})
}

func TestModelErrorIsNotANoAndIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &judge{fail: func(string) error { return errBroken }}
		bt := questioned(model, 0)
		sensed.Set(bt.Board(), "FIRST")
		if _, err := bt.Run(t.Context(), period); !errors.Is(err, errBroken) || !strings.HasPrefix(err.Error(), "root/check: ") {
			t.Fatalf("got %v", err)
		}
		model.fail = nil
		mustRun(t, bt, tree.Success)
	})
}

func TestKeptAnswerAllocatesNothing(t *testing.T) {
	bt := questioned(&judge{}, time.Second)
	sensed.Set(bt.Board(), "FIRST")
	mustRun(t, bt, tree.Success)
	if allocations := testing.AllocsPerRun(100, func() { _, _ = bt.Tick(t.Context()) }); allocations != 0 {
		t.Errorf("a tick makes %v allocations", allocations)
	}
}

func TestUnsettingTheCompletionsIsNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bt := questioned(&judge{}, 0)
		sensed.Set(bt.Board(), "FIRST")
		mustRun(t, bt, tree.Success)
		bt.Board().Unset(options.Name())
		if _, err := bt.Run(t.Context(), period); err == nil || !strings.Contains(err.Error(), "no completions") {
			t.Errorf("got %v", err)
		}
	})
}
