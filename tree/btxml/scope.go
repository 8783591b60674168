package btxml

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/internal/value"
)

// A scope foresees one of a tree's blackboards, so that the ports that will share
// an entry can be checked against each other before anything runs.
type scope struct {
	parent   *scope
	literals map[string]attribute
	aliases  map[string]string
	inherit  bool
	format3  bool        // it inherits names that start with _ too, and its literals are text
	passed   []attribute // all of the above, as a file has them
	entries  map[string]*entry
}

// An entry has the type of the ports that write it, or else of one that reads it.
type entry struct{ owner *binding }

func (e *entry) valueType() reflect.Type {
	if e.owner == nil {
		return nil
	}
	return e.owner.port.Type
}

// entry follows the rules of [tree.Scope].
func (s *scope) entry(name string) *entry {
	for ; s.parent != nil; s = s.parent {
		if strings.HasPrefix(name, "@") {
			continue
		}
		_, isOwn := s.literals[name]
		outer, isAlias := s.aliases[name]
		isPrivate := strings.HasPrefix(name, "_")
		if isAlias {
			name = outer
		} else if isOwn || !s.inherit || isPrivate && !s.format3 {
			break
		} else if isPrivate {
			s.aliases[name] = name
		}
	}
	name = strings.TrimPrefix(name, "@")
	if s.entries[name] == nil {
		s.entries[name] = &entry{}
	}
	return s.entries[name]
}

func (e *entry) claim(b *binding) {
	if b.port.Type.Kind() != reflect.Interface && (e.owner == nil || rank(b.port) > rank(e.owner.port)) {
		e.owner = b
	}
}

// rank puts last the readers that can take what the others' types hold.
func rank(p port.Spec) int {
	switch {
	case p.Direction != port.Input:
		return 2
	case p.Type.Kind() != reflect.String:
		return 1
	}
	return 0
}

func (e *entry) check(b *binding) *Error {
	has, wants := e.valueType(), b.port.Type
	if has == nil || has.AssignableTo(wants) || b.port.Direction == port.Input && value.Convertible(has, wants) {
		return nil
	}
	return b.at.errorf("port %s takes {%s} as %v, but port %s at %v makes it %v", b.port.Name, b.entry, wants, e.owner.port.Name, e.owner.at.position, has)
}

// nest returns the scope of a <SubTree>, with the defaults of its model.
func (b *builder) nest(parent *scope, t *tag) *scope {
	inner := &scope{parent: parent, literals: map[string]attribute{}, aliases: map[string]string{}, entries: map[string]*entry{}}
	inner.format3 = t.isFormat3()
	if a, _ := t.find("_autoremap"); a.value != "" {
		var err error
		if inner.inherit, err = strconv.ParseBool(a.value); err != nil {
			b.mistakes.add(a.errorf("_autoremap is %.40q, and not true or false", a.value))
		}
		inner.passed = append(inner.passed, a)
	}
	id := t.get("ID")
	var undeclared []string
	for _, a := range t.attributes {
		if isPortName(a.name) {
			inner.pass(a)
		}
		if outer := inner.aliases[a.name]; strings.HasPrefix(outer, "{") {
			b.warn(a.errorf("the braces are part of the name of the entry %s, as on a <SubTree> of format 3; leave them out", outer))
		}
		if isPortName(a.name) && !slices.Contains(portNames(b.subTreePorts[id]), a.name) {
			undeclared = append(undeclared, a.name)
		}
	}
	for _, p := range b.subTreePorts[id] {
		a, given := t.find(p.Untyped().Name)
		if given || inner.inherit || !isPortName(a.name) {
			continue
		}
		a.value = p.Untyped().Fallback
		inner.pass(a)
		switch misspelt := nearest(a.name, undeclared); {
		case a.value == "" && misspelt != "":
			b.mistakes.add(t.errorf("subtree %s needs the port %s; is %s meant to be that?", id, a.name, misspelt))
		case a.value == "":
			b.mistakes.add(t.errorf("subtree %s needs the port %s, which has no default in its model", id, a.name))
		case misspelt != "" && !b.document.subTreeOf(t).mayUse(misspelt): // a model need not list every port
			b.mistakes.add(t.errorf("subtree %s has no port %s; did you mean %s?", id, misspelt, a.name))
		}
	}
	return inner
}

func (s *scope) pass(a attribute) {
	s.passed = append(s.passed, a)
	if outer := port.Entry(a.name, a.value); outer != "" {
		s.aliases[a.name] = outer
	} else {
		s.literals[a.name] = a
	}
}

// mayUse reports whether a tree could reach an entry, through a port, a script or
// a subtree that shares its blackboard.
func (t *tag) mayUse(name string) (may bool) {
	t.walk(func(t *tag) {
		may = may || slices.ContainsFunc(t.parameters(), func(a attribute) bool {
			return a.name == name || a.name == "_autoremap" || strings.Contains(a.value, name)
		})
	})
	return may
}

// finish gives each literal the type of the ports that use it.
func (b *builder) finish(s *scope) tree.Scope {
	values := map[string]any{}
	for name, a := range s.literals {
		wanted := s.entry(name).valueType()
		if wanted == nil && s.format3 {
			values[name] = a.value
		} else if wanted == nil {
			values[name] = value.Guess(a.value)
		} else if parsed, err := value.Parse(a.value, wanted); err == nil {
			values[name] = parsed
		} else if a.value != "" { // Groot2's blank is no value
			b.mistakes.add(a.errorf("port %s of the subtree is used at %v: %v", name, s.entry(name).owner.at.position, err))
		}
	}
	return tree.Scope{Values: values, Aliases: s.aliases, Inherit: s.inherit}
}
