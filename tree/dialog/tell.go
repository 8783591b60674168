package dialog

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/sentence"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
)

// Tell returns a leaf that says a template, and succeeds when it has been said.
// Given several, it takes the next each time.
func Tell(templates ...string) tree.Node {
	parsed, err := parseAll(templates)
	name := ""
	if len(templates) == 0 {
		err = errors.New("there is nothing to tell")
	} else {
		name = templates[0]
	}
	return marked(slow("Tell", name, func(c *conversation, place *tree.Place) (work, error) {
		text, err := c.nextOf(place, parsed, false)
		return c.say(place, true, saying(text)), err
	}).With(contentKey{}, templates), err)
}

func parseAll(sources []string) (all []template.Template, err error) {
	for _, source := range sources {
		parsed, mistake := template.Parse(source)
		all, err = append(all, parsed), errors.Join(err, mistake)
	}
	return all, err
}

// nextOf fills in the template whose turn it is. The count is the node's local.said.
func (c *conversation) nextOf(place *tree.Place, templates []template.Template, stayOnLast bool) (string, error) {
	if len(templates) == 0 {
		return "", nil
	}
	v := c.trail.of(place)
	stillOpen := v.resumed && v.asked
	v.resumed = false
	if stillOpen && c.channel.ShowsTranscript {
		return "", nil
	}
	local := opened(c.Locals, place)
	said, _ := local["said"].(int)
	index := max(said, 0) % len(templates)
	if stayOnLast {
		index = min(max(said, 0), len(templates)-1)
	}
	local["said"] = said + 1
	text, err := templates[index].Render(c.scopes(place), template.Plain)
	isPrompt := c.questions[place] != nil && strings.TrimSpace(text) != ""
	if isPrompt || strings.ContainsAny(text, "?？؟") {
		c.setEarlyLinesAside()
	}
	return text, err
}

// An author writes one thing that the agent says, in pieces.
type author func(ctx context.Context, u *utterance) error

func saying(text string) author {
	return func(ctx context.Context, u *utterance) error { return u.write(ctx, text) }
}

// say returns the work of checking, showing, storing and speaking what is written. If
// finishes, the place has succeeded once that is stored.
func (c *conversation) say(place *tree.Place, finishes bool, write author) work {
	u := &utterance{conversation: c, place: place, rails: railsAbove(place, outputRail), finishes: finishes, clears: c.clears}
	c.trail.of(place).asked = false
	return func(ctx context.Context) (action, error) {
		c.speaking.Add(1)
		defer c.speaking.Add(-1)
		err := c.withFloor(ctx, func() error {
			c.showNotices()
			defer c.showNotices()
			return u.deliver(ctx, write)
		})
		if notSent, ok := errors.AsType[*notSentError](err); ok {
			c.notify(notSent.Error())
			return failure(notSent), c.awaitNotices(ctx)
		}
		return nil, err
	}
}

func (u *utterance) deliver(ctx context.Context, write author) error {
	hushed, hush := context.WithCancel(ctx)
	defer u.wait() //nolint:errcheck // the result counts only where it is returned
	defer hush()
	u.hush.Store(&hush)

	err := write(hushed, u)
	if err == nil {
		err = u.check(hushed, u.splitter.Flush())
	}
	if errors.Is(err, errBlocked) || hushed.Err() != nil {
		err = ctx.Err()
	}
	if u.more != nil {
		close(u.more)
	}
	text := strings.TrimSpace(u.shown.String())
	defer u.reply(text)
	if err != nil {
		return err
	}
	if err := u.store(ctx, u.heard(hushed, text)); err != nil {
		return err
	}
	u.reply(text)
	if err := u.wait(); hushed.Err() == nil {
		return err
	}
	return nil
}

// heard returns as much of the text as reaches the person. One who can interrupt the voice
// may never hear the rest, so that waits for the voice.
func (u *utterance) heard(hushed context.Context, text string) string {
	if u.channel.Listener == nil || u.spoken == nil {
		return text
	}
	<-u.spoken
	if hushed.Err() == nil {
		return text
	}
	return strings.Join(strings.Fields(u.played.Text), " ")
}

// store saves what was said, with the position after it.
func (u *utterance) store(ctx context.Context, text string) error {
	note := func() {
		if text != "" {
			u.History.note(sapwood.Message{Role: sapwood.Assistant, Content: text})
		}
	}
	noted := false
	err := u.save(ctx, func() {
		note()
		noted = true
		v := u.trail.of(u.place)
		v.succeeded = u.finishes
		v.asked = !u.finishes
	})
	if !noted && u.History.timesCleared() == u.clears {
		note() // it was said, and the conversation may go on without this node
	}
	return err
}

var errBlocked = errors.New("blocked by a rail")

// An utterance is one thing that the agent says.
type utterance struct {
	*conversation
	place    *tree.Place
	finishes bool
	clears   uint64 // of the history, when it began

	rails    []Rail
	splitter sentence.Splitter
	held     string // written, and not yet checked
	shown    strings.Builder
	replied  bool

	calls     []string // of tools, with their arguments
	results   string
	usedTools bool

	more   chan string // to the speaker, from the first piece
	spoken chan struct{}
	played sapwood.Speech
	err    error // the speaker's
}

func (u *utterance) write(ctx context.Context, piece string) error {
	if len(u.rails) == 0 {
		u.show(ctx, piece)
		return nil
	}
	u.held += piece
	return u.check(ctx, u.splitter.Write(piece))
}

// check shows the sentences, laid out as they were written, up to one that is blocked.
func (u *utterance) check(ctx context.Context, sentences []string) error {
	for _, s := range sentences {
		if refusal, err := u.refusal(ctx, u.rails, s); err != nil {
			return err
		} else if refusal != "" {
			u.show(ctx, " "+refusal)
			return errBlocked
		}
		end := strings.Index(u.held, s) + len(s)
		u.show(ctx, u.held[:end])
		u.held = u.held[end:]
	}
	return nil
}

// piecesAhead is how far writing may run ahead of the voice before it waits.
const piecesAhead = 4096

func (u *utterance) show(ctx context.Context, piece string) {
	if u.shown.Len() == 0 {
		piece = strings.TrimLeftFunc(piece, unicode.IsSpace)
	}
	if piece == "" || ctx.Err() != nil {
		return
	}
	u.shown.WriteString(piece)
	notify(u.channel.OnText, piece)
	if u.channel.Speaker == nil {
		return
	}
	if u.more == nil {
		u.more, u.spoken = make(chan string, piecesAhead), make(chan struct{})
		go func() {
			defer close(u.spoken)
			u.played, u.err = u.channel.Speaker.Speak(ctx, sapwood.SpeakRequest{More: u.more, Hold: &u.talking})
		}()
	}
	if len(u.rails) > 0 {
		piece += "\n" // a whole sentence, so the speaker need not wait for more
	}
	select {
	case u.more <- piece:
	case <-u.spoken:
	}
}

// reply ends the text on the channel, once.
func (u *utterance) reply(text string) {
	if !u.replied && text != "" {
		u.replied = true
		notify(u.channel.OnReply, text)
	}
}

func (u *utterance) wait() error {
	if u.spoken != nil {
		<-u.spoken
	}
	return u.err
}
