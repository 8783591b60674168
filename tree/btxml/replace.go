package btxml

import (
	"reflect"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// replacement returns what [Registry.Bind] has for a node, or nil.
func (b *builder) replacement(t *tag, id string) func(*Element) tree.Node {
	if build := b.registry.builds[id]; build != nil {
		return build
	}
	model := b.models[id]
	build := b.registry.builds["*"]
	if build == nil || model.Build == nil || t.name == subTree {
		return build
	}
	if mayHaveNamesake(model) && !fits(t, model) {
		b.warn(t.errorf("this %s lacks the ports or children of the built-in one, and is taken for the robot's own", id))
		return build
	}
	return nil
}

// fits reports whether a tag has the children that a model needs, its required ports, and no others.
func fits(t *tag, model Model) bool {
	isForeign := func(a attribute) bool { return isPortName(a.name) && !slices.Contains(portNames(model.Ports), a.name) }
	isMissing := func(p AnyPort) bool { return p.Untyped().Required && !t.hasAny(p.Untyped().Name) }
	return childrenMistake(t, model) == nil && !slices.ContainsFunc(t.attributes, isForeign) && !slices.ContainsFunc(model.Ports, isMissing)
}

// boundModel returns the model of a bound node. Editors write a <TreeNodesModel> and
// BehaviorTree.CPP does not read it, so it goes stale. Where it and the tag disagree, the tag is right.
func (b *builder) boundModel(t *tag, id string, build func(*Element) tree.Node) Model {
	model := Model{ID: id, Category: guessCategory(t), Build: build, Traits: port.Traits{Origin: port.File}}
	declared, isDeclared := b.models[id]
	isDeclared = isDeclared && (declared.Traits.Origin == port.File || declared.Traits.Origin == port.Program)
	if isDeclared {
		if err := childrenMistake(t, declared); err != nil {
			b.warn(err)
		} else {
			model.Category = declared.Category
		}
		for _, p := range declared.Ports {
			model.Ports = append(model.Ports, b.fitPort(t, id, p.Untyped()))
		}
	}
	for _, a := range t.attributes {
		if !isPortName(a.name) || slices.Contains(portNames(model.Ports), a.name) {
			continue
		}
		if isDeclared {
			b.warn(a.errorf("the model of %s has no port %s; %s", id, a.name, suggest(a.name, portNames(declared.Ports), "it is passed on")))
		}
		model.Ports = append(model.Ports, undeclaredPort(a.name))
	}
	return model
}

// fitPort returns a declared port, less a type or a default that does not hold.
func (b *builder) fitPort(t *tag, id string, p port.Spec) port.Spec {
	if _, _, err := p.Read(p.Fallback); err != nil {
		p.Fallback = "" // it describes a default in C++, as "std::nullopt" does
	}
	a, _ := t.find(p.Name)
	if _, _, err := p.Read(a.value); err != nil && a.value != "" && b.models[id].Traits.Origin == port.File {
		b.warn(a.errorf("port %s of %s does not fit its model: %v", p.Name, id, err))
		return undeclaredPort(p.Name)
	}
	return p
}

// fitEntries returns a node's bindings. If it is bound, a port whose model disagrees with its entry loses its type.
func (b *builder) fitEntries(bound *bound, s *scope) []*binding {
	if bound.model.Build == nil || b.models[bound.model.ID].Traits.Origin != port.File {
		return bound.bindings
	}
	fitted := slices.Clone(bound.bindings)
	for i, declared := range fitted {
		if declared.entry == "" {
			continue
		}
		if err := s.entry(declared.entry).check(declared); err != nil {
			b.warn(err)
			fitted[i] = new(*declared)
			fitted[i].port.Type = reflect.TypeFor[any]()
		}
	}
	return fitted
}

func undeclaredPort(name string) port.Spec {
	return port.Spec{Name: name, Direction: port.InOut, Type: reflect.TypeFor[any](), Inline: true}
}

func (b *builder) warn(warning *Error) {
	if b.registry.OnWarning != nil {
		b.registry.OnWarning(warning)
	}
}
