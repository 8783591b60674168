package tree

import (
	"maps"
	"slices"
	"strings"
)

// A Scope says what a subtree's blackboard shares with its parent's. The zero
// value shares nothing.
type Scope struct {
	// Values are entries of the subtree's own, written once when the tree is
	// made. They hide the parent's, whatever the other fields say.
	Values map[string]any
	// Aliases maps a name in the subtree to the parent's name for that entry.
	Aliases map[string]string
	// Inherit shares every other name too, unless it starts with "_". It is
	// BehaviorTree.CPP's _autoremap.
	Inherit bool
}

// A subtree's ports are whatever its scope passes, so no catalog has its model.
var subTreeModel = Model{ID: "SubTree", Category: DecoratorNode}

// SubTree gives child a blackboard of its own, a new one in each place, and
// passes on its status. The node's own hooks still see the parent's board.
func SubTree(name string, scope Scope, child Node) Node {
	scope.Values = maps.Clone(scope.Values)
	scope.Aliases = maps.Clone(scope.Aliases)
	node := stateless("SubTree", name, func(place *Place) (Status, error) { return place.children[0].Tick() }, child)
	node.scope = &scope

	arguments := []Argument{Constant[bool]("_autoremap", "").Default("false").Is(scope.Inherit)}
	for _, name := range slices.Sorted(maps.Keys(scope.Values)) {
		arguments = append(arguments, Parameter[any](name, "").Is(scope.Values[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(scope.Aliases)) {
		if _, hidden := scope.Values[name]; !hidden {
			arguments = append(arguments, Parameter[any](name, "").Is(NewKey[any](scope.Aliases[name], "")))
		}
	}
	return subTreeModel.Label(name, node, arguments...)
}

// Scope returns the scope of a [SubTree]. Do not change its maps.
func (n Node) Scope() (scope Scope, isSubTree bool) {
	if n.scope == nil {
		return Scope{}, false
	}
	return *n.scope, true
}

// nest returns a new board below b.
func (b *Blackboard) nest(scope Scope) (*Blackboard, error) {
	inner := &Blackboard{parent: b, scope: scope}
	for name, value := range scope.Values {
		if err := inner.Store(name, value); err != nil {
			return inner, err
		}
	}
	return inner, nil
}

// owner returns the board that holds an entry, and its name there. Scopes never
// change, so this takes no lock.
func (b *Blackboard) owner(name string) (*Blackboard, string) {
	for ; b.parent != nil; b = b.parent {
		if strings.HasPrefix(name, "@") {
			continue
		}
		if _, own := b.scope.Values[name]; own {
			return b, name
		}
		if outer, aliased := b.scope.Aliases[name]; aliased {
			name = outer
		} else if !b.scope.Inherit || strings.HasPrefix(name, "_") {
			return b, name
		}
	}
	return b, strings.TrimPrefix(name, "@")
}
