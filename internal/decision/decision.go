// Package decision has what a tree's deciding nodes share with each other, and with the watcher
// that shows and replays their decisions.
package decision

import (
	"context"
	"errors"
	"fmt"

	"github.com/sapwood/sapwood"
)

// All asks some questions, and checks that there is an answer for each.
func All(ctx context.Context, decider sapwood.Decider, input sapwood.Input, questions ...sapwood.Question) (sapwood.Decision, error) {
	decision, err := decider.Decide(ctx, sapwood.DecideRequest{Input: input, Questions: questions})
	if err == nil && len(decision.Answers) != len(questions) {
		err = fmt.Errorf("the model gave %d answers to %d questions", len(decision.Answers), len(questions))
	}
	return decision, err
}

// One asks one question.
func One(ctx context.Context, decider sapwood.Decider, input sapwood.Input, question sapwood.Question) (sapwood.Answer, error) {
	decision, err := All(ctx, decider, input, question)
	if err != nil {
		return sapwood.Answer{}, err
	}
	return decision.Answers[0], nil
}

// Predicate returns a yes-or-no question of the program's, with any examples of each answer.
func Predicate(text string, yes, no []string) sapwood.Question {
	question := sapwood.Question{Kind: sapwood.Predicate, Text: text, Keep: true}
	if len(yes)+len(no) > 0 {
		question.Options = []sapwood.Option{{Name: sapwood.Yes, Examples: yes}, {Name: sapwood.No, Examples: no}}
	}
	return question
}

// ProbabilityOfYes reads a predicate's answer.
func ProbabilityOfYes(answer sapwood.Answer) float64 {
	if answer.Option == sapwood.Yes {
		return answer.Probability
	}
	return 1 - answer.Probability
}

type warmingKey struct{}

// Warm has a model compute what it can of a question before there is an input. If that fails,
// so will the first real decision, which reports it.
func Warm(ctx context.Context, decider sapwood.Decider, question sapwood.Question) {
	_, _ = One(ctx, Warmer{decider}, sapwood.Input{Text: WarmUpText}, question)
}

// WarmUpText is nobody's example, and has a negation, so that no encoder answers it alone.
const WarmUpText = "Well, it is not that one either."

// A Warmer warms up for the first request that it gets, and then fails, so that nothing acts on it.
type Warmer struct{ Decider sapwood.Decider }

// Decide implements [sapwood.Decider].
func (w Warmer) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	_, _ = w.Decider.Decide(context.WithValue(ctx, warmingKey{}, true), request)
	return sapwood.Decision{}, errors.New("that was only a warm-up")
}

// IsWarming reports whether a request is a [Warmer]'s, which no tree acts on.
func IsWarming(ctx context.Context) bool { return ctx.Value(warmingKey{}) != nil }
