package dialog

import (
	"maps"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
)

// A verdict says whether a message changes an earlier answer.
type verdict int

const (
	unchanged verdict = iota
	changed
	unclear // it may, so it is no answer either
)

// changeOfMind weighs a new value for a question above against the answer that the message
// would otherwise be. The nearest question that it may be for decides.
func (a *asking) changeOfMind(r *reading, intent string, answer pick) (pick, verdict) {
	for i, level := range a.levels()[1:] {
		route := level.answeredBy()
		if route == nil {
			continue
		}
		change, isNew := level.newValues(route, r, intent)
		verdict := unchanged
		if isNew {
			verdict = a.weigh(change, answer, r, intent, i == 0)
		} else if answer.yesOrNo && level.isDisputed(route, r) {
			verdict = unclear
		}
		if verdict != unchanged {
			return change, verdict
		}
	}
	return pick{}, unchanged
}

// answeredBy returns the route whose values may change now, or nil during a detour.
func (a *asking) answeredBy() *tree.Place {
	if len(a.Routes) == 0 {
		return nil
	}
	path := a.Routes[len(a.Routes)-1]
	if a.Proposed != nil && path == a.first(byChange) {
		path = a.Proposed.Route
	}
	route := a.child(path)
	if len(routeOf(route.Node()).Entities) == 0 {
		return nil
	}
	return route
}

// standing returns the values that the person gave a running route last.
func (a *asking) standing(route *tree.Place) fields {
	if a.Proposed != nil && a.Proposed.Route == route.Path() {
		return a.Proposed.Fields
	}
	return a.c.Contexts[route.Path()]
}

// newValues returns a running route with the values that a message gives it, and reports
// whether any is new. Those that the message leaves out stay as they are.
func (a *asking) newValues(route *tree.Place, r *reading, intent string) (pick, bool) {
	match := routeOf(route.Node())
	entities := routeEntities(a.place.Node(), route.Node())
	used, _ := assign(entities, func(e Entity) []mention {
		if match.Intent.Name == intent {
			return r.candidates(e, a.stancesFor(match, e))
		}
		return r.candidates(e, meant)
	})

	standing := a.standing(route)
	p := a.pickOf(route, used)
	for _, e := range entities {
		if _, given := p.Fields[e.name]; !given {
			p.Fields[e.name] = standing[e.name]
		}
	}
	return p, slices.ContainsFunc(used, func(m mention) bool { return standing[m.Entity] != m.Value })
}

// weigh decides between new values for a route above and an answer to this question.
func (a *asking) weigh(change, answer pick, r *reading, intent string, isParent bool) verdict {
	route := routeOf(change.taker.child(change.Route).Node())
	corrects := slices.ContainsFunc(change.used, func(m mention) bool { return m.Corrects })
	isWholeMatch := len(change.used) == len(route.Entities) && (route.Intent.Name == "" || route.Intent.Name == intent)
	isClear := (corrects || r.plain) && bestFit(change) >= meaning.Bare

	switch {
	case len(answer.used) > 0 && sharesWords(change, answer):
		// To "Which table?", "3" is a table, and "no, 3" the number that was given before.
		if corrects && a.Misses == 0 && bestFit(answer) <= bestFit(change) {
			return changed
		}
	case change.yesOrNo && !corrects && (answer.taker != nil || !isParent || !r.plain):
		// A yes or a no is for the question that was just asked.
	case answer.yesOrNo && isClear:
		return changed
	case answer.yesOrNo:
		return unclear
	case !isParent && !corrects:
	case isClear && r.plain:
		return changed
	case answer.taker == nil && (isWholeMatch || isClear):
		return changed
	case isWholeMatch && change.score/2 > answer.score:
		return changed
	}
	return unchanged
}

func bestFit(p pick) meaning.Fit {
	best := meaning.Foreign
	for _, m := range p.used {
		best = max(best, m.fit)
	}
	return best
}

// isDisputed reports whether a message casts doubt on a running route's values and gives no
// sure new ones: "no, I'm not 20", "no, 16 or 17", "no, 200".
func (a *asking) isDisputed(route *tree.Place, r *reading) bool {
	standing := a.standing(route)
	for _, child := range a.place.Children() {
		for _, e := range routeEntities(a.place.Node(), child.Node()) {
			for _, m := range r.about(e) {
				isStanding := child == route && standing[e.name] == m.Value
				isOffered := m.Stance == meaning.Meant || m.Stance == meaning.Doubted
				// While a change is being confirmed, "no, not 16" is a plain no.
				isDenied := m.Stance == meaning.Negated && a.Proposed == nil
				if !m.Interjection && (isStanding && isDenied || !isStanding && isOffered && (child == route || m.Corrects)) {
					return true
				}
			}
		}
	}
	return false
}

// A lastAnswer says what the last message gave a value to.
type lastAnswer struct {
	Question string `json:"question"` // its path
	Kind     string `json:"kind"`     // of its entity
}

// correctsLastAnswer reports whether a value is meant for the question before, which has
// ended: "2", "Which table?", "no wait, 3".
func (a *asking) correctsLastAnswer(answer pick) bool {
	last := a.c.LastAnswer
	if answer.taker != a || last.Question == a.place.Path() {
		return false
	}
	return slices.ContainsFunc(answer.used, func(m mention) bool { return m.Corrects && m.Kind == last.Kind && m.fit < meaning.Prompted })
}

// change gives a running route new values, once any OnChange has agreed.
func (a *asking) change(p pick) {
	if a.Proposed != nil { // the person has changed their mind again
		a.pop(false)
		a.Proposed = nil
	}
	before := a.c.Contexts[p.Route]
	confirm := a.first(byChange)
	switch {
	case !slices.ContainsFunc(p.used, func(m mention) bool { return before[m.Entity] != m.Value }):
		// They are back at the old answer.
	case confirm == "":
		a.restart(p)
	default:
		a.Proposed = &p
		proposal := pick{Route: confirm, Fields: maps.Clone(p.Fields)}
		proposal.Fields["before"] = map[string]any(maps.Clone(before))
		a.enter(proposal)
	}
}

// restart starts a route again, with new values.
func (a *asking) restart(p pick) {
	if slices.Contains(a.Routes, p.Route) {
		a.pop(false)
	}
	a.enter(p)
}
