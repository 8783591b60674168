package decide

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/sapwood/sapwood"
)

// What each kind of evidence adds to a logit.
const (
	// A predicate's log-odds count from those of an empty input, whose answer should be No.
	emptyLogOdds       = -0.95
	predicateSharpness = 1.8
	// The share of a choice's bias that is taken out. The rest of the answer to an empty input is noise.
	biasShare = 0.55
	// A larger lean than this is no bias, but an able model's true answer about an empty input.
	mostBias = 2.5

	scoreWeight     = 6.7 // of the encoder's score, where the model sees all the options
	noneScore       = 0.1
	noneLean        = -0.8 // without an encoder
	oddnessWeight   = -6
	forbiddenWeight = -4.3 // of the probability that the option is what the input forbids

	// The model adds less to a shortlist, of which it sees few examples. The encoder has weight 1.
	shortlistModelWeight = 0.37
)

// finish weighs the language model's choices together with the encoder's opinion.
func (r *reading) finish(choices []sapwood.Choice) {
	if r.in.images != nil {
		r.finishImage(choices)
		return
	}
	if r.emptyAt >= 0 {
		empty := r.logitsOf(choices[r.emptyAt])
		r.empty.Store(&empty)
	}
	logits := r.unbiased(choices[r.inputAt])
	var forbidden []float64
	if r.forbiddenAt >= 0 {
		forbidden = softmax(r.unbiased(choices[r.forbiddenAt]))
	}

	answers := slices.Clone(r.candidates)
	if r.HasNone {
		answers = append(answers, r.options())
	}
	for i, answer := range answers {
		logits[i] = r.withOpinion(logits[i], answer)
		if forbidden != nil && answer < r.options() {
			logits[i] += forbiddenWeight * forbidden[i]
		}
	}

	// The options that were left off a shortlist keep what the encoder gave them.
	r.probabilities = make([]float64, len(r.Answers))
	if r.opinion != nil {
		copy(r.probabilities, r.opinion.probabilities)
	}
	for _, answer := range answers {
		r.probabilities[answer] = 0
	}
	share := 1 - floats.Sum(r.probabilities)
	for i, p := range softmax(logits) {
		r.probabilities[answers[i]] = share * p
	}
}

// unbiased returns a choice's logits, less the model's leaning towards a label or a position. That
// shows in its answer to an empty input.
func (r *reading) unbiased(choice sapwood.Choice) []float64 {
	logits := r.logitsOf(choice)
	if r.shape == shortlisted {
		return logits
	}
	empty := *r.empty.Load()
	if r.Kind == sapwood.Predicate {
		logOdds := logits[0] - logits[1] - limitBias(empty[0]-empty[1]) + emptyLogOdds
		return []float64{predicateSharpness * logOdds, 0}
	}
	// None is right for an empty input, so that is no bias.
	options := empty[:r.options()]
	mean := floats.Sum(options) / float64(len(options))
	for i, logit := range options {
		logits[i] -= biasShare * limitBias(logit-mean)
	}
	return logits
}

func limitBias(bias float64) float64 { return min(max(bias, -mostBias), mostBias) }

// withOpinion adds the encoder's evidence to the model's logit for an answer.
func (r *reading) withOpinion(logit float64, answer int) float64 {
	isNone := answer == r.options()
	o := r.opinion
	switch {
	case o == nil && isNone && r.isRequest():
		return logit + noneLean
	case o == nil:
		return logit
	case r.trustsEncoder():
		logit = shortlistModelWeight*logit + logarithms(o.probabilities[answer : answer+1])[0]
	case isNone:
		logit += scoreWeight * noneScore
	default:
		logit += scoreWeight * o.scores[answer]
	}
	if r.isRequest() && !isNone {
		logit += oddnessWeight * o.oddness[answer]
	}
	return logit
}

// trustsEncoder reports whether the encoder knows more than the model, which sees only a few of
// a shortlisted question's examples.
func (r *reading) trustsEncoder() bool {
	return r.shape == shortlisted && r.isFitted() && r.forbiddenAt < 0 && r.in.standsAlone()
}
