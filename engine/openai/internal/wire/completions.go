package wire

import "encoding/json"

// A CompletionRequest goes to /v1/completions. There, an absent MaxTokens is 16.
type CompletionRequest struct {
	Sampling
	Prompt         json.RawMessage `json:"prompt"` // a string or a list of token ids, or a list of either
	Echo           bool            `json:"echo,omitempty"`
	LogProbs       *int            `json:"logprobs,omitempty"`        // how many alternatives come with each token
	ResponseFormat *ResponseFormat `json:"response_format,omitempty"` // as in vLLM
}

type CompletionChoice struct {
	Index    int                 `json:"index"`
	Text     string              `json:"text"`
	LogProbs *CompletionLogProbs `json:"logprobs"`
	Finish
}

// CompletionLogProbs has an entry in each list for each token. An echoed
// prompt's first token has null for its log-probability and its alternatives.
type CompletionLogProbs struct {
	Tokens        []string             `json:"tokens"`
	TokenLogProbs []*float64           `json:"token_logprobs"`
	TopLogProbs   []map[string]float64 `json:"top_logprobs"`
	TextOffset    []int                `json:"text_offset"`           // in characters
	TokenIDs      []int                `json:"token_ids,omitempty"`   // Sapwood's own
	TokenBytes    [][]int              `json:"token_bytes,omitempty"` // likewise
}
