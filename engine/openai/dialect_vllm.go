package openai

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// vllm tokenizes, and scores a text by echoing it.
type vllm struct{ *remote }

func newVLLM(s *remote) dialect { return &tokenizing{remote: s, server: vllm{s}} }

func (v vllm) settings(r sapwood.GenerateRequest) fields {
	return fields{"top_k": cmp.Or(r.TopK, -1), "repetition_penalty": cmp.Or(r.RepetitionPenalty, 1)}
}

func (v vllm) textSettings(r sapwood.GenerateRequest) (fields, error) {
	if r.MaxTokens == 0 {
		return nil, errNoLimit
	}
	return v.settings(r), nil
}

func (v vllm) tokenizeText(ctx context.Context, text string, start bool) ([]int, error) {
	return v.tokenize(ctx, fields{"prompt": text, "add_special_tokens": start})
}

func (v vllm) tokenizeChat(ctx context.Context, messages []wire.Message) ([]int, error) {
	return v.tokenize(ctx, fields{"messages": messages, "chat_template_kwargs": templateOptions})
}

func (v vllm) detokenize(ctx context.Context, ids []int) (string, error) {
	var answer struct{ Prompt string }
	err := v.ask(ctx, v.root+"/detokenize", fields{"model": v.name, "tokens": ids}, &answer)
	return answer.Prompt, err
}

func (v vllm) readLogProbs(ctx context.Context, texts []*scoredText) error {
	for batch := range slices.Chunk(texts, 16) { // each answer repeats its whole prompt
		if err := v.echo(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// echo has the server repeat the texts, with each token's log-probability.
func (v vllm) echo(ctx context.Context, texts []*scoredText) error {
	var prompts [][]int
	for _, text := range texts {
		prompts = append(prompts, text.ids)
	}
	var answer replyEvent
	request := fields{"model": v.name, "prompt": prompts, "echo": true, "logprobs": 1, "max_tokens": 1, "temperature": 0}
	if err := v.ask(ctx, v.base+"/completions", request, &answer); err != nil {
		return err
	}
	for i, text := range texts {
		at := slices.IndexFunc(answer.Choices, func(c replyChoice) bool { return c.Index == i })
		if at < 0 {
			return fmt.Errorf("the server gave no answer for text %d of %d", i+1, len(texts))
		}
		echoed := answer.Choices[at].LogProbs
		written := len(echoed.Tokens) - len(text.ids) // by the model, after the text
		complete := (written == 0 || written == 1) && len(echoed.TokenLogProbs) == len(echoed.Tokens)
		if !complete || slices.Contains(echoed.TokenLogProbs[text.from:len(text.ids)], nil) {
			return cannot("the server did not echo a log-probability for each of the %d tokens that it was sent", len(text.ids))
		}
		for k := text.from; k < len(text.ids); k++ {
			text.tokens = append(text.tokens, sapwood.Token{ID: text.ids[k], Text: echoed.Tokens[k], LogProb: *echoed.TokenLogProbs[k]})
		}
	}
	return nil
}
