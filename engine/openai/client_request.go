package openai

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// A replyRequest is a request for a reply, in one server's dialect.
type replyRequest struct {
	address string
	fields  map[string]any

	block     reasoning.Tags // the reasoning that the reply is known to begin inside
	closed    reasoning.Tags // or just after
	ids       []int          // the prompt's tokens, if the server gave them
	restarted bool           // whether a ReplyStart would have gone as an instruction
}

// newReplyRequest asks for so many of the likeliest tokens at each place, if r has LogProbs.
func (m *Model) newReplyRequest(ctx context.Context, r sapwood.GenerateRequest, top int) (_ replyRequest, err error) {
	if m.dialect == ollamaDialect {
		return m.newOllamaRequest(ctx, r, top)
	}
	if m.dialect.tokenizes() {
		request, err := m.newTokenizedRequest(ctx, r, top)
		// A gateway may pass on only the routes under /v1.
		if !hasStatus(err, http.StatusNotFound) {
			return request, err
		}
	}
	if m.dialect.hosted() {
		if r.Prompt, err = m.withoutReplyStart(r.Prompt); err != nil {
			return replyRequest{}, err
		}
	}
	if r.Prompt.Messages == nil {
		return m.newTextRequest(r, nil, top)
	}
	request := m.newChatRequest(r, nil, top)
	request.restarted = m.dialect.hosted()
	return request, nil
}

// newTokenizedRequest refuses a prompt that leaves too little room. It sends a chat as
// tokens where the server's own layout would not do.
func (m *Model) newTokenizedRequest(ctx context.Context, r sapwood.GenerateRequest, top int) (replyRequest, error) {
	if hasImage(r.Prompt) {
		return m.newImageRequest(ctx, r, top)
	}
	prompt, err := m.tokenizePrompt(ctx, r.Prompt, nil)
	if err != nil {
		return replyRequest{}, err
	}
	ids := prompt.head.open
	if !reasoning.Wanted(r) {
		if ids, err = prompt.with(ctx, ""); err != nil {
			return replyRequest{}, err
		}
	}
	if err := m.fit(len(ids) + max(r.Reserve, 1)); err != nil {
		return replyRequest{}, err
	}
	switch {
	case reasoning.Wanted(r):
		request := m.newChatRequest(r, ids, top)
		request.block = prompt.head.block
		return request, nil
	case r.Prompt.Messages != nil && r.Prompt.ReplyStart == "" && prompt.head.block.IsZero():
		return m.newChatRequest(r, ids, top), nil
	}
	return m.newTextRequest(r, ids, top)
}

// newImageRequest leaves the layout to the server, since an image has no tokens to send.
func (m *Model) newImageRequest(ctx context.Context, r sapwood.GenerateRequest, top int) (replyRequest, error) {
	if err := m.learnMarkers(ctx, r.Prompt, nil); err != nil {
		return replyRequest{}, err
	}
	request := m.newChatRequest(r, nil, top)
	if r.Prompt.ReplyStart != "" || r.Schema != nil {
		return request, nil
	}
	head, err := m.tokenizeHead(ctx, []wireMessage{greeting})
	request.block = head.block
	return request, err
}

// greeting is a message to try a chat template with.
var greeting = wireMessage{Role: "user", Content: wireText("Hello")}

// newChatRequest takes the prompt's tokens, if they are known, only to count them.
func (m *Model) newChatRequest(r sapwood.GenerateRequest, ids []int, top int) replyRequest {
	fields := m.sampling(r)
	messages := m.messages(r.Prompt)
	if start := r.Prompt.ReplyStart; start != "" {
		messages = append(messages, wireMessage{Role: "assistant", Content: wireText(m.asText(r.Prompt, start))})
		fields["continue_final_message"] = true
		fields["add_generation_prompt"] = false
	}
	fields["messages"] = messages
	if r.LogProbs {
		fields["logprobs"] = true
		fields["top_logprobs"] = top
	}
	if m.dialect.tokenizes() {
		fields["chat_template_kwargs"] = templateOptions
	}
	if r.NoReasoning && m.dialect == sapwoodDialect {
		fields["reasoning_effort"] = "none"
	}
	switch limit := m.limit(r, ids); {
	case limit > 0 && m.dialect == openAIDialect:
		fields["max_completion_tokens"] = limit
	case limit > 0:
		fields["max_tokens"] = limit
	}
	return replyRequest{address: m.link.base + "/chat/completions", fields: fields, ids: ids}
}

// newTextRequest continues the tokens or, with none, the prompt's text.
func (m *Model) newTextRequest(r sapwood.GenerateRequest, ids []int, top int) (replyRequest, error) {
	fields := m.sampling(r)
	fields["prompt"] = m.asText(r.Prompt, r.Prompt.Text)
	if len(ids) > 0 {
		fields["prompt"] = ids
	}
	if r.LogProbs {
		fields["logprobs"] = min(top, 5)
	}
	switch {
	case r.Schema != nil && m.dialect.hosted():
		return replyRequest{}, cannot("this server takes a schema only with messages, and not with literal text")
	case r.Schema != nil && m.dialect == llamaDialect:
		fields["json_schema"] = r.Schema
	}
	switch limit := m.limit(r, ids); {
	case limit > 0:
		fields["max_tokens"] = limit
	case m.dialect == sapwoodDialect:
		fields["max_tokens"] = math.MaxInt32
	case m.dialect != llamaDialect:
		return replyRequest{}, cannot("this server would stop after 16 tokens of literal text, and does not say how many it can write; set MaxTokens")
	}
	block := reasoning.Unfinished(r.Prompt.ReplyStart)
	return replyRequest{address: m.link.base + "/completions", fields: fields, block: block, ids: ids}, nil
}

// spareTokens of the context are left unused, since SGLang keeps a few for itself.
const spareTokens = 8

// limit is the most tokens to ask for, or zero. vLLM and SGLang refuse one that passes the context.
func (m *Model) limit(r sapwood.GenerateRequest, prompt []int) int {
	room := m.context - len(prompt)
	if prompt == nil || m.context == 0 || r.MaxTokens > 0 && r.MaxTokens < room {
		return r.MaxTokens
	}
	return max(room-spareTokens, 1)
}

// sampling gives every setting that a server knows, or it would use defaults of its own.
func (m *Model) sampling(r sapwood.GenerateRequest) map[string]any {
	fields := map[string]any{"model": m.name, "stream": true, "stream_options": wireStreamOptions{IncludeUsage: true}, "temperature": r.Temperature}
	if r.Seed != 0 {
		fields["seed"] = r.Seed % math.MaxInt32 // which every server can hold
	}
	if r.Schema != nil {
		fields["response_format"] = wireResponseFormat{Type: "json_schema", JSONSchema: &wireJSONSchema{Name: "reply", Schema: r.Schema, Strict: isStrict(r.Schema)}}
	}
	if m.dialect.hosted() {
		if r.TopP > 0 && r.TopP < 1 { // Hugging Face's TGI refuses 1
			fields["top_p"] = r.TopP
		}
		return fields
	}
	penalty := "repetition_penalty"
	fields["top_p"], fields["min_p"], fields["top_k"] = cmp.Or(r.TopP, 1), r.MinP, r.TopK
	switch m.dialect {
	case llamaDialect:
		penalty = "repeat_penalty"
	case sapwoodDialect:
		fields["control_tokens"], fields["reserve"], fields["stop"] = r.Prompt.ControlTokens, r.Reserve, r.Stop
		if r.Seed != 0 {
			fields["seed"] = int64(r.Seed)
		}
	default:
		fields["top_k"] = cmp.Or(r.TopK, -1)
	}
	fields[penalty] = cmp.Or(r.RepetitionPenalty, 1)
	return fields
}
