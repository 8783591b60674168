package openai

import (
	"context"
	"errors"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/choice"
)

// The functions here are for the servers that tokenize.

// requestsAtOnce bounds the texts that one call has tokenized at a time.
const requestsAtOnce = 8

// templateOptions turn reasoning off, as the engine does.
var templateOptions = map[string]any{"enable_thinking": false}

// tokenizeText adds the token that starts a document, if asked to and the model has one.
func (m *Model) tokenizeText(ctx context.Context, text string, start bool) ([]int, error) {
	if m.dialect == llamaDialect {
		return m.tokenize(ctx, map[string]any{"content": text, "add_special": start})
	}
	return m.tokenize(ctx, map[string]any{"prompt": text, "add_special_tokens": start})
}

// tokenizeChat ends with the opening of the assistant's turn.
func (m *Model) tokenizeChat(ctx context.Context, messages []wireMessage) ([]int, error) {
	request := map[string]any{"model": m.name, "messages": messages, "chat_template_kwargs": templateOptions}
	if m.dialect != llamaDialect {
		return m.tokenize(ctx, request)
	}
	var answer struct{ Prompt string }
	if err := m.link.ask(ctx, m.link.beside("/apply-template"), request, &answer); err != nil {
		return nil, err
	}
	return m.tokenizeText(ctx, answer.Prompt, true)
}

func (m *Model) tokenize(ctx context.Context, request map[string]any) ([]int, error) {
	var answer struct{ Tokens []int }
	request["model"] = m.name
	if err := m.link.ask(ctx, m.link.beside("/tokenize"), request, &answer); err != nil {
		return nil, err
	} else if answer.Tokens == nil {
		return nil, errors.New("the answer from /tokenize has no tokens")
	}
	return answer.Tokens, nil
}

// detokenize spells control tokens too.
func (m *Model) detokenize(ctx context.Context, ids []int) (string, error) {
	request := map[string]any{"model": m.name, "tokens": ids}
	if m.dialect == sglangDialect {
		request["skip_special_tokens"] = false
	}
	var answer struct{ Prompt, Text, Content string } // vLLM's, SGLang's and llama.cpp's
	err := m.link.ask(ctx, m.link.beside("/detokenize"), request, &answer)
	return answer.Prompt + answer.Text + answer.Content, err
}

// A tokenizedPrompt has a chat's template tokenized once, and apart from the reply.
type tokenizedPrompt struct {
	model  *Model
	prompt sapwood.Prompt
	head   chatHead // empty for literal text
}

// tokenizePrompt takes the completions that the prompt will be joined with.
func (m *Model) tokenizePrompt(ctx context.Context, p sapwood.Prompt, completions []string) (_ *tokenizedPrompt, err error) {
	if err := m.learnMarkers(ctx, p, completions); err != nil {
		return nil, err
	}
	t := &tokenizedPrompt{model: m, prompt: p}
	if p.Messages != nil {
		t.head, err = m.tokenizeHead(ctx, m.messages(p))
	}
	return t, err
}

// with returns the tokens of the prompt and a completion, which is never inside reasoning.
func (t *tokenizedPrompt) with(ctx context.Context, completion string) ([]int, error) {
	head := t.head.closed
	text := t.model.asText(t.prompt, t.prompt.Text+t.prompt.ReplyStart+completion)
	if text == "" && head != nil {
		return head, nil
	}
	tail, err := t.model.tokenizeText(ctx, text, head == nil)
	return slices.Concat(head, tail), err
}

// endOfTurnToken is what the chat template puts after an assistant's words.
func (m *Model) endOfTurnToken(ctx context.Context) (int, error) {
	if known := m.endOfTurn.Load(); known != nil {
		return *known, nil
	}
	var chats [2][]int
	for i, reply := range []string{"Yes", "No"} {
		var err error
		if chats[i], err = m.tokenizeChat(ctx, []wireMessage{greeting, {Role: "assistant", Content: wireText(reply)}, greeting}); err != nil {
			return 0, err
		}
		slices.Reverse(chats[i])
	}
	after := choice.CommonPrefix(chats[0], chats[1])
	if after == 0 || after == len(chats[0]) {
		return 0, cannot("the model's chat template shows no token that ends a turn")
	}
	m.endOfTurn.Store(new(chats[0][after-1]))
	return chats[0][after-1], nil
}

// spell returns a text's tokens as they are after an anchor, where SentencePiece adds no
// space. It returns nil if the tokenizer will not keep the two apart.
func (m *Model) spell(ctx context.Context, anchor, text string) ([]int, error) {
	before, err := m.tokenizeText(ctx, anchor, false)
	if err != nil {
		return nil, err
	}
	joined, err := m.tokenizeText(ctx, anchor+text, false)
	if err != nil || choice.CommonPrefix(before, joined) < len(before) {
		return nil, err
	}
	return joined[len(before):], nil
}

func (m *Model) fit(tokens int) error {
	if m.context > 0 && tokens > m.context {
		return &sapwood.ContextError{Tokens: tokens, Limit: m.context}
	}
	return nil
}
