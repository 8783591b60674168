package server

import (
	"net/http"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

var scoreRoute = route{http.MethodPost, "/v1/score", "score", (*handler).score}

// maxPinBytes bounds a name that the model keeps.
const maxPinBytes = 4096

func (h *handler) score(x *exchange) (err error) {
	var asked wire.ScoreRequest
	if err := x.decode(&asked); err != nil {
		return err
	}
	if err := h.checkName(asked.Model); err != nil {
		return err
	}
	if len(asked.Completions) == 0 {
		return rejectParam("completions", "is missing or empty")
	}
	if len(asked.Pin) > maxPinBytes {
		return rejectParam("pin", "is past the limit of %d bytes", maxPinBytes)
	}
	request := sapwood.ScoreRequest{
		Prompt: sapwood.Prompt{
			Text: asked.Prompt, ReplyStart: asked.ReplyStart, TemplateVariables: asked.Variables, ControlTokens: asked.ControlTokens,
		},
		Completions: asked.Completions,
		EndOfTurn:   asked.EndOfTurn,
		Pin:         asked.Pin,
	}
	if asked.Messages != nil {
		if request.Prompt.Messages, err = conversationOf(asked.Messages); err != nil {
			return err
		}
	}

	response := wire.ScoreResponse{Object: "score", Model: h.name()}
	if asked.Choose {
		choice, err := h.model.Choose(x.request.Context(), sapwood.ChooseRequest(request))
		if err != nil {
			return err
		}
		response.Choice = &wire.Choice{Index: choice.Index, Text: choice.Text, Probabilities: choice.Probabilities}
		response.Usage = wire.UsageOf(choice.Usage)
		return x.answer(response)
	}
	scores, err := h.model.Score(x.request.Context(), request)
	if err != nil {
		return err
	}
	for _, score := range scores {
		response.Scores = append(response.Scores, wire.Score{Text: score.Text, LogProb: score.LogProb, Tokens: wire.TokensOf(score.Tokens)})
	}
	return x.answer(response)
}
