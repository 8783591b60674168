package wire

import (
	"encoding/json"
	"strconv"
)

// An ErrorBody comes with any status but 200, or as an event in a stream.
type ErrorBody struct {
	Error *Error `json:"error"`
}

type Error struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    Code    `json:"code"`

	// Sapwood adds a sapwood.ContextError's numbers to CodeContextExceeded.
	Tokens int `json:"tokens,omitempty"`
	Limit  int `json:"limit,omitempty"`
}

// A Code is a string or null. Some servers send a number.
type Code string

// The codes that stand for the contract's errors. sapwood.ErrUnfinished has none: as at
// OpenAI, a schema's value that is cut short ends with the finish reason "length".
const (
	CodeContextExceeded Code = "context_length_exceeded" // a sapwood.ContextError
	CodeUnsupported     Code = "unsupported_parameter"   // errors.ErrUnsupported
)

func (c Code) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

func (c *Code) UnmarshalJSON(data []byte) error {
	if _, err := strconv.Atoi(string(data)); err == nil {
		*c = Code(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}
