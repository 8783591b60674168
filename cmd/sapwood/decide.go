package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/labelled"
	"github.com/sapwood/sapwood/labelled/questions"
)

type decideFlags struct {
	model             *modelFlags
	asked             []sapwood.Question // by flags
	file, calibration string             // paths
	none              bool
	threshold         float64
	input             string
	images            []sapwood.Message
	json              bool

	csv, chart string // paths
	columns    labelled.Columns
	fit        bool
	errorRate  float64
}

func decideCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "decide [TEXT]",
		Short: "Answer questions about a text or an image, with probabilities",
		Long: `Answers questions about the text, or about each line of standard input. For each question it
prints its name, the answer, that answer's probability and "sure" or "unsure", with tabs between.
With --image the questions are about the picture, and about any text that is given too.

With --labelled it measures the answers against a CSV file of right ones. With --fit too, it fits
the probabilities and the threshold to that file, and saves them beside the questions for every later run.`,
		Example: `  sapwood decide --ask "Is it urgent?" --choice "Where to? lab, pharmacy, ward" "Rush these to the lab"
  sapwood decide --image hall.jpg --ask "Is the door open?"
  sapwood decide --questions orders.yaml --json < orders.txt
  sapwood decide --questions orders.yaml --labelled orders.csv --fit --error-rate 0.03 --chart fit.svg`,
	}
	d := &decideFlags{model: addAnyModelFlags(command)}
	flags := command.Flags()
	flags.Func("ask", "a yes-or-no `question`; may be repeated", d.adder(sapwood.Predicate))
	flags.Func("choice", "a `question` and its options, as in \"Where to? lab, ward\"; may be repeated", d.adder(sapwood.OneOf))
	flags.Func("rate", "a `question` and its levels from the lowest, as in \"How urgent? low, high\"; may be repeated", d.adder(sapwood.Rating))
	flags.BoolVar(&d.none, "none", false, "let each --choice answer that none of its options fits")
	flags.StringVarP(&d.file, "questions", "q", "", "a YAML or JSON `file` of questions, or of intents")
	flags.Float64Var(&d.threshold, "threshold", 0, "the least probability that is sure (default: each question's own)")
	flags.StringVar(&d.input, "input", "text", "what the input is: text, json, or messages as a JSON list of roles and contents")
	addImageFlag(command, &d.images)
	flags.BoolVar(&d.json, "json", false, "print a line of JSON for each input, with all the probabilities")
	flags.StringVar(&d.csv, "labelled", "", "a CSV `file` of texts and their right answers, to measure against")
	addColumnFlags(command, &d.columns)
	flags.BoolVar(&d.fit, "fit", false, "fit the calibration to the labelled file, and save it")
	flags.Float64Var(&d.errorRate, "error-rate", 0.05, "the share of sure answers that --fit lets be wrong")
	flags.StringVar(&d.calibration, "calibration", "", "the `file` of what is fitted (default: beside --questions)")
	flags.StringVar(&d.chart, "chart", "", "draw the labelled file's reliability chart in this SVG `file`")
	command.MarkFlagsOneRequired("ask", "choice", "rate", "questions", "labelled")
	command.MarkFlagsMutuallyExclusive("labelled", "input")
	command.MarkFlagsMutuallyExclusive("labelled", "image")
	command.MarkFlagsMutuallyExclusive("fit", "threshold")

	command.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case !slices.Contains([]string{"text", "json", "messages"}, d.input):
			return errors.New("--input must be text, json or messages")
		case flags.Changed("threshold") && !(d.threshold > 0 && d.threshold <= 1):
			return errors.New("--threshold must be a probability above 0, such as 0.9")
		case d.none && !flags.Changed("choice"):
			return errors.New("--none needs --choice; in a file, give the question none: true")
		case d.csv == "" && (d.fit || d.chart != "" || d.columns != labelled.Columns{}):
			return errors.New("--fit, --chart and the columns need --labelled")
		case d.csv != "" && len(args) > 0:
			return errors.New("--labelled takes its texts from the file, and no others")
		case flags.Changed("error-rate") && !d.fit:
			return errors.New("--error-rate needs --fit")
		case d.fit && d.file == "" && d.calibration == "":
			return errors.New("--fit needs --questions or --calibration, to know where to save")
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, args []string) error { return d.run(command.Context(), args) }
	return command
}

// adder reads a flag's question. Its options follow the last question mark, or colon and space.
func (d *decideFlags) adder(kind sapwood.QuestionKind) func(string) error {
	return func(value string) error {
		q := sapwood.Question{Kind: kind, Text: strings.TrimSpace(value)}
		if kind != sapwood.Predicate {
			start := max(strings.LastIndex(value, "?"), strings.LastIndex(value, ": ")) + 1
			q.Text = strings.TrimSpace(value[:start])
			for name := range strings.SplitSeq(value[start:], ",") {
				q.Options = append(q.Options, sapwood.Option{Name: strings.TrimSpace(name)})
			}
			if len(q.Options) < 2 || slices.Contains(q.Answers(), "") {
				return errors.New(`give two or more names after the question, with commas between, as in "How far? near, far"`)
			}
		}
		q.Name = cmp.Or(q.Text, string(kind))
		d.asked = append(d.asked, q)
		return nil
	}
}

// run reads the files before it opens the model, so that a slip costs no download.
func (d *decideFlags) run(ctx context.Context, args []string) (err error) {
	all, err := d.questions()
	if err != nil {
		return err
	}
	var tasks []labelled.Task
	if d.csv != "" {
		if tasks, err = d.readTasks(all); err != nil {
			return err
		}
		all = nil
		for _, task := range tasks {
			all = append(all, task.Question)
		}
	}
	for _, q := range all {
		if err := decide.Check(sapwood.DecideRequest{Questions: []sapwood.Question{q}}); err != nil {
			return err
		}
	}
	saved, err := d.readCalibrations()
	if err != nil {
		return err
	}
	if err := d.checkChart(); err != nil {
		return err
	}
	d.model.useVisionIf(d.images != nil)
	d.model.needsEncoder = d.images == nil && slices.ContainsFunc(all, decide.UsesEncoder)
	m, err := d.model.openAny(ctx, d.model.name)
	if err != nil {
		return err
	}
	defer closing(&err, m)
	identity, err := d.model.identity(ctx, m)
	if err != nil {
		return err
	}
	if local, ok := m.(*engine.Model); ok && d.images == nil && slices.ContainsFunc(d.asked, decide.SharesLessons) {
		if _, err := local.Decide(ctx, sharedLessons); err != nil {
			return err
		}
	}
	if d.fit {
		return d.fitTasks(ctx, m, identity, tasks, saved)
	}

	for _, reason := range saved.Apply(all, identity) {
		notice("%v, so its calibration is not used; fit it again with decide --fit", reason)
	}
	for i := range all {
		all[i].Threshold = cmp.Or(d.threshold, all[i].Threshold)
	}
	for i := range tasks {
		tasks[i].Question = all[i]
	}
	switch {
	case d.csv != "":
		return d.evaluateTasks(ctx, m, tasks)
	case len(args) > 1 || len(args) == 1 && args[0] != "-" || len(args) == 0 && d.images != nil:
		return d.answer(ctx, m, all, strings.Join(args, " "))
	}
	return eachLine(ctx, func(line string) error {
		if line == "" {
			return nil
		}
		return d.answer(ctx, m, all, line)
	})
}

// sharedLessons loads from disk the start that all short questions' prompts have. A flag's own
// question is not kept, since a script may have put a person's words in it.
var sharedLessons = sapwood.DecideRequest{Questions: []sapwood.Question{{Text: "Is it empty?", Keep: true}}}

// questions returns the file's, and then those of the flags.
func (d *decideFlags) questions() (all []sapwood.Question, err error) {
	if d.file != "" {
		if all, err = questions.Read(d.file); err != nil {
			return nil, err
		}
	}
	for _, q := range d.asked {
		if d.none && q.Kind == sapwood.OneOf {
			q.None = &sapwood.Option{}
		}
		all = append(all, q)
	}
	return all, nil
}

func (d *decideFlags) readCalibrations() (*questions.Calibrations, error) {
	switch {
	case d.calibration == "" && d.file == "":
		return &questions.Calibrations{}, nil
	case d.calibration == "":
		d.calibration = questions.CalibrationPath(d.file)
	case !d.fit: // a file that was named must be there
		if _, err := os.Stat(d.calibration); err != nil {
			return nil, err
		}
	}
	return questions.ReadCalibrations(d.calibration)
}

func (d *decideFlags) inputOf(text string) (input sapwood.Input, _ error) {
	switch d.input {
	case "json":
		if err := json.Unmarshal([]byte(text), &input.JSON); err != nil {
			return input, fmt.Errorf("the input is not JSON: %w", err)
		}
	case "messages":
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&input.Messages) != nil || decoder.More() || len(input.Messages) == 0 {
			return input, errors.New(`the input is not a list of messages, such as [{"role": "user", "content": "Stop"}]`)
		}
	default:
		input.Text = text
	}
	if d.images == nil {
		return input, nil
	}
	if input.Messages == nil {
		input.Messages = []sapwood.Message{{Role: sapwood.User, Content: text}}
	}
	return sapwood.Input{Messages: slices.Concat(d.images, input.Messages)}, nil
}

type jsonAnswer struct {
	Name          string             `json:"name"`
	Answer        string             `json:"answer"`
	Probability   float64            `json:"probability"`
	Sure          bool               `json:"sure"`
	Threshold     float64            `json:"threshold"`
	Level         *float64           `json:"level,omitempty"`
	Probabilities map[string]float64 `json:"probabilities"`
}

// answer prints the answers about one input.
func (d *decideFlags) answer(ctx context.Context, m sapwood.Decider, all []sapwood.Question, text string) error {
	input, err := d.inputOf(text)
	if err != nil {
		return err
	}
	decision, err := m.Decide(ctx, sapwood.DecideRequest{Input: input, Questions: all})
	if err != nil {
		return err
	}
	if !d.json {
		for _, a := range decision.Answers {
			certainty := "unsure"
			if a.Sure {
				certainty = "sure"
			}
			fmt.Fprintf(stdout, "%s\t%s\t%.4f\t%s\n", cellOf(a.Name), cellOf(a.Option), a.Probability, certainty)
		}
		return nil
	}

	var answers []jsonAnswer
	for i, a := range decision.Answers {
		out := jsonAnswer{Name: a.Name, Answer: a.Option, Probability: a.Probability, Sure: a.Sure, Threshold: a.Threshold}
		out.Probabilities = map[string]float64{}
		if all[i].Kind == sapwood.Rating {
			out.Level = &a.Level
		}
		for j, name := range all[i].Answers() {
			out.Probabilities[name] = a.Probabilities[j]
		}
		answers = append(answers, out)
	}
	return printJSONLine(struct {
		Input   string       `json:"input"`
		Answers []jsonAnswer `json:"answers"`
	}{text, answers})
}
