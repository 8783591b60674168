package watch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree/internal/deciding"
)

// noneLabel stands for [sapwood.None] in a recording and on the page.
const noneLabel = "(none of these)"

// decideRequest leaves out the threshold, so that a replay can try another.
func decideRequest(input sapwood.Input, question sapwood.Question) request {
	details, _ := json.Marshal([]any{question.Kind, question.Options, question.None, question.Calibration})
	return request{
		Kind: decideKind, Text: input.Text + string(input.JSON), Messages: each(input.Messages, recordMessage),
		Question: question.Text, Details: fmt.Sprintf("%.8x", sha256.Sum256(details)),
		Completions: each(question.Answers(), labelOf),
	}
}

func labelOf(option string) string { return cmp.Or(option, noneLabel) }

// Decide makes a call of each question, at the node that it is for.
func (c chooser) Decide(ctx context.Context, asked sapwood.DecideRequest) (decided sapwood.Decision, err error) {
	if decision.IsWarming(ctx) {
		return c.decider.Decide(ctx, asked)
	}
	var calls []*openCall
	for i, question := range asked.Questions {
		calls = append(calls, c.watcher.begin(deciding.Asker(ctx, i), decideRequest(asked.Input, question)))
	}
	err = errPanicked
	defer func() {
		for i, call := range calls {
			if err == nil {
				call.Answer = recordAnswer(call.Request, decided.Answers[i], decided.Usage)
			}
			call.end(ctx, err)
		}
	}()
	decided, err = decision.All(ctx, c.decider, asked.Input, asked.Questions...)
	return decided, err
}

func (c chooser) FirstRelease() decision.FirstRelease { return decision.FirstReleaseOf(c.model) }

func recordAnswer(asked request, given sapwood.Answer, used sapwood.Usage) answer {
	recorded := answer{Text: labelOf(given.Option), Probabilities: numbers(given.Probabilities), Unsure: !given.Sure, Usage: usage(used)}
	recorded.Index = max(slices.Index(asked.Completions, recorded.Text), 0)
	if given.Threshold != deciding.Likeliest {
		recorded.Threshold = given.Threshold
	}
	return recorded
}

// Decide implements [sapwood.Decider]. It looks each question up by itself.
func (r *Replay) Decide(ctx context.Context, asked sapwood.DecideRequest) (sapwood.Decision, error) {
	if decision.IsWarming(ctx) {
		return sapwood.Decision{}, nil
	}
	decided := sapwood.Decision{Answers: make([]sapwood.Answer, len(asked.Questions))}
	failures := make([]error, len(asked.Questions))
	var playing sync.WaitGroup
	for i, question := range asked.Questions {
		playing.Go(func() {
			request := decideRequest(asked.Input, question)
			if r.version == 1 {
				request = firstRequestOf(request, question)
			}
			recorded, err := r.playAt(ctx, deciding.Asker(ctx, i), request, nil)
			if err != nil {
				failures[i] = err
				return
			}
			if r.version == 1 && recorded.Threshold != 0 {
				question.Threshold = recorded.Threshold
			}
			decided.Answers[i] = replayAnswer(question, recorded)
			if i == 0 {
				decided.Usage = sapwood.Usage(recorded.Usage)
			}
		})
	}
	playing.Wait()
	return decided, cmp.Or(failures...)
}

func replayAnswer(question sapwood.Question, recorded *answer) sapwood.Answer {
	given := sapwood.Answer{
		Name: question.Name, Option: question.Answers()[recorded.Index], Probabilities: floats(recorded.Probabilities),
		Probability: float64(recorded.Probabilities[recorded.Index]), Threshold: cmp.Or(question.Threshold, recorded.Threshold),
	}
	given.Sure = given.Probability >= given.Threshold
	if question.Kind == sapwood.Rating {
		for level, probability := range given.Probabilities {
			given.Level += float64(level) * probability
		}
	}
	return given
}

func numbers(all []float64) []number { return each(all, func(x float64) number { return number(x) }) }

func floats(all []number) []float64 { return each(all, func(x number) float64 { return float64(x) }) }
