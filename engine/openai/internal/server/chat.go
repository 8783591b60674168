package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"math"
	"net/http"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/toolcall"
)

var chatRoute = route{http.MethodPost, "/v1/chat/completions", "generate", (*handler).chat}

func (h *handler) chat(x *exchange) error {
	var asked wire.ChatRequest
	if err := x.decode(&asked); err != nil {
		return err
	}
	request, err := h.chatGeneration(&asked)
	if err != nil {
		return err
	}
	tools, err := newToolbox(&asked, request.MaxTokens)
	if err != nil {
		return err
	}
	call, err := toolcall.Find(x.request.Context(), h.decider, h.model, tools.Request)
	unfinished := errors.Is(err, sapwood.ErrUnfinished)
	if err != nil && !unfinished {
		return err
	}

	object := "chat.completion"
	if asked.Stream {
		object += ".chunk"
	}
	b := newBatch[wire.ChatChoice](h, x, &asked.Sampling, "chatcmpl-", object)
	return b.run(1, func(ctx context.Context, index int) (wire.ChatChoice, sapwood.Usage, error) {
		d := &chatDraft{index: index, role: "assistant", asked: &asked}
		switch {
		case unfinished: // half of a call is left out
			return d.finish(sapwood.FinishLength), call.Usage, nil
		case call.Ready() || call.Tool != "" && tools.Forced:
			return d.takeCall(call), call.Usage, nil
		case call.Sure && len(call.Missing) > 0:
			d.text.WriteString(call.Question())
			return d.finish(sapwood.FinishEnd), call.Usage, nil
		}
		request := request
		request.Seed = seedOf(&asked.Sampling, index)
		request.Stream = func(chunk sapwood.Chunk) error { return b.receive(chunk, &d.draft, d.take) }
		reply, err := h.generate(ctx, request)
		return d.finish(reply.Finish), reply.Usage, err
	})
}

func (h *handler) chatGeneration(asked *wire.ChatRequest) (sapwood.TokenRequest, error) {
	request, err := h.generation(&asked.Sampling, asked.ResponseFormat)
	err = cmp.Or(
		err,
		checkRange("max_tokens", asked.MaxTokens, 1, math.MaxInt),
		checkRange("max_completion_tokens", asked.MaxCompletionTokens, 1, math.MaxInt),
		checkRange("top_logprobs", &asked.TopLogProbs, 0, maxTopLogProbs),
		h.needTokens("top_logprobs", asked.TopLogProbs > 0),
		checkChat(asked),
	)
	if err != nil {
		return request, err
	}
	request.MaxTokens = valueOr(cmp.Or(asked.MaxCompletionTokens, asked.MaxTokens), 0)
	request.MaxTokens = min(request.MaxTokens, valueOr(asked.MaxTokens, math.MaxInt)) // if there are both
	request.Prompt.TemplateVariables, request.NoReasoning = templateVariables(asked)
	request.LogProbs = asked.LogProbs
	request.Top = asked.TopLogProbs

	conversation, err := conversationOf(asked.Messages)
	if err != nil {
		return request, err
	}
	if asked.ContinueFinalMessage {
		last := len(conversation) - 1
		request.Prompt.ReplyStart = conversation[last].Content
		conversation = conversation[:last]
	}
	request.Prompt.Messages = conversation
	return request, nil
}

// templateVariables leaves out the two that turn reasoning off, which any model can do.
func templateVariables(asked *wire.ChatRequest) (variables map[string]any, noReasoning bool) {
	variables = map[string]any{}
	if asked.ReasoningEffort != "" {
		variables["reasoning_effort"] = asked.ReasoningEffort
	}
	maps.Copy(variables, asked.ChatTemplateKwargs)
	for name, off := range map[string]any{"reasoning_effort": "none", "enable_thinking": false} {
		if variables[name] == off {
			delete(variables, name)
			noReasoning = true
		}
	}
	if len(variables) == 0 {
		return nil, noReasoning
	}
	return variables, noReasoning
}

func checkChat(asked *wire.ChatRequest) error {
	if len(asked.Messages) == 0 {
		return rejectParam("messages", "is missing or empty")
	}
	last := asked.Messages[len(asked.Messages)-1]
	canContinue := len(asked.Messages) > 1 && last.Role == "assistant" && len(last.ToolCalls) == 0
	switch {
	case asked.TopLogProbs > 0 && !asked.LogProbs:
		return rejectParam("top_logprobs", "needs logprobs to be true")
	case asked.AddGenerationPrompt != nil && *asked.AddGenerationPrompt == asked.ContinueFinalMessage:
		return rejectParam("add_generation_prompt", "must be the opposite of continue_final_message")
	case asked.ContinueFinalMessage && !canContinue:
		return rejectParam("continue_final_message", "needs the last message to be the assistant's text, after another message")
	}
	return nil
}

type chatDraft struct {
	draft
	asked *wire.ChatRequest
	index int
	role  string // only a choice's first part has it
}

// take empties the draft into a choice, or a part of one.
func (d *chatDraft) take() wire.ChatChoice {
	reasoning := d.reasoning.String()
	choice := d.with(&wire.Message{Content: wire.TextContent(d.text.String()), ReasoningContent: reasoning, Reasoning: reasoning})
	if d.asked.LogProbs {
		choice.LogProbs = &wire.ChatLogProbs{Content: make([]wire.ChatToken, len(d.tokens))}
		for i, token := range wire.TokensOf(d.tokens) {
			choice.LogProbs.Content[i] = wire.ChatToken{Token: token, TopLogProbs: wire.TokensOf(d.topAt(i))}
		}
	}
	d.draft = draft{}
	return choice
}

// finish takes the last of the draft.
func (d *chatDraft) finish(reason sapwood.FinishReason) wire.ChatChoice {
	choice := d.take()
	choice.Finish = wire.FinishOf(reason)
	return choice
}

// takeCall returns a choice of one whole call.
func (d *chatDraft) takeCall(call toolcall.Call) wire.ChatChoice {
	sent := wire.ToolCall{ID: "call_" + rand.Text(), Type: "function", Function: wire.Call{Name: call.Tool, Arguments: string(call.Arguments)}}
	if d.asked.Stream {
		sent.Index = new(0)
	}
	choice := d.with(&wire.Message{ToolCalls: []wire.ToolCall{sent}})
	choice.FinishReason = new("tool_calls")
	return choice
}

func (d *chatDraft) with(message *wire.Message) wire.ChatChoice {
	message.Role = d.role
	d.role = ""
	if d.asked.Stream {
		return wire.ChatChoice{Index: d.index, Delta: message}
	}
	return wire.ChatChoice{Index: d.index, Message: message}
}
