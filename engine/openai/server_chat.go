package openai

import (
	"cmp"
	"context"
	"math"

	"github.com/sapwood/sapwood"
)

func (h *handler) chat(x *exchange) error {
	var asked wireChatRequest
	if err := h.decode(x, &asked); err != nil {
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
	b := newBatch[wireChatChoice](h, x, &asked.wireSampling, "chatcmpl-", object)
	return b.run(1, func(ctx context.Context, index int) (wireChatChoice, sapwood.Usage, error) {
		request, d := request, &chatDraft{index: index, role: "assistant", asked: &asked}
		request.Seed = asked.seedOf(index)

		call, reply, err := tools.call(ctx, h, request.GenerateRequest)
		if err != nil {
			return wireChatChoice{}, reply.Usage, err
		} else if call != nil {
			return d.takeCall(call, reply.Finish), reply.Usage, nil
		}
		request.Stream = func(chunk sapwood.Chunk) error { return b.receive(chunk, &d.draft, d.take) }
		reply, err = h.generate(ctx, request)
		choice := d.take()
		choice.wireFinish = finishOnWire(reply.Finish)
		return choice, reply.Usage, err
	})
}

func (h *handler) chatGeneration(asked *wireChatRequest) (sapwood.TokenRequest, error) {
	request, err := h.generation(&asked.wireSampling, asked.ResponseFormat)
	if err := cmp.Or(err,
		checkRange("max_tokens", asked.MaxTokens, 1, math.MaxInt), checkRange("max_completion_tokens", asked.MaxCompletionTokens, 1, math.MaxInt),
		checkRange("top_logprobs", &asked.TopLogProbs, 0, maxTopLogProbs), h.needTokens("top_logprobs", asked.TopLogProbs > 0),
	); err != nil {
		return request, err
	}
	request.MaxTokens = valueOr(cmp.Or(asked.MaxCompletionTokens, asked.MaxTokens), 0)
	request.MaxTokens = min(request.MaxTokens, valueOr(asked.MaxTokens, math.MaxInt)) // if there are both
	thinking := asked.ChatTemplateKwargs.EnableThinking
	request.NoReasoning = asked.ReasoningEffort != "" || thinking != nil
	request.LogProbs, request.Top = asked.LogProbs, asked.TopLogProbs

	messages, last := asked.Messages, len(asked.Messages)-1
	switch {
	case last < 0:
		return request, rejectParam("messages", "is missing or empty")
	case asked.ReasoningEffort != "" && asked.ReasoningEffort != "none":
		return request, unsupportedParam("reasoning_effort")
	case valueOr(thinking, false):
		return request, unsupportedParam("chat_template_kwargs.enable_thinking")
	case asked.TopLogProbs > 0 && !asked.LogProbs:
		return request, rejectParam("top_logprobs", "needs logprobs to be true")
	case valueOr(asked.AddGenerationPrompt, !asked.ContinueFinalMessage) == asked.ContinueFinalMessage:
		return request, rejectParam("add_generation_prompt", "must be the opposite of continue_final_message")
	case asked.ContinueFinalMessage && (last == 0 || messages[last].Role != "assistant" || len(messages[last].ToolCalls) > 0):
		return request, rejectParam("continue_final_message", "needs the last message to be the assistant's text, after another message")
	}
	conversation, err := conversationOf(messages)
	if last := len(conversation) - 1; err == nil && asked.ContinueFinalMessage {
		request.Prompt.ReplyStart, conversation = conversation[last].Content, conversation[:last]
	}
	request.Prompt.Messages = conversation
	return request, err
}

type chatDraft struct {
	draft
	asked *wireChatRequest
	index int
	role  string // only a choice's first part has it
}

// take empties the draft into a choice, or a part of one.
func (d *chatDraft) take() wireChatChoice {
	reasoning := d.reasoning.String()
	choice := d.with(&wireMessage{Content: wireText(d.text.String()), ReasoningContent: reasoning, Reasoning: reasoning})
	if d.asked.LogProbs {
		choice.LogProbs = &wireChatLogProbs{Content: make([]wireChatToken, len(d.tokens))}
		for i, token := range tokensOnWire(d.tokens) {
			choice.LogProbs.Content[i] = wireChatToken{token, tokensOnWire(d.topAt(i))}
		}
	}
	d.draft = draft{}
	return choice
}

// takeCall returns a choice of one whole call. Half of one is left out.
func (d *chatDraft) takeCall(call *wireToolCall, finish sapwood.FinishReason) wireChatChoice {
	if finish == sapwood.FinishLength {
		choice := d.take()
		choice.wireFinish = finishOnWire(finish)
		return choice
	}
	if d.asked.Stream {
		call.Index = new(0)
	}
	choice := d.with(&wireMessage{ToolCalls: []wireToolCall{*call}})
	choice.FinishReason = new("tool_calls")
	return choice
}

func (d *chatDraft) with(message *wireMessage) wireChatChoice {
	if message.Role, d.role = d.role, ""; d.asked.Stream {
		return wireChatChoice{Index: d.index, Delta: message}
	}
	return wireChatChoice{Index: d.index, Message: message}
}
