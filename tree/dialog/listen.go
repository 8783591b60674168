package dialog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// listening is a question's state while it has no route.
type listening struct {
	stage      stage
	job        tree.Job[action]
	since      time.Time // when it began to wait
	classifier *Classifier
}

type stage int

const (
	toAsk stage = iota
	waiting
)

// listen asks, waits for a message, and hands it to a route of this question or of one above.
func (a *asking) listen() (tree.Status, error) {
	if a.job.Busy() {
		then, done, err := a.job.Collect()
		if !done || err != nil {
			a.c.working = true
			return tree.Running, err
		}
		a.since = a.place.Now()
		if a.place.Wake(); then != nil {
			a.c.working = true
			return then(a.c, a.place)
		}
	}
	if a.stage == toAsk {
		a.c.working = true
		return a.ask()
	}
	if message, ok := a.c.next(a); ok {
		a.c.working = true
		return tree.Running, a.understand(message)
	}
	a.c.waiting = true
	for _, child := range a.place.Children() {
		if r := routeOf(child.Node()); r.kind == bySilence && a.c.silentFor(a.place, a.since) >= r.silence {
			a.picked, a.stage, a.c.working = &pick{Route: child.Path()}, toAsk, true
			a.Misses++
			break
		}
	}
	return tree.Running, nil
}

func (a *asking) ask() (tree.Status, error) {
	if limited := a.Retries != 0 || len(a.prompts) > 0 && !a.Loop; limited && a.Misses > max(cmp.Or(a.Retries, 3), 0) {
		return tree.Failure, nil
	}
	text, err := a.c.nextOf(a.place, a.prompts, a.StayOnLast)
	if err != nil {
		return tree.Idle, err
	}
	c, say := a.c, a.c.say(a.place, false, saying(text))
	a.stage = waiting
	a.job.Start(a.place, func(ctx context.Context) (action, error) {
		if _, err := say(ctx); err != nil || c.channel.OnReady == nil {
			return nil, err
		}
		return nil, c.withFloor(ctx, func() error { c.channel.OnReady(); return nil })
	})
	return tree.Running, nil
}

// understand has the rails check a message, and finds its intent.
func (a *asking) understand(message arrival) (err error) {
	c, text := a.c, message.text
	if intents := a.intents(); a.classifier == nil && len(intents) > 0 {
		if a.classifier, err = NewClassifier(c.Chooser, intents, c.Threshold); err != nil {
			return err
		}
	}
	reading := read(text, c.entities)
	classifier, bare, rails := a.classifier, a.isBareAnswer(reading), railsAbove(a.place, inputRail)
	a.job.Start(a.place, func(ctx context.Context) (action, error) {
		if message.spoken {
			if err := c.withFloor(ctx, func() error { notify(c.channel.OnHeard, text); return nil }); err != nil {
				return nil, err
			}
		}
		if refusal, err := c.refusal(ctx, rails, text); refusal != "" || err != nil {
			return a.refuse(refusal), err
		}
		var found Classification
		var err error
		if classifier != nil {
			if found = classifier.exact(text); found.Intent == "" && !bare {
				found, err = classifier.Classify(ctx, text)
			}
		}
		if tooLong(err) {
			return a.refuse(tooLongReply), nil
		}
		return func(*conversation, *tree.Place) (tree.Status, error) { return a.dispatch(reading, found), nil }, err
	})
	return nil
}

func (a *asking) refuse(refusal string) action {
	return func(c *conversation, place *tree.Place) (tree.Status, error) {
		c.noteRefused()
		c.arrived, a.stage = arrival{}, toAsk
		a.job.Start(place, c.say(place, false, func(ctx context.Context, u *utterance) error {
			u.show(ctx, refusal)
			return nil
		}))
		return tree.Running, nil
	}
}

// dispatch hands a message to the route that takes it.
func (a *asking) dispatch(r *reading, found Classification) tree.Status {
	c := a.c
	c.arrived, a.stage = arrival{}, toAsk
	c.History.note(sapwood.Message{Role: sapwood.User, Content: r.text})

	p := a.choose(r, found.Intent)
	c.setMessage(r, found, p)
	c.keepSpare(r, p)
	if p.taker == nil || routeOf(p.taker.child(p.Route).Node()).kind == byHelper {
		a.Misses++
	}
	if p.taker != nil {
		p.taker.picked = &p
	}
	return tree.Running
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
	for _, m := range taken.used {
		c.Message[m.Entity] = m.Value
		c.LastAnswer = lastAnswer{Question: taken.taker.place.Path(), Kind: m.Kind}
	}
	c.Message["text"] = r.text
	c.Message["intent"] = found.Intent
	c.Message["probability"] = found.Probability
}
