package server

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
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
	tools, err := newToolbox(&asked)
	if err != nil {
		return err
	}
	object := "chat.completion"
	if asked.Stream {
		object += ".chunk"
	}
	b := newBatch[wire.ChatChoice](h, x, &asked.Sampling, "chatcmpl-", object)
	return b.run(1, func(ctx context.Context, index int) (wire.ChatChoice, sapwood.Usage, error) {
		d := &chatDraft{index: index, role: "assistant", asked: &asked}
		request := request
		request.Seed = seedOf(&asked.Sampling, index)

		call, reply, err := tools.call(ctx, h, request.GenerateRequest)
		if err != nil {
			return wire.ChatChoice{}, reply.Usage, err
		}
		if call != nil {
			return d.takeCall(call, reply.Finish), reply.Usage, nil
		}
		request.Stream = func(chunk sapwood.Chunk) error { return b.receive(chunk, &d.draft, d.take) }
		reply, err = h.generate(ctx, request)
		choice := d.take()
		choice.Finish = wire.FinishOf(reply.Finish)
		return choice, reply.Usage, err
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
	request.NoReasoning = asked.ReasoningEffort != "" || asked.ChatTemplateKwargs.EnableThinking != nil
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

func checkChat(asked *wire.ChatRequest) error {
	if len(asked.Messages) == 0 {
		return rejectParam("messages", "is missing or empty")
	}
	last := asked.Messages[len(asked.Messages)-1]
	canContinue := len(asked.Messages) > 1 && last.Role == "assistant" && len(last.ToolCalls) == 0
	switch {
	case asked.ReasoningEffort != "" && asked.ReasoningEffort != "none":
		return unsupportedParam("reasoning_effort")
	case valueOr(asked.ChatTemplateKwargs.EnableThinking, false):
		return unsupportedParam("chat_template_kwargs.enable_thinking")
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

// takeCall returns a choice of one whole call. Half of one is left out.
func (d *chatDraft) takeCall(call *wire.ToolCall, finish sapwood.FinishReason) wire.ChatChoice {
	if finish == sapwood.FinishLength {
		choice := d.take()
		choice.Finish = wire.FinishOf(finish)
		return choice
	}
	if d.asked.Stream {
		call.Index = new(0)
	}
	choice := d.with(&wire.Message{ToolCalls: []wire.ToolCall{*call}})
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
