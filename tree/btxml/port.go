package btxml

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/sapwood/sapwood/tree"
)

// A Port is an attribute of a node that carries a T. In a file, its value is either
// a blackboard entry, as in goal="{dock}", or a literal.
//
// A literal is a string, a bool, a number, a [time.Duration] with its unit, a
// [tree.Status], anything with an UnmarshalText method, a slice's items or a
// struct's fields between semicolons, or JSON after "json:".
type Port[T any] struct{ port }

// AnyPort is a [Port] of any type. Its String describes it on one line.
type AnyPort interface {
	fmt.Stringer
	untyped() port
}

// The directions of a port, by their names in a <TreeNodesModel>.
const (
	input  = "input_port"
	output = "output_port"
	inOut  = "inout_port"
)

type port struct {
	name, description, direction string
	valueType                    reflect.Type
	typeName                     string // for Groot2
	fallback                     string // the default, as it would stand in a file
	required                     bool
	constant                     bool // takes no entry
	verbatim                     bool // a constant that is taken as it is written
	inline                       bool // its node reads a literal itself, and needs no key for it
}

func newPort[T any](name, description, direction string) Port[T] {
	valueType := reflect.TypeFor[T]()
	return Port[T]{port{
		name: name, description: description, direction: direction,
		valueType: valueType, typeName: typeName(valueType), required: direction != output,
	}}
}

// Input returns a port that the node reads. A file must give it.
func Input[T any](name, description string) Port[T] { return newPort[T](name, description, input) }

// Output returns a port that the node writes. A file may leave it out.
func Output[T any](name, description string) Port[T] { return newPort[T](name, description, output) }

// InOut returns a port that the node reads and writes. A file must give it an entry.
func InOut[T any](name, description string) Port[T] { return newPort[T](name, description, inOut) }

// Constant returns an input that takes only a literal, which [Port.Value] has when
// the node is built.
func Constant[T any](name, description string) Port[T] {
	p := Input[T](name, description)
	p.constant, p.inline = true, true
	return p
}

// Default returns a copy of the port that a file may leave out. The text is what
// the file would have said, such as "0.5" or "{pose}". If it is empty, the port then
// has the zero Key and the zero Value.
func (p Port[T]) Default(text string) Port[T] {
	p.fallback, p.required = text, false
	return p
}

// Key returns the entry that the port stands for in an element. A literal has an
// entry of its own, so a node reads both alike.
func (p Port[T]) Key(e *Element) tree.Key[T] {
	if name := e.keys[p.name]; name != "" {
		return tree.NewKey[T](name, p.description)
	}
	return tree.Key[T]{}
}

// Value returns the port's literal in an element, or the zero T if it has none.
func (p Port[T]) Value(e *Element) T {
	literal, _ := e.binding(p.name).literal.(T)
	return literal
}

func (p port) untyped() port { return p }

func (p port) String() string {
	text := fmt.Sprintf("%s (%s", p.name, strings.TrimSuffix(p.direction, "_port"))
	if p.typeName != "" {
		text += ", " + strings.ReplaceAll(p.typeName, "std::", "")
	}
	if p.constant {
		text += ", literal"
	}
	if p.required {
		text += ", required"
	} else if p.fallback != "" {
		text += ", default " + p.fallback
	}
	return strings.TrimSuffix(text+"): "+p.description, ": ")
}

// entryName returns the entry of "{name}", or of "{=}", which is the port's own name.
func entryName(a attribute) (name string, isEntry bool) {
	text := strings.TrimSpace(a.value)
	if len(text) < 3 || text[0] != '{' || text[len(text)-1] != '}' {
		return "", false
	}
	if name = strings.TrimSpace(text[1 : len(text)-1]); name == "=" {
		name = a.name
	}
	return name, name != ""
}

var portName = regexp.MustCompile(`^\pL[^:]*$`)

// isPortName is false for the attributes that belong to the format or to editors.
func isPortName(name string) bool {
	return name != "name" && name != "ID" && portName.MatchString(name)
}
