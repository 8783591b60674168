package openai

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood"
)

const (
	maxTopLogProbs = 20
	maxChoices     = 1024 // in one request: its prompts, times n
	choicesAtOnce  = 8
	// seedForZero stands in for the seed 0, which to a model means a random one.
	seedForZero = 1 << 63
)

// A tokenGenerator is a local model.
type tokenGenerator interface {
	GenerateTokens(context.Context, sapwood.TokenRequest) (sapwood.Reply, error)
}

// needTokens refuses a parameter that is in use, if the model cannot honour it.
func (h *handler) needTokens(param string, used bool) error {
	if _, ok := h.model.(tokenGenerator); used && !ok {
		return rejectParam(param, "needs a local model, and this server's is not one")
	}
	return nil
}

func checkRange[T int | float64](param string, value *T, least, most T) error {
	if value != nil && (*value < least || *value > most) {
		return rejectParam(param, "is %v, and must be from %v to %v", *value, least, most)
	}
	return nil
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// generation returns what the settings ask of the model, but for the prompt, its length and the seed.
func (h *handler) generation(s *wireSampling, format *wireResponseFormat) (sapwood.TokenRequest, error) {
	schema, err := schemaOfFormat(format)
	request := sapwood.TokenRequest{GenerateRequest: sapwood.GenerateRequest{
		Prompt: sapwood.Prompt{ControlTokens: s.ControlTokens}, Reserve: s.Reserve, Stop: s.Stop, Schema: schema,
		Temperature: valueOr(s.Temperature, 1), TopK: max(s.TopK, 0), MinP: s.MinP, RepetitionPenalty: s.RepetitionPenalty,
	}}
	if valueOr(s.TopP, 1) < 1 {
		request.TopP = max(*s.TopP, 1e-9) // zero keeps only the best token here, and all of them there
	}
	if schema != nil && len(s.Stop) > 0 {
		err = rejectParam("stop", "cannot go with a JSON response_format, which it would cut short")
	}
	return request, cmp.Or(h.checkName(s.Model), err,
		checkRange("temperature", s.Temperature, 0, 100), checkRange("top_p", s.TopP, 0, 1), checkRange("min_p", &s.MinP, 0, 1),
		checkRange("top_k", &s.TopK, -1, math.MaxInt32), checkRange("repetition_penalty", &s.RepetitionPenalty, 0, 100),
		checkRange("n", s.N, 1, maxChoices), checkRange("reserve", &s.Reserve, 0, math.MaxInt32))
}

// schemaOfFormat takes a schema from either of its places, whichever JSON type is named.
func schemaOfFormat(format *wireResponseFormat) (json.RawMessage, error) {
	if format == nil {
		return nil, nil
	}
	schemas := slices.DeleteFunc([]json.RawMessage{format.Schema, valueOr(format.JSONSchema, wireJSONSchema{}).Schema}, isAbsent)
	switch {
	case !slices.Contains([]string{"text", "json_object", "json_schema"}, format.Type):
		return nil, rejectParam("response_format.type", "is %.40q, and must be text, json_object or json_schema", format.Type)
	case len(schemas) > 1:
		return nil, rejectParam("response_format.schema", "cannot go with json_schema.schema; give one of them")
	case len(schemas) == 1 && format.Type == "text":
		return nil, rejectParam("response_format.type", "is text, which takes no schema; make it json_schema")
	case len(schemas) == 1:
		return schemas[0], nil
	case format.Type == "json_schema":
		return nil, rejectParam("response_format.json_schema.schema", "is missing")
	case format.Type == "json_object":
		return json.RawMessage(`{"type": "object"}`), nil
	}
	return nil, nil
}

func isAbsent(raw json.RawMessage) bool { return raw == nil || string(raw) == "null" }

// seedOf gives each of a prompt's choices its own seed.
func (s *wireSampling) seedOf(choice int) uint64 {
	if s.Seed == nil {
		return 0
	}
	return cmp.Or(uint64(*s.Seed)+uint64(choice), seedForZero)
}

// generate streams a reply. A value that is cut short ends as any other reply does.
func (h *handler) generate(ctx context.Context, request sapwood.TokenRequest) (reply sapwood.Reply, err error) {
	if request.IDs != nil || request.Top > 0 || request.Echo {
		reply, err = h.model.(tokenGenerator).GenerateTokens(ctx, request)
	} else {
		reply, err = h.model.Generate(ctx, request.GenerateRequest)
	}
	if errors.Is(err, sapwood.ErrUnfinished) {
		reply.Finish, err = sapwood.FinishLength, nil
	}
	return reply, err
}

func finishOnWire(finish sapwood.FinishReason) wireFinish {
	if finish == sapwood.FinishLength || finish == sapwood.FinishContext {
		return wireFinish{new("length"), string(finish)}
	}
	return wireFinish{new("stop"), string(finish)}
}

// A batch gathers the choices of one request, or streams their parts.
type batch[Choice any] struct {
	*exchange
	settings *wireSampling

	mutex    sync.Mutex
	response wireResponse[Choice]
}

func newBatch[Choice any](h *handler, x *exchange, settings *wireSampling, idPrefix, object string) *batch[Choice] {
	return &batch[Choice]{exchange: x, settings: settings, response: wireResponse[Choice]{
		ID: idPrefix + rand.Text(), Object: object, Created: x.began.Unix(), Model: h.name(),
	}}
}

// run makes n choices for each prompt, a few at a time, and answers. In a stream, what
// choose returns is the last part of its choice.
func (b *batch[Choice]) run(prompts int, choose func(ctx context.Context, index int) (Choice, sapwood.Usage, error)) error {
	n := valueOr(b.settings.N, 1)
	choices := make([]Choice, prompts*n)
	group, ctx := errgroup.WithContext(b.request.Context())
	group.SetLimit(choicesAtOnce)
	for i := range choices {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			var usage sapwood.Usage
			choices[i], usage, err = choose(ctx, i)
			b.add(usage, i%n == 0)
			if err != nil || !b.settings.Stream {
				return err
			}
			return b.send(choices[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	b.response.Usage = usageOnWire(b.usage)
	if !b.settings.Stream {
		b.response.Choices = choices
		return b.answer(b.response)
	}
	if options := b.settings.StreamOptions; options != nil && options.IncludeUsage {
		b.response.Choices = []Choice{}
		if err := b.event(b.response); err != nil {
			return err
		}
	}
	return b.eventOf([]byte("[DONE]"))
}

// add counts a prompt once, however many choices it has.
func (b *batch[Choice]) add(usage sapwood.Usage, first bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.usage.CompletionTokens += usage.CompletionTokens; first {
		b.usage.PromptTokens += usage.PromptTokens
		b.usage.CachedTokens += usage.CachedTokens
	}
}

func (b *batch[Choice]) send(part Choice) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	event := b.response
	event.Choices = []Choice{part}
	return b.event(event)
}

// A draft is what a model has written, and the client is yet to be sent.
type draft struct {
	text, reasoning strings.Builder
	tokens          []sapwood.Token
	top             [][]sapwood.Token
}

// receive adds a chunk to a choice's draft and, in a stream, sends what take makes of that.
func (b *batch[Choice]) receive(chunk sapwood.Chunk, d *draft, take func() Choice) error {
	b.mutex.Lock()
	b.firstToken = cmp.Or(b.firstToken, time.Since(b.began))
	b.mutex.Unlock()
	d.text.WriteString(chunk.Text)
	d.reasoning.WriteString(chunk.Reasoning)
	d.tokens, d.top = append(d.tokens, chunk.Tokens...), append(d.top, chunk.Top...)
	if !b.settings.Stream {
		return nil
	}
	return b.send(take())
}

// topAt returns the alternatives to a token, if any were asked for.
func (d *draft) topAt(i int) []sapwood.Token {
	if i >= len(d.top) {
		return nil
	}
	return d.top[i]
}

func usageOnWire(usage sapwood.Usage) *wireUsage {
	u := &wireUsage{PromptTokens: usage.PromptTokens, CompletionTokens: usage.CompletionTokens, TotalTokens: usage.PromptTokens + usage.CompletionTokens}
	u.PromptTokensDetails.CachedTokens = usage.CachedTokens
	return u
}

func tokensOnWire(tokens []sapwood.Token) []wireToken {
	out := make([]wireToken, len(tokens))
	for i, token := range tokens {
		out[i] = wireToken{ID: token.ID, Token: token.Text, Bytes: bytesOnWire(token.Text), LogProb: token.LogProb}
	}
	return out
}

func bytesOnWire(text string) []int {
	out := make([]int, len(text))
	for i := range out {
		out[i] = int(text[i])
	}
	return out
}
