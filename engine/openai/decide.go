package openai

import (
	"context"
	"fmt"
	"net/http"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
)

// A decisionRoute is a server's own way to decide. Each kind has a file, decide_NAME.go.
type decisionRoute func(context.Context, sapwood.DecideRequest) (sapwood.Decision, error)

// Decide implements [sapwood.Decider]. Another Sapwood gives its local result. Any other
// server's route for decisions gives that server's probabilities. Where there is no such
// route, Decide asks the model to [Model.Choose].
func (m *Model) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return call(ctx, m, "decide", func(ctx context.Context) (sapwood.Decision, error) {
		if err := decide.Check(request); err != nil {
			return sapwood.Decision{}, err
		}
		return m.decide(ctx, request)
	})
}

// routeFor returns nil for a request that the server's route cannot take.
func (m *Model) routeFor(request sapwood.DecideRequest) decisionRoute {
	_, isSapwood := m.dialect.(sapwoodServer)
	service, _ := m.dialect.(hosted)
	switch {
	case m.lacksRoute.Load():
		return nil
	case isSapwood:
		return m.remote.askDecisions
	case service.isOpenAI:
		return m.plainly(m.remote.askDecisions)
	case hasImage(sapwood.Prompt{Messages: request.Input.Messages}):
		return nil
	}
	// vLLM, SGLang and llama.cpp all have this one. SGLang's /v1/decisions is not in OpenAI's shape.
	return m.plainly(m.remote.askSystemOne)
}

func (m *Model) decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	route := m.routeFor(request)
	if route == nil {
		return m.byChoosing.Decide(ctx, request)
	}
	decision, err := route(ctx, request)
	_, isSapwood := m.dialect.(sapwoodServer)
	if !isRefusal(err) || isSapwood && !hasStatus(err, http.StatusNotFound) {
		return decision, err
	}

	// Either the route is missing for this model, or a question is past its limits.
	if !m.hasRoute.Load() {
		_, err = route(ctx, plainestRequest)
		if err != nil && !isRefusal(err) {
			return decision, err
		}
		m.hasRoute.Store(err == nil)
		m.lacksRoute.Store(err != nil)
	}
	if m.lacksRoute.Load() || len(request.Questions) == 1 {
		return m.byChoosing.Decide(ctx, request)
	}
	return m.decideEach(ctx, request)
}

// decideEach keeps one question that is refused from changing how the others are answered.
func (m *Model) decideEach(ctx context.Context, request sapwood.DecideRequest) (all sapwood.Decision, _ error) {
	for i := range request.Questions {
		one, err := m.decide(ctx, sapwood.DecideRequest{Input: request.Input, Questions: request.Questions[i : i+1]})
		if err != nil {
			return sapwood.Decision{}, fmt.Errorf("question %d: %w", i+1, err)
		}
		all.Answers = append(all.Answers, one.Answers...)
		all.Usage.PromptTokens += one.Usage.PromptTokens
		all.Usage.CachedTokens += one.Usage.CachedTokens
	}
	return all, nil
}

var plainestRequest = sapwood.DecideRequest{
	Input:     sapwood.Input{Text: "Hello"},
	Questions: []sapwood.Question{{Text: "Is this a greeting?"}},
}

func isRefusal(err error) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusUnprocessableEntity, http.StatusNotImplemented)
}
