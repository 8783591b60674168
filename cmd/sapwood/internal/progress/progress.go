// Package progress shows slow steps to a person: as bars on a terminal, and as
// a few plain lines in a log.
package progress

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/sapwood/sapwood"
)

// Steps smaller than this are over before anyone wonders.
const leastBytes = 1e6

// A Display shows one step at a time.
type Display struct {
	out      *os.File
	terminal bool

	step         string
	began, drawn time.Time
	from         int64 // bytes that were done when the step began
	unfinished   bool  // whether a bar is waiting for its newline
}

// New returns a display that writes to out.
func New(out *os.File) *Display {
	return &Display{out: out, terminal: term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"}
}

// Report shows progress.
func (d *Display) Report(p sapwood.Progress) {
	if p.Total < leastBytes {
		return
	}
	now, interval, done := time.Now(), 10*time.Second, p.Done >= p.Total
	if d.terminal {
		interval = 100 * time.Millisecond
	}
	if p.Step != d.step {
		d.Finish()
		d.step, d.began, d.from = p.Step, now, p.Done
	} else if !done && now.Sub(d.drawn) < interval {
		return
	}
	d.drawn = now

	figures := fmt.Sprintf("%3d%%  %.0f/%.0f MB", 100*p.Done/p.Total, float64(p.Done)/1e6, float64(p.Total)/1e6)
	if spent := now.Sub(d.began); !done && spent > time.Second && p.Done > d.from {
		left := time.Duration(float64(spent) * float64(p.Total-p.Done) / float64(p.Done-d.from))
		figures += fmt.Sprintf("  %v left", left.Round(time.Second))
	}
	if d.terminal {
		d.drawBar(p, figures)
	} else {
		_, _ = fmt.Fprintf(d.out, "%s: %s\n", p.Step, strings.TrimSpace(figures))
	}
	if done {
		d.Finish()
	}
}

func (d *Display) drawBar(p sapwood.Progress, figures string) {
	const cells = 20
	filled := int(cells * min(p.Done, p.Total) / p.Total)
	line := []rune(fmt.Sprintf("%-27s %s%s %s", p.Step, strings.Repeat("█", filled), strings.Repeat("░", cells-filled), figures))
	if width, _, err := term.GetSize(int(d.out.Fd())); err == nil && width > 1 {
		line = line[:min(len(line), width-1)] // a line that wraps cannot be redrawn
	}
	_, _ = fmt.Fprintf(d.out, "\r%s\x1b[K", string(line))
	d.unfinished = true
}

// Finish ends the line of a step that was cut short, so that an error can follow.
func (d *Display) Finish() {
	if d.unfinished {
		_, _ = fmt.Fprintln(d.out)
	}
	d.step, d.unfinished = "", false
}
