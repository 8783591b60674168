package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// askSystemOne asks /v1/systemone some [plain] questions, and gives only their probabilities.
func (s *remote) askSystemOne(ctx context.Context, request sapwood.DecideRequest) (decision sapwood.Decision, _ error) {
	sent := wire.SystemOneRequest{Model: s.name, State: stateOf(request.Input), Questions: map[string]wire.SystemOneQuestion{}}
	key := func(i int) string { return fmt.Sprint("q", i+1) }
	for i, q := range request.Questions {
		sent.Questions[key(i)] = systemOneQuestion(q)
	}
	var response wire.SystemOneResponse
	if err := s.ask(ctx, s.base+"/systemone", sent, &response); err != nil {
		return decision, err
	}
	decision.Usage = response.Usage.Contract()
	for i, q := range request.Questions {
		got := response.Answers[key(i)]
		probabilities, err := inOrder(q, got.Noul, got.Probabilities)
		if err != nil {
			return sapwood.Decision{}, fmt.Errorf("question %d: %w", i+1, err)
		}
		decision.Answers = append(decision.Answers, sapwood.Answer{Probabilities: probabilities})
	}
	return decision, nil
}

func stateOf(input sapwood.Input) json.RawMessage {
	switch {
	case len(input.JSON) > 0:
		return input.JSON
	case len(input.Messages) > 0:
		return jsonOf(messagesOf(sapwood.Chat(input.Messages...)))
	}
	return jsonOf(input.Text)
}

func systemOneQuestion(q sapwood.Question) wire.SystemOneQuestion {
	sent := wire.SystemOneQuestion{Type: string(q.Kind), Instructions: jsonOf(q.Text)}
	switch q.KindOrDefault() {
	case sapwood.Predicate:
		sent.Type = wire.Noul
	case sapwood.Rating:
		var levels []string
		for _, level := range q.Options {
			levels = append(levels, strings.TrimSuffix(level.Name+": "+level.Description, ": "))
		}
		sent.Criteria = jsonOf(levels)
	default:
		var criteria map[string]json.RawMessage
		for _, option := range q.Options {
			criteria = withCriterion(criteria, option.Name, option.Description)
		}
		sent.Criteria = jsonOf(criteria)
	}
	return sent
}

// withCriterion describes an answer, as null if there is nothing to say of it.
func withCriterion(criteria map[string]json.RawMessage, name, description string) map[string]json.RawMessage {
	if criteria == nil {
		criteria = map[string]json.RawMessage{}
	}
	criteria[name] = nil
	if description != "" {
		criteria[name] = jsonOf(description)
	}
	return criteria
}

// jsonOf takes only values that JSON can hold.
func jsonOf(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}
