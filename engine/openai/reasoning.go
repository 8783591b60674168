package openai

import (
	"regexp"
	"strings"
	"sync/atomic"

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
	watching      bool
	holding       bool // whether that is likely enough to keep the text back meanwhile
	watched       strings.Builder
	beginsInBlock *atomic.Bool // what watching has shown, for the next reply
}

// reasonerName matches the models whose templates are known to open a block.
var reasonerName = regexp.MustCompile(`(?i)(\b|_)r1(\b|_)|qwq|thinking`)

func (s *remote) newSorter(r sapwood.GenerateRequest, request replyRequest) *sorter {
	splitter := reasoning.NewSplitter(request.block)
	splitter.Write(request.closed.Close) // so that the space after it is left out
	watching := !request.templateKnown && request.block.IsZero() && r.Schema == nil
	return &sorter{
		splitter:      splitter,
		block:         request.block,
		watching:      watching,
		holding:       watching && s.beginsInBlock.Load(),
		beginsInBlock: &s.beginsInBlock,
	}
}

func (s *sorter) inKnownBlock() bool {
	return !s.block.IsZero() && (s.inField || !s.splitter.Inside().IsZero())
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
		quoted := from+at > 0 && strings.ContainsRune(" `'\"", rune(all[from+at-1]))
		if quoted && !s.holding {
			return s.stopWatching() + piece, false
		}
		s.stopWatching()
		s.splitter = reasoning.NewSplitter(tags)
		s.beginsInBlock.Store(true)
		return all, true
	}
	return piece, false
}

// stopWatching returns the text that was kept back.
func (s *sorter) stopWatching() (held string) {
	if s.holding {
		held = s.watched.String()
	}
	s.watching = false
	s.holding = false
	return held
}

// flush returns the rest. Text that was kept back is the answer only if the model ended it.
func (s *sorter) flush(finish sapwood.FinishReason) (out sorted) {
	if s.watching && finish == sapwood.FinishEnd {
		s.beginsInBlock.Store(false)
	}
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
