package tree

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/sapwood/sapwood/tree/internal/port"
)

// A Node describes a behavior and its children. It holds no run state: each
// [Place] where it is used gets its own.
type Node struct {
	kind, name  string
	newBehavior func() Behavior
	children    []Node
	scope       *Scope // of a subtree
	passive     bool
	model       *Model // nil unless the model and the arguments say all that the node does
	arguments   []Argument
	mistake     error
	values      []keyValue
	hooks
}

type keyValue struct{ key, value any }

func (pair keyValue) isShown() bool {
	_, isName := pair.key.(string)
	return isName
}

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

// Err returns what is wrong with the node itself, such as a missing port. It is also
// the error of every tick of the node.
func (n Node) Err() error { return n.mistake }

// Model returns the model that the node is of. The error says why that model and the
// node's [Node.Ports] would not make the same node again.
func (n Node) Model() (*Model, error) {
	if n.model == nil {
		return nil, errors.New("it is Go code, or has a hook in Go; declare it as a tree.Model")
	}
	for _, a := range n.arguments {
		if !a.readsBack() {
			return n.model, fmt.Errorf("no text of a file can give its %s, which is %.60q", a.port.Name, a.text())
		}
	}
	return n.model, n.mistake
}

// Ports yields the name of each port that the node was given, and its text as in a
// file. The values of [Node.With] that have a string key follow.
func (n Node) Ports() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, a := range n.arguments {
			if !yield(a.port.Name, a.text()) {
				return
			}
		}
		for _, pair := range n.values {
			note := Argument{&port.Spec{}, pair.value}
			if pair.isShown() && !note.isLeftOut() && !yield(fmt.Sprint(pair.key), note.text()) {
				return
			}
		}
	}
}

// Port returns the text of one of the node's ports, or "" if it was not given.
func (n Node) Port(name string) string {
	for _, a := range n.arguments {
		if a.port.Name == name {
			return a.text()
		}
	}
	return ""
}

// With returns a copy of the node that carries a value for tools to read, in place of
// any earlier one for that key. Drawings and the debugger show a value whose key is a
// string. For any other, use a key type of your own, as with a context.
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
