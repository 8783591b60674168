package tree

import (
	"iter"
	"slices"
)

// A Node describes a behavior and its children. It holds no run state: each
// [Place] where it is used gets its own.
type Node struct {
	kind, name  string
	newBehavior func() Behavior
	children    []Node
	scope       *Scope // of a subtree
	passive     bool
	values      []keyValue
	hooks
}

type keyValue struct{ key, value any }

// A Behavior is the code and the run state of a node in one place. Neither
// method may block.
type Behavior interface {
	// Tick returns Running, Success, Failure or Skipped. It is starting afresh
	// unless the place's status is Running.
	Tick(place *Place) (Status, error)
	// Halt is called once when a node that is running will not get to succeed
	// or fail: it was abandoned, its next tick ended in an error, or it is a leaf
	// of a tree that is being held. Its children have been halted already.
	Halt(place *Place)
}

// Define returns a leaf or a control of your own. The kind, such as "Sequence",
// is for display. [New] calls newBehavior once for each place of the node.
//
// A control ticks and halts its [Place.Children]. Those still running when it
// finishes are halted for it.
func Define(kind, name string, newBehavior func() Behavior, children ...Node) Node {
	return Node{kind: kind, name: name, newBehavior: newBehavior, children: slices.Clone(children)}
}

// Kind returns the node's kind. That of a standard node is its name in
// BehaviorTree.CPP.
func (n Node) Kind() string { return n.kind }

// Name returns the name that the node was given, which may be empty.
func (n Node) Name() string { return n.name }

// Children returns the nodes below this one. Do not change the slice.
func (n Node) Children() []Node { return n.children }

// With returns a copy of the node that carries a value for tools to read, in
// place of any earlier one for that key. The key must be comparable.
//
// A string key is a parameter's name: the standard nodes carry theirs as given,
// under BehaviorTree.CPP's port names, such as "num_cycles". For anything else
// use a key type of your own, as with a context.
func (n Node) With(key, value any) Node {
	n.values = slices.DeleteFunc(slices.Clone(n.values), func(old keyValue) bool { return old.key == key })
	n.values = append(n.values, keyValue{key, value})
	return n
}

// Value returns what [Node.With] stored for a key, or nil.
func (n Node) Value(key any) any {
	for _, pair := range n.values {
		if pair.key == key {
			return pair.value
		}
	}
	return nil
}

// Parameters yields the values whose keys are strings, in the order of adding.
func (n Node) Parameters() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, pair := range n.values {
			if name, ok := pair.key.(string); ok && !yield(name, pair.value) {
				return
			}
		}
	}
}
