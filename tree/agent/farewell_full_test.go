//go:build full

package agent_test

import (
	"cmp"
	"encoding/csv"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/tree/agent"
)

var otherRows = flag.Int("every", 1, "check one in so many of the rows that are no farewell")

func defaultModel(t *testing.T) *engine.Model {
	model, err := engine.Open(t.Context(), cmp.Or(os.Getenv("SAPWOOD_MODEL"), "HuggingFaceTB/SmolLM2-1.7B-Instruct"), &engine.Options{Encoder: engine.DefaultEncoder})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	return model
}

// judgeVal puts CLINC150's validation split (Larson et al. 2019) to a detector, and
// returns the shares of the goodbyes and of the other rows that it calls goodbye.
// Of the other rows it takes one in every stride.
func judgeVal(t *testing.T, stride int, isGoodbye func(string) (bool, error)) (recall, falseAlarms float64) {
	data := os.Getenv("SAPWOOD_TESTDATA")
	if data == "" {
		t.Skip("SAPWOOD_TESTDATA does not name the folder that holds clinc/val.csv")
	}
	file, err := os.Open(filepath.Join(data, "clinc", "val.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	table, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var rows [][]string
	for i, row := range table[1:] {
		if row[1] == "goodbye" || i%stride == 0 {
			rows = append(rows, row)
		}
	}
	verdicts := make([]bool, len(rows))
	var group errgroup.Group
	group.SetLimit(12)
	for i, row := range rows {
		group.Go(func() (err error) {
			verdicts[i], err = isGoodbye(row[0])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	all, called := map[bool]float64{}, map[bool]float64{}
	for i, row := range rows {
		goodbye := row[1] == "goodbye"
		if all[goodbye]++; verdicts[i] {
			called[goodbye]++
		}
		if verdicts[i] != goodbye && called[false] < 30 {
			t.Logf("wrong: %q", row)
		}
	}
	t.Logf("caught %v of %v goodbyes, with %v false alarms in %v other rows", called[true], all[true], called[false], all[false])
	return called[true] / all[true], called[false] / all[false]
}

func TestFullFarewellsAreCaughtAndLittleElse(t *testing.T) {
	farewell := agent.NewFarewell(defaultModel(t))
	isGoodbye := func(utterance string) (bool, error) {
		_, goodbye, err := farewell.Check(t.Context(), utterance)
		return goodbye, err
	}
	for utterance, want := range map[string]bool{
		"I have to get going": true, "How do you say goodbye in French?": false, "don't leave yet": false, "She said goodbye and left": false,
	} {
		if got, err := isGoodbye(utterance); got != want || err != nil {
			t.Errorf("%q: got %v, %v", utterance, got, err)
		}
	}
	if recall, falseAlarms := judgeVal(t, *otherRows, isGoodbye); recall < 0.9 || falseAlarms > 0.003 {
		t.Error("want 90% caught, with at most 0.3% false alarms")
	}
}

func TestFullDendronsPromptFallsShortOfThat(t *testing.T) {
	model := defaultModel(t)
	recall, falseAlarms := judgeVal(t, 10, func(utterance string) (bool, error) {
		question := fmt.Sprintf(`The last thing the human said was "%s". Is the user saying Goodbye?`, utterance)
		choice, err := model.Choose(t.Context(), sapwood.ChooseRequest{
			Prompt: sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: question}), Completions: []string{"yes", "no"},
		})
		return choice.Text == "yes", err
	})
	if recall >= 0.9 && falseAlarms <= 0.003 {
		t.Error("it does as well, so the examples and the calibration are not needed")
	}
}
