package btxml

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// Write writes a tree that was built in Go as a file that reads back to the same behavior.
// Models, voices and channels are not written: an [Agent] supplies them again.
//
// Every node must be of a [Model], with no function and no hook in Go. For each that is
// not, there is an [Error] whose File is the node's path, and nothing is written.
func Write(w io.Writer, root tree.Node) error {
	x := export(root)
	if len(x.mistakes) > 0 {
		return x.mistakes.join()
	}
	var registry Registry
	registry.Add(slices.Collect(maps.Values(x.models))...)
	if err := registry.Check(x.document); err != nil {
		return err
	}
	return x.document.Write(w)
}

// Draw is [Registry.Draw] for any tree that was built in Go.
func Draw(w io.Writer, root tree.Node, format string) error {
	x := export(root)
	return draw(w, x.document, x.models, x.document.byID[mainID], format)
}

const mainID = "Main"

// An exporter makes a document of a tree, whether or not that would read back.
type exporter struct {
	document *Document
	models   map[string]Model
	mistakes mistakes
}

func export(root tree.Node) *exporter {
	top := (&tag{name: "root"}).set("BTCPP_format", "4").set("main_tree_to_execute", mainID)
	x := &exporter{document: &Document{root: top, byID: map[string]*tag{}}, models: map[string]Model{}}
	x.addTree(mainID, root, "")
	for _, id := range slices.Sorted(maps.Keys(x.models)) {
		if x.models[id].Traits.Origin == port.Program { // for Groot2, and for a check without the program
			x.document.models = append(x.document.models, modelTag(x.models[id]))
		}
	}
	if x.document.models != nil {
		top.children = append(top.children, &tag{name: "TreeNodesModel"})
	}
	return x
}

// addTree returns the tree's ID, which is its name unless that is taken.
func (x *exporter) addTree(name string, root tree.Node, above string) string {
	d := x.document
	id := name
	if d.byID[id] != nil {
		id = fmt.Sprint(name, "_", len(d.trees))
	}
	t := (&tag{name: "BehaviorTree"}).set("ID", id)
	d.byID[id] = t
	d.trees = append(d.trees, t)
	d.root.children = append(d.root.children, t)
	t.children = []*tag{x.tag(root, above)}
	return id
}

var (
	xmlName = regexp.MustCompile(`^[\pL_][\pL\d_.-]*$`)
	notXML  = regexp.MustCompile(`[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFD}-\x{FFFF}]`)
)

func (x *exporter) tag(node tree.Node, above string) *tag {
	name := cmp.Or(node.Name(), node.Kind())
	t := &tag{name: node.Kind(), position: position{file: above + name}}
	model, err := node.Model()
	if err != nil {
		x.mistakes.add(t.errorf("%s cannot be written: %v", node.Kind(), err))
	}
	children := node.Children()
	if _, isSubTree := node.Scope(); isSubTree {
		t.set("ID", x.addTree(name, children[0], t.file+"/"))
		children = nil
	} else if model != nil {
		t.name = model.ID
		x.models[model.ID] = *model
		if model.Category < Decorator { // its children are its own business
			children = nil
		}
	}
	if slices.Contains(categories, t.name) { // as tree.Action is
		t.set("ID", t.name)
	}
	if name != t.name || t.name == subTree {
		t.set("name", name)
	}
	for port, text := range node.Ports() {
		t.set(port, text)
		if !isPortName(port) && !slices.Contains(hookNames, port) && port != "_autoremap" && port != formatMark {
			x.mistakes.add(t.errorf("%s cannot be written: a file has no port named %q", node.Kind(), port))
		}
	}
	for _, a := range t.attributes {
		if !xmlName.MatchString(t.name) || !xmlName.MatchString(a.name) || notXML.MatchString(a.value) {
			x.mistakes.add(t.errorf("%s cannot be written: XML cannot hold %s=%.40q", node.Kind(), a.name, a.value))
		}
	}
	for _, child := range children {
		t.children = append(t.children, x.tag(child, t.file+"/"))
	}
	return t
}
