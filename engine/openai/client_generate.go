package openai

import (
	"context"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/sample"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// Generate implements [sapwood.Generator]. A request is not sent again once Stream has
// had a part of its reply. A token's ID is -1 where the server does not give it.
func (m *Model) Generate(ctx context.Context, request sapwood.GenerateRequest) (reply sapwood.Reply, err error) {
	err = m.call(ctx, "generate", func(ctx context.Context) (err error) {
		reply, err = m.generate(ctx, request)
		return err
	})
	if err != nil && request.Schema != nil {
		reply = sapwood.Reply{Usage: reply.Usage}
	}
	return reply, err
}

func (m *Model) generate(ctx context.Context, r sapwood.GenerateRequest) (reply sapwood.Reply, err error) {
	if err := sample.Check(r); err != nil {
		return reply, err
	} else if err := checkPrompt(r.Prompt); err != nil {
		return reply, err
	}
	checkValue := func(string) error { return nil }
	if r.Schema != nil && m.dialect != sapwoodDialect {
		if checkValue, err = valueChecker(r.Schema); err != nil {
			return reply, err
		}
	}
	top := 1 // some give no log-probabilities for less
	if m.dialect == sapwoodDialect {
		top = 0
	}
	request, err := m.newReplyRequest(ctx, r, top)
	if err != nil {
		return reply, err
	}
	reply, unanswered, err := m.collect(ctx, r, request, m.reasoningBudget(r, request))
	if err == nil && !unanswered.IsZero() && request.ids != nil {
		reply, err = m.answerAfter(ctx, r, request, unanswered, reply)
	}
	if err != nil {
		return reply, err
	} else if r.LogProbs && reply.Text != "" && reply.Tokens == nil {
		return reply, errNoLogProbs
	} else if r.Schema != nil && reply.Finish != sapwood.FinishEnd {
		return reply, sapwood.ErrUnfinished
	}
	written := reply.Usage.CompletionTokens
	if reply.Finish == sapwood.FinishLength && (r.MaxTokens == 0 || written > 0 && written < r.MaxTokens) {
		reply.Finish = sapwood.FinishContext
	}
	return reply, checkValue(reply.Text)
}

var errNoLogProbs = cannot("the server gives no log-probabilities for this model")

// collect sends a request, and reads no more than a budget of its reasoning. If the reply
// stops in a block of reasoning with tokens to spare, it also returns that block.
func (m *Model) collect(ctx context.Context, r sapwood.GenerateRequest, request replyRequest, budget int) (reply sapwood.Reply, unanswered reasoning.Tags, err error) {
	err = m.link.exchange(ctx, request.address, request.fields, func(body io.Reader, stream bool) error {
		c := &collector{model: m, request: r, sorter: m.newSorter(r, request), budget: budget, restarted: request.restarted}
		if m.dialect != sapwoodDialect {
			c.held.Stops = r.Stop
		}
		end, err := m.read(body, stream, c.take)
		if err == nil {
			end.finish, err = c.flush(end.finish)
		}
		reply = sapwood.Reply{Text: c.text.String(), Reasoning: c.reasoning.String(), Tokens: c.tokens, Finish: end.finish, Usage: end.usage}
		if c.isReasoning() && end.finish != sapwood.FinishLength {
			unanswered = c.sorter.block
		}
		if err != nil && c.streamed {
			return lastingError{err}
		}
		return err
	})
	return reply, unanswered, err
}

// A collector gathers one try's reply. It finds stop strings itself, since OpenAI
// takes only four, and no server but Sapwood's says that it met one.
type collector struct {
	model     *Model
	request   sapwood.GenerateRequest
	sorter    *sorter // nil for literal text
	held      sample.Text
	restarted bool // whether a ReplyStart went as an instruction
	budget    int  // the pieces of reasoning that may come, or negative for any number
	reasoned  int  // those that have
	begun     bool // whether any of the answer has come
	stopped   bool // whether a stop string has
	streamed  bool // whether the caller has had a chunk

	text, reasoning strings.Builder
	tokens          []sapwood.Token
}

func (c *collector) take(piece replyPiece) error {
	var tokens []sapwood.Token
	for _, step := range piece.steps {
		if dialect := c.model.dialect; dialect != sapwoodDialect && dialect != llamaDialect {
			step.ID = -1
		}
		if c.request.LogProbs {
			tokens = append(tokens, step.Token)
		}
	}
	parts := sorted{answer: piece.text}
	if c.sorter != nil {
		parts = c.sorter.sort(piece)
	}
	if parts.retracts {
		c.model.beginsInBlock.Store(true)
		c.text.Reset()
		c.held = sample.Text{Stops: c.held.Stops}
	}
	if err := c.add(parts, tokens); err != nil {
		return err
	}
	if piece.text != "" || piece.reasoning != "" {
		c.reasoned++
	}
	overBudget := c.budget >= 0 && c.reasoned >= c.budget && c.isReasoning()
	if c.stopped || overBudget {
		return errEnough
	}
	return nil
}

// isReasoning reports whether the reply is in a block whose tags are known, with no answer yet.
func (c *collector) isReasoning() bool {
	return c.sorter != nil && !c.sorter.block.IsZero() && !c.begun && (c.sorter.inField || !c.sorter.splitter.Inside().IsZero())
}

// flush sends what was held back, which may have a stop string, and says why the reply ended.
func (c *collector) flush(finish sapwood.FinishReason) (sapwood.FinishReason, error) {
	if c.sorter != nil && !c.stopped {
		if c.sorter.watching && finish == sapwood.FinishEnd {
			c.model.beginsInBlock.Store(false)
		}
		if err := c.add(c.sorter.flush(finish), nil); err != nil {
			return finish, err
		}
	}
	if c.stopped {
		return sapwood.FinishStop, nil
	}
	return finish, c.send(sapwood.Chunk{Text: c.held.Flush()})
}

func (c *collector) add(parts sorted, tokens []sapwood.Token) error {
	text := parts.answer
	if !c.begun && text != "" {
		text = c.opening(text)
		c.begun = true
	}
	text, c.stopped = c.held.Write(text)
	return c.send(sapwood.Chunk{Text: text, Reasoning: parts.reasoning, Tokens: tokens})
}

// opening mends the space at the start of a reply.
func (c *collector) opening(text string) string {
	p := c.request.Prompt
	before, _ := utf8.DecodeLastRuneInString(p.ReplyStart)
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case c.model.dialect == sapwoodDialect, p.Messages == nil:
	case p.ReplyStart == "": // the space is the template's
		return strings.TrimPrefix(text, " ")
	case c.restarted && !unicode.IsSpace(before) && (unicode.IsLetter(first) || unicode.IsDigit(first)):
		return " " + text // it was asked to go on, and no reply starts with a space
	}
	return text
}

func (c *collector) send(chunk sapwood.Chunk) error {
	c.text.WriteString(chunk.Text)
	c.reasoning.WriteString(chunk.Reasoning)
	c.tokens = append(c.tokens, chunk.Tokens...)
	if c.request.Stream == nil || chunk.Text == "" && chunk.Reasoning == "" && chunk.Tokens == nil {
		return nil
	}
	c.streamed = true
	return c.request.Stream(chunk)
}
