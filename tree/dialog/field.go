package dialog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strconv"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
)

// fields hold values as JSON gives them back, so that a restart changes none.
type fields map[string]any

// memory is all that a conversation stores, but for its history and its position.
type memory struct {
	Global   fields            `json:"global,omitempty"`
	Message  fields            `json:"message,omitempty"`
	Contexts map[string]fields `json:"contexts,omitempty"` // by the path of a route, or of the conversation
	Locals   map[string]fields `json:"locals,omitempty"`   // by a node's path
	Spare    []mention         `json:"spare,omitempty"`    // entities that no route has taken
	// LastAnswer is the kind of value that the last message gave, and to which question.
	LastAnswer lastAnswer `json:"last_answer,omitzero"`
}

func (c *conversation) forget() {
	c.memory = memory{Global: fields{}, Message: fields{}, Contexts: map[string]fields{}, Locals: map[string]fields{}}
}

func (f *fields) UnmarshalJSON(data []byte) error {
	value, err := decode(data)
	*f, _ = value.(map[string]any)
	if *f == nil {
		*f = fields{}
	}
	return err
}

// decode reads JSON, with whole numbers as ints.
func decode(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return withNumbers(value), err
}

func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		if whole, err := strconv.Atoi(value.String()); err == nil {
			return whole
		}
		fraction, _ := value.Float64()
		return fraction
	case []any:
		for i := range value {
			value[i] = withNumbers(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = withNumbers(value[key])
		}
	}
	return value
}

func storable(value any) (any, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

// context returns the fields of the nearest route at or above a place.
func (c *conversation) context(place *tree.Place) fields {
	for place != c.root && routeOf(place.Node()) == nil {
		place = place.Parent()
	}
	return opened(c.Contexts, place)
}

func opened(all map[string]fields, place *tree.Place) fields {
	path := place.Path()
	if all[path] == nil {
		all[path] = fields{}
	}
	return all[path]
}

func (c *conversation) scopes(place *tree.Place) template.Scopes {
	s := template.Scopes{
		Context: fields{}, Global: c.Global, Message: c.Message, Local: c.Locals[place.Path()], Tree: c.Properties, Volatile: fields{},
	}
	var gather func(*tree.Place)
	gather = func(at *tree.Place) {
		if at != c.root {
			gather(at.Parent())
		}
		maps.Copy(s.Context, c.Contexts[at.Path()])
		if plan := c.plans[at]; len(plan) > 0 && plan[0].Argument != nil { // it outlasts the messages to its skill
			s.Message = maps.Clone(s.Message)
			s.Message["argument"], _ = decode(plan[0].Argument)
		}
		for _, entry := range at.Board().Entries() {
			s.Volatile[entry.Name] = nil
		}
	}
	gather(place)
	// A subtree sees only what it shares, and perhaps under another name.
	for above := place; above != nil; above = above.Parent() {
		scope, _ := above.Node().Scope()
		for name := range scope.Aliases {
			s.Volatile[name] = nil
		}
	}
	for name := range s.Volatile {
		if entry, _ := place.Board().Lookup(name); entry.Writes > 0 && entry.Value != any(c) {
			s.Volatile[name] = entry.Value
		}
	}
	return s
}

var fieldName = regexp.MustCompile(`^(context|global|message|local|volatile|tree)\.([\pL_][\pL\d_]*)$`)

func splitField(field string) (scope, name string, _ error) {
	parts := fieldName.FindStringSubmatch(field)
	if parts == nil {
		return "", "", fmt.Errorf("%.40q is not a field; write a scope and a name, such as context.age or global.user", field)
	}
	return parts[1], parts[2], nil
}

func checkWritable(field string) error {
	scope, _, err := splitField(field)
	if scope == "tree" {
		return fmt.Errorf("%s is a property of the tree, and cannot be set", field)
	}
	return err
}

// Get returns the value of an expression, such as "context.age", as a place sees it.
// A field that is not set is nil. Call it during a tick.
func Get(place *tree.Place, expression string) (any, error) {
	c, err := of(place)
	compiled, mistake := template.Compile(expression)
	if err = cmp.Or(err, mistake); err != nil {
		return nil, err
	}
	return compiled.Value(c.scopes(place))
}

// Set sets a field, such as "global.name", or with nil unsets it. Unless it is
// volatile, the value is kept as JSON would give it back. Call it during a tick.
func Set(place *tree.Place, field string, value any) error {
	c, err := of(place)
	if err = cmp.Or(err, checkWritable(field)); err != nil {
		return err
	}
	var into fields
	scope, name, _ := splitField(field)
	switch scope {
	case "context":
		into = c.context(place)
	case "global":
		into = c.Global
	case "message":
		into = c.Message
	case "local":
		into = opened(c.Locals, place)
	default:
		return setEntry(place.Board(), name, value)
	}
	if value, err = storable(value); err != nil {
		return fmt.Errorf("%s cannot be stored, so make it volatile: %w", field, err)
	}
	into[name] = value
	return nil
}

// setEntry gives a value the type that its entry has, as JSON would. A new entry takes
// any type, so that 2 can be followed by 2.5.
func setEntry(board *tree.Blackboard, name string, value any) error {
	entry, exists := board.Lookup(name)
	switch {
	case value == nil:
		board.Unset(name)
		return nil
	case !exists:
		_ = board.Declare(name, reflect.TypeFor[any]()) // if another goroutine came first, Store checks the type
	case !reflect.TypeOf(value).AssignableTo(entry.Type):
		typed := reflect.New(entry.Type)
		if data, err := json.Marshal(value); err != nil || json.Unmarshal(data, typed.Interface()) != nil {
			return fmt.Errorf("the entry %s is a %v, and cannot hold %.40q", name, entry.Type, fmt.Sprint(value))
		}
		value = typed.Elem().Interface()
	}
	return board.Store(name, value)
}

var (
	setField = textPort("field", "Such as context.age or global.name.")
	setValue = textPort("value", "An expression.")
)

var setFieldModel = inner.Declare(tree.ActionNode, "SetField", "Sets a field of the conversation's memory.", func(e *tree.Element) tree.Node {
	compiled, err := template.Compile(setValue.Value(e))
	e.Check(checkWritable(setField.Value(e)), err)
	return instant(e, func(c *conversation, place *tree.Place) (tree.Status, error) {
		value, err := compiled.Value(c.scopes(place))
		if err != nil {
			return tree.Idle, err
		}
		return tree.Success, Set(place, setField.Value(e), value)
	})
}, setField, setValue)

// SetField returns a leaf that sets a field to the value of an expression, and succeeds.
func SetField(field, expression string) tree.Node {
	return setFieldModel.New(field, nil, setField.Is(field), setValue.Is(expression))
}

var compareIf = textPort("if", "An expression, such as context.age >= 18.")

var compareModel = inner.Declare(tree.ConditionNode, "Compare", "Succeeds if an expression over the conversation's memory holds.", func(e *tree.Element) tree.Node {
	compiled, err := template.Compile(compareIf.Value(e))
	e.Check(err)
	return instant(e, func(c *conversation, place *tree.Place) (tree.Status, error) {
		if holds, err := compiled.Holds(c.scopes(place)); !holds {
			return tree.Failure, err
		}
		return tree.Success, nil
	})
}, compareIf)

// Compare returns a condition that succeeds if an expression, such as
// "context.age >= 18", is anything but false, nil, 0 or empty.
func Compare(expression string) tree.Node {
	return compareModel.New(expression, nil, compareIf.Is(expression))
}
