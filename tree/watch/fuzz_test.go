package watch

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzRecording asks each recorded question again, and gets an error or an answer of its shape.
func FuzzRecording(f *testing.F) {
	f.Add(`{"format": "sapwood-recording", "version": 1}
{"node": "a", "seconds": 0.1, "request": {"kind": "choose", "completions": ["a", "b"]}, "answer": {"index": 1, "text": "a", "probabilities": [0.25, 0.75]}}
{"request": {"kind": "score", "completions": ["a", "b"]}, "answer": {"scores": [{"logprob": "-Inf"}, {"logprob": -1, "tokens": [{"id": 1, "bytes": "YQ=="}]}]}}
{"request": {"kind": "likelihood", "text": "a"}, "answer": {"halted": true}}
{"request": {"kind": "likelihood", "text": "a"}, "answer": {"error": "long", "too_long": {"tokens": 9, "limit": 8}}}
{"request": {"kind": "generate"}, "answer": {"text": "ab", "chunks": [{"after": 1, "text": "a"}, {"text": "b"}]}}
{"request": {"kind": "gen`)
	f.Fuzz(func(t *testing.T, recording string) {
		frugal.Within(t, 16+uint64(len(recording))>>10)
		replay, err := NewReplay(strings.NewReader(recording))
		if err != nil {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			_, _ = readRecording(strings.NewReader(recording), func(_ int, c *call) { // it has been read once
				asked := sapwood.ScoreRequest{Prompt: sapwood.Text(c.Request.Text), Completions: c.Request.Completions}
				if choice, err := replay.Choose(ctx, sapwood.ChooseRequest(asked)); err == nil && len(choice.Probabilities) != len(asked.Completions) {
					t.Errorf("got %+v for %q", choice, asked.Completions)
				}
				if scores, err := replay.Score(ctx, asked); err == nil && len(scores) != len(asked.Completions) {
					t.Errorf("got %+v for %q", scores, asked.Completions)
				}
				_, _ = replay.Likelihood(ctx, sapwood.LikelihoodRequest{Text: c.Request.Text})
				_, _ = replay.Generate(ctx, sapwood.GenerateRequest{Prompt: asked.Prompt})
			})
		})
	})
}
