package tree

import (
	"fmt"
	"reflect"
	"time"

	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/internal/value"
)

// A Port is an input or an output of a [Model], and carries a T. It is given either a
// blackboard entry, as in goal="{dock}", or a literal.
//
// In a file, a literal is a string, a bool, a number, a [time.Duration] with its unit,
// a [Status], anything with an UnmarshalText method, a slice's items or a struct's
// fields between semicolons, or JSON after "json:".
type Port[T any] struct{ port.Spec }

// AnyPort is a [Port] of any type. Its String describes it on one line.
type AnyPort interface {
	fmt.Stringer
	Untyped() port.Spec
}

// Input returns a port that the node reads through [Port.Key]. It must be given.
func Input[T any](name, description string) Port[T] {
	return Port[T]{port.New[T](name, description, port.Input)}
}

// Output returns a port that the node writes. It may be left out.
func Output[T any](name, description string) Port[T] {
	return Port[T]{port.New[T](name, description, port.Output)}
}

// InOut returns a port that the node reads and writes. It must be given an entry.
func InOut[T any](name, description string) Port[T] {
	return Port[T]{port.New[T](name, description, port.InOut)}
}

// Parameter returns an input that the node reads through [Port.Reader]. In Go it can
// also be given a function.
func Parameter[T any](name, description string) Port[T] {
	p := Input[T](name, description)
	p.Inline = true
	return p
}

// Constant returns an input that takes only a literal, which [Port.Value] has when
// the node is built.
func Constant[T any](name, description string) Port[T] {
	p := Parameter[T](name, description)
	p.Constant = true
	return p
}

// Default returns a copy of the port that may be left out. The text is what a file
// would have said, such as "0.5" or "{pose}". If it is empty, the port then has the
// zero Key and the zero Value.
func (p Port[T]) Default(text string) Port[T] {
	p.Fallback = text
	p.Required = false
	return p
}

// Is gives the port a T or a [Key], for [Model.New].
func (p Port[T]) Is(given any) Argument { return Argument{&p.Spec, given} }

// Given reports whether an element was given the port, and did not leave it to its default.
func (p Port[T]) Given(e *Element) bool { return e.given[p.Name] }

// Value returns the port's literal in an element, or the zero T if it has none.
func (p Port[T]) Value(e *Element) T {
	literal, _ := e.values[p.Name].(T)
	return literal
}

// Key returns the entry that the port stands for in an element. An [Input]'s literal
// has an entry of its own, so a node reads both alike.
func (p Port[T]) Key(e *Element) Key[T] {
	switch key := e.values[p.Name].(type) {
	case Key[T]:
		return key
	case anyKey:
		return NewKey[T](key.Name(), p.Description)
	}
	return NewKey[T](e.literals[p.Name], p.Description)
}

// Reader returns a function that gives the port's present value. An entry with no
// value is an error. So is a value that a check refuses, which for a literal is
// reported when the node is built.
func (p Port[T]) Reader(e *Element, checks ...func(T) error) func(*Place) (T, error) {
	read, isFunction := e.values[p.Name].(func(*Place) (T, error))
	if key := p.Key(e); key.name != "" {
		read = key.require
	} else if !isFunction {
		e.checkType(p.Spec)
		for _, check := range checks {
			e.report(check(p.Value(e)))
		}
		return reader[T](p.Value(e))
	}
	return func(place *Place) (T, error) {
		present, err := read(place)
		for i := 0; err == nil && i < len(checks); i++ {
			err = checks[i](present)
		}
		return present, err
	}
}

// reader takes a T, a Key[T] or a function.
func reader[T any](parameter any) func(*Place) (T, error) {
	switch parameter := parameter.(type) {
	case Key[T]:
		return parameter.require
	case func(*Place) (T, error):
		return parameter
	}
	constant, _ := parameter.(T)
	return func(*Place) (T, error) { return constant, nil }
}

// A Count is a node's parameter in one of three forms: a constant, the key of
// an entry that holds it, or a function that must not block. So both
// Repeat("", 3, child) and Repeat("", laps, child) compile.
type Count interface {
	int | Key[int] | func(*Place) (int, error)
}

// A Span is a length of time, in one of the forms of a [Count].
type Span interface {
	time.Duration | Key[time.Duration] | func(*Place) (time.Duration, error)
}

// A Flag is a bool, in one of the forms of a [Count].
type Flag interface {
	bool | Key[bool] | func(*Place) (bool, error)
}

// An Outcome is a status, in one of the forms of a [Count].
type Outcome interface {
	Status | Key[Status] | func(*Place) (Status, error)
}

// A List is a slice, in one of the forms of a [Count].
type List[T any] interface {
	[]T | Key[[]T] | func(*Place) ([]T, error)
}

// An Argument is a port with what it is given. [Port.Is] makes one.
type Argument struct {
	port  *port.Spec
	value any
}

// isLeftOut reports whether the argument says no more than leaving the port out does.
func (a Argument) isLeftOut() bool {
	if key, isKey := a.value.(anyKey); isKey {
		return key.Name() == ""
	}
	return a.value == nil
}

// isDefault reports whether the argument is not worth showing.
func (a Argument) isDefault() bool {
	if a.isLeftOut() || a.port.Direction == port.Service {
		return true
	}
	if _, fromFile := a.value.(port.Text); fromFile || a.port.Required || a.port.Blank {
		return false
	}
	if a.port.Fallback == "" && a.port.Type.Kind() != reflect.Interface {
		return value.IsZero(a.value)
	}
	return a.text() == a.port.Fallback && a.text() != ""
}

// text returns the argument as a file would give it.
func (a Argument) text() string {
	key, isKey := a.value.(anyKey)
	switch {
	case isKey && a.port.Script:
		return key.Name()
	case isKey:
		return "{" + key.Name() + "}"
	case a.port.Format != nil && reflect.TypeOf(a.value) == a.port.Type:
		return a.port.Format(a.value)
	}
	return value.Format(a.value)
}

// readsBack reports whether a file that has the argument's text gives the same argument.
func (a Argument) readsBack() bool {
	if _, fromFile := a.value.(port.Text); fromFile {
		return true
	}
	entry, literal, err := a.port.Read(a.text())
	if key, isKey := a.value.(anyKey); isKey {
		fits := key.valueType().AssignableTo(a.port.Type) || a.port.Type == reflect.TypeFor[[]any]()
		return fits && (entry == key.Name() || a.port.Script)
	}
	if err != nil || entry != "" || a.port.Direction == port.Code {
		return false
	}
	if literal == a.text() && a.port.Parse == nil { // its node, or an entry's type, makes sense of the text
		return value.Reads(a.text(), a.value)
	}
	return reflect.TypeOf(a.value) == a.port.Type && value.Same(literal, a.value)
}
