package dialog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sapwood/sapwood/tree"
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

var (
	questionPrompts   = listPort("prompts", "Templates, with | between them. With none it only waits.").Default("")
	questionRetries   = tree.Constant[int]("retries", "How often to ask again; 0 is the default, and -1 is never.").Default("0")
	questionStays     = switchPort("stay_on_last", "Whether to repeat the last prompt, and not cycle.")
	questionLoops     = switchPort("loop", "Whether to ask again after every route.")
	questionAlwaysAsk = switchPort("always_ask", "Whether to ask even if an earlier message held the answer.")
	questionForgets   = switchPort("forget", "Whether a route's fields end with it.")

	questionModel = inner.Declare(tree.ControlNode, "Question", "Asks, waits for a message, and runs the route that takes it.", buildQuestion,
		questionPrompts, questionStays, questionRetries, questionLoops, questionAlwaysAsk, questionForgets)
)

// Question returns a control that asks, waits for a message, and gives the status
// of the route that takes it. Its children are routes: [On], [Otherwise], [Helper],
// [OnSilence], [OnChange] and [OnUnsure].
//
// The routes of the questions above compete too. One whose intent matches runs as a
// detour, and if it succeeds this question is asked again; if it fails, so does its
// own question. A new value for a route above is a change of mind, and starts that
// route again.
func Question(name string, options *QuestionOptions, routes ...tree.Node) tree.Node {
	o := *cmp.Or(options, &QuestionOptions{})
	return questionModel.New(name, routes, questionPrompts.Is(o.Prompts), questionStays.Is(o.StayOnLast), questionRetries.Is(o.Retries),
		questionLoops.Is(o.Loop), questionAlwaysAsk.Is(o.AlwaysAsk), questionForgets.Is(o.Forget))
}

func buildQuestion(e *tree.Element) tree.Node {
	var intents []Intent
	kinds := map[routeKind]int{}
	for _, node := range e.Children {
		r := routeOf(node)
		if r == nil {
			e.Check(fmt.Errorf("%s is not a route; put it inside On, Otherwise, Helper, OnSilence, OnChange or OnUnsure", node.Kind()))
			continue
		}
		kinds[r.kind]++
		if r.kind != byMatch && kinds[r.kind] == 2 {
			e.Check(fmt.Errorf("a question can have only one %s", node.Kind()))
		}
		intents = withIntent(intents, r.Intent)
	}
	if len(intents) > 0 {
		_, err := NewClassifier(nil, intents, 0)
		e.Check(err)
	}
	if len(e.Children) == 0 {
		e.Check(errors.New("a question needs at least one route"))
	}
	prompt := inTurns(e, questionPrompts.Value(e), questionStays.Value(e))
	node := e.Define(func() tree.Behavior { return &asking{settings: e, prompt: prompt} }).WarmUp(warmIntents)
	return node.With(contentKey{}, questionPrompts.Value(e)).With(authorKey{}, prompt)
}

// progress is what a running question stores.
type progress struct {
	// Routes are the paths of those that have started. All but the last wait for a detour.
	Routes   []string `json:"routes,omitempty"`
	Misses   int      `json:"misses,omitempty"`
	Proposed *pick    `json:"proposed,omitempty"` // a change of mind, while OnChange runs
}

type asking struct {
	settings *tree.Element
	prompt   author
	c        *conversation
	place    *tree.Place

	progress
	picked  *pick   // for the next tick to start
	doubter *asking // the question that the OnUnsure asks for
	listening
	overhearing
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
		a.takePicked()
	}
	if a.canBePreempted() && err == nil {
		err = a.overhear()
	}
	if a.picked != nil {
		a.takePicked()
	}
	if len(a.Routes) > 0 && err == nil {
		status, err = a.follow()
	}
	if a.canBePreempted() {
		a.checkNewest()
	} else {
		a.stopOverhearing()
	}
	status = cmp.Or(status, tree.Running)
	if status != tree.Running || err != nil {
		a.Halt(place)
	}
	return status, err
}

func (a *asking) start(place *tree.Place) (err error) {
	if a.c, err = of(place); err != nil {
		return err
	}
	a.place = place
	a.c.questions[place] = a
	a.progress = progress{}
	a.picked = nil
	a.asked = false
	a.proposed = nil
	a.harmless = map[string]bool{}
	a.passed = map[string]bool{}
	if a.classifier == nil {
		if a.classifier, err = a.c.classifierAt(place); err != nil {
			return err
		}
	}
	if saved, isSaved := a.c.saved.Questions[place.Path()]; isSaved && a.c.resuming != nil {
		delete(a.c.saved.Questions, place.Path())
		gone := func(path string) bool { return a.child(path) == nil }
		if !slices.ContainsFunc(saved.Routes, gone) && (saved.Proposed == nil || !gone(saved.Proposed.Route)) {
			a.progress = saved
		}
		return nil
	}
	a.dropOwnSpare()
	if !questionAlwaysAsk.Value(a.settings) {
		if p, ok := a.answered(); ok {
			a.picked = &p
		}
	}
	return nil
}

func (a *asking) Halt(place *tree.Place) {
	a.letGo()
	a.stopOverhearing()
	a.haltRoutes()
	delete(a.c.questions, place)
}

func (a *asking) haltRoutes() {
	for len(a.Routes) > 0 {
		a.pop(false)
	}
	a.Proposed = nil
}

func (a *asking) child(path string) *tree.Place {
	for _, child := range a.place.Children() {
		if child.Path() == path {
			return child
		}
	}
	return nil
}

// takePicked starts a route or, if it is running, changes its values.
func (a *asking) takePicked() {
	p := *a.picked
	a.picked = nil
	if isPreempting(a.child(p.Route)) {
		a.haltRoutes()
		a.proposed = nil
		a.asked = false
	}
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
	loops := questionLoops.Value(a.settings)
	a.pop(!questionForgets.Value(a.settings) && r.kind != byChange && r.kind != byDoubt)
	a.place.Wake()
	switch {
	case r.kind == byChange:
		if status == tree.Success && a.Proposed != nil {
			a.restart(*a.Proposed)
		}
		a.Proposed = nil
	case r.kind == byDoubt:
		if status == tree.Failure && a.doubter != nil {
			a.doubter.proposed = nil
			a.doubter.asked = false
		}
	case status == tree.Failure, last == 0 && !r.Again && !loops:
		return status, nil
	case last == 0 && loops && r.kind != byHelper && r.kind != bySilence:
		a.Misses = 0
		a.dropOwnSpare()
	}
	return tree.Running, nil
}
