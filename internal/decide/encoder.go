package decide

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sapwood/sapwood"
)

// An opinion is what the encoder makes of an input.
type opinion struct {
	scores        []float64 // for each option, about as large as a cosine
	oddness       []float64 // how far the input's stance is from that of each option's examples
	likeness      []float64 // to each example
	probabilities []float64 // of each answer, by the encoder alone
}

const (
	// sharpness makes logits of scores.
	sharpness = 38
	// An input with this cosine to the nearest option is as likely to have none as one of them.
	scopeCosine    = 0.345
	scopeSharpness = 30
)

// opinionOf returns nil if the encoder has nothing to go on.
func (d *Decider) opinionOf(ctx context.Context, q *question, in *input) (*opinion, error) {
	if d.options.Embedder == nil || !q.usesEncoder() || !in.isLatin || in.images != nil {
		return nil, nil
	}
	m, err := d.metricOf(ctx, q)
	if err != nil {
		return nil, err
	}
	probe, err := d.stanceProbe(ctx, q.keep)
	if err != nil {
		return nil, err
	}
	err = in.encode(ctx, d.options.Embedder)
	if err != nil || in.vector == nil {
		return nil, err
	}

	vector := widen(in.vector)
	o := &opinion{scores: dots(m.Directions, vector), likeness: m.likeness(in.vector)}
	stance := probe.read(vector)
	for _, usual := range m.Stances {
		o.oddness = append(o.oddness, stance.beyond(usual))
	}
	o.probabilities = softmax(floats.ScaleTo(make([]float64, len(o.scores)), sharpness, o.scores))
	if q.HasNone {
		cosine := slices.Max(dots(m.Means, vector))
		outOfScope := 1 / (1 + math.Exp(scopeSharpness*(cosine-scopeCosine)))
		floats.Scale(1-outOfScope, o.probabilities)
		o.probabilities = append(o.probabilities, outOfScope)
	}
	return o, nil
}

// UsesEncoder reports whether an encoder can change the answers to a question.
func UsesEncoder(asked sapwood.Question) bool {
	if checkKind(asked) != nil {
		return false
	}
	return newQuestion(formOf(asked), "", false).usesEncoder()
}

func (q *question) usesEncoder() bool {
	switch {
	case q.shape == inputFirst:
		return false
	case q.Kind == sapwood.Predicate: // it needs an example of each answer
		return q.examples[0].answer != q.examples[q.given-1].answer
	}
	return true
}

// isFitted reports whether there are enough examples for the encoder's probabilities to hold.
func (q *question) isFitted() bool { return q.given >= 2*q.options() }

// What a case needs to be clear. The language model reads a small question in a few tokens and
// is right more often than the encoder, so there the input must all but repeat an example.
const (
	clearOfMany = 0.7
	clearOfFew  = 0.99
	closeCosine = 0.95
	mostOddness = 0.1
)

// isClear reports whether the encoder may answer alone.
func (o *opinion) isClear(q *question, in *input) bool {
	answer := floats.MaxIdx(o.probabilities)
	nearest := q.examples[floats.MaxIdx(o.likeness)]
	if !in.standsAlone() || !q.isFitted() || nearest.answer == q.options() {
		return false
	}
	isLikely := o.probabilities[answer] >= clearOfMany
	if q.shape != shortlisted {
		isLikely = o.probabilities[answer] >= clearOfFew && slices.Max(o.likeness) >= closeCosine
	}
	if !isLikely || answer == q.options() {
		return isLikely
	}

	if in.forbidden != "" {
		return false
	}
	// "My card is not working" is a plain case of an option whose own examples are negated.
	isNegated := negation().MatchString
	if isNegated(in.text) && (q.shape != shortlisted || !slices.ContainsFunc(q.Answers[answer].Examples, isNegated)) {
		return false
	}
	return o.oddness[answer] <= mostOddness
}
