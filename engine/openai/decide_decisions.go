package openai

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/decide"
)

// askDecisions asks /v1/decisions. Only Sapwood's takes a question that is not [plain].
func (s *remote) askDecisions(ctx context.Context, request sapwood.DecideRequest) (decision sapwood.Decision, _ error) {
	sent := wire.DecisionsRequest{Model: s.name, Input: itemsOf(request.Input)}
	for _, q := range request.Questions {
		sent.Questions = append(sent.Questions, wireQuestion(q))
	}
	var response wire.DecisionsResponse
	if err := s.ask(ctx, s.base+"/decisions", sent, &response); err != nil {
		return decision, err
	}
	if len(response.Answers) != len(request.Questions) {
		return decision, fmt.Errorf("the server gave %d answers to %d questions", len(response.Answers), len(request.Questions))
	}
	decision.Usage = response.Usage.Contract()
	for i, q := range request.Questions {
		answer, err := readAnswer(q, response.Answers[i])
		if err != nil {
			return sapwood.Decision{}, fmt.Errorf("question %d: %w", i+1, err)
		}
		decision.Answers = append(decision.Answers, answer)
	}
	return decision, nil
}

func itemsOf(input sapwood.Input) (items wire.Items) {
	if len(input.JSON) > 0 {
		return wire.Items{{Role: "user", Content: wire.InputParts{{Type: "input_json", Data: input.JSON}}}}
	}
	if len(input.Messages) == 0 {
		return wire.Items{{Type: wire.BareText, Content: wire.InputText(input.Text)}}
	}
	for _, message := range input.Messages {
		content := wire.InputText(message.Content)
		if address, _ := message.Image.MarshalText(); address != nil {
			content = slices.Insert(content, 0, wire.InputPart{Type: "input_image", ImageURL: string(address)})
		}
		items = append(items, wire.Item{Role: string(message.Role), Content: content})
	}
	return items
}

func wireQuestion(q sapwood.Question) wire.Question {
	sent := wire.Question{Type: string(q.KindOrDefault()), Instructions: wire.InputText(q.Text)}
	sent.Extras = wire.Extras{Examples: map[string][]string{}, Threshold: q.Threshold, Calibration: q.Calibration}
	if q.None != nil {
		sent.None = &wire.None{Description: q.None.Description, Examples: q.None.Examples}
	}
	for _, option := range q.Options {
		name := option.Name
		switch q.KindOrDefault() {
		case sapwood.Predicate:
			name = strconv.FormatBool(option.Name == sapwood.Yes)
			sent.Criteria = withCriterion(sent.Criteria, name, option.Description)
		case sapwood.Rating:
			sent.Levels = append(sent.Levels, wire.Option{Label: name, Description: option.Description})
		default:
			sent.Choices = append(sent.Choices, wire.Option{Value: name, Description: option.Description})
		}
		if len(option.Examples) > 0 {
			sent.Examples[name] = option.Examples
		}
	}
	return sent
}

func readAnswer(q sapwood.Question, got wire.Answer) (sapwood.Answer, error) {
	if got.Type == "refusal" {
		return sapwood.Answer{}, &sapwood.RequestError{Err: errors.New("the model declined to answer")}
	}
	byKey := map[string]float64{}
	for _, listed := range got.Probabilities {
		byKey[fmt.Sprint(listed.Value)] = listed.Probability
	}
	probabilities, err := inOrder(q, got.Probability, byKey)
	if err != nil {
		return sapwood.Answer{}, err
	}

	// Sapwood's server has applied any calibration, and says which threshold holds.
	q.Calibration = nil
	q.Threshold = got.Threshold
	return decide.Conclude(q, probabilities), nil
}

// inOrder lists the probabilities of a question's answers. A predicate has that of yes. The others
// come by a choice's names, or by a level's number.
func inOrder(q sapwood.Question, yes *float64, byKey map[string]float64) (probabilities []float64, _ error) {
	_, listsNo := byKey[sapwood.No]
	if !listsNo && yes != nil && q.KindOrDefault() == sapwood.Predicate {
		byKey = map[string]float64{sapwood.Yes: *yes, sapwood.No: 1 - *yes}
	}
	for i, name := range q.Answers() {
		key := name
		if q.Kind == sapwood.Rating {
			key = strconv.Itoa(i)
		}
		p, found := byKey[key]
		if !found || p < 0 || p > 1 {
			return nil, fmt.Errorf("the server gave no probability for %.60q", name)
		}
		probabilities = append(probabilities, p)
	}
	if sumOf(probabilities) == 0 {
		return nil, errors.New("the server gave every answer the probability 0")
	}
	return probabilities, nil
}
