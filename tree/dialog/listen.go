package dialog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// listening is a question's state while it has no route.
type listening struct {
	asked      bool // the prompt has been begun, and has had no answer
	prompted   bool // the channel has been told that an answer is awaited
	job        tree.Job[tree.Finish]
	since      time.Time      // when it began to wait
	understood *understanding // waits for the message to be final
	proposed   *understanding // a message whose guessed intent the person has been asked about
	classifier *Classifier    // or nil
}

// An understanding is what a question makes of a message.
type understanding struct {
	*reading
	Classification
	guess     Classification // if the model is unsure
	agreement string         // to what was proposed: Yes, No or None
	refusal   string         // if the message is refused
	doubt     *doubt         // if a rail is unsure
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
		a.understand(text)
		return nil
	}
	a.c.waiting = true
	route := a.child(a.first(bySilence))
	if route != nil && a.c.silentFor(a.place, a.since) >= routeOf(route.Node()).silence {
		a.picked = &pick{Route: route.Path()}
		a.asked = false
		a.proposed = nil
		a.Misses++
		a.c.working = true
	}
	return nil
}

// classifierAt returns nil for a question with no intents, at it or around it.
func (c *conversation) classifierAt(place *tree.Place) (*Classifier, error) {
	intents := intentsAt(place)
	if len(intents) == 0 {
		return nil, nil
	}
	if takesDoubts(place) {
		return newClassifier(c.decider, intents, c.Threshold)
	}
	return newClassifier(c.decider, intents, cmp.Or(c.Threshold, leastIntent))
}

func warmIntents(ctx context.Context, place *tree.Place) {
	c := conversationKey.Get(place.Board())
	if c == nil {
		return
	}
	if classifier, _ := c.classifierAt(place); classifier != nil { // the question reports any mistake
		warming(classifier.question)(ctx, place)
	}
	if slices.Contains(place.Children(), unsureRouteAbove(place)) {
		warming(agreementQuestion)(ctx, place)
	}
}

// understand changes nothing, so it need not wait for the end of the turn.
func (a *asking) understand(text string) {
	understand := a.understander(text, a.proposed != nil)
	a.job.Start(a.place, func(ctx context.Context) (tree.Finish, error) {
		m, err := understand(ctx)
		return func(*tree.Place) (tree.Status, error) {
			a.understood = &m
			if m.refusal == "" && m.doubt == nil && !a.c.turns.Final() {
				a.answerEarly(m)
			}
			return tree.Running, nil
		}, err
	})
}

// understander returns the background work of having the rails check a message, and of finding its intent.
func (a *asking) understander(text string, confirms bool) func(context.Context) (understanding, error) {
	c, classifier, rails := a.c, a.classifier, railsAbove(a.place, inputRail)
	m := understanding{reading: read(text, c.entities), Classification: classifier.exact(text)}
	_, isYesOrNo := meaning.YesOrNo(text)
	needsNoIntent := a.isBareAnswer(m.reading) || confirms && isYesOrNo
	return func(ctx context.Context) (_ understanding, err error) {
		m.refusal, err = c.refusal(ctx, rails, text)
		if m.refusal == "" && err == nil && !needsNoIntent {
			m.Classification, m.guess, err = classifier.classifyAnswer(ctx, text)
		}
		if m.refusal == "" && err == nil && confirms {
			m.agreement, err = c.agreement(ctx, text)
		}
		if turn.TooLong(err) {
			m.refusal = tooLongReply
		} else if !errors.As(err, &m.doubt) {
			return m, err
		}
		return m, nil
	}
}

// respond hands a message to the route that takes it, or refuses it.
func (a *asking) respond(m understanding) error {
	c := a.c
	a.understood = nil
	a.asked = false
	if m.refusal != "" || m.doubt != nil {
		return a.refuse(m)
	}
	c.done()
	c.History.note(sapwood.Message{Role: sapwood.User, Content: m.text})
	p := a.choose(m.reading, m.Intent)
	if !a.settleProposal(m, p) && !a.weighGuess(m) {
		a.handOver(m, p)
	}
	return nil
}

func (a *asking) refuse(m understanding) error {
	c := a.c
	a.proposed = nil
	if c.waited > 0 {
		c.History.noteEntry(entry{sapwood.Message{Role: sapwood.System, Content: "A message was refused here, and is not kept."}, true})
	}
	c.done()
	if m.doubt != nil {
		_, err := m.doubt.raise(a.place)
		return err
	}
	return c.say(&a.job, a.place, func(u *utterance, _ []sapwood.Message) error {
		u.Check = nil
		return fixed(m.refusal)(u, nil)
	})
}

// handOver has a route start, if any takes the message.
func (a *asking) handOver(m understanding, p pick) {
	a.c.setMessage(m.reading, m.Classification, p)
	a.c.keepSpare(m.reading, p)
	if p.taker == nil || routeOf(p.taker.child(p.Route).Node()).kind == byHelper {
		a.Misses++
	}
	if p.taker != nil {
		p.taker.picked = &p
	}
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
