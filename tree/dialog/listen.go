package dialog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// listening is a question's state while it has no route.
type listening struct {
	asked      bool // the prompt has been begun, and has had no answer
	prompted   bool // the channel has been told that an answer is awaited
	job        tree.Job[tree.Finish]
	since      time.Time      // when it began to wait
	understood *understanding // waits for the message to be final
	classifier *Classifier
}

// An understanding is what a question makes of a message.
type understanding struct {
	*reading
	Classification
	refusal string // if the message is refused
}

// listen asks, waits for a message, and hands it to a route of this question or of one above.
func (a *asking) listen() (tree.Status, error) {
	c := a.c
	if c.taker == a && c.turns.Changed() {
		c.dropEarlyAnswer()
		a.letGo()
	}
	finish, done, err := a.job.Collect()
	if done {
		a.since = a.place.Now()
		a.place.Wake()
	}
	if finish != nil && err == nil {
		_, err = finish(a.place)
	}
	switch {
	case a.job.Busy(), err != nil:
	case a.understood != nil:
		if c.turns.Final() {
			err = a.respond(*a.understood)
		}
	case !a.asked && a.hasGivenUp():
		return tree.Failure, nil
	case !a.asked:
		a.asked = true
		a.prompted = false
		err = c.say(&a.job, a.place, a.prompt)
	case !a.prompted && c.turns.OnReady != nil:
		a.prompted = true
		a.job.Start(a.place, func(ctx context.Context) (tree.Finish, error) { return nil, c.turns.Ready(ctx) })
	default:
		return tree.Running, a.wait()
	}
	c.working = true
	return tree.Running, err
}

// letGo gives the message back, for this question or another to take afresh.
func (a *asking) letGo() {
	a.job.Cancel()
	a.understood = nil
	if a.c.taker == a {
		a.c.taker = nil
	}
}

func (a *asking) hasGivenUp() bool {
	retries := questionRetries.Value(a.settings)
	isLimited := retries != 0 || len(questionPrompts.Value(a.settings)) > 0 && !questionLoops.Value(a.settings)
	return isLimited && a.Misses > max(cmp.Or(retries, 3), 0)
}

func (a *asking) wait() error {
	if text, found := a.c.next(a); found {
		a.c.working = true
		return a.understand(text)
	}
	a.c.waiting = true
	route := a.child(a.first(bySilence))
	if route != nil && a.c.silentFor(a.place, a.since) >= routeOf(route.Node()).silence {
		a.picked = &pick{Route: route.Path()}
		a.asked = false
		a.Misses++
		a.c.working = true
	}
	return nil
}

// understand has the rails check a message, and finds its intent. That changes nothing, so
// it need not wait for the end of the turn.
func (a *asking) understand(text string) (err error) {
	c := a.c
	if intents := a.intents(); a.classifier == nil && len(intents) > 0 {
		if a.classifier, err = NewClassifier(c.Chooser, intents, c.Threshold); err != nil {
			return err
		}
	}
	m := understanding{reading: read(text, c.entities)}
	isBare := a.isBareAnswer(m.reading)
	classifier := a.classifier
	a.job.Start(a.place, func(ctx context.Context) (_ tree.Finish, err error) {
		m.refusal, err = c.refusal(ctx, railsAbove(a.place, inputRail), text)
		if m.refusal == "" && err == nil && classifier != nil {
			m.Classification = classifier.exact(text)
			if m.Intent == "" && !isBare {
				m.Classification, err = classifier.Classify(ctx, text)
			}
		}
		if turn.TooLong(err) {
			m.refusal = tooLongReply
		} else if err != nil {
			return nil, err
		}
		return func(*tree.Place) (tree.Status, error) {
			a.understood = &m
			if m.refusal == "" && !c.turns.Final() {
				a.answerEarly(m)
			}
			return tree.Running, nil
		}, nil
	})
	return nil
}

// respond hands a message to the route that takes it, or refuses it.
func (a *asking) respond(m understanding) error {
	c := a.c
	a.understood = nil
	a.asked = false
	if m.refusal != "" && c.waited {
		c.History.noteEntry(entry{sapwood.Message{Role: sapwood.System, Content: "A message was refused here, and is not kept."}, true})
	}
	c.done()
	if m.refusal != "" {
		return c.say(&a.job, a.place, func(u *utterance, _ []sapwood.Message) error {
			u.Check = nil
			return fixed(m.refusal)(u, nil)
		})
	}
	c.History.note(sapwood.Message{Role: sapwood.User, Content: m.text})
	p := a.choose(m.reading, m.Intent)
	c.setMessage(m.reading, m.Classification, p)
	c.keepSpare(m.reading, p)
	if p.taker == nil || routeOf(p.taker.child(p.Route).Node()).kind == byHelper {
		a.Misses++
	}
	if p.taker != nil {
		p.taker.picked = &p
	}
	return nil
}

// setMessage fills the scope message.
func (c *conversation) setMessage(r *reading, found Classification, taken pick) {
	c.Message = fields{}
	for _, e := range slices.Backward(c.entities) {
		if m, ok := single(r.candidates(e, meant)); ok {
			c.Message[e.name] = m.Value
		}
	}
	c.LastAnswer = lastAnswer{}
	for _, m := range slices.SortedFunc(slices.Values(taken.used), func(a, b mention) int { return a.Start - b.Start }) {
		c.Message[m.Entity] = m.Value
		c.LastAnswer = lastAnswer{Question: taken.taker.place.Path(), Kind: m.Kind}
	}
	c.Message["text"] = r.text
	c.Message["intent"] = found.Intent
	c.Message["probability"] = found.Probability
}
