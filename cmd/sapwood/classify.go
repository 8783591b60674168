package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/labelled"
	"github.com/sapwood/sapwood/labelled/intents"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/dialog"
)

type classify struct {
	model        *modelFlags
	intents, csv string // paths
	columns      labelled.Columns
	threshold    float64
}

func classifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "classify [--intents FILE] [LABELLED.csv]",
		Short: "Label each line of standard input with its intent",
		Long: `Prints a label, a tab and that label's probability for each line of standard input.

By default the labels are "goodbye" and "other", from the chat agent's farewell
condition. With --intents they are the names in a YAML or JSON file that maps each to a
list of examples, and "unhandled". A blank line is "other" or "unhandled".

Given a CSV file of texts and their labels, it prints accuracy, precision, recall and
the confusions instead. A label there that is no intent's name counts as "unhandled".`,
		Example: `  echo "I have to get going" | sapwood classify
  sapwood classify --intents intents.yaml labelled.csv`,
		Args: cobra.MaximumNArgs(1),
	}
	c := &classify{model: addAnyModelFlags(command)}
	flags := command.Flags()
	flags.StringVar(&c.intents, "intents", "", "a YAML or JSON file of intents and their examples")
	flags.Float64Var(&c.threshold, "threshold", 0, "the least probability of an intent (default 0.3)")
	addColumnFlags(command, &c.columns)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 1 {
			c.csv = args[0]
		}
		if flags.Changed("threshold") && c.intents == "" {
			return errors.New("--threshold needs --intents")
		}
		if flags.Changed("threshold") && c.threshold == 0 {
			c.threshold = math.SmallestNonzeroFloat64 // to a classifier, zero is the default
		}
		return c.run(command.Context())
	}
	return command
}

// run reads the files before it opens the model, so that a slip costs no download.
func (c *classify) run(ctx context.Context) (err error) {
	known, err := c.readIntents()
	if err != nil {
		return err
	}
	set, err := c.readSet(known)
	if err != nil {
		return err
	}
	c.model.needsEncoder = true
	m, err := c.model.openAny(ctx, c.model.name)
	if err != nil {
		return err
	}
	defer closing(&err, m)
	label := labelFarewells(agent.NewFarewell(m))
	if known != nil {
		classifier, _ := dialog.NewClassifier(m, known, c.threshold) // as readIntents checked
		label = labelIntents(classifier)
	}
	if set == nil {
		return labelLines(ctx, label)
	}
	count := rowCounter(len(set.Examples))
	report, err := labelled.Evaluate(ctx, set, func(ctx context.Context, text string) (string, float64, error) {
		count()
		return label(ctx, text)
	})
	if err != nil {
		return err
	}
	return printEvaluation(report, set.Labels)
}

// readIntents returns nil without --intents.
func (c *classify) readIntents() ([]dialog.Intent, error) {
	if c.intents == "" {
		return nil, nil
	}
	known, err := intents.Read(c.intents)
	if err != nil {
		return nil, err
	}
	if _, err := dialog.NewClassifier(nil, known, c.threshold); err != nil {
		return nil, fmt.Errorf("%s: %w", c.intents, err)
	}
	return known, nil
}

// readSet returns nil without a CSV file.
func (c *classify) readSet(known []dialog.Intent) (*labelled.Set, error) {
	if c.csv == "" {
		return nil, nil
	}
	set, err := labelled.ReadCSV(c.csv, &c.columns)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, intent := range known {
		names = append(names, intent.Name)
	}
	none := intents.Unhandled
	if known == nil {
		names = []string{"goodbye"}
		none = "other"
	}
	noticeUnknown(set.Relabel(names, none), none)
	return set, nil
}

func labelIntents(classifier *dialog.Classifier) labelled.Labeller {
	return func(ctx context.Context, text string) (string, float64, error) {
		found, err := classifier.Classify(ctx, text)
		return cmp.Or(found.Intent, intents.Unhandled), found.Probability, err
	}
}

func labelFarewells(farewell *agent.Farewell) labelled.Labeller {
	return func(ctx context.Context, text string) (string, float64, error) {
		if text == "" {
			return "other", 1, nil
		}
		probability, goodbye, err := farewell.Check(ctx, text)
		if goodbye {
			return "goodbye", probability, err
		}
		return "other", 1 - probability, err
	}
}

func labelLines(ctx context.Context, label labelled.Labeller) error {
	return eachLine(ctx, func(line string) error {
		name, probability, err := label(ctx, line)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(stdout, "%s\t%.4f\n", printable(name), probability)
		return err
	})
}
