// Package decide is the one implementation of [sapwood.Decider], over any model that can choose.
package decide

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
)

// Options configure a [Decider]. The zero value works.
type Options struct {
	// Embedder, if not nil, answers the clear cases of questions that have examples, and
	// shortlists the options of the rest.
	Embedder sapwood.Embedder
	// Store, if not nil, keeps what is fitted to the questions that have Keep.
	Store Store
}

// A Store keeps bytes between runs, for one model and encoder. It may lose any of them.
type Store interface {
	Get(key string) (data []byte, found bool)
	Put(key string, data []byte)
}

// A Decider is safe for concurrent use.
type Decider struct {
	model   sapwood.Chooser
	options Options
}

// New returns a decider that asks model.
func New(model sapwood.Chooser, options Options) *Decider {
	return &Decider{model: model, options: options}
}

// With returns a model's own way to decide, or else one that asks it to choose.
func With(model sapwood.Chooser) sapwood.Decider {
	if decider, ok := model.(sapwood.Decider); ok {
		return decider
	}
	return New(model, Options{})
}

// Decide implements [sapwood.Decider].
func (d *Decider) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	var decision sapwood.Decision
	input := request.Input.Text + string(request.Input.JSON)
	for _, message := range request.Input.Messages {
		input += fmt.Sprintf("%s: %s\n", message.Role, message.Content)
	}
	for _, q := range request.Questions {
		names, labels := []string{sapwood.Yes, sapwood.No}, []string{"Yes", "No"}
		if q.Kind != sapwood.Predicate && q.Options != nil {
			names, labels = nil, nil
			for _, option := range q.Options {
				names, labels = append(names, option.Name), append(labels, option.Name)
			}
		}
		if q.None != nil {
			names, labels = append(names, sapwood.None), append(labels, "none of these")
		}
		prompt := fmt.Sprintf("Text: %q\n%s\nAnswer with one of %q.", input, q.Text, labels)
		choice, err := d.model.Choose(ctx, sapwood.ChooseRequest{Prompt: sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: prompt}), Completions: labels})
		if err != nil {
			return sapwood.Decision{}, err
		}
		answer := sapwood.Answer{Name: q.Name, Option: names[choice.Index], Probabilities: choice.Probabilities, Threshold: cmp.Or(q.Threshold, 0.8)}
		answer.Probability = slices.Max(choice.Probabilities)
		answer.Sure = answer.Probability >= answer.Threshold
		for level, p := range choice.Probabilities {
			if q.Kind == sapwood.Rating {
				answer.Level += float64(level) * p
			}
		}
		decision.Answers = append(decision.Answers, answer)
	}
	return decision, nil
}
