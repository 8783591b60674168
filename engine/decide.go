package engine

import (
	"context"

	"github.com/sapwood/sapwood"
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
	return decide.New(m, options)
}
