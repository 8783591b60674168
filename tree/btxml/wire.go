package btxml

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/grammar"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml/internal/script"
	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/internal/value"
)

// node builds one element, whose children have been built.
func (b *builder) node(bound *bound, s *scope, children []tree.Node) tree.Node {
	arguments := b.services(bound)
	bindings := b.fitEntries(bound, s)
	for _, binding := range bindings {
		arguments = append(arguments, tree.Port[any]{Spec: binding.port}.Is(b.argument(binding, s)))
	}
	if !bound.sound || bound.model.Build == nil {
		return tree.Node{}
	}
	node := bound.model.New("", children, arguments...)
	isOldBuiltIn := bound.tag.isFormat3() && bound.model.Traits.Origin == port.BehaviorTreeCPP
	if node.Err() != nil && isOldBuiltIn { // robots run such trees, as long as they never get there
		b.warn(bound.tag.errorf("%v; ticking it is an error", node.Err()))
	} else {
		b.mistakes.addEach(bound.tag.position, node.Err())
	}
	for _, binding := range bindings {
		if binding.entry != "" {
			node = binding.attach(node, s.entry(binding.entry).valueType())
		}
	}
	return bound.label(&bound.model, bound.tag.get("name"), node, bound.given)
}

// services returns those of an element's model, and notes which it cannot do without.
func (b *builder) services(bound *bound) (arguments []tree.Argument) {
	traits := bound.model.Traits
	isImage := func(binding *binding) bool { return binding.port.Type == reflect.TypeFor[sapwood.Image]() }
	hasImage := slices.ContainsFunc(bound.bindings, isImage)
	if hasImage {
		b.needed["Image"] = true
	}
	need := func(name string, required bool) {
		b.needed[name] = true
		switch {
		case !slices.Contains([]string{"Chooser", "Generator", "Scorer", "TextScorer"}, name):
		case hasImage:
			b.needed["Vision"] = true
		default:
			b.needed["Text"] = true
		}
		if required && traits.Services[name] == nil && b.purpose == running {
			b.mistakes.add(bound.tag.errorf("%s needs the %s of the btxml.Agent, which is nil", bound.model.ID, name))
		}
	}
	for _, p := range traits.Needs {
		need(p.Name, p.Required)
		service := traits.Services[p.Name]
		switch p.Name {
		case "Matcher":
			service = func(variable, label any) bool { return script.Matches(variable, label, b.registry.Enums) }
		case "Format3":
			service = bound.tag.isFormat3()
		}
		if b.purpose != checking {
			arguments = append(arguments, tree.Port[any]{Spec: p}.Is(service))
		}
	}
	for _, binding := range bound.bindings {
		if binding.port.Needs != "" && binding.at.value != "" && traits.Services != nil {
			need(binding.port.Needs, true)
		}
	}
	return arguments
}

// severalEntries matches what is between the outer braces of "{x};{y}".
var severalEntries = regexp.MustCompile(`^[^{}]+\}[^{}]*\{`)

// argument returns what a port is given: a key, a script or a literal.
func (b *builder) argument(binding *binding, s *scope) any {
	p := binding.port
	at := binding.at
	schema, isSchema := binding.literal.(json.RawMessage)
	switch {
	case binding.entry != "":
		if severalEntries.MatchString(binding.entry) {
			b.mistakes.add(at.errorf("port %s takes one entry, and not %.40q; a script can join them into one", p.Name, at.value))
		}
		b.mistakes.add(s.entry(binding.entry).check(binding))
		return tree.NewKey[any](binding.key(s.entry(binding.entry).valueType()), "")
	case p.Script && p.Type.Kind() == reflect.Bool:
		return b.compile(at).Holds
	case p.Script:
		return b.compile(at)
	case isSchema && p.Parse != nil && b.purpose == checking: // a remote model may take more keywords
		if _, err := grammar.Compile(schema); err != nil {
			b.mistakes.add(at.errorf("%s is a schema that a local model refuses: %v", p.Name, err))
		}
	}
	return binding.literal
}

// key names the port's entry, or if that has another type, a private copy such as _int{laps}.
func (b *binding) key(entryType reflect.Type) string {
	if entryType == nil || entryType.AssignableTo(b.port.Type) {
		return b.entry
	}
	return fmt.Sprintf("_%v{%s}", b.port.Type, b.entry)
}

// attach has a node declare the port's entry, and keep any copy of it up to date.
func (b *binding) attach(node tree.Node, entryType reflect.Type) tree.Node {
	if copied := b.key(entryType); copied != b.entry {
		node = node.Guard(func(place *tree.Place) (tree.Status, error) { return tree.Idle, b.convert(place.Board(), copied) })
	}
	return node.Setup(func(place *tree.Place) error {
		if entryType != nil {
			return place.Board().Declare(b.entry, entryType)
		}
		// A script's = needs the entry to exist. The program may have given it a type.
		_ = place.Board().Declare(b.entry, reflect.TypeFor[any]())
		return nil
	})
}

func (b *binding) convert(board *tree.Blackboard, into string) error {
	source, _ := board.Lookup(b.entry)
	if source.Writes == 0 {
		_ = board.Declare(into, b.port.Type) // nothing else writes the copy
		board.Lose(into, source.Lost)
		return nil
	}
	converted, err := value.Convert(source.Value, b.port.Type)
	if err != nil {
		return fmt.Errorf("port %s reads {%s}: %w", b.port.Name, b.entry, err)
	}
	if old, _ := board.Lookup(into); old.Writes > 0 && reflect.DeepEqual(old.Value, converted) {
		return nil
	}
	return board.Store(into, converted)
}

// label adds a node's conditions, and makes it show as it does in the file.
func (b *bound) label(model *Model, name string, node tree.Node, ports []attribute) tree.Node {
	var arguments []tree.Argument
	for _, a := range ports {
		arguments = append(arguments, tree.Input[any](a.name, "").Is(port.Text(a.value)))
	}
	for _, name := range hookNames {
		if b.hooks[name] != nil {
			arguments = append(arguments, tree.Input[any](name, "").Is(port.Text(b.tag.get(name))))
		}
	}
	if b.tag.isFormat3() {
		arguments = append(arguments, tree.Input[any](formatMark, "").Is(port.Text("3")))
	}
	return model.Label(name, b.hooks.attach(node), arguments...)
}
