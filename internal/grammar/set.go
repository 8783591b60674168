package grammar

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
)

// A set is exactly the values that a schema allows: those of any of its parts. It never changes.
type set struct {
	parts             []*part
	path, description string // of its schema
}

type kind int

const (
	listedKind kind = iota
	stringKind
	numberKind
	arrayKind
	objectKind
)

// A part is some listed values, or the values of one type that meet all its constraints.
type part struct {
	kind   kind
	listed []literal
	has    map[string]bool // the texts of listed

	length   span // of a string or an array
	patterns []pattern
	formats  []string
	bounds   bounds

	prefix []*set // an array's first items
	rest   *set   // its other items, or the members of an object that are not named
	unique bool

	names    []string // in the schema's order
	members  map[string]*set
	required map[string]bool
	keys     *set

	except     []*set // a value is in none of these
	preference preference
}

// A preference says whether a part is worth writing. {"properties": {...}} allows any
// string too, and nobody means it to.
type preference int

const (
	allowed preference = iota
	unlikely
	named // by "type"
)

type span struct{ least, most int }

var anyLength = span{0, math.MaxInt}

func (a span) intersect(b span) span { return span{max(a.least, b.least), min(a.most, b.most)} }

func (a span) holds(n int) bool { return a.least <= n && n <= a.most }

func (a span) isEmpty() bool { return a.least > a.most }

var (
	nothing  = &set{}
	anything = func() *set {
		s := &set{path: "#"}
		s.parts = []*part{listOf(true, false, nil)}
		for _, k := range []kind{stringKind, numberKind, arrayKind, objectKind} {
			s.parts = append(s.parts, &part{kind: k, length: anyLength, rest: s, keys: s})
		}
		return s
	}()
)

// anyOfKind returns a new part with no constraints.
func anyOfKind(k kind) *part { return new(*anything.parts[k]) }

func setOf(parts ...*part) *set { return &set{parts: parts} }

func listOf(values ...any) *part {
	p := &part{has: map[string]bool{}}
	for _, value := range values {
		p.list(literalOf(value))
	}
	return p
}

func (p *part) list(value literal) {
	if !p.has[value.text] {
		p.has[value.text] = true
		p.listed = append(p.listed, value)
	}
}

// filter returns the parts that hold those of the listed values that pass a test.
func (p *part) filter(keep func(literal) bool) []*part {
	kept := listOf()
	kept.except = p.except
	kept.preference = p.preference
	for _, value := range p.listed {
		if keep(value) {
			kept.list(value)
		}
	}
	switch len(kept.listed) {
	case 0:
		return nil
	case len(p.listed):
		return []*part{p}
	}
	return []*part{kept}
}

func (p *part) item(index int) *set {
	if index < len(p.prefix) {
		return p.prefix[index]
	}
	return p.rest
}

func (p *part) member(name string) *set {
	if value, isNamed := p.members[name]; isNamed {
		return value
	}
	return p.rest
}

// withMember returns a copy of an object's part.
func (p *part) withMember(name string, value *set, required bool) *part {
	changed := *p
	if p.members[name] == nil {
		changed.names = append(slices.Clip(p.names), name)
	}
	changed.members = map[string]*set{}
	changed.required = map[string]bool{}
	maps.Copy(changed.members, p.members)
	maps.Copy(changed.required, p.required)
	changed.members[name] = value
	changed.required[name] = required
	return &changed
}

// holds reports whether a value is in a set. As JSON Schema has it, a format rules out none.
func (c *compiler) holds(s *set, value literal) bool {
	return s == anything || slices.ContainsFunc(s.parts, func(p *part) bool { return c.partHolds(p, value) })
}

func (c *compiler) partHolds(p *part, value literal) bool {
	if !c.spend(1) || !c.meetsConstraints(p, value) {
		return false
	}
	return !slices.ContainsFunc(p.except, func(s *set) bool { return c.holds(s, value) })
}

func (c *compiler) meetsConstraints(p *part, value literal) bool {
	if p.kind == listedKind {
		return p.has[value.text]
	}
	switch data := value.data.(type) {
	case string:
		fails := func(each pattern) bool { return !c.spend(each.cost(data)) || !each.matches(data) }
		return p.kind == stringKind && p.length.holds(utf8.RuneCountInString(data)) && !slices.ContainsFunc(p.patterns, fails)
	case json.Number:
		return p.kind == numberKind && c.spend(numberSteps) && p.bounds.hold(exactly(data))
	case []literal:
		return p.kind == arrayKind && c.holdsItems(p, data)
	case map[string]literal:
		return p.kind == objectKind && c.holdsMembers(p, data)
	}
	return false
}

func (c *compiler) holdsItems(p *part, items []literal) bool {
	seen := map[string]bool{}
	for i, item := range items {
		if !c.spend(1) || !c.holds(p.item(i), item) || p.unique && seen[item.text] {
			return false
		}
		seen[item.text] = true
	}
	return p.length.holds(len(items))
}

func (c *compiler) holdsMembers(p *part, members map[string]literal) bool {
	c.spend(len(members) + len(p.names))
	for name, member := range members {
		if !c.holds(p.member(name), member) || !c.holds(p.keys, literalOf(name)) {
			return false
		}
	}
	return !slices.ContainsFunc(p.names, func(name string) bool { return p.required[name] && members[name].text == "" })
}
