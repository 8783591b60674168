package watch

import (
	"context"
	"log/slog"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// logEvent gives the record the time of the event, and not that of writing it.
func logEvent(log *slog.Logger, began time.Time, e event) {
	record := slog.NewRecord(began.Add(e.ended), slog.LevelInfo, "", 0)
	took := (e.ended - e.began).Round(time.Microsecond)
	switch e.kind {
	case wholeTick:
		return
	case transition:
		record.Message = "transition"
		record.Add("node", e.place.Path(), "from", e.from.String(), "to", e.to.String(), "tick", e.tick)
		if e.from == tree.Running {
			record.Add("took", took)
		}
	case modelCall:
		record.Message = e.call.Kind
		record.Add("node", pathOf(e.place), "state", e.call.State, "answer", e.call.Answer, "took", took)
		if e.call.Probability != nil {
			record.Add("probability", float64(*e.call.Probability))
		}
		if e.call.Threshold > 0 {
			record.Add("threshold", e.call.Threshold, "sure", !e.call.Unsure)
		}
		if e.call.Input != "" {
			record.Add("input", e.call.Input)
		}
	case treeError:
		record.Level, record.Message = slog.LevelError, "tree failed"
		record.Add("node", e.fault.Path, "error", e.fault.Message, "tick", e.tick)
	case loss:
		record.Level, record.Message = slog.LevelWarn, "events dropped, since the log or the trace is too slow"
		record.Add("count", e.lost)
	}
	if ctx := context.Background(); log.Enabled(ctx, record.Level) {
		_ = log.Handler().Handle(ctx, record) // as slog itself does
	}
}
