package openai

import (
	"context"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/sample"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// errEnough ends the reading of a reply, and is no failure.
var errEnough = errors.New("the reply has reached a stop string, or its reasoning has used its share")

// collect sends a request, and gathers its reply. If that stops in a block of reasoning with
// tokens to spare, it also returns the block.
func (s *remote) collect(ctx context.Context, r sapwood.GenerateRequest, request replyRequest) (reply sapwood.Reply, unanswered reasoning.Tags, err error) {
	err = s.exchange(ctx, request.address, request.body, func(body io.Reader, stream bool) error {
		c := s.newCollector(r, request)
		end, err := request.read(body, stream, c.take)
		if errors.Is(err, errEnough) {
			end = ending{finish: sapwood.FinishStop}
			err = nil
		}
		if err == nil {
			end.finish, err = c.flush(end.finish)
		}
		reply = sapwood.Reply{Text: c.text.String(), Reasoning: c.reasoning.String(), Tokens: c.tokens, Finish: end.finish, Usage: end.usage}
		unanswered = reasoning.Tags{}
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
	asked  sapwood.GenerateRequest
	sent   replyRequest
	sorter *sorter     // nil for literal text, which has no reasoning
	held   sample.Text // what may prove to be a stop string

	pieces   int  // how many have had text or reasoning
	begun    bool // whether any of the answer has come
	stopped  bool // whether a stop string has
	streamed bool // whether the caller has had a chunk

	text, reasoning strings.Builder
	tokens          []sapwood.Token
}

func (s *remote) newCollector(r sapwood.GenerateRequest, request replyRequest) *collector {
	c := &collector{asked: r, sent: request}
	if r.Prompt.Messages != nil {
		c.sorter = s.newSorter(r, request)
	}
	if !request.exact {
		c.held.Stops = r.Stop
	}
	return c
}

func (c *collector) take(piece replyPiece) error {
	var tokens []sapwood.Token
	if c.asked.LogProbs {
		for _, step := range piece.steps {
			tokens = append(tokens, step.Token)
		}
	}
	parts := sorted{answer: piece.text}
	if c.sorter != nil {
		parts = c.sorter.sort(piece)
	}
	if parts.retracts {
		c.text.Reset()
		c.held = sample.Text{Stops: c.held.Stops}
	}
	if err := c.add(parts, tokens); err != nil {
		return err
	}
	if piece.text != "" || piece.reasoning != "" {
		c.pieces++
	}
	overBudget := c.sent.answerAfter != nil && c.isReasoning() && c.pieces >= c.sent.reasoningBudget
	if c.stopped || overBudget {
		return errEnough
	}
	return nil
}

// isReasoning reports whether the reply is in a block whose tags are known, with no answer yet.
func (c *collector) isReasoning() bool { return c.sorter != nil && !c.begun && c.sorter.inKnownBlock() }

// flush sends what was held back, which may have a stop string, and says why the reply ended.
func (c *collector) flush(finish sapwood.FinishReason) (sapwood.FinishReason, error) {
	if c.sorter != nil && !c.stopped {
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
	p := c.asked.Prompt
	before, _ := utf8.DecodeLastRuneInString(p.ReplyStart)
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case c.sent.exact, p.Messages == nil:
	case p.ReplyStart == "": // the space is the template's
		return strings.TrimPrefix(text, " ")
	case c.sent.restarted && !unicode.IsSpace(before) && (unicode.IsLetter(first) || unicode.IsDigit(first)):
		return " " + text // it was asked to go on, and no reply starts with a space
	}
	return text
}

func (c *collector) send(chunk sapwood.Chunk) error {
	c.text.WriteString(chunk.Text)
	c.reasoning.WriteString(chunk.Reasoning)
	c.tokens = append(c.tokens, chunk.Tokens...)
	if c.asked.Stream == nil || chunk.Text == "" && chunk.Reasoning == "" && chunk.Tokens == nil {
		return nil
	}
	c.streamed = true
	return c.asked.Stream(chunk)
}
