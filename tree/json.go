package tree

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/internal/value"
)

// A JSONPort is one of an element's ports, for a node whose work is done outside the
// program. A port that no model declares is an input, and if it is given an entry, an
// output too.
type JSONPort struct {
	Name          string
	Input, Output bool
	Entry         string // the blackboard entry that it stands for, or "" if it has a literal

	literal any
}

// JSONPorts returns the ports that the element was given, and those that have a default.
func (e *Element) JSONPorts() []JSONPort {
	var ports []JSONPort
	for _, spec := range e.filled {
		p := JSONPort{Name: spec.Name, Input: spec.Direction != port.Output}
		text, isText := e.values[spec.Name].(string)
		switch key, isKey := e.values[spec.Name].(anyKey); {
		case isKey:
			p.Entry = key.Name()
			p.Output = spec.Direction != port.Input
		case isText && spec.Type.Kind() == reflect.Interface:
			p.literal = untypedLiteral(text)
		default:
			p.literal = e.values[spec.Name]
		}
		ports = append(ports, p)
	}
	return ports
}

// untypedLiteral takes only what JSON spells as a number or a bool for one, so 007 stays text.
func untypedLiteral(text string) any {
	if source, isJSON := strings.CutPrefix(text, "json:"); isJSON {
		return json.RawMessage(source)
	}
	if _, isText := value.Guess(text).(string); !isText && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}

// Read returns the port's present value, or nil if its entry has none. The literal of a
// port with no type is a number or a bool if it looks like one, what follows "json:", or else text.
func (p JSONPort) Read(board *Blackboard) (json.RawMessage, error) {
	present := p.literal
	if p.Entry != "" {
		entry, _ := board.Lookup(p.Entry)
		if entry.Writes == 0 {
			return nil, nil
		}
		present = entry.Value
	}
	encoded, err := json.Marshal(present)
	if err != nil {
		return nil, fmt.Errorf("read port %s: %w", p.Name, err)
	}
	return encoded, nil
}

// Write gives an output's entry a value, in the entry's type if it has one. A null unsets it.
func (p JSONPort) Write(board *Blackboard, encoded json.RawMessage) error {
	if !p.Output {
		return fmt.Errorf("port %s is not an output", p.Name)
	}
	if err := board.assignJSON(p.Entry, encoded); err != nil {
		return fmt.Errorf("write port %s: %w", p.Name, err)
	}
	return nil
}

func (b *Blackboard) assignJSON(name string, encoded json.RawMessage) error {
	var plain any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&plain); err != nil {
		return err
	}
	plain = withGoNumbers(plain)
	if plain == nil {
		b.Unset(name)
		return nil
	}
	if entry, exists := b.Lookup(name); exists && entry.Type != reflect.TypeFor[any]() {
		typed := reflect.New(entry.Type)
		if json.Unmarshal(encoded, typed.Interface()) == nil {
			return b.Store(name, typed.Elem().Interface())
		}
	}
	return b.Assign(name, plain) // which takes 3.0 for an int, and "2s" for a time
}

// withGoNumbers makes each number a float64, but for an integer that this would round, such as a time in nanoseconds.
func withGoNumbers(decoded any) any {
	switch decoded := decoded.(type) {
	case json.Number:
		const mostExact = 1 << 53
		if whole, err := decoded.Int64(); err == nil && (whole > mostExact || whole < -mostExact) {
			return whole
		}
		if number, err := decoded.Float64(); err == nil {
			return number
		}
	case []any:
		for i, item := range decoded {
			decoded[i] = withGoNumbers(item)
		}
	case map[string]any:
		for name, member := range decoded {
			decoded[name] = withGoNumbers(member)
		}
	}
	return decoded
}
