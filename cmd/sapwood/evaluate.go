package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/labelled"
)

// noneCell is how the answer "none of these" is printed.
const noneCell = "(none)"

// cellOf makes a name one field of a line.
func cellOf(name string) string {
	return cmp.Or(strings.Join(strings.Fields(printable(name)), " "), noneCell)
}

func addColumnFlags(command *cobra.Command, columns *labelled.Columns) {
	command.Flags().StringVar(&columns.Text, "text-column", "", "the CSV file's column of texts, if that has an unusual name")
	command.Flags().StringVar(&columns.Label, "label-column", "", "its column of labels, likewise")
}

func noticeUnknown(labels []string, none string) {
	if len(labels) > 0 {
		notice("%d of the file's labels count as %s, such as %q", len(labels), none, labels[:min(len(labels), 5)])
	}
}

// rowCounter returns a function to call before each of some rows. Now and then it says how many are done.
func rowCounter(rows int) func() {
	done := 0
	told := time.Now()
	return func() {
		if time.Since(told) > 10*time.Second {
			told = time.Now()
			notice("%d of %d rows", done, rows)
		}
		done++
	}
}

func printEvaluation(report *labelled.Report, labels []string) error {
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	accuracy := report.Accuracy()
	fmt.Fprintf(table, "accuracy\t%v (%d of %d)\n", accuracy, accuracy.Right, accuracy.Total)
	if report.Results[0].Probabilities != nil {
		sure := report.Sure()
		fmt.Fprintf(table, "sure\t%d of %d, and %v of those are right\n", sure.Total, accuracy.Total, sure)
		fmt.Fprintf(table, "calibration error\t%.3f\n", report.CalibrationError())
	}
	fmt.Fprintf(table, "median time\t%v\n", report.MedianTime().Round(100*time.Microsecond))

	fmt.Fprint(table, "\nlabel\tprecision\trecall\trows\n")
	for _, label := range labels {
		recall := report.Recall(label)
		fmt.Fprintf(table, "%s\t%v\t%v\t%d\n", cellOf(label), report.Precision(label), recall, recall.Total)
	}

	if accuracy.Right < accuracy.Total {
		fmt.Fprint(table, "\nconfusions\ttaken for\trows\n")
	}
	for _, confusion := range report.Confusions() {
		fmt.Fprintf(table, "%s\t%s\t%d\n", cellOf(confusion.Want), cellOf(confusion.Got), confusion.Count)
	}
	return table.Flush()
}
