package decide

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/sapwood/sapwood"
)

// The limits on a request.
const (
	maxQuestions = 1000
	maxOptions   = 1000
	maxExamples  = 50_000   // of all its questions
	maxBytes     = 16 << 20 // of all its texts
	// Each question's prompt has a copy of the input.
	maxCopiedBytes = 64 << 20
)

// Check returns the error that Decide would give for a request that is wrong.
func Check(request sapwood.DecideRequest) error {
	err := checkRequest(request)
	if err != nil {
		return &sapwood.RequestError{Err: err}
	}
	return nil
}

func checkRequest(request sapwood.DecideRequest) error {
	if count := len(request.Questions); count == 0 || count > maxQuestions {
		return fmt.Errorf("there are %d questions, and there must be 1 to %d", count, maxQuestions)
	}
	err := errors.Join(checkSize(request), checkInput(request.Input))
	if err != nil {
		return err
	}
	for i, q := range request.Questions {
		err := errors.Join(checkKind(q), checkOptions(q), checkNumbers(q))
		if err != nil && q.Name != "" {
			return fmt.Errorf("question %q: %w", q.Name, err)
		}
		if err != nil {
			return fmt.Errorf("question %d: %w", i+1, err)
		}
	}
	return nil
}

func checkSize(request sapwood.DecideRequest) error {
	inputBytes := len(request.Input.Text) + len(request.Input.JSON)
	for _, message := range request.Input.Messages {
		inputBytes += len(message.Role) + len(message.Content)
	}
	allBytes, examples := inputBytes, 0
	for _, q := range request.Questions {
		allBytes += len(q.Text)
		for _, option := range withNone(q) {
			allBytes += len(option.Name) + len(option.Description)
			examples += len(option.Examples)
			for _, example := range option.Examples {
				allBytes += len(example)
			}
		}
	}
	switch questions := len(request.Questions); {
	case allBytes > maxBytes:
		return fmt.Errorf("the input and questions have %d bytes, and may have %d", allBytes, maxBytes)
	case examples > maxExamples:
		return fmt.Errorf("the questions have %d examples, and may have %d", examples, maxExamples)
	case inputBytes > maxCopiedBytes/questions:
		return fmt.Errorf("an input of %d bytes may have %d questions, and has %d; ask fewer at once", inputBytes, maxCopiedBytes/inputBytes, questions)
	}
	return nil
}

func withNone(q sapwood.Question) []sapwood.Option {
	if q.None == nil {
		return q.Options
	}
	return append(slices.Clip(q.Options), *q.None)
}

func checkInput(in sapwood.Input) error {
	hasText := in.Text != ""
	hasMessages := len(in.Messages) > 0
	hasJSON := len(in.JSON) > 0
	if hasText && hasMessages || hasJSON && (hasText || hasMessages) {
		return errors.New("the input has more than one of Text, Messages and JSON; set one")
	}
	if hasJSON && !json.Valid(in.JSON) {
		return errors.New("the input's JSON is not valid")
	}
	return nil
}

func checkKind(q sapwood.Question) error {
	kind := q.KindOrDefault()
	isYesOrNo := func(option sapwood.Option) bool { return option.Name == sapwood.Yes || option.Name == sapwood.No }
	switch {
	case kind != sapwood.Predicate && kind != sapwood.OneOf && kind != sapwood.Rating:
		return fmt.Errorf("its kind is %q; use %s, %s or %s", kind, sapwood.Predicate, sapwood.OneOf, sapwood.Rating)
	case kind != sapwood.OneOf && q.None != nil:
		return errors.New(`only a choice can have "none of these"`)
	case kind != sapwood.Predicate && len(q.Options) == 0:
		return errors.New("it has no options")
	case kind == sapwood.Predicate && strings.TrimSpace(q.Text) == "":
		return errors.New("it has no text")
	}
	for _, option := range q.Options {
		if kind == sapwood.Predicate && !isYesOrNo(option) {
			return fmt.Errorf("a predicate's options are %s and %s, and not %q", sapwood.Yes, sapwood.No, option.Name)
		}
	}
	return nil
}

func checkOptions(q sapwood.Question) error {
	if len(q.Options) > maxOptions {
		return fmt.Errorf("it has %d options, and may have %d", len(q.Options), maxOptions)
	}
	names := map[string]bool{}
	for _, option := range q.Options {
		if strings.TrimSpace(option.Name) == "" {
			return errors.New("an option has no name")
		}
		if names[option.Name] {
			return fmt.Errorf("two options are named %q", option.Name)
		}
		names[option.Name] = true
	}
	return nil
}

func isProbability(p float64) bool { return p >= 0 && p <= 1 }

// checkChoice returns an error unless a model gave a probability for each of some answers.
func checkChoice(choice sapwood.Choice, answers int) error {
	given := choice.Probabilities
	if len(given) != answers {
		return fmt.Errorf("the model gave %d probabilities for %d answers", len(given), answers)
	}
	sum := floats.Sum(given)
	if math.IsNaN(sum) || math.IsInf(sum, 0) || sum == 0 || slices.Min(given) < 0 {
		return fmt.Errorf("the model gave %.3g, which are not probabilities", given)
	}
	return nil
}

func checkNumbers(q sapwood.Question) error {
	if !isProbability(q.Threshold) {
		return fmt.Errorf("its threshold is %v; give a probability, from 0 to 1", q.Threshold)
	}
	c := q.Calibration
	if c == nil {
		return nil
	}
	if !isProbability(c.Threshold) {
		return fmt.Errorf("its calibration's threshold is %v; give a probability, from 0 to 1", c.Threshold)
	}
	if !(c.Temperature >= 1e-3 && c.Temperature <= 1e3) {
		return fmt.Errorf("its calibration's temperature is %v; give one from 0.001 to 1000", c.Temperature)
	}
	for name, bias := range c.Bias {
		if math.IsNaN(bias) || math.Abs(bias) > 1e3 {
			return fmt.Errorf("its calibration's bias for %q is %v; give one from -1000 to 1000", name, bias)
		}
	}
	return nil
}
