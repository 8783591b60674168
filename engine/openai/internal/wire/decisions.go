package wire

import (
	"bytes"
	"encoding/json"

	"github.com/sapwood/sapwood"
)

// A DecisionsRequest goes to /v1/decisions.
type DecisionsRequest struct {
	Model     string     `json:"model,omitempty"`
	Input     Items      `json:"input"`
	Questions []Question `json:"questions"`
}

// Marshal leaves <, > and & as they are, so that a model reads a JSON input as it was written.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// Items are a conversation. A string is one item, of the type BareText.
type Items []Item

// BareText is the type of what was sent as a string, in place of a list of items.
const BareText = "string"

// An Item is a message, a tool's call or a call's output.
type Item struct {
	Type    string     `json:"type,omitempty"`
	Role    string     `json:"role,omitempty"`
	Content InputParts `json:"content,omitempty"`

	CallID    string     `json:"call_id,omitempty"`
	Namespace string     `json:"namespace,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"` // of a function
	Input     string     `json:"input,omitempty"`     // of a custom tool
	Output    InputParts `json:"output,omitempty"`
}

func (items Items) MarshalJSON() ([]byte, error) {
	if len(items) == 1 && items[0].Type == BareText {
		return Marshal(items[0].Content)
	}
	return Marshal([]Item(items))
}

func (items *Items) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]Item)(items))
	}
	*items = Items{{Type: BareText}}
	return json.Unmarshal(data, &(*items)[0].Content)
}

// InputParts are a list of parts. A string is one part of text.
type InputParts []InputPart

type InputPart struct {
	Type     string          `json:"type"` // "input_text", "output_text", "refusal", "input_json" or "input_image"
	Text     string          `json:"text,omitempty"`
	Refusal  string          `json:"refusal,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
	ImageURL string          `json:"image_url,omitempty"`
	Detail   string          `json:"detail,omitempty"`
}

func InputText(text string) InputParts { return InputParts{{Type: "input_text", Text: text}} }

func (parts InputParts) MarshalJSON() ([]byte, error) {
	if len(parts) == 1 && parts[0].Type == "input_text" {
		return Marshal(parts[0].Text)
	}
	return Marshal([]InputPart(parts))
}

func (parts *InputParts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]InputPart)(parts))
	}
	*parts = InputText("")
	return json.Unmarshal(data, &(*parts)[0].Text)
}

// A Question's Type is a sapwood.QuestionKind.
type Question struct {
	Type         string     `json:"type"`
	Name         *string    `json:"name,omitempty"`
	Instructions InputParts `json:"instructions"`
	Choices      []Option   `json:"choices,omitempty"`
	Levels       []Option   `json:"levels,omitempty"`

	// Criteria is Sapwood's own here. It describes a predicate's "true" and "false", as in System One.
	Criteria map[string]json.RawMessage `json:"criteria,omitempty"`
	Extras
}

// An Option has a Value if it is a choice's, and a Label if it is a level.
type Option struct {
	Value       any    `json:"value,omitempty"` // a string or a boolean
	Label       string `json:"label,omitempty"`
	Description string `json:"description,omitempty"`
}

// Extras are Sapwood's own fields of a question, on both routes.
type Extras struct {
	Examples    map[string][]string  `json:"examples,omitempty"` // by an option's name, or "true" and "false"
	None        *None                `json:"none,omitempty"`
	Threshold   float64              `json:"threshold,omitempty"`
	Calibration *sapwood.Calibration `json:"calibration,omitempty"`
}

// None lets a choice answer "", for none of its options.
type None struct {
	Description string   `json:"description,omitempty"`
	Examples    []string `json:"examples,omitempty"`
}

// Certainty is Sapwood's own part of an answer, on both routes.
type Certainty struct {
	Sure      bool    `json:"sure"`
	Threshold float64 `json:"threshold"`
}

type DecisionsResponse struct {
	Model   string        `json:"model"`
	Answers []Answer      `json:"answers"`
	Usage   DecisionUsage `json:"usage"`
}

// An Answer's Type is its question's, or "refusal".
type Answer struct {
	Type          string        `json:"type"`
	Name          *string       `json:"name"`
	Probability   *float64      `json:"probability,omitempty"` // of a predicate
	Choice        any           `json:"choice,omitempty"`
	Score         *float64      `json:"score,omitempty"`
	Confidence    *float64      `json:"confidence,omitempty"`
	Probabilities []Probability `json:"probabilities,omitempty"`
	Certainty
}

type Probability struct {
	Value       any     `json:"value"` // a choice's value, or a level's number
	Label       string  `json:"label,omitempty"`
	Probability float64 `json:"probability"`
}

// A DecisionUsage has all that either route asks for.
type DecisionUsage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	TotalTokens  int `json:"total_tokens"`
	InputDetails struct {
		CachedTokens     int `json:"cached_tokens"`
		CacheWriteTokens int `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
	OutputDetails struct {
		ReasoningTokens int `json:"reasoning_tokens"`
	} `json:"output_tokens_details"`
}

func DecisionUsageOf(usage sapwood.Usage) DecisionUsage {
	u := DecisionUsage{InputTokens: usage.PromptTokens, OutputTokens: usage.CompletionTokens}
	u.TotalTokens = u.InputTokens + u.OutputTokens
	u.InputDetails.CachedTokens = usage.CachedTokens
	return u
}

func (u DecisionUsage) Contract() sapwood.Usage {
	return sapwood.Usage{PromptTokens: u.InputTokens, CachedTokens: u.InputDetails.CachedTokens, CompletionTokens: u.OutputTokens}
}
