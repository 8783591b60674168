package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sapwood/sapwood/internal/labelled"
)

// evaluate prints how a labeller does on a set, in which any label but the names is none.
func evaluate(ctx context.Context, set *labelled.Set, names []string, none string, label labeller) error {
	plain := strings.NewReplacer("_", " ", "-", " ")
	truths, others := make([]string, len(set.Labels)), []string{}
	for i, written := range set.Labels {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(plain.Replace(name), plain.Replace(written)) })
		if truths[i] = none; at >= 0 {
			truths[i] = names[at]
		} else if written != none {
			others = append(others, written)
		}
	}
	if len(others) > 0 {
		notice("%d of the file's labels count as %s, such as %q", len(others), none, others[:min(len(others), 5)])
	}
	counts, times, told := map[[2]string]int{}, []time.Duration{}, time.Now()
	for i, example := range set.Examples {
		began := time.Now()
		got, _, err := label(ctx, example.Text)
		if err != nil {
			return fmt.Errorf("line %d: %w", example.Line, err)
		}
		counts[[2]string{truths[example.Label], got}]++
		times = append(times, time.Since(began))
		if time.Since(told) > 10*time.Second {
			told = time.Now()
			notice("%d of %d rows", i+1, len(set.Examples))
		}
	}
	slices.Sort(times)
	return printEvaluation(append(names, none), counts, times[len(times)/2])
}

// printEvaluation takes the number of rows for each true label and given one.
func printEvaluation(names []string, counts map[[2]string]int, median time.Duration) error {
	rows, given, right, total := map[string]int{}, map[string]int{}, 0, 0
	for pair, count := range counts {
		rows[pair[0]], given[pair[1]], total = rows[pair[0]]+count, given[pair[1]]+count, total+count
		if pair[0] == pair[1] {
			right += count
		}
	}
	out := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "accuracy\t%s (%d of %d)\nmedian time\t%v\n\nlabel\tprecision\trecall\trows\n", percent(right, total), right, total, median.Round(100*time.Microsecond))
	for _, name := range names {
		hits := counts[[2]string{name, name}]
		fmt.Fprintf(out, "%s\t%s\t%s\t%d\n", printable(name), percent(hits, given[name]), percent(hits, rows[name]), rows[name])
	}
	if right < total {
		fmt.Fprint(out, "\nconfusions\ttaken for\trows\n")
	}
	for _, pair := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]string) int { return cmp.Or(counts[b]-counts[a], slices.Compare(a[:], b[:])) }) {
		if pair[0] != pair[1] {
			fmt.Fprintf(out, "%s\t%s\t%d\n", printable(pair[0]), printable(pair[1]), counts[pair])
		}
	}
	return out.Flush()
}

func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}
