package btxml

import (
	"errors"
	"reflect"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml/internal/script"
	"github.com/sapwood/sapwood/tree/btxml/internal/value"
)

// Load reads a file, and builds its main tree.
func (r *Registry) Load(name string) (tree.Node, error) {
	document, err := ReadFile(name)
	if err != nil {
		return tree.Node{}, err
	}
	return r.Build(document, "")
}

// Build returns the tree of an ID. An empty ID means the document's
// main_tree_to_execute, or else the only tree that is no other's subtree.
func (r *Registry) Build(d *Document, id string) (tree.Node, error) {
	d = r.complete(d)
	main, err := d.main(id)
	if err != nil {
		return tree.Node{}, err
	} else if _, err := d.measurer().tree(main); err != nil {
		return tree.Node{}, err
	}
	b := r.builder(d)
	root := b.tree(main)
	if len(b.mistakes) > 0 {
		return tree.Node{}, b.mistakes.join()
	}
	return root, nil
}

// Check returns the mistakes in all of a document's trees. Unlike [Registry.Build],
// it is content with nodes that have a model and no code.
func (r *Registry) Check(d *Document) error {
	d = r.complete(d)
	b, measurer, nodes := r.builder(d), d.measurer(), 0
	b.checking = true
	for _, t := range d.trees {
		if _, err := measurer.tree(t); err != nil {
			return err
		}
	}
	hasModels := slices.ContainsFunc(d.root.children, func(t *tag) bool { return t.name == "TreeNodesModel" })
	if d.root.get("main_tree_to_execute") != "" || len(d.trees) == 0 && !hasModels {
		if _, err := d.main(""); err != nil {
			b.addError(err)
		}
	}
	for _, t := range d.outermost() {
		if nodes += measurer.sizes[t].nodes; nodes > maxNodes {
			return t.errorf("with their subtrees expanded, the trees have more than the limit of %d nodes", maxNodes)
		}
		b.tree(t)
	}
	// A file with no main tree is a library, whose trees another may put below its Conversation.
	if main, err := d.main(""); err == nil {
		b.checkDialogue(main)
	}
	return b.mistakes.join()
}

// Set writes an entry from text, as a literal of the type that the entry has. The
// ports give their entries types in [tree.New]. Where there is none, it writes a
// float64, a bool or a string, by the look of the text.
func Set(board *tree.Blackboard, name, text string) error {
	if entry, exists := board.Lookup(name); exists && entry.Type.Kind() != reflect.Interface {
		return value.Store(board, name, text)
	}
	return value.Store(board, name, value.Guess(text))
}

type builder struct {
	registry     *Registry
	document     *Document
	checking     bool
	models       map[string]Model
	subTreePorts map[string][]AnyPort

	bound    map[*tag]*bound
	scripts  map[string]*script.Script
	mistakes mistakes
}

func (r *Registry) builder(d *Document) *builder {
	b := &builder{
		registry: r, document: d, models: r.known(d.models),
		subTreePorts: map[string][]AnyPort{}, bound: map[*tag]*bound{}, scripts: map[string]*script.Script{},
	}
	for _, t := range slices.Concat(r.declared, d.models) {
		if t.name == subTree {
			b.subTreePorts[t.get("ID")] = readPorts(t)
		}
	}
	return b
}

func (b *builder) addError(err error) {
	if located, ok := errors.AsType[*Error](err); ok {
		b.mistakes.add(located)
	}
}

// tree takes two passes, since a later port may settle an earlier one's entry's type.
func (b *builder) tree(t *tag) tree.Node {
	return b.expand(t.children[0], &scope{entries: map[string]*entry{}})()
}

// expand is the first pass over a node, and returns the second.
func (b *builder) expand(t *tag, s *scope) func() tree.Node {
	if b.mistakes.full() {
		return func() tree.Node { return tree.Node{} }
	}
	bound := b.bind(t)
	if b.expands(t) {
		return b.expandSubTree(bound, s)
	}
	for _, binding := range bound.bindings {
		if binding.entry != "" {
			s.entry(binding.entry).claim(binding)
		}
	}
	var children []func() tree.Node
	for _, child := range t.children {
		children = append(children, b.expand(child, s))
	}
	return func() tree.Node {
		e := &Element{ID: bound.model.ID, Name: t.get("name"), bound: bound, builder: b}
		for _, child := range children {
			e.Children = append(e.Children, child())
		}
		wiring := b.wire(e, s)
		if !bound.sound || bound.model.Build == nil {
			return tree.Node{}
		}
		return wiring.attach(bound.label(bound.model.Build(e), e.ID, e.Name))
	}
}

// expands reports whether a tag is a <SubTree> that has no stand-in.
func (b *builder) expands(t *tag) bool {
	standIns := b.registry.standIns
	return t.name == subTree && standIns[t.get("ID")] == nil && (standIns["*"] == nil || b.document.subTreeOf(t) != nil)
}

func (b *builder) expandSubTree(bound *bound, s *scope) func() tree.Node {
	t := bound.tag
	id, _ := t.find("ID")
	inner := b.document.subTreeOf(t)
	switch {
	case id.value == "":
		b.mistakes.add(t.errorf("<SubTree> needs an ID, to say which tree it is"))
	case len(t.children) > 0:
		b.mistakes.add(t.errorf("<SubTree> cannot hold <%s>; its nodes are in its <BehaviorTree>", t.children[0].name))
	case inner == nil:
		_, err := b.document.tree(id)
		b.addError(err)
	default:
		nested := b.nest(s, t)
		child := b.expand(inner.children[0], nested)
		return func() tree.Node {
			name, named := t.find("name")
			if !named || name.value == "" {
				name = id
			}
			return bound.label(tree.SubTree("", b.finish(nested), child()), subTree, name.value)
		}
	}
	return func() tree.Node { return tree.Node{} }
}

// label makes a node show as it does in the file, and adds its conditions.
func (b *bound) label(node tree.Node, kind, name string) tree.Node {
	node = node.As(kind, name)
	for _, a := range b.tag.parameters() {
		node = node.With(a.name, a.value)
	}
	return b.hooks.attach(node)
}

// parameters returns the attributes that say what a node does.
func (t *tag) parameters() []attribute {
	return slices.DeleteFunc(slices.Clone(t.attributes), func(a attribute) bool {
		matters := isPortName(a.name) || slices.Contains(hookNames, a.name) || a.name == "_autoremap" && a.value != "false"
		return !matters || a.value == ""
	})
}
