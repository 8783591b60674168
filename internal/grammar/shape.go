package grammar

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// A Shape is the values of a schema that may be written: those of any of its fields.
type Shape struct {
	words   []string // sorted
	texts   []*text
	numbers []*number
	lists   []*list
	objects []*object

	source   *set
	listed   []literal // the words, in the schema's order
	readings int       // bounds the alternatives that one text can be in the middle of
}

// A list is an array, or an object whose keys the model chooses.
type list struct {
	span
	items  []*Shape // the last is also for all after it
	key    *Shape   // nil for an array
	unique bool
}

func (l *list) item(index int) *Shape { return l.items[min(index, len(l.items)-1)] }

type object struct{ properties []property }

type property struct {
	name     string
	key      string // as written, with its colon
	value    *Shape
	required bool
}

func (s *Shape) isEmpty() bool {
	return len(s.words)+len(s.texts)+len(s.numbers)+len(s.lists)+len(s.objects) == 0
}

// A shaping is a set to be written. Among unique items, a value must have only one spelling, but for the zeros that end a fraction.
type shaping struct {
	set       *set
	canonical bool
}

// shape leaves out each way to write a value that could not be finished.
func (c *compiler) shape(values *set, canonical bool) *Shape {
	if s, known := c.shapes[shaping{values, canonical}]; known {
		return s
	}
	s := &Shape{source: values}
	c.shapes[shaping{values, canonical}] = s // anything holds itself
	c.emptyAt = ""
	parts := values.parts
	if slices.ContainsFunc(parts, func(p *part) bool { return p.preference != unlikely }) {
		parts = slices.DeleteFunc(slices.Clone(parts), func(p *part) bool { return p.preference == unlikely })
	}
	for _, p := range parts {
		left := setOf(p)
		for _, other := range p.except {
			left = c.subtract(left, other)
		}
		for _, p := range left.parts {
			if c.spend(p.cost() + len(p.listed)) {
				c.addPart(s, p, canonical)
			}
		}
	}
	slices.Sort(s.words)
	s.words = slices.Compact(s.words)
	s.countReadings()
	if s.isEmpty() {
		c.emptyAt = cmp.Or(c.emptyAt, values.path)
	} else {
		c.emptyAt = ""
	}
	return s
}

func (c *compiler) addPart(s *Shape, p *part, canonical bool) {
	switch {
	case p.kind == listedKind:
		s.listed = append(s.listed, p.listed...)
		for _, value := range p.listed {
			s.words = append(s.words, value.text)
		}
	case p.kind == stringKind:
		s.texts = appendAny(s.texts, c.text(p))
	case p.kind == numberKind:
		c.spend(4 * numberSteps)
		s.numbers = appendAny(s.numbers, newNumber(p.bounds, !canonical))
	case p.kind == arrayKind:
		s.lists = appendAny(s.lists, c.array(p, canonical))
	case len(p.names) == 0:
		s.lists = append(s.lists, c.freeObject(p, canonical))
	default:
		s.objects = appendAny(s.objects, c.object(p, canonical))
	}
}

func appendAny[T any](all []*T, next *T) []*T {
	if next == nil {
		return all
	}
	return append(all, next)
}

func (c *compiler) array(p *part, canonical bool) *list {
	l := &list{span: p.length, unique: p.unique}
	for i := 0; i <= len(p.prefix) && i < l.most; i++ {
		item := c.shape(p.item(i), canonical || p.unique)
		if item.isEmpty() {
			l.most = i
			break
		}
		// An item that must be there needs a value left, whichever those before it took.
		needed := min(i+1, l.least)
		if i == len(p.prefix) {
			needed = l.least
		}
		if p.unique && i < l.least && !c.hasValues(item, needed) {
			return nil
		}
		l.items = append(l.items, item)
	}
	if l.isEmpty() {
		return nil
	}
	return l
}

var anyString = setOf(anything.parts[stringKind])

func (c *compiler) freeObject(p *part, canonical bool) *list {
	l := &list{span: anyLength, items: []*Shape{c.shape(p.rest, canonical)}, key: c.shape(c.intersect(anyString, p.keys), false)}
	if canonical { // more keys would have more orders
		l.most = 1
	}
	if l.key.isEmpty() || l.item(0).isEmpty() {
		l.most = 0
	}
	return l
}

func (c *compiler) object(p *part, canonical bool) *object {
	names := p.names
	if canonical {
		names = slices.Sorted(maps.Keys(p.members))
	}
	o := &object{}
	for _, name := range names {
		value := c.shape(p.members[name], canonical)
		if key := literalOf(name); !value.isEmpty() && c.holds(p.keys, key) {
			o.properties = append(o.properties, property{name, key.text + ": ", value, p.required[name]})
		} else if p.required[name] {
			c.emptyAt = cmp.Or(c.emptyAt, "of the required property "+strconv.Quote(name))
			return nil
		}
	}
	return o
}

func (s *Shape) countReadings() {
	arrays, objects := 0, 0
	for _, l := range s.lists {
		most := 1
		for _, item := range l.items {
			most = max(most, item.readings)
		}
		if l.key == nil {
			arrays += most
		} else {
			objects += max(most, l.key.readings)
		}
	}
	for _, o := range s.objects {
		most := 1
		for _, p := range o.properties {
			most = max(most, p.value.readings)
		}
		objects += most
	}
	s.readings = min(max(arrays, objects, len(s.texts), len(s.numbers), 1), 1<<30)
}
