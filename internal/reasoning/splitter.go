package reasoning

import "strings"

// mostBlanks is the longest run of white space that is held back in case a tag follows.
const mostBlanks = 256

// A Splitter divides a reply into reasoning and answer as it is written, however its
// tags are cut into pieces. The tags, and the white space around them, are in neither.
//
// Blocks come before the answer. Once that has begun, a tag is only text that the
// model is quoting, and a reply with no block passes unchanged.
type Splitter struct {
	stage stage
	block Tags   // while opened or inside
	held  string // what may yet prove to be a tag, or the space beside one

	sawTag, answered bool
}

type stage int

const (
	between   stage = iota // a block or the answer comes next
	opened                 // a block has nothing in it yet
	inside                 // a block goes on
	answering              // the answer goes on
)

// NewSplitter starts a reply, in the block that its prompt left open if there is one.
func NewSplitter(open Tags) *Splitter {
	if open.IsZero() {
		return &Splitter{}
	}
	return &Splitter{stage: opened, block: open, sawTag: true}
}

// Inside returns the block that the reply is in, if any.
func (s *Splitter) Inside() Tags { return s.block }

// Write takes the next piece of the reply, and returns what is now certain.
func (s *Splitter) Write(piece string) (reasoning, answer string) {
	s.held += piece
	for {
		before := len(s.held)
		stageBefore := s.stage
		switch s.stage {
		case between:
			s.findStart()
		case opened:
			s.findReasoning()
		case inside:
			reasoning += s.takeReasoning()
		case answering:
			answer, s.held = s.held, ""
			s.answered = true
			return reasoning, answer
		}
		if len(s.held) == before && s.stage == stageBefore {
			return reasoning, ""
		}
	}
}

// WriteMarker is Write for a tag that the model wrote as a token of its own. That is
// no quotation, so it counts even after the answer has begun.
func (s *Splitter) WriteMarker(tag string) (reasoning, answer string) {
	if s.stage == answering {
		s.stage = between
	}
	return s.Write(tag)
}

// Flush returns what was held back, at the end of the reply.
func (s *Splitter) Flush() (reasoning, answer string) {
	if s.block.IsZero() {
		return "", s.held
	}
	return strings.TrimRight(s.held, blanks), ""
}

func (s *Splitter) findStart() {
	text := strings.TrimLeft(s.held, blanks)
	if s.sawTag && !s.answered {
		s.held = text
	}
	undecided := false
	for _, tags := range Known {
		if rest, found := strings.CutPrefix(text, tags.Open); found && !tags.templateOnly {
			s.stage, s.block = opened, tags
			s.held, s.sawTag = rest, true
			return
		}
		// A model may close a block that was closed for it.
		if rest, found := strings.CutPrefix(text, tags.Close); found {
			s.held, s.sawTag = rest, true
			return
		}
		undecided = undecided || strings.HasPrefix(tags.Close, text)
	}
	undecided = undecided || MayOpen(text)
	if !undecided || len(s.held)-len(text) > mostBlanks {
		s.stage = answering
	}
}

// findReasoning passes over the opening tag, which a model may repeat after its template.
func (s *Splitter) findReasoning() {
	s.held = strings.TrimLeft(s.held, blanks)
	if rest, found := strings.CutPrefix(s.held, s.block.Open); found {
		s.held = rest
	} else if !strings.HasPrefix(s.block.Open, s.held) {
		s.stage = inside
	}
}

func (s *Splitter) takeReasoning() string {
	if reasoning, rest, closed := strings.Cut(s.held, s.block.Close); closed {
		s.stage, s.block, s.held = between, Tags{}, rest
		return strings.TrimRight(reasoning, blanks)
	}
	tagStart := max(0, len(s.held)-len(s.block.Close))
	for !strings.HasPrefix(s.block.Close, s.held[tagStart:]) {
		tagStart++
	}
	certain := max(len(strings.TrimRight(s.held[:tagStart], blanks)), tagStart-mostBlanks)
	reasoning := s.held[:certain]
	s.held = s.held[certain:]
	return reasoning
}
