package openai

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/reasoning"
)

const (
	// spareTokens of the context are left unused, since SGLang keeps a few for itself.
	spareTokens = 8
	// leastToInterrupt is the shortest reply, in tokens, that has room for an answer after
	// its reasoning is closed for it.
	leastToInterrupt = 32
)

func (t *tokenizing) replyRequest(ctx context.Context, g generation) (replyRequest, error) {
	newRequest := t.countedRequest
	if hasImage(g.Prompt) {
		newRequest = t.imageRequest
	}
	request, err := newRequest(ctx, g)
	if !hasStatus(err, http.StatusNotFound) {
		return request, err
	}
	// A gateway may pass on only the routes under /v1.
	if g.Prompt.Messages == nil {
		return t.text(g, nil)
	}
	return t.chat(g), nil
}

// countedRequest refuses a prompt that leaves too little room. It sends a chat as tokens
// where the server's own layout would not do.
func (t *tokenizing) countedRequest(ctx context.Context, g generation) (request replyRequest, _ error) {
	prompt, err := t.tokenizePrompt(ctx, g.Prompt, nil)
	if err != nil {
		return request, err
	}
	mayReason := reasoning.Wanted(g.GenerateRequest)
	ids := prompt.open
	if !mayReason {
		if ids, err = t.join(ctx, prompt, ""); err != nil {
			return request, err
		}
	}
	if err := t.fit(len(ids) + max(g.Reserve, 1)); err != nil {
		return request, err
	}
	g.MaxTokens = t.limit(g.MaxTokens, len(ids))

	plainChat := prompt.Messages != nil && prompt.ReplyStart == "" && prompt.block.IsZero()
	if mayReason || plainChat {
		request = t.chat(g)
		request.block = prompt.block
	} else if request, err = t.text(g, ids); err != nil {
		return request, err
	}
	request.templateKnown = true
	request.reasoningBudget = math.MaxInt
	if g.MaxTokens >= leastToInterrupt {
		request.reasoningBudget = reasoning.Budget(g.GenerateRequest, g.MaxTokens)
	}
	opened := !request.block.IsZero()
	request.answerAfter = func(ctx context.Context, block reasoning.Tags, reply sapwood.Reply) (sapwood.Reply, error) {
		return t.answerAfter(ctx, g, ids, opened, block, reply)
	}
	return request, nil
}

// limit is the most tokens to ask for, or zero. vLLM and SGLang refuse one that passes the context.
func (t *tokenizing) limit(maxTokens, promptTokens int) int {
	room := t.context - promptTokens
	if t.context == 0 || maxTokens > 0 && maxTokens < room {
		return maxTokens
	}
	return max(room-spareTokens, 1)
}

// imageRequest leaves the layout to the server, since an image has no tokens to send.
func (t *tokenizing) imageRequest(ctx context.Context, g generation) (replyRequest, error) {
	if err := t.learnMarkers(ctx, g.Prompt, nil); err != nil {
		return replyRequest{}, err
	}
	request := t.chat(g)
	if g.Prompt.ReplyStart != "" || g.Schema != nil {
		return request, nil
	}
	trial, err := t.tokenizePrompt(ctx, sapwood.Chat(greeting), nil)
	request.block = trial.block
	return request, err
}

// chat and text give every setting, or the server would use defaults of its own.
func (t *tokenizing) chat(g generation) replyRequest {
	body := t.server.settings(g.GenerateRequest)
	body["top_p"] = cmp.Or(g.TopP, 1)
	body["min_p"] = g.MinP
	body["chat_template_kwargs"] = templateOptions
	if g.MaxTokens > 0 {
		body["max_tokens"] = g.MaxTokens
	}
	return t.chatRequest(g, body)
}

func (t *tokenizing) text(g generation, ids []int) (replyRequest, error) {
	body, err := t.server.textSettings(g.GenerateRequest)
	if err != nil {
		return replyRequest{}, err
	}
	body["top_p"] = cmp.Or(g.TopP, 1)
	body["min_p"] = g.MinP
	return t.textRequest(g, ids, body), nil
}

// answerAfter closes the block that a reply stopped in, and has the model answer with the
// tokens that are left, as the engine does. opened is whether the prompt opens that block.
func (t *tokenizing) answerAfter(ctx context.Context, g generation, prompt []int, opened bool, block reasoning.Tags, reply sapwood.Reply) (sapwood.Reply, error) {
	written := t.markers.escape(g.Prompt, reply.Reasoning) + block.Ending()
	if !opened {
		written = block.Open + "\n" + written
	}
	ids, err := t.server.tokenizeText(ctx, written, false)
	if err != nil {
		return reply, err
	}
	reply.Usage = sapwood.Usage{PromptTokens: len(prompt), CompletionTokens: len(ids)}
	g.MaxTokens -= len(ids)
	if g.MaxTokens < 1 {
		reply.Finish = sapwood.FinishLength
		return reply, nil
	}
	request, err := t.text(g, slices.Concat(prompt, ids))
	if err != nil {
		return reply, err
	}
	request.block = reasoning.Tags{}
	request.closed = block
	request.templateKnown = true
	answer, _, err := t.collect(ctx, g.GenerateRequest, request)
	reply.Text = answer.Text
	reply.Finish = answer.Finish
	reply.Reasoning += answer.Reasoning
	reply.Tokens = append(reply.Tokens, answer.Tokens...)
	reply.Usage.CompletionTokens += answer.Usage.CompletionTokens
	return reply, err
}
