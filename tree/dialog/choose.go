package dialog

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
)

// A pick is a route, and the fields that it starts with.
type pick struct {
	Route  string `json:"route"` // its path
	Fields fields `json:"fields,omitempty"`

	taker   *asking // the route's question; nil if no route takes the message
	used    []mention
	score   float64
	yesOrNo bool // the route takes no more than agreement or refusal
}

// What each part of a match adds to a route's score. The more surely it shows what is
// meant, the more it adds. A bare yes or no loses to a value, as in "no, 16".
const (
	intentScore  = 2
	oneOfScore   = 2
	valueScore   = 1
	yesOrNoScore = 0.75
)

// choose returns the route that takes a message.
func (a *asking) choose(r *reading, intent string) pick {
	answer := a.bestMatch(r, intent)
	if answer.preempts() {
		return answer
	}
	change, verdict := a.changeOfMind(r, intent, answer)
	switch {
	case verdict == changed:
		return change
	case verdict == unclear, a.correctsLastAnswer(answer):
		return a.helper()
	case answer.taker != nil:
		return answer
	case a.first(byDefault) != "":
		return pick{Route: a.first(byDefault), taker: a}
	}
	return a.helper()
}

// bestMatch returns the route with the best score, of this question or, as a detour, of
// one above. A score is halved for each level up, unless its route pre-empts. The nearest wins a tie.
func (a *asking) bestMatch(r *reading, intent string) pick {
	var best pick
	tied := false
	weight := 1.0
	isStop := a.preemptsFor(r, intent)
	for _, level := range a.levels() {
		for _, child := range level.place.Children() {
			isDetour := level != a
			isOut := slices.Contains(level.Routes, child.Path()) || isDetour && routeOf(child.Node()).Intent.Name == ""
			isOverruled := isStop && routeOf(child.Node()).Intent.Name == "" // "stop going to the lab"
			if (isOut || isOverruled) && !isPreempting(child) {
				continue
			}
			p, ok := level.match(child, intent, r)
			if !isPreempting(child) {
				p.score *= weight
			}
			switch {
			case !ok, p.score < best.score:
			case p.score > best.score, p.taker == best.taker && covers(p, best):
				best, tied = p, false
			case p.taker == best.taker && !sharesWords(p, best):
				tied = true // "the kitchen and the garage", where each has a route
			}
		}
		weight /= 2
	}
	if tied {
		return pick{}
	}
	return best
}

// preemptsFor reports whether a pre-empting route takes a message for its intent.
func (a *asking) preemptsFor(r *reading, intent string) bool {
	for _, level := range a.levels() {
		for _, child := range level.place.Children() {
			if !isPreempting(child) || routeOf(child.Node()).Intent.Name == "" {
				continue
			}
			if _, matches := level.match(child, intent, r); matches {
				return true
			}
		}
	}
	return false
}

// sharesWords reports whether two routes read the same part of a message.
func sharesWords(p, q pick) bool {
	if len(p.used) == 0 && len(q.used) == 0 {
		return true
	}
	return slices.ContainsFunc(p.used, func(m mention) bool { return slices.ContainsFunc(q.used, m.overlaps) })
}

// covers reports whether one route reads what another does and more, as "New York" does of "York".
func covers(p, q pick) bool {
	length := func(used []mention) (bytes int) {
		for _, m := range used {
			bytes += m.End - m.Start
		}
		return bytes
	}
	return sharesWords(p, q) && length(p.used) > length(q.used)
}

// match reports whether a message has a route's intent and a value for each of its entities.
func (a *asking) match(child *tree.Place, intent string, r *reading) (pick, bool) {
	route := routeOf(child.Node())
	if route.kind != byMatch || route.Intent.Name != "" && route.Intent.Name != intent {
		return pick{}, false
	}
	entities := routeEntities(a.place.Node(), child.Node())
	used, _ := assign(entities, func(e Entity) []mention { return r.candidates(e, a.stancesFor(route, e)) })
	if len(used) < len(entities) {
		return pick{}, false
	}
	return a.pickOf(child, used), true
}

// pickOf scores a route that has matched.
func (a *asking) pickOf(child *tree.Place, used []mention) pick {
	route := routeOf(child.Node())
	p := pick{Route: child.Path(), Fields: fields{}, taker: a, used: used, yesOrNo: true}
	if intent := route.Intent; intent.Name != "" {
		p.Fields["intent"] = intent.Name
		p.score = intentScore
		p.yesOrNo = meaning.IsYesOrNo(intent.Name) || slices.ContainsFunc(intent.Examples, meaning.IsYesOrNo)
	}
	for _, m := range used {
		p.Fields[m.Entity] = m.Value
		text, _ := m.Value.(string)
		p.yesOrNo = p.yesOrNo && (m.Interjection || meaning.IsYesOrNo(text))
	}
	for _, e := range route.Entities {
		if e.form == asOneOf {
			p.score += oneOfScore
		} else {
			p.score += valueScore
		}
	}
	if p.yesOrNo {
		p.score = yesOrNoScore
	}
	return p
}

// stancesFor returns the stances in which a route takes a value of one of its entities.
func (a *asking) stancesFor(route *route, e Entity) stances {
	accepted := slices.Clone(meant)
	if route.Intent.Name != "" { // "what is the weather in Paris?", "the kitchen is on fire"
		accepted = append(accepted, meaning.Asked, meaning.Remarked)
	}

	ownWords := slices.Concat(promptsOf(a.place.Node()), route.Intent.Examples, []string{route.Intent.Name, e.name})
	for _, sibling := range route.Entities {
		if sibling.form == asOneOf && sibling.name != e.name { // "cancel 5"
			ownWords = append(ownWords, sibling.kind)
		}
	}
	if slices.ContainsFunc(ownWords, meaning.Excludes) {
		accepted = append(accepted, meaning.Excluded)
	}

	// An intent with the example "don't go to the lab" is about what is negated.
	negatesValue := func(example string) bool {
		mentions := read(example, []Entity{e}).mentions[e.kind]
		return len(mentions) == 1 && mentions[0].Stance == meaning.Negated
	}
	if slices.ContainsFunc(route.Intent.Examples, negatesValue) {
		accepted = append(accepted, meaning.Negated)
	}
	return accepted
}

// isBareAnswer reports whether a message needs no model: it is just the values of a route,
// such as "22", or just a correction, such as "no, I'm 16".
func (a *asking) isBareAnswer(r *reading) bool {
	p := a.choose(r, "")
	if len(p.used) == 0 {
		return false
	}
	if r.plain && slices.ContainsFunc(p.used, func(m mention) bool { return m.Corrects }) {
		return true
	}
	rest := []byte(r.normal)
	for _, m := range p.used {
		clear(rest[m.Start:m.End])
	}
	return !strings.ContainsFunc(string(rest), unicode.IsLetter)
}

// helper returns the nearest Helper that is not running, if there is one.
func (a *asking) helper() pick {
	for _, level := range a.levels() {
		path := level.first(byHelper)
		if path != "" && !slices.Contains(level.Routes, path) {
			return pick{Route: path, taker: level}
		}
	}
	return pick{}
}

// first returns the path of the question's first route of a kind, or "".
func (a *asking) first(kind routeKind) string {
	for _, child := range a.place.Children() {
		if routeOf(child.Node()).kind == kind {
			return child.Path()
		}
	}
	return ""
}

// levels returns the questions that a message to this one may be for, the nearest first.
func (a *asking) levels() (all []*asking) {
	for place := a.place; place != nil; place = place.Parent() {
		if question := a.c.questions[place]; question != nil {
			all = append(all, question)
		}
	}
	return all
}

// intentsAt returns those of a question and of the questions around it. An example of two is the nearer one's.
func intentsAt(place *tree.Place) (all []Intent) {
	for ; place != nil; place = place.Parent() {
		if !isQuestion(place) {
			continue
		}
		nearer := map[string]bool{}
		for _, intent := range all {
			for _, example := range intent.Examples {
				nearer[fold(example)] = true
			}
		}
		for _, child := range place.Children() {
			if r := routeOf(child.Node()); r != nil {
				intent := r.Intent
				intent.Examples = slices.DeleteFunc(slices.Clone(intent.Examples), func(example string) bool { return nearer[fold(example)] })
				all = withIntent(all, intent)
			}
		}
	}
	return all
}

// withIntent pools the examples of one name.
func withIntent(all []Intent, intent Intent) []Intent {
	if at := slices.IndexFunc(all, func(i Intent) bool { return i.Name == intent.Name }); at >= 0 {
		all[at].Examples = slices.Concat(all[at].Examples, intent.Examples)
	} else if intent.Name != "" {
		all = append(all, intent)
	}
	return all
}
