package openai

import (
	"context"
	"errors"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/choice"
)

// The functions here are for the servers that tokenize.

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

// tokenizer returns a function that gives the tokens of a prompt and a completion.
// A chat's template is tokenized once, and apart from the reply.
func (m *Model) tokenizer(ctx context.Context, p sapwood.Prompt) (_ func(ctx context.Context, completion string) ([]int, error), err error) {
	var head []int
	if p.Messages != nil {
		if head, err = m.tokenizeChat(ctx, m.messages(p)); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, completion string) ([]int, error) {
		text := m.asText(p, p.Text+p.ReplyStart+completion)
		if text == "" && head != nil {
			return head, nil
		}
		tail, err := m.tokenizeText(ctx, text, head == nil)
		return slices.Concat(head, tail), err
	}, nil
}

// endOfTurnToken is what the chat template puts after an assistant's words.
func (m *Model) endOfTurnToken(ctx context.Context) (int, error) {
	if known := m.endOfTurn.Load(); known != nil {
		return *known, nil
	}
	var chats [2][]int
	for i, reply := range []string{"Yes", "No"} {
		user := wireMessage{Role: "user", Content: wireText("Hello")}
		var err error
		if chats[i], err = m.tokenizeChat(ctx, []wireMessage{user, {Role: "assistant", Content: wireText(reply)}, user}); err != nil {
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

// spell returns a text's tokens as they are in the middle of a reply, where
// SentencePiece adds no space. It returns nil if the tokenizer will not keep it apart.
func (m *Model) spell(ctx context.Context, text string) ([]int, error) {
	before, err := m.tokenizeText(ctx, "\n", false)
	if err != nil {
		return nil, err
	}
	joined, err := m.tokenizeText(ctx, "\n"+text, false)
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
