package dialog

import (
	"fmt"
	"slices"

	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
)

// keepSpare saves the values of a message that its route did not take, for the later
// questions that they are meant for. Whatever the message says of an entity, even "not first
// class", replaces what was saved for it.
func (c *conversation) keepSpare(r *reading, p pick) {
	for _, e := range c.entities {
		if slices.ContainsFunc(r.about(e), func(m mention) bool { return isFor(e, m) || !m.Numeric }) {
			c.Spare = slices.DeleteFunc(c.Spare, func(old mention) bool { return old.Entity == e.name })
		}
	}
	if p.score == 0 {
		return
	}

	// Words that are all of the message, or an example of its intent, have been taken.
	spent := []string{fold(r.text)}
	for _, example := range routeOf(p.taker.child(p.Route).Node()).Intent.Examples {
		spent = append(spent, fold(example))
	}
	tookNumber := slices.ContainsFunc(p.used, func(m mention) bool { return m.Numeric })
	for _, e := range c.entities {
		_, answered := p.Fields[e.name]
		free := slices.DeleteFunc(r.candidates(e, meant), func(m mention) bool { return slices.ContainsFunc(p.used, m.overlaps) })
		m, sure := single(free)
		m.BareCount = m.Numeric && m.Leads && m.Subject == nil && r.plain && !tookNumber
		if answered || !sure || !isFor(e, m) || c.hasRival(r, e, m) {
			continue
		}
		words := r.normal[m.Start:m.End]
		if !slices.Contains(spent, fold(words)) {
			span := fmt.Sprintf("%d:%s", m.Start, words)
			c.Spare = append(c.Spare, mention{
				Entity: e.name, Value: m.Value, Span: span, HeardBy: p.taker.place.Path(), About: m.Subject, BareCount: m.BareCount,
			})
		}
	}
}

// isFor reports whether a value shows by itself that it is for an entity that was not asked
// for. A number must say what it is of, or be a plain count. A yes or a no never shows it.
func isFor(e Entity, m mention) bool {
	text, _ := m.Value.(string)
	switch {
	case m.fit == meaning.Foreign, m.Interjection, meaning.IsYesOrNo(text):
		return false
	case m.Numeric && !m.distinctive:
		return m.fit >= meaning.Prompted || m.BareCount && e.topic.Counts()
	}
	return e.form == asOneOf || m.distinctive
}

// hasRival reports whether the same words would do as well for an entity of another name.
func (c *conversation) hasRival(r *reading, e Entity, m mention) bool {
	return slices.ContainsFunc(c.entities, func(other Entity) bool {
		claims := func(rival mention) bool {
			return rival.overlaps(m) && rival.fit >= m.fit && (m.BareCount || isFor(other, rival))
		}
		return other.name != e.name && slices.ContainsFunc(r.about(other), claims)
	})
}

// answered returns the route that spare values lead to, and uses them up.
func (a *asking) answered() (pick, bool) {
	var best pick
	for _, child := range a.place.Children() {
		route := routeOf(child.Node())
		if route.kind != byMatch || route.Intent.Name != "" {
			continue
		}
		entities := routeEntities(a.place.Node(), child.Node())
		used, _ := assign(entities, a.c.spareFor)
		p := a.pickOf(child, used)
		if len(used) == len(entities) && p.score > best.score {
			best = p
		}
	}
	a.c.Spare = slices.DeleteFunc(a.c.Spare, func(m mention) bool { return slices.ContainsFunc(best.used, m.overlaps) })
	return best, best.taker != nil
}

// spareFor returns the spare values of an entity. Another question may use its name for
// something else, so each is checked again.
func (c *conversation) spareFor(e Entity) []mention {
	var all []mention
	for _, m := range c.Spare {
		if m.Entity != e.name {
			continue
		}
		m.Numeric = e.form == asNumber
		m.Subject = m.About
		m.fit = e.topic.Fit(m.Mention, nil)
		m.distinctive = e.form == asPattern
		if e.allows(m.Value) && isFor(e, m) {
			all = append(all, m)
		}
	}
	return all
}

// dropOwnSpare forgets what was left over from the question's last answer.
func (a *asking) dropOwnSpare() {
	a.c.Spare = slices.DeleteFunc(a.c.Spare, func(m mention) bool { return m.HeardBy == a.place.Path() })
}
