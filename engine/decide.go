package engine

import (
	"context"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
)

// Decide implements [sapwood.Decider].
func (m *Model) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return decide.New(m, decide.Options{Store: m.fits()}).Decide(ctx, request)
}
