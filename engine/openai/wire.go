package openai

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// The types here are OpenAI's JSON, for the server and the client alike. A pointer
// stands where zero and absent differ.

// wireSampling is what chat and text completions have in common.
type wireSampling struct {
	Model         string             `json:"model,omitempty"`
	MaxTokens     *int               `json:"max_tokens,omitempty"`
	Temperature   *float64           `json:"temperature,omitempty"` // absent is 1
	TopP          *float64           `json:"top_p,omitempty"`
	Seed          *int64             `json:"seed,omitempty"`
	Stop          wireStrings        `json:"stop,omitempty"`
	N             *int               `json:"n,omitempty"`
	Stream        bool               `json:"stream,omitempty"`
	StreamOptions *wireStreamOptions `json:"stream_options,omitempty"`

	// These are not OpenAI's, but vLLM and SGLang have them too.
	TopK              int     `json:"top_k,omitempty"`
	MinP              float64 `json:"min_p,omitempty"`
	RepetitionPenalty float64 `json:"repetition_penalty,omitempty"`

	// These are Sapwood's own, and mean what they do in a GenerateRequest.
	ControlTokens bool `json:"control_tokens,omitempty"`
	Reserve       int  `json:"reserve,omitempty"`
}

type wireStreamOptions struct {
	IncludeUsage bool `json:"include_usage,omitempty"`
}

// A wireChatRequest goes to /v1/chat/completions.
type wireChatRequest struct {
	wireSampling
	Messages            []wireMessage       `json:"messages"`
	MaxCompletionTokens *int                `json:"max_completion_tokens,omitempty"`
	LogProbs            bool                `json:"logprobs,omitempty"`
	TopLogProbs         int                 `json:"top_logprobs,omitempty"`
	ResponseFormat      *wireResponseFormat `json:"response_format,omitempty"`
	Tools               []wireTool          `json:"tools,omitempty"`
	ToolChoice          json.RawMessage     `json:"tool_choice,omitempty"` // "auto", "none", "required" or a wireTool
	ParallelToolCalls   *bool               `json:"parallel_tool_calls,omitempty"`

	// Either of these can turn reasoning off, and neither can ask for more of it.
	ReasoningEffort    string `json:"reasoning_effort,omitempty"`
	ChatTemplateKwargs struct {
		EnableThinking *bool `json:"enable_thinking"`
	} `json:"chat_template_kwargs,omitzero"`

	// As in vLLM, true and false make the last message, the assistant's, the start of the reply.
	ContinueFinalMessage bool  `json:"continue_final_message,omitempty"`
	AddGenerationPrompt  *bool `json:"add_generation_prompt,omitempty"`
}

// A wireMessage is also a stream's delta.
type wireMessage struct {
	Role       string         `json:"role,omitempty"`
	Content    wireContent    `json:"content"`
	Name       string         `json:"name,omitempty"`
	Refusal    string         `json:"refusal,omitempty"`
	ToolCalls  []wireToolCall `json:"tool_calls,omitempty"`
	ToolCallID string         `json:"tool_call_id,omitempty"`

	// These are one text under two names: llama.cpp and SGLang have the first, and vLLM and
	// Ollama the second. A request's are left out of the prompt, as chat templates leave them.
	ReasoningContent string `json:"reasoning_content,omitempty"`
	Reasoning        string `json:"reasoning,omitempty"`
}

// wireContent is null, a string, or a list of parts. A string is one part of text.
type wireContent []wirePart

type wirePart struct {
	Type     string        `json:"type"` // "text" or "image_url"
	Text     string        `json:"text,omitempty"`
	ImageURL *wireImageURL `json:"image_url,omitempty"`
}

type wireImageURL struct {
	URL    string `json:"url"`
	Detail string `json:"detail,omitempty"`
}

func wireText(text string) wireContent { return wireContent{{Type: "text", Text: text}} }

// text joins the parts of text, each on its own line.
func (c wireContent) text() string {
	var texts []string
	for _, part := range c {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c wireContent) MarshalJSON() ([]byte, error) {
	if len(c) == 1 && c[0].Type == "text" {
		return json.Marshal(c[0].Text)
	}
	return json.Marshal([]wirePart(c))
}

func (c *wireContent) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]wirePart)(c))
	}
	*c = wireText("")
	return json.Unmarshal(data, &(*c)[0].Text)
}

// wireStrings is a list of strings, or one alone.
type wireStrings []string

func (s *wireStrings) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(s))
	}
	*s = wireStrings{""}
	return json.Unmarshal(data, &(*s)[0])
}

type wireResponseFormat struct {
	Type       string          `json:"type"` // "text", "json_object" or "json_schema"
	JSONSchema *wireJSONSchema `json:"json_schema,omitempty"`
	Schema     json.RawMessage `json:"schema,omitempty"` // llama.cpp's place for it
}

type wireJSONSchema struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema,omitempty"`
	Strict bool            `json:"strict,omitempty"`
}

type wireTool struct {
	Type     string       `json:"type"` // "function"
	Function wireFunction `json:"function"`
}

type wireFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

type wireToolCall struct {
	Index    *int     `json:"index,omitempty"` // in a stream
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function wireCall `json:"function"`
}

type wireCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // JSON
}

// A wireCompletionRequest goes to /v1/completions. There, an absent MaxTokens is 16.
type wireCompletionRequest struct {
	wireSampling
	Prompt         json.RawMessage     `json:"prompt"` // a string or a list of token ids, or a list of either
	Echo           bool                `json:"echo,omitempty"`
	LogProbs       *int                `json:"logprobs,omitempty"`        // how many alternatives come with each token
	ResponseFormat *wireResponseFormat `json:"response_format,omitempty"` // as in vLLM
}

// A wireResponse is an answer, or one event of a stream, whose last is "[DONE]".
type wireResponse[Choice any] struct {
	ID      string     `json:"id"`
	Object  string     `json:"object"`
	Created int64      `json:"created"`
	Model   string     `json:"model"`
	Choices []Choice   `json:"choices"`
	Usage   *wireUsage `json:"usage,omitempty"`
	Error   *wireError `json:"error,omitempty"` // in a stream that fails after it has begun
}

type (
	wireChatResponse       = wireResponse[wireChatChoice]
	wireCompletionResponse = wireResponse[wireCompletionChoice]
)

type wireChatChoice struct {
	Index    int               `json:"index"`
	Message  *wireMessage      `json:"message,omitempty"`
	Delta    *wireMessage      `json:"delta,omitempty"` // in a stream
	LogProbs *wireChatLogProbs `json:"logprobs"`
	wireFinish
}

type wireCompletionChoice struct {
	Index    int                     `json:"index"`
	Text     string                  `json:"text"`
	LogProbs *wireCompletionLogProbs `json:"logprobs"`
	wireFinish
}

type wireFinish struct {
	FinishReason *string `json:"finish_reason"` // "stop", "length" or "tool_calls"; null until the end
	// SapwoodFinish is a sapwood.FinishReason, which tells apart what OpenAI's does not.
	SapwoodFinish string `json:"sapwood_finish,omitempty"`
}

type wireChatLogProbs struct {
	Content []wireChatToken `json:"content"`
}

type wireChatToken struct {
	wireToken
	TopLogProbs []wireToken `json:"top_logprobs"`
}

type wireToken struct {
	ID      int     `json:"id"` // not OpenAI's, but llama.cpp has it too
	Token   string  `json:"token"`
	Bytes   []int   `json:"bytes"` // exact, where Token is part of a character
	LogProb float64 `json:"logprob"`
}

// wireCompletionLogProbs has an entry in each list for each token. An echoed
// prompt's first token has null for its log-probability and its alternatives.
type wireCompletionLogProbs struct {
	Tokens        []string             `json:"tokens"`
	TokenLogProbs []*float64           `json:"token_logprobs"`
	TopLogProbs   []map[string]float64 `json:"top_logprobs"`
	TextOffset    []int                `json:"text_offset"`           // in characters
	TokenIDs      []int                `json:"token_ids,omitempty"`   // Sapwood's own
	TokenBytes    [][]int              `json:"token_bytes,omitempty"` // likewise
}

type wireUsage struct {
	PromptTokens        int `json:"prompt_tokens"`
	CompletionTokens    int `json:"completion_tokens"`
	TotalTokens         int `json:"total_tokens"`
	PromptTokensDetails struct {
		CachedTokens int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

// wireModels answers /v1/models.
type wireModels struct {
	Object string      `json:"object"`
	Data   []wireModel `json:"data"`
}

type wireModel struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"` // wireOwner on a Sapwood server
}

const wireOwner = "sapwood"

// A wireScoreRequest goes to Sapwood's /v1/score. It is a sapwood.ScoreRequest or,
// with Choose, a sapwood.ChooseRequest.
type wireScoreRequest struct {
	Model         string        `json:"model,omitempty"`
	Prompt        string        `json:"prompt,omitempty"`
	Messages      []wireMessage `json:"messages,omitzero"`
	ReplyStart    string        `json:"reply_start,omitempty"`
	ControlTokens bool          `json:"control_tokens,omitempty"`
	Completions   []string      `json:"completions"`
	EndOfTurn     bool          `json:"end_of_turn,omitempty"`
	Pin           string        `json:"pin,omitempty"`
	Choose        bool          `json:"choose,omitempty"`
}

// A wireScoreResponse has Scores, or else a Choice and its Usage.
type wireScoreResponse struct {
	Object string      `json:"object"`
	Model  string      `json:"model"`
	Scores []wireScore `json:"scores,omitempty"`
	Choice *wireChoice `json:"choice,omitempty"`
	Usage  *wireUsage  `json:"usage,omitempty"`
}

type wireScore struct {
	Text    string      `json:"text"`
	LogProb float64     `json:"logprob"`
	Tokens  []wireToken `json:"tokens"`
}

type wireChoice struct {
	Index         int       `json:"index"`
	Text          string    `json:"text"`
	Probabilities []float64 `json:"probabilities"`
}

// A wireErrorBody comes with any status but 200, or as an event in a stream.
type wireErrorBody struct {
	Error *wireError `json:"error"`
}

type wireError struct {
	Message string   `json:"message"`
	Type    string   `json:"type"`
	Param   *string  `json:"param"`
	Code    wireCode `json:"code"`

	// Sapwood adds a sapwood.ContextError's numbers to wireContextExceeded.
	Tokens int `json:"tokens,omitempty"`
	Limit  int `json:"limit,omitempty"`
}

// A wireCode is a string or null. Some servers send a number.
type wireCode string

// The codes that stand for the contract's errors. sapwood.ErrUnfinished has none: as at
// OpenAI, a schema's value that is cut short ends with the finish reason "length".
const (
	wireContextExceeded wireCode = "context_length_exceeded" // a sapwood.ContextError
	wireUnsupported     wireCode = "unsupported_parameter"   // errors.ErrUnsupported
)

func (c wireCode) MarshalJSON() ([]byte, error) {
	if c == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(c))
}

func (c *wireCode) UnmarshalJSON(data []byte) error {
	if _, err := strconv.Atoi(string(data)); !errors.Is(err, strconv.ErrSyntax) {
		*c = wireCode(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}
