package dialog

import (
	"context"
	"errors"
	"fmt"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/mistake"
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

func instant(kind, name string, tick action, children ...tree.Node) tree.Node {
	return tree.Define(kind, name, func() tree.Behavior { return tick }, children...).Passive()
}

// passThrough is the behavior of a decorator that only carries something for other nodes.
type passThrough struct{}

func (passThrough) Tick(place *tree.Place) (tree.Status, error) { return place.Children()[0].Tick() }

func (passThrough) Halt(*tree.Place) {}

// Work runs in the background, and returns what is left to do on the ticking
// goroutine. Nil there means success.
type work func(context.Context) (action, error)

// A slowLeaf reads the conversation when it starts, and changes its memory only when
// it finishes.
type slowLeaf struct {
	begin func(*conversation, *tree.Place) (work, error)
	job   tree.Job[action]
}

func slow(kind, name string, begin func(*conversation, *tree.Place) (work, error)) tree.Node {
	return tree.Define(kind, name, func() tree.Behavior { return &slowLeaf{begin: begin} }).Passive()
}

func (s *slowLeaf) Tick(place *tree.Place) (tree.Status, error) {
	c, err := of(place)
	if err != nil {
		return tree.Idle, err
	}
	if c.working = true; !s.job.Busy() {
		work, err := s.begin(c, place)
		if err == nil {
			s.job.Start(place, work)
		}
		return tree.Running, err
	}
	finish, done, err := s.job.Collect()
	if !done || err != nil {
		return tree.Running, err
	} else if finish == nil {
		return tree.Success, nil
	}
	return finish(c, place)
}

func (s *slowLeaf) Halt(*tree.Place) { s.job.Cancel() }

func marked(node tree.Node, mistakes ...error) tree.Node { return mistake.Mark(node, mistakes...) }

// misplaced returns the routes and skills below a node that nothing would pick.
func misplaced(parent tree.Node) (err error) {
	for _, child := range parent.Children() {
		if routeOf(child) != nil && parent.Kind() != "Question" {
			err = errors.Join(err, fmt.Errorf("%s must be directly below a Question, and one is below %s", child.Kind(), parent.Kind()))
		} else if child.Value(skillKey{}) != nil && parent.Kind() != "Improvise" {
			err = errors.Join(err, fmt.Errorf("%s must be directly below Improvise, and one is below %s", child.Kind(), parent.Kind()))
		}
		err = errors.Join(err, misplaced(child))
	}
	return err
}

// mistakesIn returns those of the dialogue nodes at and below a node.
func mistakesIn(node tree.Node) error {
	var all []error
	if err := mistake.Of(node); err != nil {
		all = append(all, fmt.Errorf("%s %q: %w", node.Kind(), node.Name(), err))
	}
	for _, child := range node.Children() {
		all = append(all, mistakesIn(child))
	}
	return errors.Join(all...)
}

var (
	errNoChooser   = errors.New("this needs a model; set the conversation's Chooser")
	errNoGenerator = errors.New("this needs a model; set the conversation's Generator")
)
