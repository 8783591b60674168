package tree

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/internal/value"
)

// A Model declares a kind of node, once, for Go and for XML:
//
//	var goal = tree.Input[string]("goal", "Where to go.")
//
//	var drive = tree.Model{ID: "Drive", Ports: []tree.AnyPort{goal}, Build: func(e *tree.Element) tree.Node {
//		return tree.Call("", goal.Key(e), tree.Key[Pose]{}, robot.Drive)
//	}}
//
// A program then writes drive.New("", nil, goal.Is("dock")), and a file <Drive goal="dock"/>.
// Both call Build, so they behave alike, and package btxml can write the one as the other.
type Model struct {
	ID          string // the node's kind, and the name of its element
	Category    Category
	Description string
	Ports       []AnyPort
	// Build makes the node for one element, and need not name it. Checking a file calls
	// it too, so it should start nothing. It is nil for a model that a file declares.
	Build func(*Element) Node

	Traits port.Traits // for Sapwood's own packages
}

// A Category says how many children a node has, and how editors show it.
type Category int

// An action or a condition has no children, a decorator has one, and a control has
// one or more.
const (
	ActionNode Category = iota
	ConditionNode
	DecoratorNode
	ControlNode
)

func (c Category) String() string {
	return [...]string{"Action", "Condition", "Decorator", "Control"}[min(max(c, ActionNode), ControlNode)]
}

// New returns a node of the model. A mistake in it, such as a missing port, is the
// node's [Node.Err].
func (m *Model) New(name string, children []Node, arguments ...Argument) Node {
	e := &Element{ID: m.ID, Name: name, Children: children, values: map[string]any{}, given: map[string]bool{}, literals: map[string]string{}}
	for _, a := range arguments {
		e.accept(a)
	}
	for _, p := range m.Ports {
		e.complete(p.Untyped())
	}
	node := Node{children: children}
	if e.mistakes == nil {
		node = m.Build(e)
	}
	for name, entry := range e.literals {
		node = node.Setup(func(place *Place) error { return place.board.Store(entry, e.values[name]) })
	}
	node.mistake = errors.Join(append(e.mistakes, node.mistake)...)
	return m.Label(name, node, arguments...)
}

// typed returns the model with a Build for the types of a generic constructor.
func (m Model) typed(build func(*Element) Node) *Model {
	m.Build = build
	return &m
}

// Label returns a copy of a node that shows as one of the model's. The node must behave
// as [Model.New] with the same arguments would.
func (m *Model) Label(name string, node Node, arguments ...Argument) Node {
	node.kind = m.ID
	node.name = name
	node.model = m
	node.values = slices.DeleteFunc(slices.Clone(node.values), keyValue.isShown)
	node.arguments = slices.DeleteFunc(slices.Clone(arguments), Argument.isDefault)
	return node
}

// An Element is one use of a [Model], with what its ports were given.
type Element struct {
	ID, Name string
	Children []Node

	values   map[string]any // by port, with the defaults
	given    map[string]bool
	literals map[string]string // the private entries that hold some of the values
	filled   []port.Spec       // the ports that have a value
	mistakes []error
}

// Errorf reports a mistake in the element. In a file, it is reported at the element's line.
func (e *Element) Errorf(format string, args ...any) { e.report(fmt.Errorf(format, args...)) }

// Check reports each error that is not nil as a mistake, after the element's ID.
func (e *Element) Check(errs ...error) {
	for _, err := range errs {
		if err != nil {
			e.Errorf("%s: %w", e.ID, err)
		}
	}
}

// NeedChildren reports a mistake unless the element has so many children.
func (e *Element) NeedChildren(least, most int) {
	count := len(e.Children)
	switch {
	case least == most && count != least:
		e.Errorf("%s takes %d children, and has %d", e.ID, least, count)
	case count < least:
		e.Errorf("%s takes at least %d children, and has %d", e.ID, least, count)
	case count > most:
		e.Errorf("%s takes at most %d children, and has %d", e.ID, most, count)
	}
}

// Define is [Define] with the element's children.
func (e *Element) Define(newBehavior func() Behavior) Node {
	return Define(e.ID, e.Name, newBehavior, e.Children...)
}

func (e *Element) stateless(tick action) Node { return stateless(e.ID, e.Name, tick, e.Children...) }

func (e *Element) report(err error) {
	if err != nil {
		e.mistakes = append(e.mistakes, err)
	}
}

func (e *Element) accept(a Argument) {
	err, isMistake := a.value.(error)
	switch {
	case isMistake && a.port.Direction == port.Code:
		e.report(err)
	case !a.isLeftOut():
		e.values[a.port.Name] = a.value
		e.given[a.port.Name] = true
		if a.port.Direction != port.Service && a.port.Direction != port.Code {
			e.filled = append(e.filled, *a.port)
		}
	case !a.port.Required: // a constructor may waive a port that files must give
		e.values[a.port.Name] = nil
	}
}

// complete gives a port its default, if it was left out, and a literal its entry.
func (e *Element) complete(p port.Spec) {
	_, isAccepted := e.values[p.Name]
	if !isAccepted && (p.Required || p.Blank) {
		e.Errorf("%s needs the port %s", e.ID, p.Name)
	}
	if !e.given[p.Name] && p.Fallback != "" {
		entry, literal, err := p.Read(p.Fallback)
		e.Check(err)
		e.filled = append(e.filled, p)
		e.values[p.Name] = literal
		if entry != "" {
			e.values[p.Name] = NewKey[any](entry, "")
		}
	}
	literal := e.values[p.Name]
	if p.Constant && !p.Script {
		e.checkType(p)
	}
	if _, isKey := literal.(anyKey); isKey || literal == nil || p.Inline {
		return
	}
	e.checkType(p)
	// The entry's name says what it holds, as in _int(3), so equal literals share one.
	text := value.Format(literal)
	if !value.Reads(text, literal) {
		text = fmt.Sprintf("%#v", literal)
	}
	e.literals[p.Name] = fmt.Sprintf("_%v(%s)", p.Type, text)
}

func (e *Element) checkType(p port.Spec) {
	if literal := e.values[p.Name]; literal != nil && !reflect.TypeOf(literal).AssignableTo(p.Type) {
		e.Errorf("port %s of %s takes a %v, and is given a %T", p.Name, e.ID, p.Type, literal)
	}
}

// A Catalog collects the models of one of Sapwood's packages, so that declaring a node
// is all it takes for files to use it.
type Catalog struct {
	Traits port.Traits // of each model
	models []*Model
}

// Declare adds a model. Call it while the package's variables are initialised.
func (c *Catalog) Declare(category Category, id, description string, build func(*Element) Node, ports ...AnyPort) *Model {
	m := &Model{ID: id, Category: category, Description: description, Build: build, Traits: c.Traits}
	for _, p := range ports {
		if p.Untyped().Direction == port.Service {
			m.Traits.Needs = append(m.Traits.Needs, p.Untyped())
		} else {
			m.Ports = append(m.Ports, p)
		}
	}
	c.models = append(c.models, m)
	return m
}

// Models returns copies of the models.
func (c *Catalog) Models() (models []Model) {
	for _, m := range c.models {
		models = append(models, *m)
	}
	return models
}

var (
	builtIn = Catalog{Traits: port.Traits{Origin: port.BehaviorTreeCPP}}
	extra   = Catalog{Traits: port.Traits{Origin: port.Sapwood}}
)

// format3 is true for a node that was read from format 3, and behaves as in BehaviorTree.CPP 3.8.
var format3 = Port[bool]{port.Spec{Name: "Format3", Direction: port.Service}}

// Models returns the models of this package's nodes.
func Models() []Model { return append(builtIn.Models(), extra.Models()...) }
