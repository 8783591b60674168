package sapwood

import (
	"context"
	"encoding/json"
)

// A Decider answers questions about an input, with a probability for every answer.
//
// An answer does not depend on the order of its question's options or examples, or on which
// other questions are asked with it.
type Decider interface {
	Decide(ctx context.Context, request DecideRequest) (Decision, error)
}

// A DecideRequest asks some questions about one input.
type DecideRequest struct {
	Input     Input
	Questions []Question
}

// An Input is what questions are about. Set one of its fields.
type Input struct {
	Text string
	// Messages are a conversation. A question is about its last message, in the light of those before.
	Messages []Message
	JSON     json.RawMessage
}

// A QuestionKind says what sort of answer a question has.
type QuestionKind string

// The kinds of question.
const (
	Predicate QuestionKind = "predicate" // yes or no
	OneOf     QuestionKind = "choice"    // one of some options
	Rating    QuestionKind = "score"     // one of some levels, which are in order, the lowest first
)

// The answers that have no option of the caller's.
const (
	Yes  = "yes"
	No   = "no"
	None = "" // none of a choice's options
)

// A Question is something to decide.
type Question struct {
	// Name is copied to the answer. The model does not see it.
	Name string
	// Kind is by default OneOf if there are Options, and Predicate if there are none.
	Kind QuestionKind
	// Text is the question, such as "Is the delivery urgent?". A choice may leave it out, and
	// then asks what the person who said the input wants.
	Text string

	// Options are those of a choice, or the levels of a rating. A predicate may have the
	// options Yes and No, to describe them or to give their examples.
	Options []Option
	// None, if not nil, lets a choice answer that none of its options fits. Its Name is not used.
	None *Option

	// Threshold is the least probability of an answer that is sure. Zero takes that of the
	// Calibration, or else the default.
	Threshold float64
	// Calibration, if not nil, corrects the probabilities by what was fitted to labelled inputs.
	Calibration *Calibration

	// Keep says that the question is part of the program, and holds nothing that a person
	// said. What is computed from it alone may then be kept on disk, for the next start.
	Keep bool
}

// KindOrDefault returns the question's Kind, also where that is left out.
func (q Question) KindOrDefault() QuestionKind {
	switch {
	case q.Kind != "":
		return q.Kind
	case len(q.Options) > 0:
		return OneOf
	}
	return Predicate
}

// Answers returns the name of each of the Probabilities of an [Answer] to the question.
func (q Question) Answers() (names []string) {
	if q.KindOrDefault() == Predicate {
		return []string{Yes, No}
	}
	for _, option := range q.Options {
		names = append(names, option.Name)
	}
	if q.None != nil {
		names = append(names, None)
	}
	return names
}

// An Option is one answer that a question may have.
type Option struct {
	// Name is what the answer gives. The model reads it, so it should say what is meant.
	Name        string
	Description string
	// Examples are inputs whose answer is this option.
	Examples []string
}

// A Calibration is fitted to one question and one model. Each probability is raised to the
// power 1/Temperature and multiplied by the exponential of its option's Bias, and they are
// then scaled to sum to 1.
type Calibration struct {
	Temperature float64            `json:"temperature"`
	Bias        map[string]float64 `json:"bias,omitempty"` // by an option's name
	Threshold   float64            `json:"threshold"`
}

// A Decision has an answer for each question, in order.
type Decision struct {
	Answers []Answer
	Usage   Usage
}

// An Answer is the likeliest of a question's options.
type Answer struct {
	Name string // the question's
	// Option is the name of the likeliest: Yes or No for a predicate, and None if no option fits.
	Option      string
	Probability float64 // of that option
	// Probabilities sum to 1. A predicate has those of Yes and of No. Other questions have one
	// for each option in order, and then one for None if that is allowed.
	Probabilities []float64
	// Level is a rating's expected level, counting from 0.
	Level float64

	// Sure says that Probability reaches Threshold. If it does not, ask the person.
	Sure      bool
	Threshold float64
}
