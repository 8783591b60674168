package dialog

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/internal/transcript"
)

// A Channel is how a conversation reaches its person: in writing, aloud, or both.
// Every field may be left out. The functions are called one at a time, off the
// ticking goroutine.
type Channel struct {
	// Lines are received during ticks, and only while a question waits. Closing it
	// ends the conversation, which can later be resumed.
	Lines <-chan string

	// Listener and Transcriber go together. Speech holds the Speaker's voice, and
	// words cut short what it was saying.
	Listener    sapwood.Listener
	Transcriber sapwood.Transcriber
	Language    string // the person's; if empty, it is detected

	Speaker sapwood.Speaker

	OnText  func(piece string) // more of what the agent is saying
	OnReply func(whole string) // it has all been written, and stored
	OnReady func()             // the agent waits for a message
	OnHeard func(line string)  // a spoken message is being answered
	// OnNotice gets a line that is not the agent's own, such as that a request was not sent
	// again. Without it, such a line is logged.
	OnNotice func(notice string)

	// ShowsTranscript says that the person still sees what was said before a restart. The
	// open question is then not asked again.
	ShowsTranscript bool
}

// spokenAhead is how many spoken messages may await a question. Older ones are dropped.
const spokenAhead = 16

// hear turns speech into messages, until it fails.
func (c *conversation) hear(ctx context.Context) (struct{}, error) {
	defer c.talking.Store(false)
	turns := make(chan sapwood.Turn, spokenAhead)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(turns)
		return cmp.Or(c.channel.Listener.Listen(ctx, func(turn sapwood.Turn) {
			if turn.Stage != sapwood.TurnPaused {
				select {
				case turns <- turn:
				case <-ctx.Done():
				}
			}
		}), errors.New("the listener stopped, and gave no reason"))
	})
	group.Go(func() error {
		for turn := range turns {
			if turn.Stage == sapwood.TurnEnded && len(turn.Audio.Samples) > 0 {
				if err := c.transcribe(ctx, turn.Audio); err != nil {
					return err
				}
			}
			c.talking.Store(turn.Stage == sapwood.TurnSpeaking)
		}
		return nil
	})
	return struct{}{}, group.Wait()
}

func (c *conversation) transcribe(ctx context.Context, audio sapwood.Audio) error {
	heard, err := c.channel.Transcriber.Transcribe(ctx, sapwood.TranscribeRequest{Audio: audio, Language: c.channel.Language})
	words := transcript.Words(heard.Text)
	if err != nil || words == "" {
		return err
	}
	if hush := c.hush.Load(); hush != nil {
		(*hush)()
	}
	for { // waiting for room would hold the voice for ever
		select {
		case c.spoken <- words:
			return nil
		default:
		}
		select {
		case <-c.spoken:
		default:
		}
	}
}

// An arrival is a message that no question has dealt with yet.
type arrival struct {
	text   string
	spoken bool
	waited bool    // among the history's waiting lines
	taker  *asking // the question that is dealing with it
}

// next returns the message to answer, if there is one. It stays the next until a
// question has dealt with it, so a halt cannot lose it.
func (c *conversation) next(taker *asking) (arrival, bool) {
	if other := c.arrived.taker; other != nil && other != taker {
		return arrival{}, false
	}
	for c.arrived.text == "" {
		select {
		case line := <-c.spoken:
			c.arrived = arrival{text: line, spoken: true}
		case line, open := <-c.channel.Lines:
			c.left = !open
			if c.left {
				return arrival{}, false
			}
			c.arrived = arrival{text: strings.TrimSpace(strings.ToValidUTF8(strings.TrimPrefix(line, "\ufeff"), "\ufffd"))}
			c.arrived.waited = c.arrived.text != "" && c.History.take(line)
		default:
			return arrival{}, false
		}
	}
	c.arrived.taker = taker
	c.early, c.stoppedMidTurn = 0, false
	return c.arrived, true
}

// setEarlyLinesAside comes before the agent asks something. A line that was sent before
// the conversation started stays in the transcript, but cannot be the answer.
func (c *conversation) setEarlyLinesAside() {
	count := 0
	for range c.early {
		select {
		case line := <-c.channel.Lines:
			if c.History.take(line) {
				c.History.noteEntry(entry{sapwood.Message{Role: sapwood.User, Content: line}, true})
				count++
			}
		default:
		}
	}
	c.early = 0
	if count > 0 {
		c.notify("That was sent before the next question, so it is not taken as the answer.")
	}
}

// noteRefused keeps the place of a message that no history may hold.
func (c *conversation) noteRefused() {
	if c.arrived.waited {
		c.History.noteEntry(entry{sapwood.Message{Role: sapwood.System, Content: "A message was refused here, and is not kept."}, true})
	}
}

// withFloor calls use while nothing else of the conversation uses the channel.
func (c *conversation) withFloor(ctx context.Context, use func() error) error {
	select {
	case c.floor <- struct{}{}:
		defer func() { <-c.floor }()
		return use()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func notify(callback func(string), text string) {
	if callback != nil {
		callback(text)
	}
}
