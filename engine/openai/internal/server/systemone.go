package server

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

var systemOneRoute = route{http.MethodPost, "/v1/systemone", "decide", (*handler).systemOne}

func (h *handler) systemOne(x *exchange) error {
	x.writer.Header().Set("X-TypeSafe-Request-Id", "req_"+rand.Text())
	if strings.HasPrefix(x.request.Header.Get("Content-Type"), "multipart/") { // which is how images are sent
		return unsupportedParam("assets")
	}
	var asked wire.SystemOneRequest
	if err := x.decode(&asked); err != nil {
		return err
	}
	request, err := h.systemOneRequest(asked)
	if err != nil {
		return err
	}
	decision, err := h.decider.Decide(x.request.Context(), request)
	if err != nil {
		return err
	}
	answers := map[string]wire.SystemOneAnswer{}
	for i, q := range request.Questions {
		answers[q.Name] = systemOneAnswer(asked.Questions[q.Name], q, decision.Answers[i])
	}
	return x.answer(wire.SystemOneResponse{Model: h.name(), Answers: answers, Usage: wire.DecisionUsageOf(decision.Usage)})
}

func (h *handler) systemOneRequest(asked wire.SystemOneRequest) (request sapwood.DecideRequest, _ error) {
	// The clients ask for jev-latest unless they are told otherwise.
	if err := h.checkName(asked.Model); err != nil && !strings.HasPrefix(asked.Model, "jev-") {
		return request, err
	}
	if err := checkQuestionCount(len(asked.Questions)); err != nil {
		return request, err
	}
	switch {
	case asked.State == nil:
		return request, rejectParam("state", "is missing")
	case asked.State[0] == '"':
		request.Input.Text = textOf(asked.State)
	default:
		request.Input.JSON = asked.State
	}
	for _, name := range slices.Sorted(maps.Keys(asked.Questions)) {
		question, err := systemOneQuestion(name, asked.Questions[name])
		if err != nil {
			return request, err
		}
		request.Questions = append(request.Questions, question)
	}
	return request, nil
}

func systemOneQuestion(name string, sent wire.SystemOneQuestion) (q sapwood.Question, err error) {
	param := "questions." + name
	q = sapwood.Question{Name: name, Kind: sapwood.QuestionKind(sent.Type), Text: textOf(sent.Instructions)}
	var described map[string]json.RawMessage
	isObject := json.Unmarshal(sent.Criteria, &described) == nil
	switch sent.Type {
	case wire.Noul:
		if sent.Criteria != nil && !isObject {
			return q, rejectParam(param+".criteria", "must be an object that describes true, false or both")
		}
		q.Kind = sapwood.Predicate
		if q.Options, err = describePredicate(described, sent.Extras, param); err != nil {
			return q, err
		}
		if q.Text == "" && len(described) > 0 {
			q.Text = "Is the answer yes?"
		}
	case "choice":
		for _, option := range slices.Sorted(maps.Keys(described)) {
			q.Options = append(q.Options, sapwood.Option{Name: option, Description: textOf(described[option])})
		}
	case "score":
		for _, level := range levelsOf(sent) {
			q.Options = append(q.Options, sapwood.Option{Name: textOf(level)})
		}
	default:
		return q, rejectParam(param+".type", "is %.40q, and must be noul, choice or score", sent.Type)
	}
	if q.Kind != sapwood.Predicate && len(q.Options) == 0 {
		return q, rejectParam(param+".criteria", "must be an object with a choice's options, or an array with a score's levels")
	}
	return withExtras(q, sent.Extras, param)
}

func levelsOf(sent wire.SystemOneQuestion) (levels []json.RawMessage) {
	_ = json.Unmarshal(sent.Criteria, &levels) // what is no array has none
	return levels
}

func systemOneAnswer(sent wire.SystemOneQuestion, q sapwood.Question, answer sapwood.Answer) wire.SystemOneAnswer {
	out := wire.SystemOneAnswer{Type: sent.Type, Probabilities: map[string]float64{}, Certainty: certaintyOf(answer)}
	switch q.Kind {
	case sapwood.Predicate:
		out.Noul = &answer.Probabilities[0]
	case sapwood.Rating:
		out.Score = &answer.Level
		out.Confidence = &answer.Probability
		out.Legend = map[string]json.RawMessage{}
		for i, level := range levelsOf(sent) {
			out.Legend[strconv.Itoa(i)] = level
			out.Probabilities[strconv.Itoa(i)] = answer.Probabilities[i]
		}
	case sapwood.OneOf:
		out.Choice = &answer.Option
		out.Confidence = &answer.Probability
		for i, option := range q.Options {
			out.Probabilities[option.Name] = answer.Probabilities[i]
		}
		if q.None != nil {
			out.Probabilities[sapwood.None] = answer.Probabilities[len(q.Options)]
		}
	}
	return out
}
