package benchmark

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// WriteTable writes the report for a terminal.
func (r Report) WriteTable(w io.Writer) error {
	var text strings.Builder
	t := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(t, r.Machine)
	for _, result := range r.Results {
		if len(result.Rows) > 0 {
			fmt.Fprintf(t, "\n%s, on %s\n\n", result.title(), result.Device)
			result.writeRows(t)
			result.writePeers(t)
		}
	}
	r.writeModels(t)
	t.Flush()

	var trimmed strings.Builder
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(&trimmed, strings.TrimRight(line, " \n"))
	}
	if strings.Contains(text.String(), fewSamples) {
		fmt.Fprintln(&trimmed, "\n"+fewSamples+" The slowest sample, since there are fewer than the 100 that a p99 needs.")
	}
	_, err := io.WriteString(w, trimmed.String())
	return err
}

func (m Machine) String() string {
	text := fmt.Sprintf("%s, %d cores", m.CPU, m.Cores)
	if m.BytesPerSecond > 0 {
		text += fmt.Sprintf(", measured at %.0f GB/s and %.0f int8 GMAC/s", m.BytesPerSecond/1e9, m.MACsPerSecond/1e9)
	}
	return text
}

func (r Result) title() string { return fmt.Sprintf("%s, %d bits", r.Model, r.Bits) }

func (r Result) writeRows(t io.Writer) {
	fmt.Fprintln(t, "\tp50\tp99\tsamples\trate\t")
	for _, row := range r.Rows {
		if row.Skipped != "" {
			fmt.Fprintf(t, "%s\t\t\t\t\tskipped: %s\n", row.Title, row.Skipped)
			continue
		}
		fmt.Fprintf(t, "%s\t%s\t%s\t%d\t%s\t%s\n", row.Title, Duration(row.P50), p99(row.P99, row.Samples), row.Samples, row.rate(), row.Note)
	}
}

func (r Result) writePeers(t io.Writer) {
	header := "\nagainst the fastest\tour speed\tp10–p90\trounds\tour p50\ttheirs\t\n"
	for _, row := range r.Rows {
		if len(row.Versus) == 0 {
			continue
		}
		best, names := row.Versus[0], row.Versus[0].Name
		for i, other := range row.Versus[1:] {
			if i == 0 {
				names += "; then"
			}
			names += fmt.Sprintf(" %s %.2f×", other.Name, other.Ratio)
		}
		fmt.Fprintf(t, "%s%s\t%.2f×\t%.2f–%.2f\t%d\t%s\t%s\t%s\n", header, row.Title, best.Ratio, best.Low, best.High, best.Rounds, Duration(row.P50), Duration(best.P50), names)
		header = ""
	}
	if len(r.Peers) > 0 {
		fmt.Fprintln(t, "\nengine\tweights\tpeak RAM\t")
		for _, f := range append([]Footprint{r.Footprint}, r.Peers...) {
			fmt.Fprintf(t, "%s\t%s\t%s\t%s\n", f.Engine, Megabytes(f.WeightBytes), Megabytes(f.PeakRAMBytes), f.Device)
		}
	}
}

// writeModels writes the table to choose a model by.
func (r Report) writeModels(t io.Writer) {
	if len(r.Results) == 0 {
		return
	}
	onGPU := slices.ContainsFunc(r.Results, func(result Result) bool { return result.PeakVRAMBytes > 0 })
	for i, result := range r.Results {
		var header, line string
		column := func(name, value string) { header, line = header+name+"\t", line+value+"\t" }
		column("model", result.Model)
		column("bits", fmt.Sprint(result.Bits))
		if a := result.Accuracy; a != nil {
			column("accuracy", fmt.Sprintf("%.1f%% (%d/%d)", 100*a.share(a.Correct), a.Correct, a.Examples))
			if d := a.Detection; d != nil {
				column("caught", fmt.Sprintf("%d/%d", d.Caught, d.Positives))
				column("false alarms", fmt.Sprintf("%d/%d", d.FalseAlarms, a.Examples-d.Positives))
			}
			column("p50", Duration(a.P50))
			column("p99", p99(a.P99, a.Examples))
		}
		column("weights", Megabytes(result.WeightBytes))
		column("cache in use", Megabytes(result.CacheUsedBytes))
		if !r.Together {
			column("peak RAM", Megabytes(result.PeakRAMBytes))
		}
		if onGPU {
			column("peak VRAM", Megabytes(result.PeakVRAMBytes))
			column("driver's context", Megabytes(result.DriverContextBytes))
		}
		if i == 0 {
			fmt.Fprintln(t, "\n"+header)
		}
		fmt.Fprintln(t, line)
	}
	if r.Together {
		fmt.Fprintf(t, "\nLoaded together, they peak at %s of RAM.\n", Megabytes(r.Results[0].PeakRAMBytes))
	}
	if a := r.Results[0].Accuracy; a != nil {
		fmt.Fprintf(t, "\nAlways giving the commonest answer would score %.1f%%.\n", 100*a.share(a.Baseline))
	}
}

func (a Accuracy) share(count int) float64 { return float64(count) / float64(a.Examples) }

func (r Row) rate() string {
	if r.Rate == 0 {
		return ""
	}
	return significant(r.Rate) + " " + r.Unit + "/s"
}

const fewSamples = "†"

func p99(milliseconds float64, samples int) string {
	if samples < 100 {
		return Duration(milliseconds) + fewSamples
	}
	return Duration(milliseconds)
}

// Duration writes a time in the unit that suits it.
func Duration(milliseconds float64) string {
	switch size := math.Abs(milliseconds); {
	case size >= 1000:
		return significant(milliseconds/1000) + " s"
	case size >= 1:
		return significant(milliseconds) + " ms"
	}
	return significant(milliseconds*1000) + " µs"
}

// Megabytes writes a size.
func Megabytes(bytes int64) string { return significant(float64(bytes)/1e6) + " MB" }

// significant gives three digits, or all those before the point.
func significant(value float64) string {
	decimals := 0
	for size := math.Abs(value); size < 100 && decimals < 2; size *= 10 {
		decimals++
	}
	return fmt.Sprintf("%.*f", decimals, value)
}
