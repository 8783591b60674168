package btxml

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml/internal/script"
	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/internal/value"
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
	return r.builder(d, running).build(id)
}

func (b *builder) build(id string) (tree.Node, error) {
	main, err := b.document.measuredMain(id)
	if err != nil {
		return tree.Node{}, err
	}
	root := b.tree(main)
	if len(b.mistakes) > 0 {
		return tree.Node{}, b.mistakes.join()
	}
	return root, nil
}

// Check returns the mistakes in all of a document's trees. Unlike [Registry.Build],
// it is content with nodes that have a model and no code.
func (r *Registry) Check(d *Document) error {
	b := r.builder(d, checking)
	d = b.document
	measurer := d.measurer()
	for _, t := range d.trees {
		if _, err := measurer.tree(t); err != nil {
			return err
		}
	}
	nodes := 0
	for _, t := range d.outermost() {
		nodes += measurer.sizes[t].nodes
		if nodes > maxNodes {
			return t.errorf("with their subtrees expanded, the trees have more than the limit of %d nodes", maxNodes)
		}
		b.tree(t)
	}
	// A file with no main tree is a library, whose trees another may put below its Conversation.
	main, err := d.main("")
	hasModels := slices.ContainsFunc(d.root.children, func(t *tag) bool { return t.name == "TreeNodesModel" })
	if err == nil {
		b.checkAncestors(main.children[0], nil, map[string]int{})
	} else if d.root.get("main_tree_to_execute") != "" || len(d.trees) == 0 && !hasModels {
		b.mistakes.addEach(d.root.position, err)
	}
	return b.mistakes.join()
}

// checkAncestors finds the nodes that are not below the one that they need, and any second Conversation.
func (b *builder) checkAncestors(t *tag, above []string, counts map[string]int) {
	model := b.bind(t).model
	if within := model.Traits.Within; within != "" && !slices.Contains(above, within) {
		b.mistakes.add(t.errorf("%s must be below a %s", model.ID, within))
		return
	}
	counts[model.ID]++
	if model.ID == "Conversation" && model.Traits.Origin == port.Sapwood && counts[model.ID] > 1 {
		b.mistakes.add(t.errorf("a tree can have only one Conversation; put one around both parts"))
	}
	for _, child := range cmp.Or(b.document.subTreeOf(t), t).children {
		b.checkAncestors(child, append(above, model.ID), counts)
	}
}

// Set writes an entry from text, as a literal of the type that the entry has. The
// ports give their entries types in [tree.New]. Where there is none, it writes a
// float64, a bool or a string, by the look of the text.
func Set(board *tree.Blackboard, name, text string) error {
	if entry, exists := board.Lookup(name); exists && entry.Type.Kind() != reflect.Interface {
		return board.Assign(name, text)
	}
	return board.Assign(name, value.Guess(text))
}

// A purpose is why a tree is built.
type purpose int

const (
	running   purpose = iota
	surveying         // to find out which services it needs
	checking
)

type builder struct {
	registry     *Registry
	document     *Document
	purpose      purpose
	models       map[string]Model
	subTreePorts map[string][]AnyPort

	bound        map[*tag]*bound
	scripts      map[string]*script.Script
	used, needed map[string]bool // the IDs of nodes; the names of services
	mistakes     mistakes
}

func (r *Registry) builder(d *Document, purpose purpose) *builder {
	b := &builder{
		registry: r, document: r.complete(d), purpose: purpose, models: r.known(d.models), used: map[string]bool{}, needed: map[string]bool{},
		subTreePorts: map[string][]AnyPort{}, bound: map[*tag]*bound{}, scripts: map[string]*script.Script{},
	}
	for _, t := range slices.Concat(r.declared, d.models) {
		if t.name == subTree {
			b.subTreePorts[t.get("ID")] = readPorts(t)
		}
	}
	return b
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
	if t.id() == "SetBlackboard" {
		s.entry(t.get("output_key")) // which needs no braces, and may be shared all the same
	}
	var children []func() tree.Node
	for _, child := range t.children {
		children = append(children, b.expand(child, s))
	}
	return func() tree.Node {
		var built []tree.Node
		for _, child := range children {
			built = append(built, child())
		}
		return b.node(bound, s, built)
	}
}

// expands reports whether a tag is a <SubTree> that is not bound.
func (b *builder) expands(t *tag) bool {
	builds := b.registry.builds
	return t.name == subTree && builds[t.get("ID")] == nil && (builds["*"] == nil || b.document.subTreeOf(t) != nil)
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
		b.mistakes.addEach(t.position, err)
	default:
		nested := b.nest(s, t)
		child := b.expand(inner.children[0], nested)
		return func() tree.Node {
			node := tree.SubTree("", b.finish(nested), child())
			model, _ := node.Model()
			return bound.label(model, cmp.Or(t.get("name"), id.value), node, nested.passed)
		}
	}
	return func() tree.Node { return tree.Node{} }
}

// parameters returns the attributes that say what a node does.
func (t *tag) parameters() []attribute {
	return slices.DeleteFunc(slices.Clone(t.attributes), func(a attribute) bool {
		matters := isPortName(a.name) || slices.Contains(hookNames, a.name) || a.name == "_autoremap" && a.value != "false"
		return !matters || a.value == ""
	})
}
