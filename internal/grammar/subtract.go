package grammar

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
)

// subtract returns a set of which nothing that is written is in b. It is a itself if that
// is true of a. It may leave out more than it must, since a reply needs only to be valid.
//
// An object that names properties is written with no others. So {"lives": 9} is never
// an object that requires "barks", and the options of a tagged union lose nothing.
func (c *compiler) subtract(a, b *set) *set {
	if b == anything || a == b {
		return nothing
	}
	left := a.parts
	for _, q := range b.parts {
		var next []*part
		for _, p := range left {
			if !c.spend(1) {
				return nothing
			}
			next = append(next, c.subtractPart(p, q)...)
		}
		left = next
	}
	if slices.Equal(left, a.parts) {
		return a
	}
	return &set{parts: left, path: a.path, description: a.description}
}

// subtractPart returns a part for each way in which a value of p can fail to be in q.
func (c *compiler) subtractPart(p, q *part) (ways []*part) {
	switch {
	case p.kind == listedKind && len(p.listed) == 1 && !c.partHolds(q, p.listed[0]): // as most tags are
		return []*part{p}
	case p.kind == listedKind:
		return p.filter(func(value literal) bool { return !c.partHolds(q, value) })
	case q.kind == listedKind:
		return c.subtractListed(p, q)
	case p.kind != q.kind, p.length.intersect(q.length).isEmpty(), p.bounds.intersect(q.bounds).isEmpty():
		return []*part{p}
	case p.kind == objectKind:
		return c.subtractObject(p, q)
	}
	add := func(change func(*part)) {
		way := *p
		change(&way)
		if c.spend(way.cost()) && !way.length.isEmpty() && !way.bounds.isEmpty() {
			ways = append(ways, &way)
		}
	}
	for _, outside := range q.bounds.outside() {
		add(func(way *part) { way.bounds = p.bounds.intersect(outside) })
	}
	add(func(way *part) { way.length.most = q.length.least - 1 })
	if q.length.most < math.MaxInt {
		add(func(way *part) { way.length.least = q.length.most + 1 })
	}
	for _, each := range q.patterns {
		each.negated = !each.negated
		add(func(way *part) { way.patterns = append(slices.Clip(p.patterns), each) })
	}
	for i := 0; p.kind == arrayKind && i <= max(len(p.prefix), len(q.prefix)); i++ {
		other := c.subtract(p.item(i), q.item(i))
		if other == p.item(i) && i < p.length.least {
			return []*part{p}
		}
		if len(other.parts) > 0 {
			add(func(way *part) { way.requireItem(i, other) })
		}
	}
	return ways
}

func (p *part) requireItem(index int, value *set) {
	p.prefix = slices.Clone(p.prefix)
	for len(p.prefix) <= index {
		p.prefix = append(p.prefix, p.rest)
	}
	p.prefix[index] = value
	p.length.least = max(p.length.least, index+1)
}

func (c *compiler) subtractListed(p, q *part) []*part {
	left := setOf(p)
	for _, value := range q.listed {
		if !c.spend(1) || !c.meetsConstraints(p, value) {
			continue
		}
		like := anyOfKind(p.kind) // it holds the value, and as little else as is easy
		switch data := value.data.(type) {
		case string:
			whole, _ := c.compilePattern("^" + regexp.QuoteMeta(data) + "$")
			like.patterns = whole
		case json.Number:
			like.bounds = bounds{low: bound{value: exactly(data)}, high: bound{value: exactly(data)}}
		case []literal:
			like.length = span{len(data), len(data)}
		}
		left = c.subtract(left, setOf(like))
	}
	return left.parts
}

func (c *compiler) subtractObject(p, q *part) []*part {
	names := p.names
	if len(names) == 0 {
		names = q.names
	} else if slices.ContainsFunc(q.names, func(name string) bool { return q.required[name] && p.members[name] == nil }) {
		return []*part{p}
	}
	c.spend(len(p.names) + len(q.names))
	others := make([]*set, len(names))
	for i, name := range names {
		others[i] = c.subtract(p.member(name), q.member(name))
		differs := others[i] == p.member(name) || len(p.member(name).parts) == 0
		if differs && (p.required[name] || q.required[name]) && len(p.names) > 0 {
			return []*part{p}
		}
	}
	var ways []*part
	for i, name := range names {
		if q.required[name] && !p.required[name] && c.spend(p.cost()) {
			ways = append(ways, p.withMember(name, nothing, false))
		}
		if len(others[i].parts) > 0 && c.spend(p.cost()) {
			ways = append(ways, p.withMember(name, others[i], true))
		}
	}
	return ways
}
