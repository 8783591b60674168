//go:build full

package decide_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/labelled"
	"github.com/sapwood/sapwood/labelled/questions"
)

var (
	mostRows  = flag.Int("rows", 0, "take a seeded sample of so many rows of each set; 0 takes all")
	plain     = flag.Bool("plain", false, "read the labels' probabilities plainly, for comparison, and hold no floor")
	encoder   = flag.String("encoder", engine.DefaultEncoder, "the sentence encoder; another holds no floor")
	showWrong = flag.Bool("wrong", false, "log each wrong answer")
)

func openDecider(t *testing.T) sapwood.Decider {
	name := cmp.Or(os.Getenv("SAPWOOD_MODEL"), "HuggingFaceTB/SmolLM2-1.7B-Instruct")
	model, err := engine.Open(t.Context(), name, &engine.Options{Encoder: *encoder})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.Close() })
	if *plain {
		return plainReading{model}
	}
	return model
}

// A plainReading lists the options, shows any examples as turns, and takes the labels' probabilities as they come.
type plainReading struct{ model sapwood.Chooser }

func (p plainReading) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	q := request.Questions[0]
	messages := []sapwood.Message{{Role: sapwood.User, Content: fmt.Sprintf("%s Answer Yes or No.\nText: %q", q.Text, request.Input.Text)}}
	labels := []string{"Yes", "No"}
	if len(q.Options) > 0 {
		labels = q.Answers()
		labels[len(q.Options)] = "none"
		task := "Say what the person wants, as one of these: " + strings.Join(labels, ", ")
		messages = []sapwood.Message{{Role: sapwood.System, Content: task}}
		const mostExamples = 40 // those of a large set would not fit in the context
		rounds := min(mostExamples/len(q.Options), len(q.Options[0].Examples))
		for round := range rounds {
			for _, option := range q.Options {
				messages = append(messages, sapwood.Message{Role: sapwood.User, Content: option.Examples[round]})
				messages = append(messages, sapwood.Message{Role: sapwood.Assistant, Content: option.Name})
			}
		}
		messages = append(messages, sapwood.Message{Role: sapwood.User, Content: request.Input.Text})
	}
	choice, err := p.model.Choose(ctx, sapwood.ChooseRequest{Prompt: sapwood.Chat(messages...), Completions: labels})
	if err != nil {
		return sapwood.Decision{}, err
	}
	return sapwood.Decision{Answers: []sapwood.Answer{decide.Conclude(q, choice.Probabilities)}}, nil
}

// evaluate answers a file's rows. With no file of questions, each row has its own.
func evaluate(t *testing.T, model sapwood.Decider, questionsPath, rowsPath string) *labelled.Report {
	var asked []sapwood.Question
	var err error
	if questionsPath != "" {
		asked, err = questions.Read(questionsPath)
	}
	if err != nil {
		t.Fatal(err)
	}
	tasks, err := labelled.ReadTasks(rowsPath, asked, nil)
	if err != nil {
		t.Fatal(err)
	}
	var all labelled.Report
	for _, task := range tasks {
		task.Set.Examples = sample(task.Set.Examples)
		warmUp := sapwood.DecideRequest{Input: sapwood.Input{Text: "Don't say hello."}, Questions: []sapwood.Question{task.Question}}
		if _, err := model.Decide(t.Context(), warmUp); err != nil {
			t.Fatal(err)
		}
		report, err := task.Evaluate(t.Context(), model)
		if err != nil {
			t.Fatal(err)
		}
		all.Results = append(all.Results, report.Results...)
	}
	for _, r := range all.Results {
		if *showWrong && r.Got != r.Want {
			t.Logf("%q is %q, and not %q at %.2f", r.Text, r.Want, r.Got, r.Probability)
		}
	}
	describe(t, filepath.Base(rowsPath), &all)
	return &all
}

func sample(rows []labelled.Example) []labelled.Example {
	if *mostRows == 0 || *mostRows >= len(rows) {
		return rows
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows[:*mostRows]
}

func describe(t *testing.T, name string, r *labelled.Report) {
	counts := func(r labelled.Ratio) string { return fmt.Sprintf("%d of %d (%v)", r.Right, r.Total, r) }
	t.Logf("%s: %s; in scope %s; out of scope %s; sure %s; ECE %.3f; median %v, mean %v", name, counts(r.Accuracy()),
		counts(r.InScopeAccuracy()), counts(r.OutOfScopeRecall()), counts(r.Sure()), r.CalibrationError(), r.MedianTime(), r.MeanTime())
}

// atLeast holds the default settings to a floor, which is a little under the published figure.
func atLeast(t *testing.T, what string, r labelled.Ratio, floor float64) {
	isDefault := !*plain && *encoder == engine.DefaultEncoder && os.Getenv("SAPWOOD_MODEL") == ""
	if isDefault && float64(r.Right) < floor*float64(r.Total) {
		t.Errorf("%s: %v, under %.0f%%", what, r, 100*floor)
	}
}

func TestFullRobots(t *testing.T) {
	model := openDecider(t)
	for _, folder := range []string{"tuning", "held-out"} {
		for kind, pattern := range map[string]string{"orders": "*.yaml", "questions": "*-questions.csv"} {
			t.Run(folder+"-"+kind, func(t *testing.T) {
				paths, _ := filepath.Glob(filepath.Join("testdata", folder, pattern))
				var all labelled.Report
				for _, path := range paths {
					questionsPath := ""
					if stem, isQuestions := strings.CutSuffix(path, ".yaml"); isQuestions {
						questionsPath, path = path, stem+".csv"
					}
					all.Results = append(all.Results, evaluate(t, model, questionsPath, path).Results...)
				}
				describe(t, "all", &all)
				atLeast(t, "accuracy", all.Accuracy(), 0.78)
			})
		}
	}
}

// The sets are CLINC150 (Larson et al. 2019) and BANKING77 (Casanueva et al. 2020).
func TestFullIntents(t *testing.T) {
	model := openDecider(t)
	for set, floor := range map[string]float64{"clinc": 0.89, "banking77": 0.8} {
		t.Run(set, func(t *testing.T) {
			folder := filepath.Join(os.Getenv("SAPWOOD_TESTDATA"), set)
			report := evaluate(t, model, filepath.Join(folder, "five-shot.json"), filepath.Join(folder, "val.csv"))
			atLeast(t, "accuracy in scope", report.InScopeAccuracy(), floor)
			atLeast(t, "out of scope", report.OutOfScopeRecall(), 0.75)
			atLeast(t, "sure answers", report.Sure(), 0.95)
		})
	}
}
