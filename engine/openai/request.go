package openai

import (
	"context"
	"math"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// A generation is a request for a reply, with how the server is to send that.
type generation struct {
	sapwood.GenerateRequest
	top    int // with LogProbs, how many of the likeliest tokens to list at each place
	stream bool
}

// A replyRequest is a generation in one server's dialect, with what it takes to read the answer.
type replyRequest struct {
	address string
	body    any
	read    replyReader

	// exact is whether the server keeps the contract: it ends at stop strings, holds to a
	// schema, and adds no space before the reply. For any other, the client sees to those.
	exact     bool
	restarted bool // whether any ReplyStart went as an instruction

	block         reasoning.Tags // the reasoning that the reply is known to begin inside
	closed        reasoning.Tags // or just after
	templateKnown bool           // whether the reply is sure to begin inside no other

	// answerAfter, if the server can, closes the block that a reply stopped in and has the
	// model answer. The client then hangs up after reasoningBudget pieces of reasoning.
	answerAfter     func(ctx context.Context, block reasoning.Tags, reply sapwood.Reply) (sapwood.Reply, error)
	reasoningBudget int
}

// fields is a JSON object for another project's server, which must get only the names that it knows.
type fields = map[string]any

// chatRequest adds what OpenAI's chats have in common to a dialect's own fields.
func (s *remote) chatRequest(g generation, body fields) replyRequest {
	s.addCommonFields(body, g)
	body["messages"] = messagesWithReplyStart(s.markers.escapePrompt(g.Prompt))
	if g.Prompt.ReplyStart != "" {
		body["continue_final_message"] = true
		body["add_generation_prompt"] = false
	}
	if g.LogProbs {
		body["logprobs"] = true
		body["top_logprobs"] = g.top
	}
	return replyRequest{address: s.base + "/chat/completions", body: body, read: s.readReply}
}

// textRequest is chatRequest for some tokens or, with none, for the prompt's text.
func (s *remote) textRequest(g generation, ids []int, body fields) replyRequest {
	s.addCommonFields(body, g)
	body["prompt"] = s.markers.escape(g.Prompt, g.Prompt.Text)
	if len(ids) > 0 {
		body["prompt"] = ids
	}
	if g.MaxTokens > 0 {
		body["max_tokens"] = g.MaxTokens
	}
	if g.LogProbs {
		body["logprobs"] = min(g.top, 5)
	}
	return replyRequest{address: s.base + "/completions", body: body, read: s.readReply, block: reasoning.Unfinished(g.Prompt.ReplyStart)}
}

var errNoLimit = cannot("this server would stop after 16 tokens of literal text, and does not say how many it can write; set MaxTokens")

func (s *remote) addCommonFields(body fields, g generation) {
	body["model"] = s.name
	body["temperature"] = g.Temperature
	body["stream"] = g.stream
	if g.stream {
		body["stream_options"] = wire.StreamOptions{IncludeUsage: true}
	}
	if g.Seed != 0 {
		body["seed"] = g.Seed % math.MaxInt32 // which every server can hold
	}
	if g.PresencePenalty != 0 {
		body["presence_penalty"] = g.PresencePenalty
	}
	if g.FrequencyPenalty != 0 {
		body["frequency_penalty"] = g.FrequencyPenalty
	}
	if len(g.LogitBias) > 0 {
		body["logit_bias"] = g.LogitBias
	}
	if g.Schema != nil {
		body["response_format"] = formatOf(g.Schema)
	}
}
