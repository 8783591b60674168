package dialog

import (
	"maps"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// An earlyAnswer is a guess at the next thing to say, made while the person pauses.
//
// No route starts before the turn has ended, so a guess can do nothing but ask a model and
// prepare sound. If the route's node then wants the same words, it takes the guess over.
// Otherwise that is dropped, at the end of the tick.
type earlyAnswer struct {
	*utterance
	job tree.Job[tree.Finish]
}

// answerEarly prepares the first words of the route that a message would take.
func (a *asking) answerEarly(m understanding) {
	c := a.c
	p := a.choose(m.reading, m.Intent)
	if p.taker != a {
		return
	}
	var first *tree.Place
	walk(a.child(p.Route), func(place *tree.Place) {
		if first == nil && place.Node().Value(authorKey{}) != nil {
			first = place
		}
	})
	if first == nil {
		return
	}

	// The author reads and counts in a copy of the memory, as that would be.
	actual := c.memory
	defer func() { c.memory = actual }()
	c.setMessage(m.reading, m.Classification, p)
	c.Contexts = maps.Clone(c.Contexts)
	c.Contexts[p.Route] = p.Fields
	c.Locals = map[string]fields{first.Path(): maps.Clone(c.Locals[first.Path()])}

	history := append(c.History.Load(), sapwood.Message{Role: sapwood.User, Content: m.text})
	u, err := c.compose(first, first.Node().Value(authorKey{}).(author), history)
	if err == nil && u.basis != nil { // an error may go once the nodes before it have run
		c.early = &earlyAnswer{utterance: u}
		c.early.job.Start(first, u.deliver)
	}
}

func (c *conversation) dropEarlyAnswer() {
	if c.early != nil {
		c.early.job.Cancel()
		c.early = nil
	}
}
