package engine

import (
	"context"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/decide"
)

// Decide implements [sapwood.Decider].
func (m *Model) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return m.decider.Decide(ctx, request)
}

func (m *Model) newDecider() *decide.Decider {
	options := decide.Options{Store: m.fits()}
	if m.encoder != nil {
		options.Embedder = m.encoder
	}
	return decide.New(fixedDayChooser{m}, options)
}

// A fixedDayChooser keeps a template that writes the date from changing decisions, and what is kept of them, at midnight.
type fixedDayChooser struct{ model *Model }

func (c fixedDayChooser) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	request.Prompt = checkpoint.OnFixedDay(request.Prompt)
	return c.model.Choose(ctx, request)
}

func (c fixedDayChooser) ChooseAll(ctx context.Context, requests []sapwood.ChooseRequest) ([]sapwood.Choice, error) {
	requests = slices.Clone(requests)
	for i := range requests {
		requests[i].Prompt = checkpoint.OnFixedDay(requests[i].Prompt)
	}
	return c.model.ChooseAll(ctx, requests)
}
