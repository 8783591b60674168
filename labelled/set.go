// Package labelled reads texts whose right labels are known, measures how often a model gives
// those labels, and fits a question's probabilities to them. It is what "sapwood decide" runs
// on a CSV file:
//
//	tasks, err := labelled.ReadTasks("orders.csv", questions, nil)
//	...
//	report, err := tasks[0].Evaluate(ctx, model)
//	...
//	fmt.Println(report.Accuracy(), report.CalibrationError())
//
// It is pure Go. [ReadCSV] and [Evaluate] do the same for any [Labeller].
package labelled

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A Set is some texts, each with its right label.
type Set struct {
	Labels   []string // from a file: sorted, each as it was first spelled
	Examples []Example
}

// An Example is one row of a file.
type Example struct {
	Text  string
	Label int // in the set's Labels
	Line  int
}

// A LineError is a mistake on one line of a file, or a failure to label that line's text.
type LineError struct {
	Line int // from 1
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Find returns the index of a label in any case, or -1.
func (s *Set) Find(label string) int {
	return slices.IndexFunc(s.Labels, func(other string) bool { return fold(other) == fold(label) })
}

// Sample shuffles the examples, the same way every time, since files are often
// sorted by label. A positive limit keeps only so many.
func (s *Set) Sample(limit int) {
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(s.Examples), func(i, j int) { s.Examples[i], s.Examples[j] = s.Examples[j], s.Examples[i] })
	if limit > 0 {
		s.Examples = s.Examples[:min(limit, len(s.Examples))]
	}
}

// Relabel gives the set the labels that a [Labeller] uses: the names, and then none. A label
// matches a name whatever its case, and with a space for _ or -, so "Play music" becomes
// "play_music". Any other label becomes none, and is returned.
func (s *Set) Relabel(names []string, none string) (unknown []string) {
	labels := append(slices.Clone(names), none)
	indexes := make([]int, len(s.Labels)) // in labels, of each old one
	for i, old := range s.Labels {
		indexes[i] = slices.Index(labels, old)
		if indexes[i] < 0 {
			indexes[i] = slices.IndexFunc(labels, func(label string) bool { return loose(label) == loose(old) })
		}
		if indexes[i] < 0 {
			indexes[i] = len(names)
			unknown = append(unknown, old)
		}
	}
	s.Labels = labels
	for i, example := range s.Examples {
		s.Examples[i].Label = indexes[example.Label]
	}
	return unknown
}

var separators = strings.NewReplacer("_", " ", "-", " ")

// loose is a label without what people type in several ways.
func loose(label string) string {
	return strings.TrimSuffix(fold(separators.Replace(norm.NFKC.String(label))), ".")
}

func tidy(text string) string { return norm.NFC.String(strings.Join(strings.Fields(text), " ")) }
func fold(text string) string { return strings.ToLower(tidy(text)) }
