package dialog

import (
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// overhearing is a question's state while a route runs that another may pre-empt.
//
// The messages stay in line for whichever question waits next. Only one for a pre-empting
// route is taken out of turn.
type overhearing struct {
	checking tree.Job[tree.Finish]
	checked  string          // the message of that job
	harmless map[string]bool // the messages in line that pre-empt nothing
}

func isPreempting(place *tree.Place) bool { return routeOf(place.Node()).Preempt }

func (p pick) preempts() bool { return p.taker != nil && isPreempting(p.taker.child(p.Route)) }

func (a *asking) canBePreempted() bool {
	return len(a.Routes) > 0 && a.picked == nil && a.c.resuming == nil && slices.ContainsFunc(a.place.Children(), isPreempting)
}

// overhear comes before the running route's tick, and acts on what is known by then: a model's
// answer that has come, or a message that needs none.
func (a *asking) overhear() error {
	c := a.c
	c.overhearing = true
	for _, line := range c.turns.Overhear() {
		if c.History.take(line) {
			c.waited++
		}
	}
	finish, _, err := a.checking.Collect()
	if finish != nil && err == nil {
		_, err = finish(a.place)
	}
	if err != nil || a.picked != nil || len(railsAbove(a.place, inputRail)) > 0 {
		return err
	}
	for _, text := range slices.Backward(c.turns.Messages()) {
		if a.harmless[text] || a.checking.Busy() && a.checked == text {
			continue
		}
		m := understanding{reading: read(text, c.entities), Classification: a.classifier.exact(text)}
		needsNoModel := m.Intent != "" || a.isBareAnswer(m.reading)
		if needsNoModel && a.weighOverheard(m) {
			break
		}
	}
	return nil
}

// checkNewest comes after the route's tick, in which a question inside it may have taken the
// oldest message. That question looks for pre-empting routes itself.
func (a *asking) checkNewest() {
	messages := a.c.turns.Messages()
	if len(messages) == 0 {
		a.stopOverhearing()
		return
	}
	if taker := a.c.taker; taker != nil && slices.Contains(taker.levels(), a) {
		messages = messages[1:]
	}
	for _, text := range slices.Backward(messages) {
		if a.harmless[text] {
			continue
		}
		a.c.working = true
		if !a.checking.Busy() || a.checked != text {
			a.check(text)
		}
		return
	}
}

func (a *asking) check(text string) {
	a.checked = text
	understand := a.understander(text, false)
	a.checking.Start(a.place, func(ctx context.Context) (tree.Finish, error) {
		m, err := understand(ctx)
		return func(*tree.Place) (tree.Status, error) {
			a.weighOverheard(m)
			return tree.Running, nil
		}, err
	})
}

func (a *asking) stopOverhearing() {
	a.checking.Cancel()
	clear(a.harmless)
}

// weighOverheard has a message pre-empt the running route, if it is for a route that does.
func (a *asking) weighOverheard(m understanding) bool {
	c := a.c
	if m.Intent == "" && m.guess.Intent != "" && takesDoubts(a.place) {
		m.Classification = m.guess
	}
	p := a.bestMatch(m.reading, m.Intent)
	if m.refusal != "" || m.doubt != nil || p.taker != a || !p.preempts() {
		a.harmless[m.text] = true
		return false
	}
	index := slices.Index(c.turns.Messages(), m.text)
	if index < 0 {
		return false
	}
	// An order that was given before a stop must not set the robot off after it.
	for _, earlier := range c.turns.Messages()[:index] {
		c.turns.Notify(fmt.Sprintf("%.80q came before %.80q, so it is not acted on.", earlier, m.text))
	}
	c.setAside(index)
	c.History.note(sapwood.Message{Role: sapwood.User, Content: c.takeOldest()})
	a.handOver(m, p)
	return true
}
