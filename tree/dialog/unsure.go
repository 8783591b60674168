package dialog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
	"github.com/sapwood/sapwood/tree/internal/deciding"
)

// A doubt is the error of background work whose decision is unsure, at a place that has an IfUnsure.
type doubt struct {
	place *tree.Place
	guess any // the likeliest answer
}

func (d *doubt) Error() string { return fmt.Sprintf("%s is unsure", d.place.Path()) }

// raise has the IfUnsure take over, with the guess in context.guess.
func (d *doubt) raise(*tree.Place) (tree.Status, error) {
	deciding.Raise(d.place)
	branch := deciding.BranchOf(d.place)
	if c, err := of(branch); err == nil {
		c.context(branch)["guess"] = d.guess
	}
	return tree.Running, nil
}

// orDoubt returns the end of some work, which is to raise its error if that is a doubt.
func orDoubt(finish tree.Finish, err error) (tree.Finish, error) {
	if d, isDoubt := errors.AsType[*doubt](err); isDoubt {
		return d.raise, nil
	}
	return finish, err
}

// pickOne returns the index of the option that the model finds likeliest, and perhaps a doubt about it.
func (c *conversation) pickOne(ctx context.Context, place *tree.Place, input sapwood.Input, question sapwood.Question) (int, error) {
	question.Threshold = deciding.Threshold(place, 0)
	answer, err := decision.One(ctx, c.decider, input, question)
	if err != nil {
		return 0, err
	}
	index := slices.Index(question.Answers(), answer.Option)
	if index < 0 {
		return 0, fmt.Errorf("the model answered %.40q, which is no option", answer.Option)
	}
	if !answer.Sure && deciding.BranchOf(place) != nil {
		return index, &doubt{place, answer.Option}
	}
	return index, nil
}

// warming returns a warm-up for the question that a node in a conversation will ask.
func warming(question sapwood.Question) func(context.Context, *tree.Place) {
	return func(ctx context.Context, place *tree.Place) {
		if c := conversationKey.Get(place.Board()); c != nil && c.decider != nil && question.Keep {
			decision.Warm(ctx, c.decider, question)
		}
	}
}

// The examples are model-labelled.
var agreementQuestion = sapwood.Question{
	Kind: sapwood.OneOf, Text: "The person was asked to confirm something. What do they answer?", Keep: true,
	Options: []sapwood.Option{
		{Name: sapwood.Yes, Examples: []string{"yes, that's it", "exactly", "that's right", "go ahead", "I did, yes", "please do"}},
		{Name: sapwood.No, Examples: []string{"no, not that", "that's wrong", "not at all", "I didn't mean that", "never mind", "don't"}},
	},
	None: &sapwood.Option{Examples: []string{"what do you mean?", "my aunt once met a juggler", "maybe", "paint the fence instead"}},
}

// agreement reads the reply to "did you mean…?". It returns Yes, No, or None for anything else.
func (c *conversation) agreement(ctx context.Context, reply string) (string, error) {
	if yes, isPlain := meaning.YesOrNo(reply); isPlain && yes {
		return sapwood.Yes, nil
	} else if isPlain {
		return sapwood.No, nil
	}
	answer, err := decision.One(ctx, c.decider, sapwood.Input{Text: reply}, agreementQuestion)
	if err != nil || !answer.Sure {
		return sapwood.None, err
	}
	if answer.Option == sapwood.Yes && meaning.Amends(reply) { // that is no yes to what was proposed
		return sapwood.None, nil
	}
	return answer.Option, nil
}

// unsureRouteAbove returns the nearest OnUnsure of a question or of those around it, or nil.
func unsureRouteAbove(place *tree.Place) *tree.Place {
	for ; place != nil; place = place.Parent() {
		for _, child := range place.Children() {
			if r := routeOf(child.Node()); r != nil && r.kind == byDoubt {
				return child
			}
		}
	}
	return nil
}

// weighGuess deals with a message whose intent is only a guess, and reports whether it has. The
// guess matters only if it leads to a route that the message would not take without it.
func (a *asking) weighGuess(m understanding) bool {
	if !a.heedsGuess(m) {
		return false
	}
	guessed := a.choose(m.reading, m.guess.Intent)
	if guessed.Fields["intent"] != m.guess.Intent {
		return false
	}
	m.Classification = m.guess
	if guessed.preempts() { // stopping for nothing is better than asking on the move
		a.handOver(m, guessed)
		return true
	}
	if !takesDoubts(a.place) {
		return false
	}

	a.Misses++
	a.c.setMessage(m.reading, m.guess, pick{})
	guess := inWords(m.guess.Intent)
	route := unsureRouteAbove(a.place)
	if route == nil {
		_, _ = (&doubt{a.place, guess}).raise(a.place)
		return true
	}
	level := a.c.questions[route.Parent()]
	if slices.Contains(level.Routes, route.Path()) { // this question is part of it
		return true
	}
	level.picked = &pick{Route: route.Path(), Fields: fields{"guess": guess}}
	level.doubter = a
	a.proposed = &m
	a.asked = true // the route's words stand for the prompt
	a.prompted = false
	return true
}

// heedsGuess reports whether a message has a guess that counts. One that is more likely wrong
// than right gives way to a route that takes the message's values.
func (a *asking) heedsGuess(m understanding) bool {
	if m.guess.Intent == "" {
		return false
	}
	return m.guess.Probability >= likelyGuess || len(a.bestMatch(m.reading, "").used) == 0
}

func takesDoubts(question *tree.Place) bool {
	return unsureRouteAbove(question) != nil || deciding.BranchOf(question) != nil
}

// settleProposal deals with a yes or a no to a proposal, and reports whether the message was
// one. A message that a route takes for more than that is a new one: "no, the kitchen".
func (a *asking) settleProposal(m understanding, own pick) bool {
	proposed := a.proposed
	a.proposed = nil
	if proposed == nil || m.agreement == sapwood.None || own.score > 0 && !own.yesOrNo {
		return false
	}
	if m.agreement == sapwood.Yes {
		a.Misses--
		a.handOver(*proposed, a.choose(proposed.reading, proposed.Intent))
		a.c.Message["confirmed"] = true
	}
	return true
}

// confirmedText returns the message that is being answered, if a yes to "did you mean…?" came after it.
func (c *conversation) confirmedText() string {
	if c.Message["confirmed"] != true {
		return ""
	}
	text, _ := c.Message["text"].(string)
	return text
}

// upToConfirmed ends a history at a confirmed message, if there is one, so that what is
// decided about the last message is not decided about the yes.
func upToConfirmed(history []sapwood.Message, confirmed string) []sapwood.Message {
	if confirmed == "" {
		return history
	}
	message := sapwood.Message{Role: sapwood.User, Content: confirmed}
	for i, m := range slices.Backward(history) {
		if m == message {
			return history[:i+1]
		}
	}
	return []sapwood.Message{message}
}
