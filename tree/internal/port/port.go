// Package port describes a node's port apart from its Go type, and reads and writes
// the text that a file gives it. In <Drive goal="{dock}" speed="0.4"/>, the port goal
// is given the blackboard entry dock, and speed the literal 0.4.
package port

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/sapwood/sapwood/tree/internal/value"
)

// A Direction says who gives a port its value.
type Direction string

// The first three have their names in a <TreeNodesModel>. No file gives the others.
const (
	Input   Direction = "input_port"
	Output  Direction = "output_port"
	InOut   Direction = "inout_port"
	Service Direction = "service" // a model, a voice or the like, which the program supplies
	Code    Direction = "code"    // a function that only a Go constructor takes
)

// A Spec is all that is declared about a port.
type Spec struct {
	Name, Description string
	Direction         Direction
	Type              reflect.Type
	TypeName          string // for Groot2
	Fallback          string // the default, as it would stand in a file
	Required          bool
	Constant          bool   // it takes no entry
	Inline            bool   // its node reads a literal itself, and needs no key for it
	Blank             bool   // it must be given, and a blank attribute is its empty value
	Script            bool   // a file gives it a script, and its node gets a function
	Needs             string // a service that its node needs only if the port is given

	// Parse, if not nil, reads every text, so braces mean no entry. Format undoes it.
	Parse  func(string) (any, error)
	Format func(any) string
}

// Text is a port's value as it stands in a file.
type Text string

// New returns a port of a type. All but an output are required.
func New[T any](name, description string, direction Direction) Spec {
	valueType := reflect.TypeFor[T]()
	return Spec{
		Name: name, Description: description, Direction: direction,
		Type: valueType, TypeName: typeName(valueType), Required: direction != Output,
	}
}

// Script returns a port to which a file gives a script.
func Script[T any](name, description string) Spec {
	s := New[T](name, description, Input)
	s.TypeName = "std::string"
	s.Constant = true
	s.Inline = true
	s.Script = true
	return s
}

func typeName(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[any]():
		return ""
	case t == reflect.TypeFor[string]():
		return "std::string"
	case t == reflect.TypeFor[float64]():
		return "double"
	case t.Kind() == reflect.Slice && t.Name() == "":
		return "std::vector<" + cmp.Or(typeName(t.Elem()), "BT::Any") + ">"
	}
	return t.String()
}

// Untyped returns the port apart from its Go type.
func (s Spec) Untyped() Spec { return s }

// String describes the port on one line.
func (s Spec) String() string {
	facts := []string{strings.TrimSuffix(string(s.Direction), "_port")}
	if s.TypeName != "" {
		facts = append(facts, strings.ReplaceAll(s.TypeName, "std::", ""))
	}
	if s.Constant {
		facts = append(facts, "literal")
	}
	if s.Required {
		facts = append(facts, "required")
	} else if s.Fallback != "" {
		facts = append(facts, "default "+s.Fallback)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", s.Name, strings.Join(facts, ", "), s.Description), ": ")
}

var unclosed = regexp.MustCompile(`^(\{[\w@.]+|[\w@.]+\})$`)

// Read returns the entry that a text names, or else the literal that it spells.
func (s Spec) Read(text string) (entry string, literal any, err error) {
	entry = Entry(s.Name, text)
	isWritten := s.Direction == Output || s.Direction == InOut && !s.Inline
	switch {
	case s.Parse != nil:
		literal, err = s.Parse(text)
		return "", literal, err
	case entry != "" && s.Constant:
		return "", nil, fmt.Errorf("it takes a literal, not the entry %s", text)
	case entry != "":
		return entry, nil, nil
	case unclosed.MatchString(text) && !s.Constant:
		return "", nil, fmt.Errorf("%.40q lacks a brace; an entry is written {name}", text)
	case isWritten && strings.ContainsAny(text, "{}; "):
		return "", nil, fmt.Errorf("the node writes it, so it needs an entry, such as {%s}, and not %.40q", s.Name, text)
	case isWritten:
		return text, nil, nil
	case s.Script:
		return "", text, nil
	}
	literal, err = value.Parse(text, s.Type)
	return "", literal, err
}

// Entry returns the entry of "{name}", or of "{=}", which is the port's own name. For
// any other text it returns "".
func Entry(port, text string) string {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") {
		return ""
	}
	name := strings.TrimSpace(text[1 : len(text)-1])
	if name == "=" {
		return port
	}
	return name
}

// MayBeBlank returns a copy of the port with Blank set.
func (s Spec) MayBeBlank() Spec {
	s.Blank = true
	return s
}

// An Origin says who declared a kind of node.
type Origin int

// The origins.
const (
	Program Origin = iota
	File           // in a <TreeNodesModel>
	Sapwood
	BehaviorTreeCPP
)

// Traits are what the loader knows about a kind of node, beyond its ports.
type Traits struct {
	Origin   Origin
	Within   string         // the kind of node that must be above it, if any
	Needs    []Spec         // its services
	Services map[string]any // those that the program has supplied, by name
}
