package dialog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
)

// QuestionOptions configure a [Question]. The zero value works, and so does nil.
type QuestionOptions struct {
	// Prompts are templates, of which each asking takes the next. With none, the
	// question only waits.
	Prompts []string
	// StayOnLast repeats the last prompt, and does not go back to the first.
	StayOnLast bool
	// Retries is how often to ask again after a silence or a message that was not
	// understood, before failing. Zero means 3, and a negative number, never again.
	// A question with no prompts, or with Loop, has no limit unless it is given one.
	Retries int
	// Loop asks again after every route, until one fails.
	Loop bool
	// AlwaysAsk asks even if an earlier message held the answer.
	AlwaysAsk bool
	// Forget drops a route's context when it ends. Otherwise its fields go to the
	// context above.
	Forget bool
}

// Question returns a control that asks, waits for a message, and gives the status
// of the route that takes it. Its children are routes: [On], [Otherwise], [Helper],
// [OnSilence] and [OnChange].
//
// The routes of the questions above compete too. One whose intent matches runs as a
// detour, and if it succeeds this question is asked again; if it fails, so does its
// own question. A new value for a route above is a change of mind, and starts that
// route again.
func Question(name string, options *QuestionOptions, routes ...tree.Node) tree.Node {
	o := *cmp.Or(options, &QuestionOptions{})
	prompts, err := parseAll(o.Prompts)
	var intents []Intent
	kinds := map[routeKind]int{}
	for _, node := range routes {
		r := routeOf(node)
		if r == nil {
			err = errors.Join(err, fmt.Errorf("%s is not a route; put it inside On, Otherwise, Helper, OnSilence or OnChange", node.Kind()))
		} else if kinds[r.kind]++; r.kind != byMatch && kinds[r.kind] == 2 {
			err = errors.Join(err, fmt.Errorf("a question can have only one %s", node.Kind()))
		} else {
			intents = withIntent(intents, r.Intent)
		}
	}
	if len(intents) > 0 {
		_, mistake := NewClassifier(nil, intents, 0)
		err = errors.Join(err, mistake)
	}
	if len(routes) == 0 {
		err = errors.New("a question needs at least one route")
	}
	node := tree.Define("Question", name, func() tree.Behavior { return &asking{QuestionOptions: o, prompts: prompts} }, routes...)
	return marked(node.With(contentKey{}, o.Prompts), err)
}

// progress is what a running question stores.
type progress struct {
	// Routes are the paths of those that have started. All but the last wait for a detour.
	Routes   []string `json:"routes,omitempty"`
	Misses   int      `json:"misses,omitempty"`
	Proposed *pick    `json:"proposed,omitempty"` // a change of mind, while OnChange runs
}

type asking struct {
	QuestionOptions
	prompts []template.Template
	c       *conversation
	place   *tree.Place

	progress
	picked *pick // for the next tick to start
	listening
}

func (a *asking) Tick(place *tree.Place) (status tree.Status, err error) {
	if place.Status() != tree.Running {
		if err := a.start(place); err != nil {
			return tree.Idle, err
		}
	}
	if len(a.Routes) == 0 && a.picked == nil && a.c.resuming == nil {
		status, err = a.listen()
	}
	if a.picked != nil {
		a.take(*a.picked)
		a.picked = nil
	}
	if len(a.Routes) > 0 {
		status, err = a.follow()
	}
	if status = cmp.Or(status, tree.Running); status != tree.Running || err != nil {
		a.Halt(place)
	}
	return status, err
}

func (a *asking) start(place *tree.Place) (err error) {
	if a.c, err = of(place); err != nil {
		return err
	}
	a.place, a.c.questions[place], a.progress, a.picked, a.stage = place, a, progress{}, nil, toAsk
	if s := a.c.resuming; s != nil {
		if saved, ok := s.Questions[place.Path()]; ok {
			delete(s.Questions, place.Path())
			gone := func(path string) bool { return a.child(path) == nil }
			if !slices.ContainsFunc(saved.Routes, gone) && (saved.Proposed == nil || !gone(saved.Proposed.Route)) {
				a.progress = saved
			}
			return nil
		}
	}
	a.dropOwnSpare()
	if !a.AlwaysAsk {
		if p, ok := a.answered(); ok {
			a.picked = &p
		}
	}
	return nil
}

func (a *asking) Halt(place *tree.Place) {
	if a.job.Cancel(); a.c.arrived.taker == a {
		a.c.arrived.taker = nil
	}
	for len(a.Routes) > 0 {
		a.pop(false)
	}
	delete(a.c.questions, place)
}

func (a *asking) child(path string) *tree.Place {
	for _, child := range a.place.Children() {
		if child.Path() == path {
			return child
		}
	}
	return nil
}

// take starts a route or, if it is running, changes its values.
func (a *asking) take(p pick) {
	if slices.Contains(a.Routes, p.Route) {
		a.change(p)
	} else {
		a.enter(p)
	}
}

// enter starts a route, on top of any that is running.
func (a *asking) enter(p pick) {
	a.Routes = append(a.Routes, p.Route)
	a.c.Contexts[p.Route] = fields{}
	maps.Copy(a.c.Contexts[p.Route], p.Fields)
}

// pop ends the last route, and may hand its fields to the context above.
func (a *asking) pop(keep bool) {
	path := a.Routes[len(a.Routes)-1]
	a.Routes = slices.Clone(a.Routes[:len(a.Routes)-1])
	a.child(path).Halt()
	if keep {
		delete(a.c.Contexts[path], "intent")
		maps.Copy(a.c.context(a.place), a.c.Contexts[path])
	}
	delete(a.c.Contexts, path)
}

// follow ticks the last route.
func (a *asking) follow() (tree.Status, error) {
	last := len(a.Routes) - 1
	if a.c.resuming != nil { // those that wait must be running too
		for _, path := range a.Routes[:last] {
			if _, err := a.child(path).Tick(); err != nil {
				return tree.Idle, err
			}
		}
	}
	child := a.child(a.Routes[last])
	status, err := child.Tick()
	if status == tree.Running || err != nil {
		return status, err
	}
	r := routeOf(child.Node())
	a.pop(!a.Forget && r.kind != byChange)
	a.place.Wake()
	switch {
	case r.kind == byChange:
		if status == tree.Success && a.Proposed != nil {
			a.restart(*a.Proposed)
		}
		a.Proposed = nil
	case status == tree.Failure, last == 0 && !r.Again && !a.Loop:
		return status, nil
	case last == 0 && a.Loop && r.kind != byHelper && r.kind != bySilence:
		a.Misses = 0
		a.dropOwnSpare()
	}
	return tree.Running, nil
}
