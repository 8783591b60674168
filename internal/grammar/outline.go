package grammar

import (
	"cmp"
	"slices"
)

// These methods describe a shape to package toolcall. A nil shape allows anything, and says nothing.

// Description is the schema's own, or that of what it refers to.
func (s *Shape) Description() string {
	if s == nil {
		return ""
	}
	return s.source.description
}

func (s *Shape) isFree() bool { return s == nil || slices.Equal(s.source.parts, anything.parts) }

// AllowsNull reports whether the schema names null.
func (s *Shape) AllowsNull() bool { return !s.isFree() && slices.Contains(s.words, "null") }

// Listed returns the strings, numbers and booleans of an enum, a const or a boolean.
func (s *Shape) Listed() (values []any) {
	if s.isFree() {
		return nil
	}
	for _, value := range s.listed {
		if value.data != nil && value.text[0] != '[' && value.text[0] != '{' {
			values = append(values, value.data)
		}
	}
	return values
}

// HasFormat reports whether the schema gives a string one of some formats.
func (s *Shape) HasFormat(names ...string) bool {
	isWanted := func(name string) bool { return slices.Contains(names, name) }
	return s != nil && slices.ContainsFunc(s.texts, func(t *text) bool { return slices.ContainsFunc(t.formats, isWanted) })
}

// Item returns the shape of an array's item.
func (s *Shape) Item(index int) *Shape {
	if s == nil {
		return nil
	}
	all := &Shape{source: &set{}}
	for _, l := range s.lists {
		if l.key != nil || index >= l.most {
			continue
		}
		item := l.item(index)
		all.words = append(all.words, item.words...)
		all.listed = append(all.listed, item.listed...)
		all.texts = append(all.texts, item.texts...)
		all.lists = append(all.lists, item.lists...)
		all.objects = append(all.objects, item.objects...)
		all.source.parts = append(all.source.parts, item.source.parts...)
		all.source.description = cmp.Or(all.source.description, item.source.description)
	}
	return all
}

// A Property is a named member of an object.
type Property struct {
	Value    *Shape
	Required bool
}

// Objects returns the properties of each alternative that names any.
func (s *Shape) Objects() (all []map[string]Property) {
	if s == nil {
		return nil
	}
	for _, o := range s.objects {
		properties := map[string]Property{}
		for _, p := range o.properties {
			properties[p.name] = Property{p.value, p.required}
		}
		all = append(all, properties)
	}
	return all
}

// IsEmptyObject reports whether {} is the only object that is written.
func (s *Shape) IsEmptyObject() bool {
	takesKeys := func(l *list) bool { return l.key != nil && l.most > 0 }
	return len(s.objects) == 0 && !slices.ContainsFunc(s.lists, takesKeys) && s.Allows(map[string]any{})
}

// Allows reports whether a value, decoded with UseNumber, is valid, however it is written. Formats are not checked.
func (s *Shape) Allows(value any) bool {
	c := &compiler{}
	return c.holds(s.source, literalOf(value)) && c.err == nil
}
