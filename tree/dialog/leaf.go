package dialog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sapwood/sapwood/tree"
)

// An action is a behavior, inside a conversation, with nothing of its own to halt.
type action func(*conversation, *tree.Place) (tree.Status, error)

func (a action) Tick(place *tree.Place) (tree.Status, error) {
	c, err := of(place)
	if err != nil {
		return tree.Idle, err
	}
	return a(c, place)
}

func (action) Halt(*tree.Place) {}

func instant(e *tree.Element, tick action) tree.Node {
	return e.Define(func() tree.Behavior { return tick }).Passive()
}

// passThrough is the behavior of a decorator that only carries something for other nodes.
type passThrough struct{}

func (passThrough) Tick(place *tree.Place) (tree.Status, error) { return place.Children()[0].Tick() }

func (passThrough) Halt(*tree.Place) {}

func carrier(e *tree.Element, key, value any) tree.Node {
	return e.Define(func() tree.Behavior { return passThrough{} }).With(key, value)
}

// slow is [tree.Slow] inside a conversation.
func slow(begin func(*conversation, *tree.Place) (tree.Work, error)) tree.Node {
	noteWork := func(place *tree.Place) (tree.Status, error) {
		c, err := of(place)
		if err == nil {
			c.working = true
		}
		return tree.Idle, err
	}
	return tree.Slow("", func(place *tree.Place) (tree.Work, error) {
		return begin(conversationKey.Get(place.Board()), place)
	}).Guard(noteWork).Passive()
}

// misplaced returns the routes and skills below a node that nothing would pick.
func misplaced(parent tree.Node) (mistakes []error) {
	for _, child := range parent.Children() {
		if routeOf(child) != nil && parent.Kind() != "Question" {
			mistakes = append(mistakes, fmt.Errorf("%s must be directly below a Question, and one is below %s", child.Kind(), parent.Kind()))
		} else if child.Value(skillKey{}) != nil && parent.Kind() != "Improvise" {
			mistakes = append(mistakes, fmt.Errorf("%s must be directly below Improvise, and one is below %s", child.Kind(), parent.Kind()))
		}
		mistakes = append(mistakes, misplaced(child)...)
	}
	return mistakes
}

// mistakesIn returns those of the nodes at and below a node.
func mistakesIn(node tree.Node) (all error) {
	if node.Err() != nil {
		all = fmt.Errorf("%q: %w", cmp.Or(node.Name(), node.Kind()), node.Err())
	}
	for _, child := range node.Children() {
		all = errors.Join(all, mistakesIn(child))
	}
	return all
}

var (
	errNoChooser   = errors.New("this needs a model; set the conversation's Chooser")
	errNoGenerator = errors.New("this needs a model; set the conversation's Generator")
)
