package server

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// This file has what /v1/decisions and /v1/systemone share.

// maxQuestions is OpenAI's limit.
const maxQuestions = 400

func checkQuestionCount(count int) error {
	if count == 0 || count > maxQuestions {
		return rejectParam("questions", "has %d entries, and must have 1 to %d", count, maxQuestions)
	}
	return nil
}

// predicateNames are the contract's names for a predicate's answers.
var predicateNames = map[string]string{"true": sapwood.Yes, "false": sapwood.No}

// describePredicate returns a predicate's options, if it has criteria or examples.
func describePredicate(criteria map[string]json.RawMessage, extras wire.Extras, param string) ([]sapwood.Option, error) {
	for _, name := range slices.Sorted(maps.Keys(criteria)) {
		if predicateNames[name] == "" {
			return nil, rejectParam(param+".criteria", "has %.40q, and may have only true and false", name)
		}
	}
	if len(criteria) == 0 && len(extras.Examples) == 0 {
		return nil, nil
	}
	return []sapwood.Option{
		{Name: sapwood.Yes, Description: textOf(criteria["true"])},
		{Name: sapwood.No, Description: textOf(criteria["false"])},
	}, nil
}

// withExtras adds Sapwood's own fields to a question that has its options.
func withExtras(q sapwood.Question, extras wire.Extras, param string) (sapwood.Question, error) {
	q.Threshold = extras.Threshold
	q.Calibration = extras.Calibration
	if extras.None != nil {
		if q.Kind != sapwood.OneOf {
			return q, rejectParam(param+".none", "can only be a choice's")
		}
		q.None = &sapwood.Option{Description: extras.None.Description, Examples: extras.None.Examples}
	}
	indexes := map[string]int{}
	for i, option := range q.Options {
		indexes[option.Name] = i
	}
	if q.Kind == sapwood.Predicate {
		indexes = map[string]int{"true": 0, "false": 1}
	}
	for _, name := range slices.Sorted(maps.Keys(extras.Examples)) {
		i, found := indexes[name]
		if !found {
			return q, rejectParam(param+".examples", "has %.40q, which is no option's name, nor a predicate's true or false", name)
		}
		q.Options[i].Examples = extras.Examples[name]
	}
	return q, checkRange(param+".threshold", &q.Threshold, 0, 1)
}

// textOf returns a JSON string's text, and any other value as it is written.
func textOf(raw json.RawMessage) string {
	var text string
	if isAbsent(raw) || json.Unmarshal(raw, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // it has been decoded once
	return compact.String()
}

func certaintyOf(answer sapwood.Answer) wire.Certainty {
	return wire.Certainty{Sure: answer.Sure, Threshold: answer.Threshold}
}
