package main

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/decision"
)

type pairedModel interface {
	sapwood.Decider
	sapwood.Chooser
	sapwood.Scorer
	sapwood.Generator
}

// A modelPair gives each request that has an image to one model, and the others to another.
type modelPair[M pairedModel] struct{ text, vision M }

func (p modelPair[M]) modelFor(messages []sapwood.Message) M {
	if slices.ContainsFunc(messages, func(m sapwood.Message) bool { return !m.Image.IsZero() }) {
		return p.vision
	}
	return p.text
}

func (p modelPair[M]) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return p.modelFor(request.Input.Messages).Decide(ctx, request)
}

func (p modelPair[M]) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	return p.modelFor(request.Prompt.Messages).Choose(ctx, request)
}

func (p modelPair[M]) Score(ctx context.Context, request sapwood.ScoreRequest) ([]sapwood.Score, error) {
	return p.modelFor(request.Prompt.Messages).Score(ctx, request)
}

func (p modelPair[M]) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	return p.modelFor(request.Prompt.Messages).Generate(ctx, request)
}

func (p modelPair[M]) FirstRelease() decision.FirstRelease { return decision.FirstReleaseOf(p.text) }

// A localPair adds what the server asks only of a local model.
type localPair struct{ modelPair[*engine.Model] }

func (p localPair) GenerateTokens(ctx context.Context, request sapwood.TokenRequest) (sapwood.Reply, error) {
	return p.modelFor(request.Prompt.Messages).GenerateTokens(ctx, request)
}

func (p localPair) Embed(ctx context.Context, request sapwood.EmbedRequest) (sapwood.Embeddings, error) {
	return p.text.Embed(ctx, request)
}

func (p localPair) WriteMetrics(w io.Writer) error { return p.text.WriteMetrics(w) }

func (p localPair) Close() error { return errors.Join(p.text.Close(), p.vision.Close()) }
