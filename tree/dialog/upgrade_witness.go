package dialog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// This file works out, from what was said, what a node can have done before a save of
// version 1. That counted in local.said how often each path had spoken.

func isQuestion(place *tree.Place) bool { return place.Node().Kind() == "Question" }

// templatesOf returns what a Question or a Tell says.
func templatesOf(place *tree.Place) []string {
	if !isQuestion(place) && place.Node().Kind() != "Tell" {
		return nil
	}
	templates, _ := place.Node().Value(contentKey{}).([]string)
	return templates
}

var (
	placeholder = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	branches    = regexp.MustCompile(`(?s)\{%.*%\}`)
)

// patternOf matches whatever the templates can give.
func patternOf(templates []string) *regexp.Regexp {
	var choices []string
	for _, source := range templates {
		parts := placeholder.Split(branches.ReplaceAllString(spaced(source), "{{}}"), -1)
		for i, part := range parts {
			parts[i] = regexp.QuoteMeta(strings.TrimSpace(part))
		}
		choices = append(choices, strings.Join(parts, ".*"))
	}
	return regexp.MustCompile("^(?:" + strings.Join(choices, "|") + ")$")
}

// timesSaid is the count that was saved under a place's path.
func (w witness) timesSaid(place *tree.Place) int {
	count, _ := w.s.Locals[place.Path()]["said"].(int)
	return count
}

// spoke reports whether the node that spoke under a place's path can be the one there now.
func (w witness) spoke(place *tree.Place) bool {
	templates := templatesOf(place)
	if len(templates) == 0 || w.timesSaid(place) == 0 {
		return false
	}
	pattern := patternOf(templates)
	return pattern.MatchString("") || !w.complete || w.inTranscript(pattern)
}

func (w witness) inTranscript(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(w.said, func(m sapwood.Message) bool {
		return m.Role == sapwood.Assistant && pattern.MatchString(spaced(m.Content))
	})
}

func (w witness) fitsLocals(place *tree.Place) bool {
	return w.timesSaid(place) == 0 || w.spoke(place)
}

func (w witness) spokeLast(place *tree.Place) bool {
	templates := templatesOf(place)
	if len(templates) == 0 {
		return w.timesSaid(place) == 0
	}
	pattern := patternOf(templates)
	for _, m := range slices.Backward(w.said) {
		if m.Role == sapwood.Assistant {
			return pattern.MatchString(spaced(m.Content)) || pattern.MatchString("")
		}
	}
	return !w.complete || pattern.MatchString("")
}

// wasAsked is also true of a question that only waits, or that an earlier message answered.
func (w witness) wasAsked(question *tree.Place) bool {
	if w.timesSaid(question) > 0 {
		return w.spoke(question)
	}
	if len(templatesOf(question)) == 0 {
		return true
	}
	// One that an earlier message answered has filled a field that no other question asked for.
	for _, route := range question.Children() {
		names := entityNames(routeOf(route.Node()).Entities)
		if len(names) > 0 && w.hasFields(names) && !w.askedFor(names, question) {
			return true
		}
	}
	return false
}

func (w witness) hasFields(names []string) bool {
	for _, context := range w.s.Contexts {
		if !slices.ContainsFunc(names, func(name string) bool { return context[name] == nil }) {
			return true
		}
	}
	return false
}

// askedFor reports whether another question, which spoke, fills one of the fields.
func (w witness) askedFor(names []string, except *tree.Place) bool {
	for _, place := range w.c.places {
		r := routeOf(place.Node())
		if r == nil || place.Parent() == except || !w.spoke(place.Parent()) {
			continue
		}
		if slices.ContainsFunc(entityNames(r.Entities), func(name string) bool { return slices.Contains(names, name) }) {
			return true
		}
	}
	return false
}

// possible are the ways in which a node can have ended.
type possible struct{ success, failure bool }

func (p possible) any() bool { return p.success || p.failure }

func (p possible) same() possible { return p }

func (p possible) swapped() possible { return possible{success: p.failure, failure: p.success} }

func (p possible) allow(status tree.Status) bool {
	return status == tree.Success && p.success || status == tree.Failure && p.failure || status == tree.Skipped && p.any()
}

// outcomes returns how a node can have ended, given what was said.
func (w witness) outcomes(place *tree.Place) possible {
	either := possible{true, true}
	node := place.Node()
	children := place.Children()
	kind := node.Kind()
	guard := node.Port("_skipIf") + node.Port("_successIf") + node.Port("_failureIf") + node.Port("_while")
	switch {
	case guard != "", kind == "Precondition", kind == "Timeout", kind == "RunOnce":
		return either // its child need not have run
	case kind == "Tell":
		return possible{success: w.spoke(place)}
	case kind == "Question":
		return w.questionOutcomes(place)
	case kind == "Inverter":
		return w.outcomes(children[0]).swapped()
	case strings.Contains(kind, "Sequence"):
		return w.seriesOutcomes(children, possible.same)
	case strings.Contains(kind, "Fallback"):
		return w.seriesOutcomes(children, possible.swapped).swapped()
	case kind == "IfThenElse", kind == "WhileDoElse":
		return w.branchOutcomes(children)
	case len(children) == 0:
		return either
	case len(children) == 1 && (routeOf(node) != nil || kind == "SubTree"):
		return w.outcomes(children[0])
	}
	// Of any other control, one can only say that a child has ended.
	ended := slices.ContainsFunc(children, func(child *tree.Place) bool { return w.outcomes(child).any() })
	return possible{ended, ended}
}

func (w witness) seriesOutcomes(children []*tree.Place, asInSequence func(possible) possible) possible {
	whole := possible{success: true}
	for _, child := range children {
		p := asInSequence(w.outcomes(child))
		whole.failure = whole.failure || p.failure
		if !p.success {
			return possible{failure: whole.failure}
		}
	}
	return whole
}

func (w witness) branchOutcomes(children []*tree.Place) possible {
	if len(children) == 2 {
		return w.seriesOutcomes(children, possible.same)
	}
	if len(children) < 2 || !w.outcomes(children[0]).any() {
		return possible{}
	}
	return w.oneOf(children[1:])
}

func (w witness) questionOutcomes(question *tree.Place) possible {
	if !w.wasAsked(question) {
		return possible{}
	}
	final := slices.DeleteFunc(slices.Clone(question.Children()), func(route *tree.Place) bool {
		r := routeOf(route.Node())
		return r.Again || r.kind == byChange
	})
	p := w.oneOf(final)
	p.failure = p.failure || w.timesSaid(question) != 1 // it may have run out of retries
	return p
}

// oneOf is for alternatives, of which one ran. If some have spoken, it was among those.
func (w witness) oneOf(alternatives []*tree.Place) (whole possible) {
	var heard []*tree.Place
	for _, alternative := range alternatives {
		spoke := false
		walk(alternative, func(place *tree.Place) { spoke = spoke || w.timesSaid(place) > 0 })
		if spoke {
			heard = append(heard, alternative)
		}
	}
	if heard != nil {
		alternatives = heard
	}
	for _, alternative := range alternatives {
		p := w.outcomes(alternative)
		whole = possible{success: whole.success || p.success, failure: whole.failure || p.failure}
	}
	return whole
}
