package btxml

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree/internal/port"
)

// A bound is a tag checked against its model: once, however often its tree is used.
type bound struct {
	tag      *tag
	model    Model
	bindings []*binding
	given    []attribute // those that the bindings are from
	hooks    hooks
	sound    bool // whether the model's Build can rely on it
}

// A binding is what a tag gives to one port: an entry or a literal.
type binding struct {
	port    port.Spec
	at      attribute
	entry   string
	literal any
}

func (b *builder) bind(t *tag) *bound {
	if known := b.bound[t]; known != nil {
		return known
	}
	result := &bound{tag: t, hooks: b.compileHooks(t)}
	b.bound[t] = result
	if b.expands(t) {
		return result
	}
	before := len(b.mistakes)
	if model, found := b.model(t); found {
		result.model = model
		b.mistakes.add(childrenMistake(t, model))
		b.bindPorts(result)
	}
	result.sound = len(b.mistakes) == before && !b.mistakes.full()
	return result
}

// model returns a tag's model, or the one that is bound in its place.
func (b *builder) model(t *tag) (Model, bool) {
	id := t.id()
	if id == subTree {
		id = t.get("ID")
	}
	if id == "" {
		b.mistakes.add(t.errorf("<%s> needs an ID, to say which node it is", t.name))
		return Model{}, false
	}
	b.used[id] = true
	model, known := b.models[id]
	if build := b.replacement(t, id); build != nil {
		return b.boundModel(t, id, build), true
	}
	switch {
	case !known:
		b.mistakes.add(noCode(t.errorf("unknown node %s; %s", id, b.adviceOnNode(id))))
	case model.Build == nil && b.purpose != checking:
		b.mistakes.add(noCode(t.errorf("%s has a model but no code; register it, or give it a stand-in", id)))
	}
	return model, known
}

func noCode(err *Error) *Error {
	err.noCode = true
	return err
}

func guessCategory(t *tag) Category {
	if len(t.children) == 0 && t.name == Condition.String() {
		return Condition
	}
	return [...]Category{Action, Decorator, Control}[min(len(t.children), 2)]
}

func (b *builder) adviceOnNode(id string) string {
	switch {
	case oldNodes[id] != "":
		return "that is format 3's, and format 4 has " + oldNodes[id]
	case b.document.byID[id] != nil:
		return fmt.Sprintf("to use the tree of that name, write <SubTree ID=%q/>", id)
	}
	const own = "register it, or declare it in a <TreeNodesModel>"
	if name := nearest(id, append(slices.Collect(maps.Keys(b.models)), subTree)); name != "" {
		return "did you mean " + name + "? If not, " + own
	}
	return own
}

func childrenMistake(t *tag, model Model) *Error {
	switch count := len(t.children); {
	case model.Category == Decorator && count != 1:
		return t.errorf("%s takes one child, and has %d", model.ID, count)
	case model.Category == Control && count == 0:
		return t.errorf("%s needs at least one child", model.ID)
	case model.Category < Decorator && count > 0:
		return t.errorf("%s is a leaf, and cannot hold <%s>", model.ID, t.children[0].name)
	}
	return nil
}

func (b *builder) bindPorts(bound *bound) {
	t := bound.tag
	model := bound.model
	names := portNames(model.Ports)
	misspelt := map[string]bool{}
	for _, a := range t.attributes {
		if isPortName(a.name) && !slices.Contains(names, a.name) {
			advice := "it has " + cmp.Or(strings.Join(names, ", "), "none")
			b.mistakes.add(a.errorf("%s has no port %s; %s", model.ID, a.name, suggest(a.name, append(names, "name"), advice)))
			misspelt[nearest(a.name, names)] = true
		}
	}
	for _, typed := range model.Ports {
		p := typed.Untyped()
		a, given := t.find(p.Name)
		// Groot2 writes port="" for a port that was left blank.
		takesBlank := p.Blank || p.Direction == port.Input && p.Type.Kind() == reflect.String
		switch {
		case a.value != "", given && takesBlank:
			bound.given = append(bound.given, a)
		case port.Entry(p.Name, p.Fallback) != "": // its entry's type is checked like any other's
			a.value = p.Fallback
		case p.Required && !misspelt[p.Name]:
			b.mistakes.add(a.errorf("%s needs the port %s", model.ID, p.Name))
			continue
		default:
			continue
		}
		entry, literal, err := p.Read(a.value)
		if err != nil {
			b.mistakes.add(a.errorf("port %s of %s: %v", p.Name, model.ID, err))
			continue
		}
		bound.bindings = append(bound.bindings, &binding{p, a, entry, literal})
	}
	slices.SortStableFunc(bound.given, func(x, y attribute) int { return slices.Index(t.attributes, x) - slices.Index(t.attributes, y) })
}

var portName = regexp.MustCompile(`^\pL[^:]*$`)

// isPortName is false for the attributes that belong to the format or to editors.
func isPortName(name string) bool {
	return name != "name" && name != "ID" && portName.MatchString(name)
}
