package openai

import (
	"context"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/sample"
)

// Generate implements [sapwood.Generator]. A request is not sent again once Stream has
// had a part of its reply. A token's ID is -1 where the server does not give it.
func (m *Model) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	reply, err := call(ctx, m, "generate", func(ctx context.Context) (sapwood.Reply, error) {
		return m.generate(ctx, request)
	})
	if err != nil && request.Schema != nil {
		reply = sapwood.Reply{Usage: reply.Usage}
	}
	return reply, err
}

func (m *Model) generate(ctx context.Context, r sapwood.GenerateRequest) (reply sapwood.Reply, _ error) {
	if err := sample.Check(r); err != nil {
		return reply, &sapwood.RequestError{Err: err}
	}
	if err := m.checkPrompt(r.Prompt); err != nil {
		return reply, err
	}
	// Some servers give no log-probabilities with a top of 0.
	request, err := m.dialect.replyRequest(ctx, generation{GenerateRequest: r, top: 1, stream: true})
	if err != nil {
		return reply, err
	}
	var schema *jsonschema.Schema
	if r.Schema != nil && !request.exact {
		if schema, err = compileSchema(r.Schema); err != nil {
			return reply, invalid("the schema: %w", err)
		}
	}

	reply, unanswered, err := m.remote.collect(ctx, r, request)
	if err == nil && !unanswered.IsZero() && request.answerAfter != nil {
		reply, err = request.answerAfter(ctx, unanswered, reply)
	}
	switch {
	case err != nil:
		return reply, err
	case r.LogProbs && reply.Text != "" && reply.Tokens == nil:
		return reply, errNoLogProbs
	case r.Schema != nil && reply.Finish != sapwood.FinishEnd:
		return reply, sapwood.ErrUnfinished
	case schema != nil:
		return reply, checkValue(schema, reply.Text)
	}
	// Other servers say "length" for a full context too.
	written := reply.Usage.CompletionTokens
	endedEarly := r.MaxTokens == 0 || written > 0 && written < r.MaxTokens
	if reply.Finish == sapwood.FinishLength && endedEarly {
		reply.Finish = sapwood.FinishContext
	}
	return reply, nil
}

var errNoLogProbs = cannot("the server gives no log-probabilities for this model")
