package wire

import (
	"encoding/json"

	"github.com/sapwood/sapwood"
)

// Sampling is what chat and text completions have in common.
type Sampling struct {
	Model         string         `json:"model,omitempty"`
	MaxTokens     *int           `json:"max_tokens,omitempty"`
	Temperature   *float64       `json:"temperature,omitempty"` // absent is 1
	TopP          *float64       `json:"top_p,omitempty"`
	Seed          *int64         `json:"seed,omitempty"`
	Stop          Strings        `json:"stop,omitempty"`
	N             *int           `json:"n,omitempty"`
	Stream        bool           `json:"stream,omitempty"`
	StreamOptions *StreamOptions `json:"stream_options,omitempty"`

	PresencePenalty  float64         `json:"presence_penalty,omitempty"`
	FrequencyPenalty float64         `json:"frequency_penalty,omitempty"`
	LogitBias        map[int]float64 `json:"logit_bias,omitempty"`

	// These are not OpenAI's, but vLLM and SGLang have them too.
	TopK              int     `json:"top_k,omitempty"`
	MinP              float64 `json:"min_p,omitempty"`
	RepetitionPenalty float64 `json:"repetition_penalty,omitempty"`

	// These are Sapwood's own, and mean what they do in a GenerateRequest.
	ControlTokens bool `json:"control_tokens,omitempty"`
	Reserve       int  `json:"reserve,omitempty"`
}

type StreamOptions struct {
	IncludeUsage bool `json:"include_usage,omitempty"`
}

// Strings is a list of strings, or one alone.
type Strings []string

func (s *Strings) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(s))
	}
	*s = Strings{""}
	return json.Unmarshal(data, &(*s)[0])
}

type ResponseFormat struct {
	Type       string          `json:"type"` // "text", "json_object" or "json_schema"
	JSONSchema *JSONSchema     `json:"json_schema,omitempty"`
	Schema     json.RawMessage `json:"schema,omitempty"` // llama.cpp's place for it
}

type JSONSchema struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema,omitempty"`
	Strict bool            `json:"strict,omitempty"`
}

// A Response is an answer, or one event of a stream, whose last is "[DONE]".
type Response[Choice any] struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []Choice `json:"choices"`
	Usage   *Usage   `json:"usage,omitempty"`
}

// A Finish says why a choice ended.
type Finish struct {
	FinishReason *string `json:"finish_reason"` // "stop", "length" or "tool_calls"; null until the end
	// SapwoodFinish is a sapwood.FinishReason, which tells apart what OpenAI's does not.
	SapwoodFinish string `json:"sapwood_finish,omitempty"`
}

// FinishOf gives a reason under both its names.
func FinishOf(reason sapwood.FinishReason) Finish {
	if reason == sapwood.FinishLength || reason == sapwood.FinishContext {
		return Finish{new("length"), string(reason)}
	}
	return Finish{new("stop"), string(reason)}
}
