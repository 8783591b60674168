package dialog

import (
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/transcript"
)

// fitting calls try with a history, and while that does not fit the model's context, has the
// oldest turns summarised. What cannot be summarised is left out.
//
// Alone gives the request with the last message alone. If even that is too long, no summary
// can help, and none is made.
func (c *conversation) fitting(ctx context.Context, history []sapwood.Message, alone func() sapwood.GenerateRequest, try func([]sapwood.Message) error) error {
	if !c.History.options.verbatim() {
		return fitting(history, try)
	}
	err := try(history)
	if !tooLong(err) {
		return err
	}
	if err := transcript.Probe(ctx, c.Generator, alone()); err != nil {
		return err
	}
	for tooLong(err) {
		count, failed := c.History.Shorten(ctx, c.Generator)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failed != nil {
			c.notify(fmt.Sprintf("the oldest turns could not be summarised, so they were left out: %v", failed))
		}
		if failed != nil || count == 0 {
			return fitting(history, try)
		}
		history = c.History.Load()
		err = try(history)
	}
	return err
}

// fitting calls try with less and less of a history, until that fits the model's context.
func fitting(history []sapwood.Message, try func([]sapwood.Message) error) error {
	for {
		err := try(history)
		summary := 0
		if len(history) > 0 && history[0].Role == sapwood.System {
			summary = 1
		}
		if !tooLong(err) || len(history) <= summary+1 {
			return err
		}
		// A power of two, so that the cut stays put for many turns.
		drop := 1
		for 4*drop <= len(history)-summary {
			drop *= 2
		}
		history = slices.Concat(history[:summary], history[summary+drop:])
	}
}
