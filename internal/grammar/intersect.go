package grammar

import (
	"cmp"
	"slices"
)

// intersect returns the values that are in both sets.
func (c *compiler) intersect(a, b *set) *set {
	if a == anything {
		return b
	}
	if b == anything {
		return a
	}
	both := &set{path: cmp.Or(a.path, b.path), description: cmp.Or(a.description, b.description)}
	for _, p := range a.parts {
		for _, q := range b.parts {
			if !c.spend(1) {
				return nothing
			}
			if common := c.intersectParts(p, q); common != nil {
				both.parts = append(both.parts, common)
			}
		}
	}
	return both
}

// intersectParts may return nil for parts with nothing in common.
func (c *compiler) intersectParts(p, q *part) *part {
	if p.kind != listedKind && q.kind == listedKind {
		p, q = q, p
	}
	if p.kind != listedKind && p.kind != q.kind {
		return nil
	}
	if p.kind == listedKind {
		kept := p.filter(func(value literal) bool { return c.partHolds(q, value) })
		if kept == nil {
			return nil
		}
		both := *kept[0]
		both.preference = max(p.preference, q.preference)
		return &both
	}
	both := &part{
		kind:       p.kind,
		length:     p.length.intersect(q.length),
		patterns:   slices.Concat(p.patterns, q.patterns),
		formats:    slices.Concat(p.formats, q.formats),
		bounds:     p.bounds.intersect(q.bounds),
		rest:       c.intersect(p.rest, q.rest),
		unique:     p.unique || q.unique,
		members:    map[string]*set{},
		required:   map[string]bool{},
		keys:       c.intersect(p.keys, q.keys),
		except:     slices.Concat(p.except, q.except),
		preference: max(p.preference, q.preference),
	}
	for i := range max(len(p.prefix), len(q.prefix)) {
		both.prefix = append(both.prefix, c.intersect(p.item(i), q.item(i)))
	}
	for _, name := range slices.Concat(p.names, q.names) {
		if both.members[name] == nil {
			both.names = append(both.names, name)
			both.members[name] = c.intersect(p.member(name), q.member(name))
			both.required[name] = p.required[name] || q.required[name]
		}
	}
	c.spend(both.cost())
	return both
}

// cost is the steps that it takes to make a part.
func (p *part) cost() int {
	const overhead = 16
	if p.bounds.step != nil { // common multiples grow, and exact arithmetic is quadratic
		words := len(p.bounds.step.Num().Bits())
		return overhead + numberSteps*words + len(p.except)/4
	}
	return overhead + 2*len(p.names) + len(p.prefix) + len(p.patterns) + len(p.formats) + len(p.except)/4
}

// excepting returns the values of a set that are in none of some others.
func (c *compiler) excepting(s *set, others []*set) *set {
	result := &set{path: s.path, description: s.description}
	for _, p := range s.parts {
		changed := *p
		changed.except = slices.Concat(p.except, others)
		if !c.spend(changed.cost()) {
			return nothing
		}
		result.parts = append(result.parts, &changed)
	}
	return result
}
