package labelled

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
)

// A Task is a question, and some texts with their right answers to it.
type Task struct {
	Question sapwood.Question
	// Set has a label for each of an answer's Probabilities, in the same order.
	Set *Set
	// Unknown are the file's labels that are no option's name, and so count as [sapwood.None].
	Unknown []string
	// Unlabelled is how many rows were left out for having no answer to the question.
	Unlabelled int
}

// ReadTasks reads a file as [ReadCSV] does, and returns a task for each question that it answers.
// A question's answers are in the column of its name or, if it is the only question, in the column of labels.
//
// Or else the file has a column named "question", with a question's name or text on each row. If
// no questions are given, each text there is then a predicate.
func ReadTasks(path string, questions []sapwood.Question, columns *Columns) ([]Task, error) {
	tasks, err := readTasks(path, questions, cmp.Or(columns, &Columns{}))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return tasks, nil
}

func readTasks(path string, questions []sapwood.Question, columns *Columns) (tasks []Task, _ error) {
	labelNames := namesOf(columns.Label, append([]string{"answer"}, usualLabelColumns...))
	anyLabelNames := slices.Clone(labelNames)
	for _, q := range questions {
		anyLabelNames = append(anyLabelNames, fold(q.Name))
	}
	t, err := readTable(path, namesOf(columns.Text, usualTextColumns), anyLabelNames)
	if err != nil {
		return nil, err
	}
	asked, err := t.column([]string{"question"})
	byRow := err == nil
	if byRow && len(questions) == 0 {
		questions = t.predicates(asked)
	}
	if len(questions) == 0 {
		return nil, errors.New(`there are no questions; give some, or put them in a column named "question"`)
	}

	for _, q := range questions {
		rows, names := t.rows, []string{fold(q.Name)}
		hasOwnColumn := len(indexesOf(t.header, names)) > 0
		switch {
		case byRow:
			rows, names = t.rowsAsking(asked, q), labelNames
		case len(questions) == 1 && (columns.Label != "" || !hasOwnColumn):
			names = labelNames
		case !hasOwnColumn:
			continue
		}
		task, err := t.task(q, rows, names)
		if err != nil {
			return nil, err
		}
		if len(task.Set.Examples) > 0 {
			tasks = append(tasks, task)
		}
	}
	if len(tasks) == 0 {
		return nil, fmt.Errorf("it answers none of the questions; give it some rows, and a column named as a question is, such as %q", questions[0].Name)
	}
	return tasks, nil
}

// predicates returns a question for each text in a column.
func (t *table) predicates(column int) (questions []sapwood.Question) {
	seen := map[string]bool{}
	for _, row := range t.rows {
		text := cell(row.cells, column)
		if text != "" && !seen[fold(text)] {
			seen[fold(text)] = true
			questions = append(questions, sapwood.Question{Name: text, Text: text})
		}
	}
	return questions
}

func (t *table) rowsAsking(column int, q sapwood.Question) (rows []row) {
	for _, row := range t.rows {
		asked := fold(cell(row.cells, column))
		if asked != "" && (asked == fold(q.Name) || asked == fold(q.Text)) {
			rows = append(rows, row)
		}
	}
	return rows
}

// truths are the ways to write a predicate's answer.
var truths = map[string]string{
	"yes": sapwood.Yes, "y": sapwood.Yes, "true": sapwood.Yes, "1": sapwood.Yes,
	"no": sapwood.No, "n": sapwood.No, "false": sapwood.No, "0": sapwood.No,
}

func (t *table) task(q sapwood.Question, rows []row, labelNames []string) (Task, error) {
	column, err := t.column(labelNames)
	if err != nil {
		return Task{}, err
	}
	set, unlabelled, err := t.set(rows, column)
	if err != nil {
		return Task{}, err
	}
	names := slices.DeleteFunc(q.Answers(), func(name string) bool { return name == sapwood.None })
	if q.KindOrDefault() == sapwood.Predicate {
		for i, label := range set.Labels {
			set.Labels[i] = cmp.Or(truths[loose(label)], label)
		}
	}
	unknown := set.Relabel(names, sapwood.None)
	if q.None == nil {
		set.Labels = names
		for _, example := range set.Examples {
			if example.Label == len(names) {
				at := slices.IndexFunc(rows, func(r row) bool { return r.line == example.Line })
				return Task{}, lineError(example.Line, "%.40q is no answer to %q, which has %.200q", cell(rows[at].cells, column), q.Name, names)
			}
		}
	}
	return Task{Question: q, Set: set, Unknown: unknown, Unlabelled: len(unlabelled)}, nil
}

// Evaluate asks the question about each text. It stops at the first failure, with a [LineError].
func (t Task) Evaluate(ctx context.Context, model sapwood.Decider) (*Report, error) {
	var answers []sapwood.Answer
	report, err := Evaluate(ctx, t.Set, func(ctx context.Context, text string) (string, float64, error) {
		decision, err := model.Decide(ctx, sapwood.DecideRequest{Input: sapwood.Input{Text: text}, Questions: []sapwood.Question{t.Question}})
		if err != nil {
			return "", 0, err
		}
		answer := decision.Answers[0]
		answers = append(answers, answer)
		return answer.Option, answer.Probability, nil
	})
	if err != nil {
		return nil, err
	}
	for i, answer := range answers {
		report.Results[i].Sure = answer.Sure
		report.Results[i].Probabilities = answer.Probabilities
	}
	return report, nil
}
