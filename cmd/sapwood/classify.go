package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/labelled"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/dialog"
)

const unhandled = "unhandled"

type classify struct {
	model                   *modelFlags
	intents, csv            string
	textColumn, labelColumn string
	threshold               float64
}

// A labeller gives a text's label, and that label's probability.
type labeller func(ctx context.Context, text string) (string, float64, error)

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
	flags.StringVar(&c.textColumn, "text-column", "", "the CSV file's column of texts, if that has an unusual name")
	flags.StringVar(&c.labelColumn, "label-column", "", "its column of labels, likewise")
	command.RunE = func(command *cobra.Command, args []string) error {
		if c.csv = strings.Join(args, ""); c.threshold == 0 && flags.Changed("threshold") {
			c.threshold = math.SmallestNonzeroFloat64 // to a classifier, zero is the default
		}
		return c.run(command.Context())
	}
	return command
}

func (c *classify) run(ctx context.Context) (err error) {
	names, none := []string{"goodbye"}, "other"
	var intents []dialog.Intent
	if c.intents != "" {
		if intents, err = readIntents(ctx, c.intents); err != nil {
			return err
		} else if _, err := dialog.NewClassifier(nil, intents, c.threshold); err != nil {
			return fmt.Errorf("%s: %w", c.intents, err)
		}
		names, none = nil, unhandled
		for _, intent := range intents {
			names = append(names, intent.Name)
		}
	} else if c.threshold != 0 {
		return errors.New("--threshold needs --intents")
	}
	var set *labelled.Set
	if c.csv != "" {
		if set, err = labelled.Read(c.csv, c.textColumn, c.labelColumn); err != nil {
			return err
		}
	}
	m, err := c.model.openAny(ctx, c.model.name)
	if err != nil {
		return err
	}
	defer closing(&err, m)
	label := labelFarewells(m)
	if intents != nil {
		classifier, _ := dialog.NewClassifier(m, intents, c.threshold) // as checked above
		label = func(ctx context.Context, text string) (string, float64, error) {
			found, err := classifier.Classify(ctx, text)
			return cmp.Or(found.Intent, unhandled), found.Probability, err
		}
	}
	if set != nil {
		return evaluate(ctx, set, names, none, label)
	}
	return labelLines(ctx, label)
}

func labelFarewells(model sapwood.Chooser) labeller {
	farewell := agent.NewFarewell(model)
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

func labelLines(ctx context.Context, label labeller) error {
	lines, readErr := readLines()
	for number := 1; ; number++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line, more := <-lines:
			if !more {
				return readErr()
			}
			name, probability, err := label(ctx, strings.TrimSpace(line))
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			} else if _, err := fmt.Fprintf(stdout, "%s\t%.4f\n", printable(name), probability); err != nil {
				return err
			}
		}
	}
}
