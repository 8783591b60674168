package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/transcript"
)

const defaultReplyTokens = 256

// A turn is the answer to one line. It works on its own copy of the chat's
// state, which goes back to the blackboard only if it succeeds.
type turn struct {
	chat      *chat
	heard     string
	unchecked bool // the line was too long for the farewell classifier
	cue       *cue // nil in a typed chat

	past
	summarised int    // messages, to make room for this turn
	kept       string // of the reply
	muted      bool
	over       bool

	narrator *narrator
	notices  []string // held until the reply's text has ended
}

func (t *turn) run(ctx context.Context, respond func(*turn, context.Context) error) error {
	t.narrator = &narrator{show: t.chat.OnText, cue: t.cue}
	if !t.muted {
		t.narrator.speaker = t.chat.Speaker
	}
	if t.cue != nil {
		return t.cue.run(ctx, t, respond)
	}
	return t.deliver(ctx, respond)
}

func (t *turn) deliver(ctx context.Context, respond func(*turn, context.Context) error) error {
	defer t.narrator.silence()
	if err := respond(t, ctx); err != nil {
		return err
	}
	for _, notice := range t.notices {
		t.chat.OnNotice(notice)
	}
	if err := t.narrator.wait(); err != nil && ctx.Err() == nil {
		t.muted = true
		t.chat.OnNotice(fmt.Sprintf("the voice failed, so the chat goes on in text: %v", err))
	}
	return nil
}

func (t *turn) sayGoodbye(ctx context.Context) error {
	t.narrator.write(ctx, t.chat.Goodbye)
	t.over = true
	return t.keep(ctx, t.narrator.end(ctx, false))
}

func (t *turn) reply(ctx context.Context) error {
	reply, err := t.generate(ctx)
	tooLong, isTooLong := errors.AsType[*sapwood.ContextError](err)
	switch {
	case isTooLong && (tooLong.Tokens == 0 || tooLong.Limit == 0):
		t.notice("that line is too long to answer")
		return nil
	case isTooLong:
		t.notice("that line is too long to answer: with room for a reply it needs %d tokens, and the context holds %d", tooLong.Tokens, tooLong.Limit)
		return nil
	case err != nil:
		return err
	}
	if t.summarised > 0 {
		t.notice("the context was full, so a summary now stands for the oldest %d messages", t.summarised)
	}
	if t.unchecked {
		t.notice("that line was too long to check for a farewell; give the classifier a longer context")
	}

	cut := reply.Finish == sapwood.FinishLength || reply.Finish == sapwood.FinishContext
	kept := t.narrator.end(ctx, cut)
	switch {
	case kept == "": // the person's words must be remembered all the same
		kept = strings.TrimSpace(t.narrator.text.String()) + "…"
		t.notice("the model did not finish a sentence")
	case cut:
		t.notice("the reply reached its token limit, and is kept up to its last whole sentence")
	}
	return t.keep(ctx, kept)
}

func (t *turn) request(p past) sapwood.GenerateRequest {
	summary := p.summary
	if summary != "" && t.chat.Memory == nil { // a Memory introduces its own
		summary = transcript.SummaryMessage(summary).Content
	}
	request := sapwood.GenerateRequest{
		Prompt: sapwood.Chat(slices.Concat(
			[]sapwood.Message{{Role: sapwood.System, Content: strings.TrimSpace(t.chat.System + "\n\n" + summary)}},
			p.history,
			[]sapwood.Message{{Role: sapwood.User, Content: t.heard}},
		)...),
		MaxTokens:   defaultReplyTokens,
		Temperature: 0.5, TopP: 0.9, MinP: 0.05, RepetitionPenalty: 1.05,
	}
	if t.chat.Adjust != nil {
		t.chat.Adjust(&request)
	}
	return request
}

// keep adds the line and its reply to the history together, so that roles
// always alternate. An answer with a cue may yet be dropped, so the cue remembers it.
func (t *turn) keep(ctx context.Context, reply string) (err error) {
	if t.cue == nil {
		err = t.chat.remember(ctx, t.heard, reply)
	}
	t.chat.OnReply(reply)
	t.kept = reply
	if reply != "" {
		t.history = withTurn(t.history, t.heard, reply)
	}
	return err
}

func withTurn(history []sapwood.Message, line, reply string) []sapwood.Message {
	return append(slices.Clip(history),
		sapwood.Message{Role: sapwood.User, Content: line},
		sapwood.Message{Role: sapwood.Assistant, Content: reply})
}

func (t *turn) notice(format string, values ...any) {
	t.notices = append(t.notices, fmt.Sprintf(format, values...))
}
