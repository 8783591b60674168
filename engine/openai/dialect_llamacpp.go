package openai

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// llamaCpp tokenizes, and scores a text by being made to write it.
type llamaCpp struct{ *remote }

func newLlamaCpp(s *remote) dialect { return &tokenizing{remote: s, server: llamaCpp{s}} }

func (l llamaCpp) settings(r sapwood.GenerateRequest) fields {
	return fields{"top_k": r.TopK, "repeat_penalty": cmp.Or(r.RepetitionPenalty, 1)}
}

func (l llamaCpp) textSettings(r sapwood.GenerateRequest) (fields, error) {
	settings := l.settings(r)
	if r.Schema != nil {
		settings["json_schema"] = r.Schema
	}
	return settings, nil
}

func (l llamaCpp) tokenizeText(ctx context.Context, text string, start bool) ([]int, error) {
	return l.tokenize(ctx, fields{"content": text, "add_special": start})
}

func (l llamaCpp) tokenizeChat(ctx context.Context, messages []wire.Message) ([]int, error) {
	var answer struct{ Prompt string }
	request := fields{"model": l.name, "messages": messages, "chat_template_kwargs": templateOptions}
	if err := l.ask(ctx, l.root+"/apply-template", request, &answer); err != nil {
		return nil, err
	}
	return l.tokenizeText(ctx, answer.Prompt, true)
}

func (l llamaCpp) detokenize(ctx context.Context, ids []int) (string, error) {
	var answer struct{ Content string }
	err := l.ask(ctx, l.root+"/detokenize", fields{"model": l.name, "tokens": ids}, &answer)
	return answer.Content, err
}

// readLogProbs costs a request for each token, unless an earlier request listed that token.
func (l llamaCpp) readLogProbs(ctx context.Context, texts []*scoredText) error {
	// A node of this trie is a run of tokens that some of the texts begin with.
	type node struct {
		known map[int]sapwood.Token // of the tokens that may come next
		next  map[int]*node
	}
	newNode := func() *node { return &node{map[int]sapwood.Token{}, map[int]*node{}} }
	root := newNode()
	start := slices.MinFunc(texts, func(a, b *scoredText) int { return a.from - b.from }).from
	for _, text := range texts {
		here := root
		for k := start; k < len(text.ids); k++ {
			id := text.ids[k]
			if k >= text.from {
				if err := l.probe(ctx, text.ids[:k], id, here.known); err != nil {
					return err
				}
				text.tokens = append(text.tokens, here.known[id])
			}
			if here.next[id] == nil {
				here.next[id] = newNode()
			}
			here = here.next[id]
		}
	}
	return nil
}

// probe adds a token, and the likeliest, to those that are known to follow a prompt.
func (l llamaCpp) probe(ctx context.Context, prompt []int, id int, known map[int]sapwood.Token) error {
	const likeliest, all = 32, 1 << 19
	if _, found := known[id]; found {
		return nil
	}
	listed, err := l.force(ctx, prompt, id, likeliest)
	if err != nil && !errors.Is(err, errUnreadable) {
		return err
	}
	for _, token := range listed {
		known[token.ID] = token
	}
	if _, found := known[id]; found {
		return nil
	}

	// For a token that is part of a character, it reports nothing or fails. So have it
	// write a whole one, and list them all.
	letter, err := l.tokenizeText(ctx, "a", false)
	if err == nil && len(letter) > 0 {
		listed, err = l.force(ctx, prompt, letter[0], all)
	}
	if err != nil {
		return err
	}
	at := slices.IndexFunc(listed, func(token sapwood.Token) bool { return token.ID == id })
	if at < 0 {
		return cannot("the server gave no log-probability for token %d", id)
	}
	known[id] = listed[at]
	return nil
}

// force has the server write a token, by a bias, and returns it and so many of the likeliest.
// Their log-probabilities are from before the bias.
func (l llamaCpp) force(ctx context.Context, prompt []int, id, top int) ([]sapwood.Token, error) {
	var answer struct {
		Steps []wire.ChatToken `json:"completion_probabilities"`
	}
	err := l.ask(ctx, l.root+"/completion", fields{
		"model": l.name, "prompt": prompt, "cache_prompt": true,
		"n_predict": 1, "temperature": 0, "logit_bias": [][2]int{{id, 1000}},
		"n_probs": top, "post_sampling_probs": false, "response_fields": []string{"completion_probabilities"},
	}, &answer)
	if err != nil || len(answer.Steps) == 0 {
		return nil, err
	}
	step := answer.Steps[0]
	return append([]sapwood.Token{step.Contract()}, step.TopLogProbs.Contract()...), nil
}
