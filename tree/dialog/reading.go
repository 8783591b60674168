package dialog

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
)

// The limits on reading values. Past either, an entity finds nothing, since the part that
// was left out might take back the rest.
const (
	maxReadBytes = 8 << 10
	maxMentions  = 16 // of one entity
)

// A reading is a message, with what it says of the values of a conversation's entities.
type reading struct {
	text     string
	normal   string               // the text in the normal form that mentions count their bytes in
	mentions map[string][]mention // by the kind of entity
	topics   []meaning.Topic
	plain    bool // it says nothing but values
}

// read finds the values in a message.
func read(text string, entities []Entity) *reading {
	r := &reading{text: text, mentions: map[string][]mention{}}
	if len(text) > maxReadBytes || len(entities) == 0 {
		return r
	}
	text = norm.NFC.String(text)
	r.normal = text

	var shared []mention
	var patterns []Entity
	seen := map[string]bool{}
	for _, e := range entities {
		r.topics = append(r.topics, e.topic)
		if seen[e.kind] {
			continue
		}
		seen[e.kind] = true
		if e.form == asPattern {
			patterns = append(patterns, e)
		} else {
			shared = append(shared, mentionsIn(text, e)...)
		}
	}
	r.plain = r.add(text, shared, nil).IsPlain()
	// A pattern may match every word, so each is kept from changing how the rest are read.
	for _, e := range patterns {
		own := mentionsIn(text, e)
		if len(own) > 0 && r.add(text, own, shared).IsPlain() {
			r.plain = r.plain || !slices.ContainsFunc(own, func(m mention) bool { return !m.Numeric && !m.distinctive })
		}
	}
	return r
}

func mentionsIn(text string, e Entity) []mention {
	all := e.find(text)
	if len(all) > maxMentions {
		return nil
	}
	for i := range all {
		all[i].Kind = e.kind
	}
	return all
}

// add reads some mentions, in the company of others, and keeps them.
func (r *reading) add(text string, own, company []mention) *meaning.Message {
	var all []meaning.Mention
	for _, m := range slices.Concat(own, company) {
		all = append(all, m.Mention)
	}
	message := meaning.Read(text, all, r.topics)
	for i, m := range own {
		m.Mention = message.Mentions[i]
		r.mentions[m.Kind] = append(r.mentions[m.Kind], m)
	}
	return message
}

// stances are those that a route takes for an answer.
type stances []meaning.Stance

var meant = stances{meaning.Meant}

// about returns the mentions that are of an entity's topic, whatever is said of them.
func (r *reading) about(e Entity) []mention {
	var all []mention
	for _, m := range r.mentions[e.kind] {
		m.Entity = e.name
		m.fit = e.topic.Fit(m.Mention, r.topics)
		if m.fit != meaning.Foreign {
			all = append(all, m)
		}
	}
	return all
}

// candidates returns the values that the person may mean for an entity. Each is Meant or Doubted.
func (r *reading) candidates(e Entity, accepted stances) []mention {
	var all []mention
	mentions := r.about(e)
	for _, m := range mentions {
		isAccepted := slices.Contains(accepted, m.Stance) || e.topic.Invites(m.Mention)
		isOutOfBounds := e.form == asNumber && m.Value != nil && !e.allows(m.Value)
		if !isAccepted && m.Stance != meaning.Doubted || isOutOfBounds {
			continue
		}
		isContradicted := slices.ContainsFunc(mentions, func(other mention) bool {
			return other.Value == m.Value && other.Stance == meaning.Negated && !slices.Contains(accepted, other.Stance)
		})
		m.Stance = meaning.Doubted
		if isAccepted && !isContradicted && m.Value != nil {
			m.Stance = meaning.Meant
		}
		all = append(all, m)
	}
	// "2 pizzas" leaves no doubt that "30 minutes" is of something else. A bare "30" would.
	if slices.ContainsFunc(all, func(m mention) bool { return m.fit >= meaning.Prompted }) {
		all = slices.DeleteFunc(all, func(m mention) bool { return m.fit == meaning.Possible })
	}
	return all
}

// single returns the one value that some candidates agree on.
func single(candidates []mention) (mention, bool) {
	if len(candidates) == 0 {
		return mention{}, false
	}
	first := candidates[0]
	differs := func(m mention) bool { return m.Stance != meaning.Meant || m.Value != first.Value || m.Adds }
	return first, first.Stance == meaning.Meant && !slices.ContainsFunc(candidates[1:], differs)
}

// assign gives each of a route's entities its value. It leaves out those that have no
// candidate, and is unsure if any has several readings.
func assign(entities []Entity, candidatesOf func(Entity) []mention) (used []mention, unsure bool) {
	candidates := make([][]mention, len(entities))
	for i, e := range entities {
		candidates[i] = candidatesOf(e)
	}
	candidates = withoutClaimed(entities, candidates)

	for i := range entities {
		free := slices.DeleteFunc(candidates[i], func(m mention) bool { return slices.ContainsFunc(used, m.overlaps) })
		if len(free) == 0 {
			continue
		}
		// Entities that could take the same words take them in order, as width and height do in "3 by 4".
		sharers := 1
		for _, later := range candidates[i+1:] {
			if slices.ContainsFunc(later, free[0].overlaps) {
				sharers++
			}
		}
		m, sure := single(free)
		if sharers > 1 {
			sure = len(free) == sharers && m.Stance == meaning.Meant
		}
		if !sure {
			return nil, true
		}
		used = append(used, m)
	}
	return used, false
}

// withoutClaimed takes from each entity the words that another has a better claim to: by
// its name, as children has to the 2 of "2 children", or by listing them.
func withoutClaimed(entities []Entity, candidates [][]mention) [][]mention {
	claim := func(entity int, m mention) int {
		switch {
		case m.fit == meaning.Named:
			return 2
		case entities[entity].form == asOneOf:
			return 1
		}
		return 0
	}
	kept := make([][]mention, len(entities))
	for i := range entities {
		for _, m := range candidates[i] {
			lost := false
			for j := range entities {
				beats := func(rival mention) bool { return rival.overlaps(m) && claim(j, rival) > claim(i, m) }
				lost = lost || slices.ContainsFunc(candidates[j], beats)
			}
			if !lost {
				kept[i] = append(kept[i], m)
			}
		}
		isNamed := func(m mention) bool { return m.fit == meaning.Named }
		hasTwin := slices.ContainsFunc(entities, func(e Entity) bool { return e.kind == entities[i].kind && e.name != entities[i].name })
		if hasTwin && slices.ContainsFunc(kept[i], isNamed) {
			kept[i] = slices.DeleteFunc(kept[i], func(m mention) bool { return !isNamed(m) })
		}
	}
	return kept
}
