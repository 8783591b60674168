package turn

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/sapwood/sapwood/internal/sentence"
)

// An Utterance is one thing that the agent says. It is shown piece by piece and spoken
// sentence by sentence, and none of that happens before it is released.
type Utterance struct {
	Engine
	voice
	// Check, if not nil, sees each sentence first. If it returns a refusal, that is said
	// instead, and ends the utterance.
	Check func(ctx context.Context, sentence string) (refusal string, err error)
	// Interrupted says, once Say has returned, that the person stopped the utterance.
	Interrupted bool

	isAnswer bool // it is released when the message is final, and stopped if that changes
	released chan struct{}
	stop     context.CancelFunc

	text     strings.Builder
	splitter sentence.Splitter
	// How many bytes of the text are in whole sentences, have been shown, and are for the voice:
	split, shown, spoken int

	isCut   bool // see Cut
	ended   bool // OnReply has been called
	notices []string
}

// NewUtterance returns an utterance that waits for [Utterance.Release].
func (e Engine) NewUtterance() *Utterance {
	u := &Utterance{Engine: e, released: make(chan struct{})}
	u.hold.Store(e.Listener != nil)
	return u
}

// NewAnswer returns an utterance that answers the message of [Engine.Next]. The engine
// releases it when that is final, and stops it if the person goes on.
func (e Engine) NewAnswer() *Utterance {
	u := e.NewUtterance()
	u.isAnswer = e.Listener != nil
	if !u.isAnswer {
		u.Release()
	}
	return u
}

// Release lets the utterance be shown, and be played while the person is silent.
func (u *Utterance) Release() {
	if !u.isReleased() {
		close(u.released)
	}
	u.hold.Store(!u.personHasEnded())
}

func (u *Utterance) isReleased() bool {
	select {
	case <-u.released:
		return true
	default:
		return false
	}
}

// direct is called on each tick while the utterance has the floor.
func (u *Utterance) direct() {
	switch {
	case u.isAnswer && u.Changed():
		u.hold.Store(true)
		u.stop()
	case u.isReleased(), u.isAnswer && u.Final():
		u.Release()
	}
}

// AwaitRelease is for a writer that is about to do something that cannot be taken back.
func (u *Utterance) AwaitRelease(ctx context.Context) error {
	select {
	case <-u.released:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Notify is [Engine.Notify] for a notice that goes with the utterance. It follows the text.
func (u *Utterance) Notify(notice string) { u.notices = append(u.notices, notice) }

// Say calls write, and returns when all that it wrote has been played. It gives keep what
// reached the person: with a listener, once the voice has stopped, and otherwise as soon as
// it is written. Of an utterance that is never released, nothing is kept.
func (u *Utterance) Say(ctx context.Context, write func(context.Context) error, keep func(string) error) error {
	return u.withFloor(ctx, func() error {
		uninterrupted, stop := context.WithCancel(ctx)
		u.stop = stop
		u.speaking.Store(u)
		defer u.speaking.Store(nil)
		defer u.awaitVoice()
		defer stop()
		defer u.endText("")

		text, err := u.compose(uninterrupted, write)
		if err != nil && (uninterrupted.Err() == nil || ctx.Err() != nil) {
			return err
		}
		if err == nil {
			if u.Listener == nil {
				if err := keep(text); err != nil {
					return err
				}
			}
			u.endText(text)
		}
		u.awaitVoice()
		if uninterrupted.Err() != nil {
			text = u.played()
			u.Interrupted = true
		} else if u.voiceErr != nil {
			u.muted.Store(true)
			u.Notify(fmt.Sprintf("the voice failed, so the chat goes on in text: %v", u.voiceErr))
		}
		if u.Listener == nil || !u.isReleased() {
			return ctx.Err()
		}
		if u.Interrupted && ctx.Err() == nil {
			u.endText(text)
			u.call(u.OnInterrupt, text, false)
		}
		return keep(text)
	})
}

var errRefused = errors.New("the sentence was refused")

// compose returns the text to keep, once that has been released and shown.
func (u *Utterance) compose(ctx context.Context, write func(context.Context) error) (string, error) {
	err := write(ctx)
	if err == nil {
		err = u.addSentences(ctx, u.splitter.Flush(), false)
	}
	if err != nil && !errors.Is(err, errRefused) {
		return "", err
	}
	text := strings.TrimRightFunc(u.text.String(), unicode.IsSpace)
	if !u.isCut {
		u.speakUpTo(ctx, len(text), "")
	}
	u.endPhrases()
	if err := u.AwaitRelease(ctx); err != nil {
		return "", err
	}
	u.show(u.text.Len())
	if u.isCut && u.spoken == 0 {
		return text + "…", nil // the person's words must be remembered all the same
	}
	return text[:u.spoken], nil
}

// Write adds to the text. It is for the function that was given to [Utterance.Say].
func (u *Utterance) Write(ctx context.Context, piece string) error {
	if u.text.Len() == 0 {
		piece = strings.TrimLeftFunc(piece, unicode.IsSpace)
	}
	if piece == "" || ctx.Err() != nil {
		return ctx.Err()
	}
	u.text.WriteString(piece)
	if err := u.addSentences(ctx, u.splitter.Write(piece), true); err != nil {
		return err
	}
	if u.Check != nil {
		u.show(u.split)
		return nil
	}
	if text := u.text.String(); u.Listener != nil && u.Speaker != nil {
		length, mark := openingPhrase(text[:u.spoken], text[u.spoken:])
		u.speakUpTo(ctx, u.spoken+length, mark)
	}
	u.show(u.text.Len())
	return nil
}

// addSentences checks the sentences that the splitter has found. The voice gets only whole
// ones, since half of one cannot be taken back when the reply is cut.
func (u *Utterance) addSentences(ctx context.Context, sentences []string, speak bool) error {
	text := u.text.String()
	for _, part := range sentences {
		if u.Check != nil {
			refusal, err := u.Check(ctx, part)
			if err != nil {
				return err
			}
			if refusal != "" {
				u.text.Reset()
				u.text.WriteString(strings.TrimSpace(text[:u.split] + " " + refusal))
				return errRefused
			}
		}
		u.split += strings.Index(text[u.split:], part) + len(part)
		// The splitter also cuts a long sentence into parts. Those wait.
		endsLine := strings.IndexAny(strings.TrimLeft(text[u.split:], " \t"), "\r\n") == 0
		if speak && (endsSentence(part) || endsLine) {
			u.speakUpTo(ctx, u.split, "")
		}
	}
	return nil
}

// IsEmpty reports whether nothing has been written.
func (u *Utterance) IsEmpty() bool { return u.text.Len() == 0 }

// midNumber matches text that may have been cut inside "3.5".
var midNumber = regexp.MustCompile(`\d\.$`)

// Cut says that the writing was stopped, so a last sentence that is unfinished is neither
// spoken nor kept. It returns false if that leaves nothing to speak.
func (u *Utterance) Cut() bool {
	text := u.text.String()
	u.isCut = text == "" || !endsSentence(strings.TrimRightFunc(text, unicode.IsSpace)) || midNumber.MatchString(text)
	return u.spoken > 0 || !u.isCut
}

func endsSentence(text string) bool {
	const tail = sentence.MaxBytes / 2 // short enough not to be cut for its length
	parts := sentence.Split(text[max(0, len(text)-tail):] + " Next")
	return parts[len(parts)-1] == "Next"
}

func (u *Utterance) show(end int) {
	if end > u.shown && u.isReleased() {
		u.Flush()
		u.call(u.OnText, u.text.String()[u.shown:end], true)
		u.shown = end
	}
}

// endText ends a text that has been shown or is kept, and then gives the notices.
func (u *Utterance) endText(kept string) {
	if !u.isReleased() {
		return
	}
	if !u.ended && (u.shown > 0 || kept != "") {
		u.ended = true
		u.call(u.OnReply, kept, false)
	}
	for _, notice := range u.notices {
		u.Engine.Notify(notice)
	}
	u.notices = nil
	u.Flush()
}
