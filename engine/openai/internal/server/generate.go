package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

const (
	maxTopLogProbs = 20
	maxChoices     = 1024 // in one request: its prompts, times n
	choicesAtOnce  = 8
	// seedForZero stands in for the seed 0, which to a model means a random one.
	seedForZero = 1 << 63
)

// A tokenGenerator is a local model.
type tokenGenerator interface {
	GenerateTokens(context.Context, sapwood.TokenRequest) (sapwood.Reply, error)
}

// needTokens refuses a parameter that is in use, if the model cannot honour it.
func (h *handler) needTokens(param string, used bool) error {
	if _, ok := h.model.(tokenGenerator); used && !ok {
		return rejectParam(param, "needs a local model, and this server's is not one")
	}
	return nil
}

// generation returns what the settings ask of the model, but for the prompt, its length and the seed.
func (h *handler) generation(s *wire.Sampling, format *wire.ResponseFormat) (request sapwood.TokenRequest, _ error) {
	schema, formatErr := schemaOfFormat(format)
	err := cmp.Or(
		h.checkName(s.Model),
		formatErr,
		checkRange("temperature", s.Temperature, 0, 100),
		checkRange("top_p", s.TopP, 0, 1),
		checkRange("min_p", &s.MinP, 0, 1),
		checkRange("top_k", &s.TopK, -1, math.MaxInt32),
		checkRange("repetition_penalty", &s.RepetitionPenalty, 0, 100),
		checkRange("presence_penalty", &s.PresencePenalty, -2, 2),
		checkRange("frequency_penalty", &s.FrequencyPenalty, -2, 2),
		checkRange("n", s.N, 1, maxChoices),
		checkRange("reserve", &s.Reserve, 0, math.MaxInt32),
	)
	if err != nil {
		return request, err
	}
	if schema != nil && len(s.Stop) > 0 {
		return request, rejectParam("stop", "cannot go with a JSON response_format, which it would cut short")
	}
	request.GenerateRequest = sapwood.GenerateRequest{
		Prompt:            sapwood.Prompt{ControlTokens: s.ControlTokens},
		Reserve:           s.Reserve,
		Stop:              s.Stop,
		Schema:            schema,
		Temperature:       valueOr(s.Temperature, 1),
		TopK:              max(s.TopK, 0),
		MinP:              s.MinP,
		RepetitionPenalty: s.RepetitionPenalty,
		PresencePenalty:   s.PresencePenalty,
		FrequencyPenalty:  s.FrequencyPenalty,
		LogitBias:         s.LogitBias,
	}
	if valueOr(s.TopP, 1) < 1 {
		request.TopP = max(*s.TopP, 1e-9) // zero keeps only the best token here, and all of them there
	}
	return request, nil
}

// schemaOfFormat takes a schema from either of its places, whichever JSON type is named.
func schemaOfFormat(format *wire.ResponseFormat) (json.RawMessage, error) {
	if format == nil {
		return nil, nil
	}
	schemas := slices.DeleteFunc([]json.RawMessage{format.Schema, valueOr(format.JSONSchema, wire.JSONSchema{}).Schema}, isAbsent)
	switch {
	case !slices.Contains([]string{"text", "json_object", "json_schema"}, format.Type):
		return nil, rejectParam("response_format.type", "is %.40q, and must be text, json_object or json_schema", format.Type)
	case len(schemas) > 1:
		return nil, rejectParam("response_format.schema", "cannot go with json_schema.schema; give one of them")
	case len(schemas) == 1 && format.Type == "text":
		return nil, rejectParam("response_format.type", "is text, which takes no schema; make it json_schema")
	case len(schemas) == 1:
		return schemas[0], nil
	case format.Type == "json_schema":
		return nil, rejectParam("response_format.json_schema.schema", "is missing")
	case format.Type == "json_object":
		return json.RawMessage(`{"type": "object"}`), nil
	}
	return nil, nil
}

// seedOf gives each of a prompt's choices its own seed.
func seedOf(s *wire.Sampling, choice int) uint64 {
	if s.Seed == nil {
		return 0
	}
	return cmp.Or(uint64(*s.Seed)+uint64(choice), seedForZero)
}

// generate streams a reply. A value that is cut short ends as any other reply does.
func (h *handler) generate(ctx context.Context, request sapwood.TokenRequest) (reply sapwood.Reply, err error) {
	if request.IDs != nil || request.Top > 0 || request.Echo {
		reply, err = h.model.(tokenGenerator).GenerateTokens(ctx, request)
	} else {
		reply, err = h.model.Generate(ctx, request.GenerateRequest)
	}
	if errors.Is(err, sapwood.ErrUnfinished) {
		reply.Finish = sapwood.FinishLength
		return reply, nil
	}
	return reply, err
}
