package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

var completionsRoute = route{http.MethodPost, "/v1/completions", "generate", (*handler).complete}

// A textPrompt is text, or else token ids.
type textPrompt struct {
	text string
	ids  []int
}

func (h *handler) complete(x *exchange) error {
	var asked wire.CompletionRequest
	if err := x.decode(&asked); err != nil {
		return err
	}
	prompts, err := promptsOf(asked.Prompt)
	if err != nil {
		return err
	}
	byIDs := prompts[0].ids != nil
	request, err := h.textGeneration(&asked, byIDs)
	if err != nil {
		return err
	}
	n := valueOr(asked.N, 1)
	if len(prompts)*n > maxChoices {
		return rejectParam("prompt", "asks for %d choices, and the limit is %d", len(prompts)*n, maxChoices)
	}
	// A model writes at least one token, which is then left out.
	promptOnly := valueOr(asked.MaxTokens, 1) == 0

	b := newBatch[wire.CompletionChoice](h, x, &asked.Sampling, "cmpl-", "text_completion")
	return b.run(len(prompts), func(ctx context.Context, index int) (wire.CompletionChoice, sapwood.Usage, error) {
		request := request
		request.Prompt.Text = prompts[index/n].text
		request.IDs = prompts[index/n].ids
		request.Seed = seedOf(&asked.Sampling, index%n)
		d := &textDraft{index: index, logProbs: request.LogProbs}
		if asked.Echo {
			d.echo(request.Prompt.Text)
		}
		echoing := request.Echo
		request.Stream = func(chunk sapwood.Chunk) error {
			switch {
			case echoing:
				echoing = false
				d.echoTokens(chunk.Tokens, byIDs)
			case promptOnly:
				return nil
			default:
				d.place(chunk.Tokens, 0)
			}
			return b.receive(chunk, &d.draft, d.take)
		}
		reply, err := h.generate(ctx, request)
		if promptOnly {
			reply.Finish = sapwood.FinishLength
			reply.Usage.CompletionTokens = 0
		}
		choice := d.take()
		choice.Finish = wire.FinishOf(reply.Finish)
		return choice, reply.Usage, err
	})
}

func (h *handler) textGeneration(asked *wire.CompletionRequest, byIDs bool) (sapwood.TokenRequest, error) {
	request, err := h.generation(&asked.Sampling, asked.ResponseFormat)
	request.MaxTokens = max(valueOr(asked.MaxTokens, 16), 1)
	request.LogProbs = asked.LogProbs != nil
	request.Top = valueOr(asked.LogProbs, 0)
	request.Echo = asked.Echo && (request.LogProbs || byIDs)
	return request, cmp.Or(
		err,
		checkRange("max_tokens", asked.MaxTokens, 0, math.MaxInt),
		checkRange("logprobs", asked.LogProbs, 0, maxTopLogProbs),
		h.needTokens("prompt", byIDs),
		h.needTokens("echo", request.Echo),
		h.needTokens("logprobs", request.Top > 0),
	)
}

// promptsOf returns at least one prompt, all of one kind.
func promptsOf(raw json.RawMessage) (prompts []textPrompt, _ error) {
	var texts wire.Strings
	var lists [][]int
	var err error
	switch first := bytes.TrimLeft(raw, "[ \t\r\n"); {
	case raw == nil:
		return nil, rejectParam("prompt", "is missing")
	case first[0] == '"':
		err = json.Unmarshal(raw, &texts)
	case bytes.Contains(raw, []byte("null")): // it would be read as the id 0
		return nil, rejectParam("prompt", "has a null among its token ids")
	case bytes.Count(raw[:len(raw)-len(first)], []byte("[")) == 1:
		lists = [][]int{nil}
		err = json.Unmarshal(raw, &lists[0])
	default:
		err = json.Unmarshal(raw, &lists)
	}
	if err != nil {
		return nil, rejectParam("prompt", "must be a string or an array of token ids, or an array of either")
	}
	if count := len(texts) + len(lists); count > maxChoices {
		return nil, rejectParam("prompt", "has %d prompts, and the limit is %d", count, maxChoices)
	}
	for _, text := range texts {
		prompts = append(prompts, textPrompt{text: text})
	}
	for _, ids := range lists {
		if len(ids) == 0 {
			return nil, rejectParam("prompt", "has an empty array")
		}
		prompts = append(prompts, textPrompt{ids: ids})
	}
	return prompts, nil
}

type textDraft struct {
	draft
	index    int
	logProbs bool
	unscored bool  // whether the first of the tokens is the prompt's first
	offsets  []int // of each of the tokens in the choice's text, in characters
	length   int   // of that text, up to the end of the tokens
}

func (d *textDraft) echo(prompt string) {
	d.text.WriteString(prompt)
	d.length = utf8.RuneCountInString(prompt)
}

// echoTokens places the prompt's tokens. Their text may differ from what was sent, as
// by SentencePiece's leading space, so they are counted back from its end.
func (d *textDraft) echoTokens(tokens []sapwood.Token, byIDs bool) {
	var spelled strings.Builder
	for _, token := range tokens {
		spelled.WriteString(token.Text)
	}
	if byIDs {
		d.echo(strings.ToValidUTF8(spelled.String(), "\ufffd"))
	}
	d.unscored = true
	d.place(tokens, -charactersBegun(spelled.String()))
}

// place gives tokens their offsets, starting so far from the end of those before.
func (d *textDraft) place(tokens []sapwood.Token, shift int) {
	d.length += shift
	for _, token := range tokens {
		d.offsets = append(d.offsets, max(d.length, 0))
		d.length += charactersBegun(token.Text)
	}
}

func charactersBegun(text string) (count int) {
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			count++
		}
	}
	return count
}

// take empties the draft into a choice, or a part of one.
func (d *textDraft) take() wire.CompletionChoice {
	choice := wire.CompletionChoice{Index: d.index, Text: d.text.String()}
	if d.logProbs {
		choice.LogProbs = d.columns()
	}
	d.draft = draft{}
	d.offsets = nil
	d.unscored = false
	return choice
}

func (d *textDraft) columns() *wire.CompletionLogProbs {
	count := len(d.tokens)
	c := &wire.CompletionLogProbs{
		Tokens: make([]string, count), TokenLogProbs: make([]*float64, count),
		TopLogProbs: make([]map[string]float64, count), TextOffset: append([]int{}, d.offsets...),
	}
	for i, token := range d.tokens {
		c.Tokens[i] = spell(token)
		c.TokenIDs = append(c.TokenIDs, token.ID)
		c.TokenBytes = append(c.TokenBytes, wire.BytesOf(token.Text))
		if i == 0 && d.unscored {
			continue
		}
		top := map[string]float64{spell(token): token.LogProb}
		for _, other := range d.topAt(i) {
			// Control tokens are all spelled alike, and the likeliest stands for them.
			if value, taken := top[spell(other)]; !taken || other.LogProb > value {
				top[spell(other)] = other.LogProb
			}
		}
		c.TokenLogProbs[i] = new(token.LogProb)
		c.TopLogProbs[i] = top
	}
	return c
}

// spell writes part of a character as "bytes:\xf0\x9f", since JSON's strings cannot hold it.
func spell(token sapwood.Token) string {
	if utf8.ValidString(token.Text) {
		return token.Text
	}
	spelled := []byte("bytes:")
	for i := range len(token.Text) {
		spelled = fmt.Appendf(spelled, `\x%02x`, token.Text[i])
	}
	return string(spelled)
}
