package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

const defaultSystem = "You are a friendly voice assistant. Your replies are read aloud, " +
	"so answer in one to three short, plain sentences, with no lists, markdown or emoji."

// ChatOptions configure [Chat]. The zero value works, and so does nil.
//
// The functions are called one at a time, off the ticking goroutine. A turn
// calls OnReady, OnText for each piece, OnReply, and then OnNotice if need be.
type ChatOptions struct {
	// Speaker says each sentence as soon as it is whole. If it fails, there is
	// one notice, and the chat goes on in text.
	Speaker sapwood.Speaker
	// System replaces the system prompt, which asks for short spoken replies.
	System string
	// Goodbye replaces "Goodbye!" as the answer to a farewell.
	Goodbye string
	// Adjust may change each request before it is sent, all but its Stream. It
	// finds the prompt, MaxTokens 256, Temperature 0.5, TopP 0.9, MinP 0.05 and
	// RepetitionPenalty 1.05. A Reserve left at zero becomes MaxTokens, up to a
	// quarter of the context.
	Adjust func(*sapwood.GenerateRequest)
	// History replaces "chat.history" as the entry for the finished turns: a
	// user's message and its reply, in pairs, without the system prompt.
	History tree.Key[[]sapwood.Message]
	// Memory, if not nil, keeps the turns, and History then holds only those of
	// the last prompt. A typed turn is added before its OnReply.
	Memory Memory

	OnReady  func()              // the chat is about to take a line
	OnText   func(piece string)  // more of a reply, or the goodbye
	OnReply  func(reply string)  // the text has ended, and this much of it is kept
	OnNotice func(notice string) // a line for the user, such as that old turns were summarised
}

// A Memory keeps a conversation, as a dialog.History does.
//
// When the context is full, the chat calls the memory's Shorten, if it has that method of
// dialog.History. Otherwise the oldest turns are left out of the prompt.
type Memory interface {
	// Load returns the messages, after a system message with a summary of any
	// earlier ones. It must not block.
	Load() []sapwood.Message
	Add(ctx context.Context, messages ...sapwood.Message) error
}

// A shortener is a Memory that can summarise its oldest messages, and says how many.
type shortener interface {
	Shorten(ctx context.Context, model sapwood.Generator) (int, error)
}

// Chat returns a conversation as a tree. It takes one line at a time, passes
// over blank ones, and has model reply. It succeeds when lines is closed, or
// after saying goodbye when classifier finds a [Farewell]. The two models may be
// the same one.
//
// Turns are kept word for word until the context is full, and then the model summarises
// the oldest. A reply that hits the token limit is spoken and kept up to its last whole
// sentence. A model's error is an error of the tree; after that or a halt, the next run
// starts by answering the same line.
//
// Lines are received during ticks, so a send on the channel must wait its turn.
func Chat(model sapwood.Generator, classifier sapwood.Chooser, lines <-chan string, options *ChatOptions) tree.Node {
	c := newChat(model, lines, options)
	return tree.Until("chat", overKey,
		tree.Sequence("turn",
			tree.Fallback("hear",
				tree.Condition("unanswered", func(place *tree.Place) bool { return unansweredKey.Get(place.Board()) }),
				tree.Sequence("listen",
					tree.Background("ready", c.ready).Passive(),
					tree.Action("take line", c.takeLine).Passive(),
				),
			),
			c.converse(NewFarewell(classifier), tree.Key[*cue]{}),
		),
	).Guard(ownBoard)
}

// An owner is the chat that last started on a blackboard.
type owner struct{ place *tree.Place }

// String is for a printed blackboard.
func (o owner) String() string { return o.place.Path() }

// ownBoard stops two chats from running on one blackboard, where each would answer the
// other's lines, from the other's history.
func ownBoard(place *tree.Place) (tree.Status, error) {
	if place.Status() != tree.Running {
		ownerKey.Set(place.Board(), owner{place})
	}
	if other := ownerKey.Get(place.Board()); other.place != nil && other.place != place {
		return tree.Idle, errors.New("another chat has started on the same blackboard; put each in a SubTree of its own")
	}
	return tree.Idle, nil
}

// converse returns the nodes that answer the line last heard. A typed chat has no
// cue.
func (c *chat) converse(farewell *Farewell, cue tree.Key[*cue]) tree.Node {
	return tree.Fallback("converse",
		tree.Sequence("goodbye",
			CompletionCondition("farewell", abstainer{farewell}, Question[string]{
				Input: heardKey, Request: farewellRequest, Rule: isFarewell, Choice: farewellKey,
			}),
			c.answer("say goodbye", cue, (*turn).sayGoodbye),
		),
		c.answer("reply", cue, (*turn).reply),
	)
}

var (
	heardKey      = tree.NewKey[string]("chat.heard", "the user's last line")
	unansweredKey = tree.NewKey[bool]("chat.unanswered", "whether that line awaits its answer")
	farewellKey   = tree.NewKey[sapwood.Choice]("chat.farewell", "the classifier's choice on that line")
	historyKey    = tree.NewKey[[]sapwood.Message]("chat.history", "the finished turns")
	mutedKey      = tree.NewKey[bool]("chat.muted", "whether the voice has failed")
	overKey       = tree.NewKey[bool]("chat.over", "whether the user left or the input ended")
	ownerKey      = tree.NewKey[owner]("chat.owner", "the chat that these entries are of")
)

// A chat never changes: the conversation's state is all on the blackboard.
type chat struct {
	ChatOptions
	model sapwood.Generator
	lines <-chan string
}

func newChat(model sapwood.Generator, lines <-chan string, options *ChatOptions) *chat {
	c := &chat{model: model, lines: lines}
	if options != nil {
		c.ChatOptions = *options
	}
	c.System = cmp.Or(c.System, defaultSystem)
	c.Goodbye = cmp.Or(c.Goodbye, "Goodbye!")
	c.History = cmp.Or(c.History, historyKey)
	for _, callback := range []*func(string){&c.OnText, &c.OnReply, &c.OnNotice} {
		if *callback == nil {
			*callback = func(string) {}
		}
	}
	return c
}

func (c *chat) ready(context.Context, *tree.Blackboard) (tree.Status, error) {
	if c.OnReady != nil {
		c.OnReady()
	}
	return tree.Success, nil
}

// takeLine receives during the tick, so that no halt can come between taking a
// line and storing it.
func (c *chat) takeLine(place *tree.Place) (tree.Status, error) {
	select {
	case line, open := <-c.lines:
		overKey.Set(place.Board(), !open)
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if line == "" {
			return tree.Failure, nil
		}
		heardKey.Set(place.Board(), line)
		unansweredKey.Set(place.Board(), true)
		return tree.Success, nil
	default:
		return tree.Running, nil
	}
}

// answer returns a leaf that answers the line last heard.
func (c *chat) answer(name string, cue tree.Key[*cue], respond func(*turn, context.Context) error) tree.Node {
	begin := func(board *tree.Blackboard) work[*turn] {
		t := &turn{
			chat:      c,
			heard:     heardKey.Get(board),
			unchecked: farewellKey.Get(board).Probabilities == nil,
			muted:     mutedKey.Get(board),
			cue:       cue.Get(board),
		}
		t.past = c.past(board)
		return func(ctx context.Context) (*turn, error) { return t, t.run(ctx, respond) }
	}
	return defineSlow("Answer", name, begin, func(board *tree.Blackboard, t *turn) {
		c.setPast(board, t.past)
		mutedKey.Set(board, t.muted)
		overKey.Set(board, t.over)
		unansweredKey.Set(board, false)
	})
}

// remember adds a turn to the memory, unless it had no reply.
func (c *chat) remember(ctx context.Context, line, reply string) error {
	if c.Memory == nil || reply == "" {
		return nil
	}
	return c.Memory.Add(ctx, withTurn(nil, line, reply)...)
}

// An abstainer makes no choice about a line that is too long to read, so that
// such a line does not end the chat with an error.
type abstainer struct{ farewell *Farewell }

func (a abstainer) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	choice, err := a.farewell.choose(ctx, request)
	if _, tooLong := errors.AsType[*sapwood.ContextError](err); tooLong {
		return sapwood.Choice{Index: -1}, nil
	}
	return choice, err
}
