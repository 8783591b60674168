package wire

import (
	"cmp"

	"github.com/sapwood/sapwood"
)

type Token struct {
	ID      *int    `json:"id"` // not OpenAI's, but llama.cpp has it too
	Token   string  `json:"token"`
	Bytes   []int   `json:"bytes"` // exact, where Token is part of a character
	LogProb float64 `json:"logprob"`
}

// Tokens is never null in JSON if it comes from [TokensOf].
type Tokens []Token

func TokensOf(tokens []sapwood.Token) Tokens {
	sent := make(Tokens, len(tokens))
	for i, token := range tokens {
		sent[i] = Token{ID: &token.ID, Token: token.Text, Bytes: BytesOf(token.Text), LogProb: token.LogProb}
	}
	return sent
}

// BytesOf gives numbers, since a []byte would go as base64.
func BytesOf(text string) []int {
	numbers := make([]int, len(text))
	for i := range numbers {
		numbers[i] = int(text[i])
	}
	return numbers
}

// Contract gives a token with no id the id -1.
func (t Token) Contract() sapwood.Token {
	token := sapwood.Token{ID: *cmp.Or(t.ID, new(-1)), Text: t.Token, LogProb: t.LogProb}
	if len(t.Bytes) > 0 {
		raw := make([]byte, len(t.Bytes))
		for i, number := range t.Bytes {
			raw[i] = byte(number)
		}
		token.Text = string(raw)
	}
	return token
}

func (t Tokens) Contract() (tokens []sapwood.Token) {
	for _, token := range t {
		tokens = append(tokens, token.Contract())
	}
	return tokens
}

type Usage struct {
	PromptTokens        int `json:"prompt_tokens"`
	CompletionTokens    int `json:"completion_tokens"`
	TotalTokens         int `json:"total_tokens"`
	PromptTokensDetails struct {
		CachedTokens int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func UsageOf(usage sapwood.Usage) *Usage {
	sent := &Usage{PromptTokens: usage.PromptTokens, CompletionTokens: usage.CompletionTokens}
	sent.TotalTokens = usage.PromptTokens + usage.CompletionTokens
	sent.PromptTokensDetails.CachedTokens = usage.CachedTokens
	return sent
}

// Contract gives zeros for nil.
func (u *Usage) Contract() sapwood.Usage {
	if u == nil {
		return sapwood.Usage{}
	}
	return sapwood.Usage{PromptTokens: u.PromptTokens, CachedTokens: u.PromptTokensDetails.CachedTokens, CompletionTokens: u.CompletionTokens}
}
