package wire

import "encoding/json"

// A ChatRequest goes to /v1/chat/completions.
type ChatRequest struct {
	Sampling
	Messages            []Message       `json:"messages"`
	MaxCompletionTokens *int            `json:"max_completion_tokens,omitempty"`
	LogProbs            bool            `json:"logprobs,omitempty"`
	TopLogProbs         int             `json:"top_logprobs,omitempty"`
	ResponseFormat      *ResponseFormat `json:"response_format,omitempty"`
	Tools               []Tool          `json:"tools,omitempty"`
	ToolChoice          json.RawMessage `json:"tool_choice,omitempty"` // "auto", "none", "required" or a Tool
	ParallelToolCalls   *bool           `json:"parallel_tool_calls,omitempty"`

	// An effort of "none", or enable_thinking false, has the model answer at once. The rest is for the chat template.
	ReasoningEffort    string         `json:"reasoning_effort,omitempty"`
	ChatTemplateKwargs map[string]any `json:"chat_template_kwargs,omitempty"`

	// As in vLLM, true and false make the last message, the assistant's, the start of the reply.
	ContinueFinalMessage bool  `json:"continue_final_message,omitempty"`
	AddGenerationPrompt  *bool `json:"add_generation_prompt,omitempty"`
}

type Tool struct {
	Type     string   `json:"type"` // "function"
	Function Function `json:"function"`
}

type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

type ChatChoice struct {
	Index    int           `json:"index"`
	Message  *Message      `json:"message,omitempty"`
	Delta    *Message      `json:"delta,omitempty"` // in a stream
	LogProbs *ChatLogProbs `json:"logprobs"`
	Finish
}

type ChatLogProbs struct {
	Content []ChatToken `json:"content"`
}

type ChatToken struct {
	Token
	TopLogProbs Tokens `json:"top_logprobs"`
}
