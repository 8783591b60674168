package sapwood

import (
	"context"
	"encoding/json"
)

// A Generator writes text.
type Generator interface {
	// Generate returns the whole reply. With an error, it returns what was
	// streamed before it.
	Generate(ctx context.Context, request GenerateRequest) (Reply, error)
}

// A GenerateRequest asks for text that continues a prompt. With only a prompt,
// it takes the likeliest token each time until the model ends its turn.
type GenerateRequest struct {
	Prompt Prompt

	// MaxTokens bounds the reply, with its reasoning. Zero leaves only the context
	// to bound it. Reasoning is ended in time to leave the answer half of the tokens,
	// or 512 if that is fewer. Where a remote model cannot be interrupted, a reply that
	// runs out while reasoning has no Text, and its Finish says why.
	MaxTokens int
	// Reserve is the room, in tokens, that the prompt must leave in the
	// context. A prompt that leaves less is a [ContextError].
	Reserve int
	// Stop ends the reply just before the first of these strings in its Text.
	Stop []string
	// NoReasoning has a reasoning model answer at once, as it always does under a
	// Schema or after a ReplyStart. A hosted model may reason all the same.
	NoReasoning bool
	// Schema, if not nil, is a JSON Schema that the reply is a value of. There is
	// then no Stop, running out of tokens is [ErrUnfinished], and no error comes
	// with any Text. See also [GenerateValue].
	Schema json.RawMessage

	// Temperature above zero samples, from what the next three leave.
	Temperature float64
	TopK        int     // keep this many tokens; zero keeps all
	TopP        float64 // keep the fewest tokens whose probabilities reach this; zero keeps all
	MinP        float64 // keep tokens at least this fraction as likely as the best
	// RepetitionPenalty above 1 discourages the tokens among the last 64 of
	// prompt and reply. Zero and 1 do nothing.
	RepetitionPenalty float64
	// PresencePenalty is taken from the logit of each token that the reply already has, and
	// FrequencyPenalty is for each time that it has it. Both are from -2 to 2.
	PresencePenalty  float64
	FrequencyPenalty float64
	// LogitBias is added to the logits of some tokens, by their ids. It is from -100,
	// which all but bans a token, to 100.
	LogitBias map[int]float64
	// Seed makes sampling repeatable. Zero picks a seed at random.
	Seed uint64

	// LogProbs asks for the reply's tokens, with their log-probabilities before
	// penalty and temperature.
	LogProbs bool

	// Stream receives the reply as it is written, on the caller's goroutine.
	// An error from it ends the call with that error.
	Stream func(Chunk) error
}

// A TokenRequest is a [GenerateRequest] for tools that work in tokens, such as an
// evaluation harness. Only a local model takes one.
type TokenRequest struct {
	GenerateRequest

	// IDs, if there are any, are the whole prompt. No BOS is put before them.
	IDs []int
	// Top asks for so many of the likeliest tokens at each place, up to 128. It
	// implies LogProbs.
	Top int
	// Echo puts the prompt's tokens before the reply's, in a chunk of their own with
	// no Text. The first follows nothing, so it has no LogProb and no Top. Echo
	// implies LogProbs, and computes the whole prompt even if it is cached.
	Echo bool
}

// A Chunk is a piece of a reply. The chunks, joined, are the reply.
type Chunk struct {
	// Text is valid UTF-8, and never holds any part of a stop string that ends
	// the reply.
	Text string
	// Reasoning is a piece of [Reply.Reasoning]. A chunk may have nothing else.
	Reasoning string

	Tokens []Token   // with LogProbs, the tokens chosen since the last chunk
	Top    [][]Token // with [TokenRequest.Top], the likeliest in the place of each of Tokens, best first
}

// A Reply is generated text. It does not repeat the prompt's ReplyStart.
type Reply struct {
	Text string
	// Reasoning is what a model wrote to itself before it answered Messages, as
	// between <think> and </think>. It is no part of Text, and is not for the user.
	Reasoning string

	Finish FinishReason
	Tokens []Token   // with LogProbs; those of the reasoning too
	Top    [][]Token // as in a Chunk
	Usage  Usage
}

// A FinishReason says why a reply ended.
type FinishReason string

// The reasons for a reply to end.
const (
	FinishEnd     FinishReason = "end"     // the model ended its turn
	FinishStop    FinishReason = "stop"    // it wrote a stop string
	FinishLength  FinishReason = "length"  // it reached MaxTokens
	FinishContext FinishReason = "context" // it filled the context
)
