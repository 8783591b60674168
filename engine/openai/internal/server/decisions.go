package server

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

var decisionsRoute = route{http.MethodPost, "/v1/decisions", "decide", (*handler).decisions}

func (h *handler) decisions(x *exchange) (err error) {
	var asked wire.DecisionsRequest
	if err := x.decode(&asked); err != nil {
		return err
	}
	if err := cmp.Or(h.checkName(asked.Model), checkQuestionCount(len(asked.Questions))); err != nil {
		return err
	}
	var request sapwood.DecideRequest
	if request.Input, err = inputOf(asked.Input); err != nil {
		return err
	}
	for i, sent := range asked.Questions {
		question, err := questionOf(sent, fmt.Sprintf("questions[%d]", i))
		if err != nil {
			return err
		}
		request.Questions = append(request.Questions, question)
	}

	decision, err := h.decider.Decide(x.request.Context(), request)
	if err != nil {
		return err
	}
	response := wire.DecisionsResponse{Model: h.name(), Usage: wire.DecisionUsageOf(decision.Usage)}
	for i, answer := range decision.Answers {
		response.Answers = append(response.Answers, answerTo(asked.Questions[i], request.Questions[i], answer))
	}
	return x.answer(response)
}

func questionOf(sent wire.Question, param string) (q sapwood.Question, err error) {
	q.Name = valueOr(sent.Name, "")
	q.Kind = sapwood.QuestionKind(sent.Type)
	if q.Text, err = textOfParts(sent.Instructions, param+".instructions"); err != nil {
		return q, err
	}
	switch {
	case !slices.Contains([]sapwood.QuestionKind{sapwood.Predicate, sapwood.OneOf, sapwood.Rating}, q.Kind):
		err = rejectParam(param+".type", "is %.40q, and must be predicate, choice or score", sent.Type)
	case (q.Kind == sapwood.OneOf) != (len(sent.Choices) > 0):
		err = rejectParam(param+".choices", "must be given for a choice, and for no other type")
	case (q.Kind == sapwood.Rating) != (len(sent.Levels) > 0):
		err = rejectParam(param+".levels", "must be given for a score, and for no other type")
	case q.Kind != sapwood.Predicate && len(sent.Criteria) > 0:
		err = rejectParam(param+".criteria", "can only be a predicate's")
	case q.Kind == sapwood.Predicate:
		q.Options, err = describePredicate(sent.Criteria, sent.Extras, param)
	case q.Kind == sapwood.OneOf:
		q.Options, err = optionsOf(sent.Choices, param+".choices")
	default:
		for _, level := range sent.Levels {
			q.Options = append(q.Options, sapwood.Option{Name: level.Label, Description: level.Description})
		}
	}
	if err != nil {
		return q, err
	}
	return withExtras(q, sent.Extras, param)
}

func optionsOf(choices []wire.Option, param string) (options []sapwood.Option, _ error) {
	texts := map[string]bool{}
	for _, choice := range choices {
		if text, ok := choice.Value.(string); ok {
			texts[text] = true
		}
	}
	for i, choice := range choices {
		name, _ := choice.Value.(string)
		if _, isBoolean := choice.Value.(bool); isBoolean {
			name = fmt.Sprint(choice.Value)
			if texts[name] { // true and "true" are two choices
				name += " (the boolean)"
			}
		}
		if name == "" {
			return nil, rejectParam(fmt.Sprintf("%s[%d].value", param, i), "must be true, false or a string that is not empty")
		}
		options = append(options, sapwood.Option{Name: name, Description: choice.Description})
	}
	return options, nil
}

func answerTo(sent wire.Question, q sapwood.Question, answer sapwood.Answer) wire.Answer {
	out := wire.Answer{Type: sent.Type, Name: sent.Name, Certainty: certaintyOf(answer)}
	switch q.Kind {
	case sapwood.Predicate:
		out.Probability = &answer.Probabilities[0]
		for i, name := range q.Answers() { // Sapwood's own, since 1 less that of yes is not exactly that of no
			out.Probabilities = append(out.Probabilities, wire.Probability{Value: name, Probability: answer.Probabilities[i]})
		}
	case sapwood.Rating:
		out.Score = &answer.Level
		out.Confidence = &answer.Probability
		for i, level := range sent.Levels {
			out.Probabilities = append(out.Probabilities, wire.Probability{Value: i, Label: level.Label, Probability: answer.Probabilities[i]})
		}
	case sapwood.OneOf:
		out.Choice = sapwood.None
		out.Confidence = &answer.Probability
		for i, choice := range sent.Choices {
			out.Probabilities = append(out.Probabilities, wire.Probability{Value: choice.Value, Probability: answer.Probabilities[i]})
			if q.Options[i].Name == answer.Option {
				out.Choice = choice.Value
			}
		}
		if q.None != nil {
			ofNone := answer.Probabilities[len(sent.Choices)]
			out.Probabilities = append(out.Probabilities, wire.Probability{Value: sapwood.None, Probability: ofNone})
		}
	}
	return out
}
