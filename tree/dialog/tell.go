package dialog

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

var tellText = listPort("text", "A template, or several with | between them, which take turns.")

var tellModel = inner.Declare(tree.ActionNode, "Tell", "Says a template to the person.", func(e *tree.Element) tree.Node {
	if len(tellText.Value(e)) == 0 {
		e.Check(errors.New("there is nothing to tell"))
	}
	return speaking(e, inTurns(e, tellText.Value(e), false)).With(contentKey{}, tellText.Value(e)).Passive()
}, tellText)

// Tell returns a leaf that says a template, and succeeds when it has been said.
// Given several, it takes the next each time.
func Tell(templates ...string) tree.Node {
	name := strings.Join(templates[:min(len(templates), 1)], "")
	return tellModel.New(name, nil, tellText.Is(templates))
}

// An utterance is one thing that a node says.
type utterance struct {
	*turn.Utterance
	c     *conversation
	place *tree.Place
	write func(context.Context) error
	// basis is all that the words depend on, or nil if writing them has effects.
	basis  any
	clears uint64 // of the history, when it began
}

// An author fills in how an utterance is written, given what has been said.
type author func(u *utterance, history []sapwood.Message) error

// authorKey is for the author of a node that speaks as soon as it starts.
type authorKey struct{}

func fixed(text string) author {
	return func(u *utterance, _ []sapwood.Message) error {
		u.basis = text
		u.write = func(ctx context.Context) error { return u.Write(ctx, text) }
		return nil
	}
}

// inTurns returns the author that fills in the next of some templates. The count is the node's local.said.
func inTurns(e *tree.Element, sources []string, stayOnLast bool) author {
	var templates []template.Template
	for _, source := range sources {
		templates = append(templates, templateOf(e, source))
	}
	return func(u *utterance, _ []sapwood.Message) error {
		c := u.c
		visit := u.c.trail.of(u.place)
		stillOpen := visit.resumed && visit.asked
		visit.resumed = false
		if stillOpen {
			c.lastAsker = u.place
		}
		if len(templates) == 0 || stillOpen && c.showsTranscript {
			return fixed("")(u, nil)
		}
		local := opened(c.Locals, u.place)
		said, _ := local["said"].(int)
		local["said"] = said + 1
		index := max(said, 0) % len(templates)
		if stayOnLast {
			index = min(max(said, 0), len(templates)-1)
		}
		text, err := templates[index].Render(c.scopes(u.place), template.Plain)
		if err != nil {
			return err
		}
		isPrompt := isQuestion(u.place) && strings.TrimSpace(text) != ""
		if isPrompt || strings.ContainsAny(text, "?？؟") {
			c.setEarlyLinesAside(u.place)
		}
		return fixed(text)(u, nil)
	}
}

func (c *conversation) compose(place *tree.Place, write author, history []sapwood.Message) (*utterance, error) {
	u := &utterance{Utterance: c.turns.NewUtterance(), c: c, place: place, clears: c.clears}
	if rails := railsAbove(place, outputRail); len(rails) > 0 {
		u.Check = func(ctx context.Context, sentence string) (string, error) { return c.refusal(ctx, rails, sentence) }
	}
	return u, write(u, history)
}

// say starts a job that says something. If an early answer has the same words under way, the
// job takes that over.
func (c *conversation) say(job *tree.Job[tree.Finish], place *tree.Place, write author) error {
	u, err := c.compose(place, write, c.History.Load())
	if err != nil {
		return err
	}
	c.trail.of(place).asked = false
	if early := c.early; early != nil && early.place == place && reflect.DeepEqual(early.basis, u.basis) {
		c.early = nil
		*job = early.job
		early.Release()
		return nil
	}
	u.Release()
	job.Start(place, u.deliver)
	return nil
}

func (u *utterance) deliver(ctx context.Context) (tree.Finish, error) {
	err := u.Say(ctx, u.write, func(text string) error { return u.store(ctx, text) })
	if notSent, ok := errors.AsType[*notSentError](err); ok {
		return u.c.refuseToResend(notSent), nil
	}
	return orDoubt(nil, err)
}

// store saves what was said, with the position after it.
func (u *utterance) store(ctx context.Context, text string) error {
	history := u.c.History
	note := func() {
		if text != "" {
			history.note(sapwood.Message{Role: sapwood.Assistant, Content: text})
		}
	}
	noted := false
	err := u.c.save(ctx, func() {
		note()
		noted = true
		visit := u.c.trail.of(u.place)
		visit.asked = isQuestion(u.place)
		visit.succeeded = !visit.asked
	})
	if !noted && history.timesCleared() == u.clears {
		note() // it was said, and the conversation may go on without this node
	}
	return err
}

// A speaker is the behavior of a leaf that says one thing.
type speaker struct {
	write author
	job   tree.Job[tree.Finish]
}

func speaking(e *tree.Element, write author) tree.Node {
	return e.Define(func() tree.Behavior { return &speaker{write: write} }).With(authorKey{}, write)
}

func (s *speaker) Tick(place *tree.Place) (tree.Status, error) {
	c, err := of(place)
	if err != nil {
		return tree.Idle, err
	}
	c.working = true
	if !s.job.Busy() {
		return tree.Running, c.say(&s.job, place, s.write)
	}
	finish, done, err := s.job.Collect()
	if !done || err != nil {
		return tree.Running, err
	}
	if finish != nil {
		return finish(place)
	}
	return tree.Success, nil
}

func (s *speaker) Halt(*tree.Place) { s.job.Cancel() }
