package openai

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/server"
)

// HandlerOptions say how to serve a model. The zero value serves it on loopback.
type HandlerOptions struct {
	_ [0]func() // leaves room for fields that == cannot compare

	// Name is the model's name in the API, and a request for another is refused.
	// With none, the model is listed as "sapwood", and answers to any name.
	Name string
	// EncoderName is a second name that /v1/embeddings answers to, and the one that it gives.
	EncoderName string
	// APIKey is the bearer token that every request but /health must have. With
	// none, only requests to a loopback address are answered.
	APIKey string
	// MaxBodyBytes bounds a request's body. The default is 32 MiB, which holds the largest image.
	MaxBodyBytes int64
	// MaxQueue bounds the generations that are running or waiting to. Decisions, scores, embeddings,
	// transcriptions and speech each have a queue of their own, as long, so that none crowds out another.
	// The default is 64.
	MaxQueue int

	// Transcribe serves /v1/audio/transcriptions, as TranscribeWAV of package speech can.
	// A [sapwood.RequestError] from it, or from Synthesize, is status 400.
	Transcribe func(ctx context.Context, file io.Reader, language, hint string) (sapwood.Transcript, error)
	// Synthesize serves /v1/audio/speech, as the method of that name of package speech's Voice does.
	Synthesize func(ctx context.Context, text string, deliver func(sapwood.Audio) error) error
}

// NewHandler serves a model at /v1/decisions, /v1/systemone, /v1/embeddings, /v1/score,
// /v1/chat/completions, /v1/completions, /v1/audio, /v1/models, /health and /metrics. Options may be nil.
// A request's work ends with its context, and the model stays the caller's to close.
//
// A model that is no [sapwood.Decider] decides by choosing. Embeddings need a [sapwood.Embedder].
// Token ids, echo and alternative tokens need the GenerateTokens method of package
// engine's models, and are refused without it. /metrics includes what the model's
// WriteMetrics method writes, if it has one.
func NewHandler(model interface {
	sapwood.Scorer
	sapwood.Chooser
	sapwood.Generator
}, options *HandlerOptions) http.Handler {
	options = cmp.Or(options, &HandlerOptions{})
	return server.New(model, server.Options{
		Name:         options.Name,
		EncoderName:  options.EncoderName,
		APIKey:       options.APIKey,
		MaxBodyBytes: options.MaxBodyBytes,
		MaxQueue:     options.MaxQueue,
		Transcribe:   options.Transcribe,
		Synthesize:   options.Synthesize,
	})
}
