package agent

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/transcript"
)

// A past is what a prompt has of the conversation.
type past struct {
	summary string
	history []sapwood.Message
	partial bool // turns that did not fit were left out, with no summary
}

// An elision is what stands before the chat's History entry.
type elision struct {
	summary string // of a chat with no Memory
	partial bool
	// next is the entry's first message. If a program replaces the history, as for a new
	// person, the summary must go with it.
	next sapwood.Message
}

// String is for a printed blackboard.
func (e elision) String() string { return e.summary }

var elisionKey = tree.NewKey[elision]("chat.summary", "stands for the turns that no longer fit")

// past reads the conversation for the next prompt. Turns that were once left out stay
// out, so that the prompt's start stays cached.
func (c *chat) past(board *tree.Blackboard) past {
	fitted := c.History.Get(board)
	before := elisionKey.Get(board)
	if len(fitted) == 0 || fitted[0] != before.next {
		before = elision{}
	}
	if c.Memory == nil {
		return past{summary: before.summary, history: fitted}
	}
	p := load(c.Memory)
	if before.partial && len(p.history) > len(fitted) {
		p.history = p.history[len(p.history)-len(fitted):]
		p.partial = true
	}
	return p
}

func load(memory Memory) past {
	messages := memory.Load()
	if len(messages) > 0 && messages[0].Role == sapwood.System {
		return past{summary: messages[0].Content, history: messages[1:]}
	}
	return past{history: messages}
}

func (c *chat) setPast(board *tree.Blackboard, p past) {
	c.History.Set(board, p.history)
	if len(p.history) > 0 && (p.summary != "" || p.partial) {
		elisionKey.Set(board, elision{summary: p.summary, partial: p.partial, next: p.history[0]})
	} else {
		board.Unset(elisionKey.Name())
	}
}

// generate streams the reply, having made room for it.
func (t *turn) generate(ctx context.Context) (sapwood.Reply, error) {
	mostReserve := math.MaxInt
	requestFor := func(p past) sapwood.GenerateRequest {
		request := t.request(p)
		if request.Reserve == 0 {
			request.Reserve = min(cmp.Or(request.MaxTokens, defaultReplyTokens), mostReserve)
		}
		return request
	}
	lineFits, summaryFits := false, true
	for {
		request := requestFor(t.past)
		if !summaryFits {
			request = requestFor(past{})
		}
		request.Stream = func(chunk sapwood.Chunk) error {
			t.narrator.write(ctx, chunk.Text)
			return nil
		}
		reply, err := t.chat.model.Generate(ctx, request)
		tooLong, ok := errors.AsType[*sapwood.ContextError](err)
		if !ok {
			return reply, err
		}
		if min(request.Reserve, mostReserve) > tooLong.Limit/4 {
			mostReserve = tooLong.Limit / 4
			continue
		}
		if len(t.history) == 0 && t.summary == "" || !summaryFits {
			return reply, err
		}
		if !lineFits {
			if err := transcript.Probe(ctx, t.chat.model, requestFor(past{})); err != nil {
				return reply, err
			}
			lineFits = true
		}
		if len(t.history) == 0 {
			summaryFits = false
			t.notice("that line left no room for the summary of the earlier turns, so the reply was made without it")
		} else if err := t.makeRoom(ctx); err != nil {
			return reply, err
		}
	}
}

// makeRoom summarises the oldest turns, or failing that leaves them out of the prompt.
func (t *turn) makeRoom(ctx context.Context) error {
	count, err := t.summarise(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		t.notice("the oldest turns could not be summarised: %v", err)
	} else if count > 0 {
		t.summarised += count
		return nil
	}
	newer := newerHalf(t.history)
	t.notice("the context was full, so the chat forgot the oldest %d of its %d turns", (len(t.history)-len(newer)+1)/2, (len(t.history)+1)/2)
	t.history = newer
	t.partial = true
	return nil
}

// summarise returns how many messages it has replaced.
func (t *turn) summarise(ctx context.Context) (count int, err error) {
	if t.chat.Memory == nil {
		summary, count, err := transcript.Summarizer{Model: t.chat.model}.Shorten(ctx, t.summary, t.history)
		if err != nil {
			return 0, err
		}
		t.summary = summary
		t.history = t.history[count:]
		return count, nil
	}
	memory, ok := t.chat.Memory.(shortener)
	if !ok {
		return 0, nil
	}
	count, err = memory.Shorten(ctx, t.chat.model)
	if count > 0 {
		t.past = load(t.chat.Memory)
	}
	return count, err
}

// newerHalf drops at least one whole turn, and goes on until half the text is
// gone or one turn is left. Any drop makes the model compute the history again,
// so it had better be rare.
func newerHalf(history []sapwood.Message) []sapwood.Message {
	total := 0
	for _, message := range history {
		total += len(message.Content)
	}
	start, dropped := len(history), 0
	for next := 1; next < len(history); next++ {
		dropped += len(history[next-1].Content)
		if history[next].Role != sapwood.User {
			continue
		}
		start = next
		if 2*dropped >= total {
			break
		}
	}
	return history[start:]
}
