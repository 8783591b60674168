//go:build full

package program_test

import (
	"slices"
	"testing"
	"time"

	"github.com/sapwood/sapwood/tree/program"
)

func TestFullTenThousandStartsAndHaltsLeakNothing(t *testing.T) { startAndHalt(t, 10_000) }

func TestFullTicksStayOnTimeBesideBadPrograms(t *testing.T) {
	for name, script := range map[string]string{
		"hangs":           `sleep 600`,
		"floods":          `yes '{"count": 1}'`,
		"floods stderr":   `yes >&2`,
		"long line":       `cat /dev/zero`,
		"rubbish":         `echo rubbish; sleep 600`,
		"ignores SIGTERM": `trap '' TERM; sleep 600`,
		"dies":            `kill -KILL $$`,
	} {
		options := program.Options{Timeout: 500 * time.Millisecond, Grace: 200 * time.Millisecond}
		r := newRig(t, program.Action, shell(script), options, `<Work count="{count}"/>`)
		var ticks []time.Duration
		failures := 0
		for range 200 { // after each error, the next tick starts it again
			began := time.Now()
			if _, err := r.Tick(t.Context()); err != nil {
				failures++
			}
			ticks = append(ticks, time.Since(began))
			time.Sleep(20 * time.Millisecond)
		}
		r.stop()
		slices.Sort(ticks)
		t.Logf("%s: %d errors; ticks take %v at the median, and %v at p99", name, failures, ticks[100], ticks[198])
		if failures == 0 || ticks[198] > 5*time.Millisecond {
			t.Errorf("%s: want errors, and ticks of under 5 ms", name)
		}
	}
}
