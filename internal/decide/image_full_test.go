//go:build full

package decide_test

import (
	"cmp"
	"encoding/csv"
	"flag"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/labelled"
)

var photographSet = flag.String("photographs", "report", "the questions about photographs: report, or tuning")

// TestFullPhotographs needs SAPWOOD_PHOTOGRAPHS, which testdata/photographs/README.md describes.
func TestFullPhotographs(t *testing.T) {
	folder := os.Getenv("SAPWOOD_PHOTOGRAPHS")
	if folder == "" {
		t.Skip("set SAPWOOD_PHOTOGRAPHS; see testdata/photographs/README.md")
	}
	name := cmp.Or(os.Getenv("SAPWOOD_VISION_MODEL"), engine.DefaultVisionModel)
	model, err := engine.Open(t.Context(), name, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()

	var predicates, choices, plain labelled.Report
	var plainLogOdds []float64
	for _, row := range photographRows(t) {
		image, err := sapwood.ReadImage(strings.NewReader(readFile(t, filepath.Join(folder, row.photograph))))
		if err != nil {
			t.Fatal(err)
		}
		shown := sapwood.Message{Role: sapwood.User, Image: image}
		request := sapwood.DecideRequest{Input: sapwood.Input{Messages: []sapwood.Message{shown}}, Questions: []sapwood.Question{row.question}}
		decision, err := model.Decide(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		answer := decision.Answers[0]
		if *showWrong && answer.Option != row.answer {
			t.Logf("%s: %s %q at %.2f", path.Base(row.photograph), row.question.Text, answer.Option, answer.Probability)
		}
		result := labelled.Result{Want: row.answer, Got: answer.Option, Probability: answer.Probability, Sure: answer.Sure}
		if row.question.Options != nil {
			choices.Results = append(choices.Results, result)
			continue
		}
		predicates.Results = append(predicates.Results, result)

		shown.Content = row.question.Text
		choice, err := model.Choose(t.Context(), sapwood.ChooseRequest{Prompt: sapwood.Chat(shown), Completions: []string{" Yes", " No"}})
		if err != nil {
			t.Fatal(err)
		}
		plain.Results = append(plain.Results, labelled.Result{Want: row.answer, Got: row.question.Answers()[choice.Index]})
		plainLogOdds = append(plainLogOdds, math.Log(choice.Probabilities[0]/choice.Probabilities[1]))
	}

	describe(t, "yes or no", &predicates)
	describe(t, "choices", &choices)
	t.Logf("the plain reading has %d right", plain.Accuracy().Right)
	if predicates.Accuracy().Right < plain.Accuracy().Right {
		t.Error("Decide is less accurate than the plain reading")
	}
	if *photographSet == "report" {
		compareWithTransformers(t, name, plainLogOdds)
	}
}

func compareWithTransformers(t *testing.T, model string, logOdds []float64) {
	reference := strings.Fields(readFile(t, "testdata/photographs/"+path.Base(model)+".txt"))
	if len(reference) != len(logOdds) {
		t.Fatalf("there are %d questions and %d references; run reference.py again", len(logOdds), len(reference))
	}
	agreed, distance := 0, 0.0
	for i, text := range reference {
		want, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		if (want > 0) == (logOdds[i] > 0) {
			agreed++
		}
		distance += math.Abs(want - logOdds[i])
	}
	t.Logf("%d of %d agree with transformers; the log-odds differ by %.3f on average", agreed, len(logOdds), distance/float64(len(logOdds)))
	if float64(agreed) < 0.97*float64(len(logOdds)) {
		t.Error("fewer than 97% agree")
	}
}

type photographRow struct {
	photograph, answer string
	question           sapwood.Question
}

func photographRows(t *testing.T) (rows []photographRow) {
	records, err := csv.NewReader(strings.NewReader(readFile(t, "testdata/photographs/"+*photographSet+".csv"))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := photographRow{photograph: record[0], question: sapwood.Question{Text: record[1]}, answer: record[3]}
		for name := range strings.FieldsFuncSeq(record[2], func(r rune) bool { return r == '|' }) {
			row.question.Options = append(row.question.Options, sapwood.Option{Name: name})
		}
		if strings.HasPrefix(row.question.Text, "Which") { // its subject may not be in the picture
			row.question.None = &sapwood.Option{}
		}
		rows = append(rows, row)
	}
	return rows
}

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
