package decide

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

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
	model     sapwood.Chooser
	options   Options
	questions recentQuestions
	stances   once[*stanceProbe]
	// Whether the model cannot go on from the start of a reply. Some servers can, except after an image.
	chatOnly, chatOnlyWithImages atomic.Bool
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
	err := Check(request)
	if err != nil {
		return sapwood.Decision{}, err
	}
	decision, err := d.decide(ctx, request)
	if err != nil {
		return sapwood.Decision{}, fmt.Errorf("decide: %w", err)
	}
	return decision, nil
}

func (d *Decider) decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	in := newInput(request.Input)
	var readings []*reading
	for _, asked := range request.Questions {
		r, err := d.begin(ctx, in, asked)
		if err != nil {
			return sapwood.Decision{}, err
		}
		readings = append(readings, r)
	}

	learned := &d.chatOnly
	if in.images != nil {
		learned = &d.chatOnlyWithImages
	}
	chatOnly := learned.Load()
	usage, err := d.consult(ctx, readings, chatOnly)
	if errors.Is(err, errors.ErrUnsupported) && !chatOnly {
		usage, err = d.consult(ctx, readings, true)
		learned.Store(err == nil)
	}
	if err != nil {
		return sapwood.Decision{}, err
	}

	decision := sapwood.Decision{Usage: usage}
	decision.Usage.PromptTokens += in.encodedTokens
	for i, r := range readings {
		asked := request.Questions[i]
		decision.Answers = append(decision.Answers, Conclude(asked, r.inOrderOf(asked)))
	}
	return decision, nil
}

// consult has the language model finish the readings that the encoder could not.
func (d *Decider) consult(ctx context.Context, readings []*reading, chatOnly bool) (sapwood.Usage, error) {
	var open []*reading
	var requests []sapwood.ChooseRequest
	for _, r := range readings {
		if r.probabilities == nil {
			open = append(open, r)
			requests = r.appendRequests(requests, chatOnly)
		}
	}
	choices, err := d.chooseAll(ctx, requests)
	if err != nil {
		return sapwood.Usage{}, err
	}
	var usage sapwood.Usage
	for i, choice := range choices {
		err := checkChoice(choice, len(requests[i].Completions))
		if err != nil {
			return usage, err
		}
		usage.PromptTokens += choice.Usage.PromptTokens
		usage.CachedTokens += choice.Usage.CachedTokens
		usage.CompletionTokens += choice.Usage.CompletionTokens
	}
	for _, r := range open {
		r.finish(choices)
	}
	return usage, nil
}

// A batchChooser computes the tokens that its requests start with only once.
type batchChooser interface {
	ChooseAll(context.Context, []sapwood.ChooseRequest) ([]sapwood.Choice, error)
}

// requestsAtOnce is how many requests a model that takes no batches has in flight.
const requestsAtOnce = 4

func (d *Decider) chooseAll(ctx context.Context, requests []sapwood.ChooseRequest) ([]sapwood.Choice, error) {
	if len(requests) == 0 {
		return nil, ctx.Err()
	}
	if model, ok := d.model.(batchChooser); ok {
		return model.ChooseAll(ctx, requests)
	}
	choices := make([]sapwood.Choice, len(requests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, request := range requests {
		group.Go(func() (err error) {
			choices[i], err = d.model.Choose(ctx, request)
			return err
		})
	}
	return choices, group.Wait()
}
