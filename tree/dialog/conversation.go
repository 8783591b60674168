package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// Options configure a [Conversation]. The zero value works, and so does nil.
type Options struct {
	// Chooser decides on intents, rails and tools, and Generator writes. A
	// conversation that needs neither may leave them out.
	Chooser   sapwood.Chooser
	Generator sapwood.Generator

	// Instructions are for every [Reply]. Sample is a conversation, in any layout,
	// whose manner they are to follow.
	Instructions, Sample string

	// History keeps what is said, and if it has a [Store], all that is needed to
	// go on after a restart. By default it is the zero History, in memory.
	History *History

	// Threshold is the least probability of an intent; see [NewClassifier].
	Threshold float64
	// Properties are the fields of the scope tree.
	Properties map[string]any
}

// Conversation returns a decorator that connects the dialogue nodes below it to a
// person. It gives its child's status, or succeeds at an [End] or when the
// channel's lines are closed. A tree can have only one.
func Conversation(name string, channel Channel, options *Options, child tree.Node) tree.Node {
	settings := *cmp.Or(options, &Options{})
	node := tree.Define("Conversation", name, func() tree.Behavior { return &host{} }, child)
	return marked(node, misplaced(node)).Setup(func(place *tree.Place) error {
		c := &conversation{
			Options: settings, channel: channel, root: place, questions: map[*tree.Place]*asking{}, plans: map[*tree.Place][]step{},
			places: placesBelow(place), prints: fingerprints{map[*tree.Place]string{}, map[*tree.Place]string{}},
			spoken: make(chan string, spokenAhead), floor: make(chan struct{}, 1), errands: make(chan errand),
		}
		c.History = cmp.Or(c.History, &History{})
		c.trail = newTrail(c)
		c.forget()
		if other := conversationKey.Get(place.Board()); other != nil && top(other.root) == top(place) {
			return errors.New("a tree can have only one Conversation")
		}
		conversationKey.Set(place.Board(), c)
		if (channel.Listener == nil) != (channel.Transcriber == nil) {
			return errors.New("a channel needs both a Listener and a Transcriber, or neither")
		}
		return errors.Join(mistakesIn(place.Node()), checkProbability("the threshold", c.Threshold))
	})
}

func checkProbability(name string, value float64) error {
	if value >= 0 && value <= 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; give a probability, from 0 to 1", name, value)
}

func top(place *tree.Place) *tree.Place {
	for place.Parent() != nil {
		place = place.Parent()
	}
	return place
}

var conversationKey = tree.NewKey[*conversation]("@dialog", "the conversation's memory")

// A conversation belongs to the ticking goroutine, but for its options, its channel
// and the fields that say otherwise.
type conversation struct {
	Options
	channel Channel
	root    *tree.Place

	memory
	questions map[*tree.Place]*asking // those that are running
	plans     map[*tree.Place][]step  // what is left of each, from the step that is running
	entities  []Entity                // of all the routes

	places   map[string]*tree.Place // below the root, by their paths
	prints   fingerprints
	trail    *trail
	requests ledger
	saved    *snapshot // what is left to take up of the one that it resumed from
	resuming *snapshot // the same, during a tick that takes some of it up
	clears   uint64    // of the history, when the fields were last forgotten
	// stoppedMidTurn says that a save of version 1 was made while the agent had more to
	// do, so its next request may have gone out.
	stoppedMidTurn bool

	arrived          arrival
	early            int  // lines that were waiting before the conversation started
	left, ended      bool // the lines were closed; an End was reached
	loaded           bool // from the history's store
	waiting, working bool // in this tick, some node waited for the person; some node had work to do
	quietSince       time.Time

	// For any goroutine:
	spoken   chan string
	floor    chan struct{}
	errands  chan errand
	notices  notices
	talking  atomic.Bool  // the person is
	speaking atomic.Int32 // nodes that have something to say
	hush     atomic.Pointer[context.CancelFunc]
	shown    atomic.Pointer[string]
}

// String is for a printed blackboard.
func (c *conversation) String() string { return *cmp.Or(c.shown.Load(), new("")) }

// of returns the conversation that a place is in.
func of(place *tree.Place) (*conversation, error) {
	c := conversationKey.Get(place.Board())
	for above := place; c != nil && above != nil; above = above.Parent() {
		if above == c.root {
			return c, nil
		}
	}
	return nil, fmt.Errorf("%s must be below a Conversation", place.Node().Kind())
}

// A host is the behavior of a Conversation.
type host struct {
	hearing, closing tree.Job[struct{}]
	result           tree.Status
}

func (h *host) Tick(place *tree.Place) (tree.Status, error) {
	c := conversationKey.Get(place.Board())
	if _, done, err := h.closing.Collect(); done {
		return h.result, err
	} else if h.closing.Busy() {
		return tree.Running, nil
	}
	if _, _, err := h.hearing.Collect(); err != nil {
		return tree.Idle, err
	}
	c.waiting, c.working = false, false
	if c.talking.Load() || c.speaking.Load() > 0 || c.arrived.taker != nil {
		c.quietSince = place.Now()
	}
	if err := h.prepare(c, place); err != nil {
		return tree.Idle, err
	}
	c.runErrands()
	status, err := c.tick()
	switch {
	case err != nil:
		return status, err
	case status != tree.Running:
		return h.close(c, status)
	case c.ended:
		return h.close(c, tree.Success)
	case c.left: // what is stored stays at the question that was waiting
		h.Halt(place)
		return tree.Success, nil
	}
	return tree.Running, nil
}

// prepare starts the conversation, at its first tick and after its history was cleared.
func (h *host) prepare(c *conversation, place *tree.Place) error {
	clears := c.History.timesCleared()
	starting, cleared := place.Status() != tree.Running, clears != c.clears
	if cleared {
		place.Children()[0].Halt()
		c.forget()
		c.clears = clears
	}
	if starting {
		c.left, c.ended = false, false
		c.entities = entitiesOf(place.Node())
		if c.channel.Listener != nil {
			h.hearing.Start(place, c.hear)
		}
	}
	if starting || cleared {
		return c.start()
	}
	return nil
}

// close stores that the conversation has ended, and then gives the result.
func (h *host) close(c *conversation, result tree.Status) (tree.Status, error) {
	h.hearing.Cancel()
	c.root.Children()[0].Halt()
	h.result, c.waiting = result, false
	if err := c.checkpoint(true); err != nil {
		return tree.Idle, err
	}
	c.History.rewind()
	h.closing.Start(c.root, func(ctx context.Context) (struct{}, error) {
		if err := c.History.flush(ctx); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, c.awaitNotices(ctx)
	})
	return tree.Running, nil
}

func (h *host) Halt(place *tree.Place) {
	h.hearing.Cancel()
	h.closing.Cancel()
	conversationKey.Get(place.Board()).History.rewind()
}

// End returns a leaf that ends its conversation, which succeeds.
func End(name string) tree.Node {
	return instant("End", name, func(c *conversation, _ *tree.Place) (tree.Status, error) {
		c.ended = true
		return tree.Running, nil
	})
}

// Silence returns a leaf that is Running until nobody has spoken for a time since it
// started, and then succeeds. Either side's speech starts the time again.
func Silence(name string, duration time.Duration) tree.Node {
	return marked(tree.Define("Silence", name, func() tree.Behavior {
		var began time.Time
		return action(func(c *conversation, place *tree.Place) (tree.Status, error) {
			if place.Status() != tree.Running {
				began = place.Now()
			}
			if c.silentFor(place, began) < duration {
				c.waiting = true
				return tree.Running, nil
			}
			return tree.Success, nil
		})
	}).With("for", duration).Passive(), checkSilence(duration))
}

func checkSilence(duration time.Duration) error {
	if duration > 0 {
		return nil
	}
	return fmt.Errorf("the silence is %v; give a time such as 12s", duration)
}

func (c *conversation) silentFor(place *tree.Place, since time.Time) time.Duration {
	return min(place.Now().Sub(since), place.Now().Sub(c.quietSince))
}
