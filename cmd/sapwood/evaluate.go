package main

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/sapwood/sapwood/labelled"
)

// withProgress has a labeller say, now and then, how many of some rows it has done.
func withProgress(label labelled.Labeller, rows int) labelled.Labeller {
	done := 0
	told := time.Now()
	return func(ctx context.Context, text string) (string, float64, error) {
		if time.Since(told) > 10*time.Second {
			told = time.Now()
			notice("%d of %d rows", done, rows)
		}
		done++
		return label(ctx, text)
	}
}

func printEvaluation(report *labelled.Report, labels []string) error {
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	accuracy := report.Accuracy()
	fmt.Fprintf(table, "accuracy\t%v (%d of %d)\n", accuracy, accuracy.Right, accuracy.Total)
	fmt.Fprintf(table, "median time\t%v\n", report.MedianTime().Round(100*time.Microsecond))

	fmt.Fprint(table, "\nlabel\tprecision\trecall\trows\n")
	for _, label := range labels {
		recall := report.Recall(label)
		fmt.Fprintf(table, "%s\t%v\t%v\t%d\n", printable(label), report.Precision(label), recall, recall.Total)
	}

	if accuracy.Right < accuracy.Total {
		fmt.Fprint(table, "\nconfusions\ttaken for\trows\n")
	}
	for _, confusion := range report.Confusions() {
		fmt.Fprintf(table, "%s\t%s\t%d\n", printable(confusion.Want), printable(confusion.Got), confusion.Count)
	}
	return table.Flush()
}
