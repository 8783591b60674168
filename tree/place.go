package tree

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// A Place is one use of a node in a tree. Any goroutine may call ID, Name, Path,
// Node, Behavior, Parent, Children and Board, whose results never change.
type Place struct {
	status    Status
	assumed   Status
	suspended bool // halted by a hold, and still Running to its parent
	hooked    bool // spares most ticks a read of node, which spans several cache lines
	runs      uint64
	behavior  Behavior
	children  []*Place
	board     *Blackboard
	tree      *Tree
	node      Node
	parent    *Place
	id        int
	namesake  int // 1 for the first sibling of its name, 2 for the second
}

// grow adds the places of a node and of all below it.
func (t *Tree) grow(parent *Place, board *Blackboard, node Node) *Place {
	if node.mistake != nil {
		node.newBehavior = func() Behavior { return broken(node.mistake) }
	} else if node.newBehavior == nil {
		node = Action("?", broken(errors.New("this is a zero Node; make it with Action, Sequence, Define or the like")))
	}
	place := &Place{node: node, behavior: node.newBehavior(), parent: parent, board: board, tree: t, id: len(t.places)}
	place.hooked = len(node.before)+len(node.guards)+len(node.after)+len(node.ended) > 0
	t.places = append(t.places, place)
	if node.scope != nil {
		var err error
		if board, err = board.nest(*node.scope); err != nil {
			place.behavior = broken(err)
		}
	}
	namesakes := map[string]int{}
	for _, node := range node.children {
		child := t.grow(place, board, node)
		namesakes[child.Name()]++
		child.namesake = namesakes[child.Name()]
		place.children = append(place.children, child)
	}
	return place
}

// ID returns the place's index in [Tree.Places]. Trees of the same node number
// their places alike.
func (p *Place) ID() int { return p.id }

// Name returns the node's name, or its kind if it has none.
func (p *Place) Name() string { return cmp.Or(p.node.name, p.node.kind) }

// Path returns the names from the root down to this place, as in
// "patrol/dock/drive". The second sibling called "drive" is "drive#2".
func (p *Place) Path() string {
	if p.parent == nil {
		return p.Name()
	}
	path := p.parent.Path() + "/" + p.Name()
	if p.namesake > 1 {
		return fmt.Sprintf("%s#%d", path, p.namesake)
	}
	return path
}

// Node returns the node that is used here.
func (p *Place) Node() Node { return p.node }

// Behavior returns the place's own state, for nodes that work together.
func (p *Place) Behavior() Behavior { return p.behavior }

// Parent returns the place above this one, or nil at the root.
func (p *Place) Parent() *Place { return p.parent }

// Status returns the result of the last tick that the place completed. An action
// that a hold has halted stays Running until it starts again or is abandoned.
func (p *Place) Status() Status { return p.status }

// Runs returns how many times the place has started afresh, the current tick
// included. It tells one run of a parent from the next.
func (p *Place) Runs() uint64 { return p.runs }

// Children returns the places below this one. Do not change the slice.
func (p *Place) Children() []*Place { return p.children }

// Board returns the blackboard that the node reads and writes.
func (p *Place) Board() *Blackboard { return p.board }

// Now returns the time on the tree's clock when the current tick began, less
// all the time for which the tree has been paused or held.
func (p *Place) Now() time.Time { return p.tree.now }

// Assume has the place's next tick give Success, Failure or Skipped in its node's
// stead, and Idle takes that back. It is for putting a tree back where it was.
func (p *Place) Assume(status Status) {
	p.assumed = status
	p.hooked = true
}

// Observe adds an observer to the place's tree, from a [Node.Setup] hook. It is for a
// node that must know what the controls below it have done, whoever wrote them.
func (p *Place) Observe(observer Observer) { p.tree.Observe(observer) }

// Wake asks [Tree.Run] for the next tick at once. It is for a node that returns
// Running only to let a reactive parent look at its conditions again.
func (p *Place) Wake() { p.tree.woken = true }
