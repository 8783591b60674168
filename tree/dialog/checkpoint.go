package dialog

import (
	"context"
	"encoding/json"

	"github.com/sapwood/sapwood/tree"
)

// snapshotVersion changes with anything but a new field. Version 1 is in upgrade.go.
const snapshotVersion = 2

// A snapshot is a conversation's memory and its position. It names places by their
// paths, with fingerprints of the nodes that were there.
type snapshot struct {
	Version int `json:"version"`
	memory
	Root string `json:"root,omitempty"` // the Conversation's path
	Tree string `json:"tree,omitempty"` // the fingerprint of all below it
	// Owners has the fingerprint of each node that has local fields.
	Owners map[string]string `json:"owners,omitempty"`

	// The position, which is empty at the end:
	Marks     []mark              `json:"marks,omitempty"`
	Questions map[string]progress `json:"questions,omitempty"`
	Plans     map[string][]step   `json:"plans,omitempty"`
	Requests  []sending           `json:"requests,omitempty"`
}

// forget drops the progress that was saved for a place.
func (s *snapshot) forget(place *tree.Place) {
	if len(s.Questions) > 0 || len(s.Plans) > 0 {
		delete(s.Questions, place.Path())
		delete(s.Plans, place.Path())
	}
}

// An errand is what background work needs of the ticking goroutine.
type errand struct {
	ctx  context.Context
	edit func()
	done chan error
}

// save is for background work. It has the next tick call edit and take a checkpoint, and
// returns when that is stored. If the work is halted first, edit is not called.
//
// So a checkpoint is never older than one that another branch has stored.
func (c *conversation) save(ctx context.Context, edit func()) error {
	e := errand{ctx, edit, make(chan error, 1)}
	select {
	case c.errands <- e:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := <-e.done; err != nil {
		return err
	}
	return c.History.flush(ctx)
}

func (c *conversation) runErrands() {
	for {
		select {
		case e := <-c.errands:
			if err := e.ctx.Err(); err != nil {
				e.done <- err
				continue
			}
			e.edit()
			e.done <- c.checkpoint(false)
		default:
			return
		}
	}
}

// checkpoint gives the history the conversation's state, for its next save.
func (c *conversation) checkpoint(ended bool) error {
	s := snapshot{
		Version: snapshotVersion, memory: c.memory, Root: c.root.Path(), Tree: c.prints.whole(c.root.Children()[0]),
		Owners: map[string]string{}, Questions: map[string]progress{}, Plans: map[string][]step{},
	}
	for path := range c.Locals {
		if place := c.places[path]; place != nil {
			s.Owners[path] = c.prints.of(place)
		}
	}
	if !ended {
		c.trail.record(&s, c.root)
		s.Requests = c.requests.toStore(&s)
	}
	state, err := json.Marshal(s)
	if err != nil {
		return err
	}
	shown, _ := json.Marshal(c.memory) // it fails only if the other does
	c.shown.Store(new(string(shown)))
	c.History.advance(position{state: state, clears: c.clears, hearing: c.waited})
	return nil
}

// recordProgress adds that of a running Question or Improvise, and reports whether it is
// a question that waits for its answer.
func (c *conversation) recordProgress(s *snapshot, place *tree.Place) (open bool) {
	path := place.Path()
	if question := c.questions[place]; question != nil {
		s.Questions[path] = question.progress
		return len(question.Routes) == 0 && question.asked
	}
	if saved, ok := c.saved.Questions[path]; ok {
		s.Questions[path] = saved
		return len(saved.Routes) == 0
	}
	if plan := c.saved.Plans[path]; plan != nil {
		s.Plans[path] = plan
	} else if plan := c.plans[place]; plan != nil {
		s.Plans[path] = plan
	}
	return false
}
