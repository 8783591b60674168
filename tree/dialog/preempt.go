package dialog

import (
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
	checks   []*check
	harmless map[string]bool // the messages in line that pre-empt nothing
	passed   map[string]bool // those of them that no rail objects to
}

// A check finds what a message in line means. A later message does not cancel it, or a person
// who goes on shouting would put off their own stop.
type check struct {
	text string
	job  tree.Job[understanding]
}

// maxChecks lets the newest message be checked without waiting for the one before it.
const maxChecks = 2

func (o *overhearing) isChecking(text string) bool {
	return slices.ContainsFunc(o.checks, func(c *check) bool { return c.text == text })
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
	err := a.collectChecks()
	if err != nil || a.picked != nil || len(railsAbove(a.place, inputRail)) > 0 {
		return err
	}
	for _, text := range slices.Backward(c.turns.Messages()) {
		if a.harmless[text] || a.isChecking(text) {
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

func (a *asking) collectChecks() error {
	for _, next := range a.checks {
		m, done, err := next.job.Collect()
		if err != nil {
			return err
		}
		if done && a.weighOverheard(m) {
			a.stopOverhearing()
			return nil
		}
	}
	a.checks = slices.DeleteFunc(a.checks, func(c *check) bool { return !c.job.Busy() })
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
		if len(a.checks) < maxChecks && !a.isChecking(text) {
			next := &check{text: text}
			next.job.Start(a.place, a.understander(text, false))
			a.checks = append(a.checks, next)
		}
	}
}

func (a *asking) stopOverhearing() {
	for _, next := range a.checks {
		next.job.Cancel()
	}
	a.checks = nil
	clear(a.harmless)
	clear(a.passed)
}

// weighOverheard has a message pre-empt the running route, if it is for a route that does.
func (a *asking) weighOverheard(m understanding) bool {
	c := a.c
	if a.heedsGuess(m) {
		m.Classification = m.guess
	}
	p := a.bestMatch(m.reading, m.Intent)
	passes := m.refusal == "" && m.doubt == nil
	if !passes || p.taker != a || !p.preempts() {
		a.harmless[m.text] = true
		a.passed[m.text] = passes
		return false
	}
	index := slices.Index(c.turns.Messages(), m.text)
	if index < 0 {
		return false
	}
	// An order that was given before a stop must not set the robot off after it.
	hasRails := len(railsAbove(a.place, inputRail)) > 0
	for range index {
		earlier := c.takeOldest()
		c.turns.Notify(fmt.Sprintf("%.80q came before %.80q, so it is not acted on.", earlier, m.text))
		kept := sapwood.Message{Role: sapwood.User, Content: earlier}
		if hasRails && !a.passed[earlier] {
			kept = sapwood.Message{Role: sapwood.System, Content: "A message that had not passed the rails was overtaken here, and is not kept."}
		}
		c.History.noteEntry(entry{kept, true})
	}
	c.History.note(sapwood.Message{Role: sapwood.User, Content: c.takeOldest()})
	a.handOver(m, p)
	return true
}
