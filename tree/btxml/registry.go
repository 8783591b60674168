package btxml

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml/internal/script"
	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/nav2"
)

var categories = []string{Action.String(), Condition.String(), Decorator.String(), Control.String()}

const subTree = "SubTree"

// A Registry holds the nodes that files can use. The zero value has all that are
// built into BehaviorTree.CPP, Nav2's controls, and the rest of package tree.
// Several goroutines may use it once it is no longer changed.
type Registry struct {
	// Enums are names for numbers, in scripts and in the cases of a switch.
	Enums map[string]int
	// OnWarning, if not nil, is told of what loads but may be a mistake, such as a bound node
	// that disagrees with its model. It may hear of each more than once.
	OnWarning func(*Error)

	models   map[string]Model
	declared []*tag
	trees    map[string]*tag
	builds   map[string]func(*Element) tree.Node // from Bind
	standIns []string
}

// Add registers models. Each replaces any earlier one of its ID.
func (r *Registry) Add(models ...Model) {
	if r.models == nil {
		r.models = map[string]Model{}
	}
	for _, model := range models {
		r.models[model.ID] = model
	}
}

// Declare adds the models in a document's <TreeNodesModel>. They have no code, so
// a tree that uses them can be checked, and needs stand-ins to be built. It adds the
// document's trees too, for others to use as subtrees without including them.
func (r *Registry) Declare(d *Document) {
	if r.trees == nil {
		r.trees = map[string]*tag{}
	}
	maps.Copy(r.trees, d.byID)
	r.declared = append(r.declared, d.models...)
}

// complete returns a document that also finds the declared trees, after its own.
func (r *Registry) complete(d *Document) *Document {
	whole := *d
	whole.byID = map[string]*tag{}
	maps.Copy(whole.byID, r.trees)
	maps.Copy(whole.byID, d.byID)
	return &whole
}

// Bind has build make the nodes or the subtrees of an ID, in place of whatever has that
// ID, Sapwood's own nodes included. The ID "*" is every node that has no code, and every
// subtree that is missing.
//
// A bound node keeps the ports that a <TreeNodesModel> or [Registry.Add] declares, and also
// takes whatever other ports and children its element has. [tree.Element.JSONPorts] lists
// them. Checking a file calls build too, so it should start nothing.
func (r *Registry) Bind(id string, build func(*Element) tree.Node) {
	if r.builds == nil {
		r.builds = map[string]func(*Element) tree.Node{}
	}
	r.builds[id] = build
}

// StandIn is [Registry.Bind] for one tree: [Registry.Needs] reports an ID that the tree lacks.
func (r *Registry) StandIn(id string, build func(*Element) tree.Node) {
	r.Bind(id, build)
	r.standIns = append(r.standIns, id)
}

// Models returns every model, by category and then by ID.
func (r *Registry) Models() []Model {
	return slices.SortedFunc(maps.Values(r.known(nil)), func(a, b Model) int {
		return cmp.Or(cmp.Compare(a.Category, b.Category), cmp.Compare(a.ID, b.ID))
	})
}

// known returns the models by ID, with those that a document declares.
func (r *Registry) known(declared []*tag) map[string]Model {
	known := map[string]Model{}
	for _, model := range slices.Concat(tree.Models(), nav2.Models(), script.Nodes.Models()) {
		known[model.ID] = model
	}
	maps.Copy(known, r.models)
	for _, t := range slices.Concat(r.declared, declared) {
		if model, ok := readModel(t); ok {
			old, exists := known[model.ID]
			isReplaced := r.builds[model.ID] != nil && old.Traits.Origin != port.Program
			if !exists || isReplaced || yieldsTo(old, model) {
				known[model.ID] = model
			}
		}
	}
	return known
}

// yieldsTo reports whether a file's model is to be used in another's place. Groot2
// copies our palette into the files that it saves, but a robot may also have a Say
// or a History of its own, and that shows in its ports.
func yieldsTo(m, declared Model) bool {
	isForeign := func(name string) bool { return !slices.Contains(portNames(m.Ports), name) }
	return m.Traits.Origin == port.File || mayHaveNamesake(m) && slices.ContainsFunc(portNames(declared.Ports), isForeign)
}

// mayHaveNamesake reports whether a robot could have given a node of its own the model's ID.
func mayHaveNamesake(m Model) bool {
	_, isNew := newNodes[m.ID]
	return m.Traits.Origin == port.Sapwood || m.Traits.Origin == port.BehaviorTreeCPP && isNew
}

func portNames(ports []AnyPort) (names []string) {
	for _, p := range ports {
		names = append(names, p.Untyped().Name)
	}
	return names
}
