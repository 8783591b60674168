package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// A sapwoodServer takes every field of a request, and so gives the local result.
type sapwoodServer struct{ *remote }

func newSapwood(s *remote) dialect { return sapwoodServer{s} }

func (s sapwoodServer) replyRequest(_ context.Context, g generation) (replyRequest, error) {
	sampling := wire.Sampling{
		Model:             s.name,
		Stream:            true,
		StreamOptions:     &wire.StreamOptions{IncludeUsage: true},
		MaxTokens:         new(cmp.Or(g.MaxTokens, math.MaxInt32)),
		Reserve:           g.Reserve,
		Stop:              g.Stop,
		Temperature:       &g.Temperature,
		TopK:              g.TopK,
		TopP:              new(cmp.Or(g.TopP, 1)),
		MinP:              g.MinP,
		RepetitionPenalty: g.RepetitionPenalty,
		PresencePenalty:   g.PresencePenalty,
		FrequencyPenalty:  g.FrequencyPenalty,
		LogitBias:         g.LogitBias,
		ControlTokens:     g.Prompt.ControlTokens,
	}
	if g.Seed != 0 {
		sampling.Seed = new(int64(g.Seed))
	}
	request := replyRequest{read: s.readReply, exact: true, templateKnown: true}
	if g.Prompt.Messages == nil {
		text := wire.CompletionRequest{Sampling: sampling, ResponseFormat: formatOf(g.Schema)}
		text.Prompt, _ = json.Marshal(g.Prompt.Text) // any string can be
		if g.LogProbs {
			text.LogProbs = new(0)
		}
		request.address = s.base + "/completions"
		request.body = text
		return request, nil
	}

	chat := wire.ChatRequest{Sampling: sampling, ResponseFormat: formatOf(g.Schema), LogProbs: g.LogProbs}
	chat.Messages = messagesWithReplyStart(g.Prompt)
	chat.ChatTemplateKwargs = g.Prompt.TemplateVariables
	chat.ContinueFinalMessage = g.Prompt.ReplyStart != ""
	if g.MaxTokens == 0 { // which for a chat is no limit
		chat.MaxTokens = nil
	}
	if g.NoReasoning {
		chat.ReasoningEffort = "none"
	}
	request.address = s.base + "/chat/completions"
	request.body = chat
	return request, nil
}

func (s sapwoodServer) score(ctx context.Context, r sapwood.ScoreRequest) (scores []sapwood.Score, _ error) {
	answer, err := s.askForScores(ctx, r, false)
	if err != nil {
		return nil, err
	}
	if len(answer.Scores) != len(r.Completions) {
		return nil, fmt.Errorf("the server gave %d scores for %d completions", len(answer.Scores), len(r.Completions))
	}
	for i, score := range answer.Scores {
		scores = append(scores, sapwood.Score{Text: r.Completions[i], LogProb: score.LogProb, Tokens: score.Tokens.Contract()})
	}
	return scores, nil
}

func (s sapwoodServer) choose(ctx context.Context, r sapwood.ScoreRequest) (sapwood.Choice, error) {
	answer, err := s.askForScores(ctx, r, true)
	if err != nil {
		return sapwood.Choice{}, err
	}
	c := answer.Choice
	if c == nil || len(c.Probabilities) != len(r.Completions) || c.Index < 0 || c.Index >= len(r.Completions) {
		return sapwood.Choice{}, errors.New("the server's choice is not among the completions")
	}
	return sapwood.Choice{Index: c.Index, Text: r.Completions[c.Index], Probabilities: c.Probabilities, Usage: answer.Usage.Contract()}, nil
}

func (s sapwoodServer) askForScores(ctx context.Context, r sapwood.ScoreRequest, choose bool) (answer wire.ScoreResponse, err error) {
	err = s.ask(ctx, s.base+"/score", wire.ScoreRequest{
		Model:         s.name,
		Prompt:        r.Prompt.Text,
		Messages:      messagesOf(r.Prompt),
		ReplyStart:    r.Prompt.ReplyStart,
		ControlTokens: r.Prompt.ControlTokens,
		Variables:     r.Prompt.TemplateVariables,
		Completions:   r.Completions,
		EndOfTurn:     r.EndOfTurn,
		Pin:           r.Pin,
		Choose:        choose,
	}, &answer)
	return answer, err
}
