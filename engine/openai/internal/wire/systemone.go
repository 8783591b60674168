package wire

import "encoding/json"

// A SystemOneRequest goes to /v1/systemone. Its state, and each instruction and criterion, is
// a string or any other JSON value.
type SystemOneRequest struct {
	Model     string                       `json:"model,omitempty"`
	State     json.RawMessage              `json:"state"`
	Questions map[string]SystemOneQuestion `json:"questions"`
}

// Noul is System One's word for a predicate.
const Noul = "noul"

type SystemOneQuestion struct {
	Type         string          `json:"type"` // Noul, "choice" or "score"
	Instructions json.RawMessage `json:"instructions,omitempty"`
	// Criteria is a list of a score's levels, and otherwise an object that describes each answer.
	Criteria json.RawMessage `json:"criteria,omitempty"`
	Extras
}

type SystemOneResponse struct {
	Model   string                     `json:"model"`
	Answers map[string]SystemOneAnswer `json:"answers"`
	Usage   DecisionUsage              `json:"usage"`
}

type SystemOneAnswer struct {
	Type       string   `json:"type"`
	Noul       *float64 `json:"noul,omitempty"`
	Choice     *string  `json:"choice,omitempty"`
	Score      *float64 `json:"score,omitempty"`
	Confidence *float64 `json:"confidence,omitempty"`
	// These go by a choice's names, or by a level's number.
	Probabilities map[string]float64         `json:"probabilities,omitempty"`
	Legend        map[string]json.RawMessage `json:"legend,omitempty"`
	Certainty
}
