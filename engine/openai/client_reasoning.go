package openai

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// A sorter sorts the pieces of a reply to messages into reasoning and answer. A server
// may send reasoning in a field of its own, or in the text with both its tags, or in
// the text with only the closing one, because the template wrote the other.
type sorter struct {
	splitter *reasoning.Splitter
	block    reasoning.Tags // the latest that the reply was in, if its tags are known
	inField  bool           // whether the server has sorted it

	// Where the template is unknown, the text is watched for a closing tag alone.
	watching bool
	holding  bool // whether that is likely enough to keep the text back meanwhile
	watched  strings.Builder
}

// reasonerName matches the models whose templates are known to open a block.
var reasonerName = regexp.MustCompile(`(?i)(\b|_)r1(\b|_)|qwq|thinking`)

// newSorter returns nil for literal text, which has no reasoning.
func (m *Model) newSorter(r sapwood.GenerateRequest, request replyRequest) *sorter {
	if r.Prompt.Messages == nil {
		return nil
	}
	s := &sorter{splitter: reasoning.NewSplitter(request.block), block: request.block}
	s.splitter.Write(request.closed.Close) // so that the space after it is left out
	s.watching = request.ids == nil && request.block.IsZero() && r.Schema == nil && m.dialect != sapwoodDialect
	s.holding = s.watching && m.beginsInBlock.Load()
	return s
}

// sorted is what a piece proved to be.
type sorted struct {
	reasoning, answer string
	// retracts says that the reply began inside a block. What had passed for the answer
	// is in this piece's reasoning.
	retracts bool
}

func (s *sorter) sort(piece replyPiece) (out sorted) {
	text := piece.text
	if piece.reasoning != "" && !s.inField {
		s.inField = true
		s.splitter = reasoning.NewSplitter(reasoning.Tags{})
		text = s.stopWatching() + text
	}
	if s.watching {
		text, out.retracts = s.watch(text)
	}
	out.reasoning, out.answer = s.splitter.Write(text)
	if inside := s.splitter.Inside(); !inside.IsZero() {
		s.block = inside
	}
	if s.inField { // llama.cpp can send it both ways
		out.reasoning = piece.reasoning
	}
	return out
}

// watch returns the text to split. At a closing tag alone, that is all so far, with its opening.
func (s *sorter) watch(piece string) (text string, unopened bool) {
	const longestTag = 32
	from := max(0, s.watched.Len()-longestTag)
	s.watched.WriteString(piece)
	all := s.watched.String()
	if s.holding {
		piece = ""
	}
	for _, tags := range reasoning.Known {
		if strings.Contains(all[from:], tags.Open) {
			return s.stopWatching() + piece, false
		}
		at := strings.Index(all[from:], tags.Close)
		if at < 0 {
			continue
		}
		if quoted := from+at > 0 && strings.ContainsRune(" `'\"", rune(all[from+at-1])); quoted && !s.holding {
			return s.stopWatching() + piece, false
		}
		s.stopWatching()
		s.splitter = reasoning.NewSplitter(tags)
		return all, true
	}
	return piece, false
}

// stopWatching returns the text that was kept back.
func (s *sorter) stopWatching() (held string) {
	if s.holding {
		held = s.watched.String()
	}
	s.watching, s.holding = false, false
	return held
}

// flush returns the rest. Text that was kept back is the answer only if the model ended it.
func (s *sorter) flush(finish sapwood.FinishReason) (out sorted) {
	held := s.stopWatching()
	if held != "" && finish != sapwood.FinishEnd {
		return sorted{reasoning: strings.TrimSpace(held)}
	}
	out.reasoning, out.answer = s.splitter.Write(held)
	lastReasoning, lastAnswer := s.splitter.Flush()
	if !s.inField {
		out.reasoning += lastReasoning
	}
	out.answer += lastAnswer
	return out
}

// leastToInterrupt is the shortest reply, in tokens, that has room for an answer after
// its reasoning is closed for it.
const leastToInterrupt = 32

// reasoningBudget is how many pieces of reasoning to read, each of at least a token,
// before hanging up. It is negative where the reply cannot be taken up again.
func (m *Model) reasoningBudget(r sapwood.GenerateRequest, request replyRequest) int {
	limit := m.limit(r, request.ids)
	if request.ids == nil || limit < leastToInterrupt {
		return -1
	}
	return reasoning.Budget(r, limit)
}

// answerAfter closes the block that a reply stopped in, and has the model answer with the
// tokens that are left, as the engine does.
func (m *Model) answerAfter(ctx context.Context, r sapwood.GenerateRequest, first replyRequest, block reasoning.Tags, reply sapwood.Reply) (sapwood.Reply, error) {
	written := m.asText(r.Prompt, reply.Reasoning) + block.Ending()
	if first.block.IsZero() {
		written = block.Open + "\n" + written
	}
	ids, err := m.tokenizeText(ctx, written, false)
	if err != nil {
		return reply, err
	}
	reply.Usage = sapwood.Usage{PromptTokens: len(first.ids), CompletionTokens: len(ids)}
	r.MaxTokens = m.limit(r, first.ids) - len(ids)
	if r.MaxTokens < 1 {
		reply.Finish = sapwood.FinishLength
		return reply, nil
	}
	second, err := m.newTextRequest(r, slices.Concat(first.ids, ids), 1)
	if err != nil {
		return reply, err
	}
	second.block, second.closed = reasoning.Tags{}, block
	answer, _, err := m.collect(ctx, r, second, -1)
	reply.Text, reply.Finish = answer.Text, answer.Finish
	reply.Reasoning += answer.Reasoning
	reply.Tokens = append(reply.Tokens, answer.Tokens...)
	reply.Usage.CompletionTokens += answer.Usage.CompletionTokens
	return reply, err
}
