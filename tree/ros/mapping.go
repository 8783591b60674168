package ros

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// A mapping carries values between one element's ports and the fields of messages.
type mapping struct {
	Binding
	ports []tree.JSONPort
}

func (m mapping) port(name string) (tree.JSONPort, bool) {
	index := slices.IndexFunc(m.ports, func(p tree.JSONPort) bool { return p.Name == name })
	if index < 0 {
		return tree.JSONPort{}, false
	}
	return m.ports[index], true
}

func (m mapping) isReceived(port string) bool {
	_, isResult := m.Receive[port]
	_, isFeedback := m.Feedback[port]
	return isResult || isFeedback
}

// template returns the message, with references where the ports' values go.
func (m mapping) template() map[string]any {
	if m.Send != nil {
		return m.Send
	}
	fields := map[string]any{}
	for _, p := range m.ports {
		if p.Input && !m.isReceived(p.Name) {
			fields[p.Name] = reference{port: p.Name}
		}
	}
	return fields
}

// check finds what is wrong whatever the blackboard holds.
func (m mapping) check() error {
	for _, p := range m.ports {
		if m.isReceived(p.Name) && !p.Output {
			return fmt.Errorf("port %s receives a field, so it must be an output with an entry in braces", p.Name)
		}
	}
	_, err := fill(m.template(), func(r reference) (any, error) {
		if p, _ := m.port(r.port); p.Entry != "" {
			return nil, nil
		}
		return m.read(nil, r)
	})
	return err
}

func (m mapping) message(board *tree.Blackboard) (json.RawMessage, error) {
	fields, err := fill(m.template(), func(r reference) (any, error) { return m.read(board, r) })
	if err != nil {
		return nil, err
	}
	message, err := json.Marshal(fields)
	if len(message) > maxSent {
		return nil, fmt.Errorf("the message has %d bytes as JSON, and rosbridge takes %d", len(message), maxSent)
	}
	return message, err
}

// read returns nil for a port that may be left out, and is. An entry with no value is an error,
// since ROS would fill the field with zeros, and zeros are a place to drive to.
func (m mapping) read(board *tree.Blackboard, r reference) (any, error) {
	p, isGiven := m.port(r.port)
	if !isGiven && r.optional {
		return nil, nil
	}
	if !isGiven {
		return nil, fmt.Errorf("its binding sends $%s, and it has no such port; give one, or write $%[1]s?", r.port)
	}
	encoded, err := p.Read(board)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil || value == nil {
		return nil, fmt.Errorf("port %s has no value; write {%s} before this node runs", p.Name, p.Entry)
	}
	if r.convert == nil {
		return value, nil
	}
	if p.Entry != "" {
		entry, _ := board.Lookup(p.Entry)
		if span, isSpan := entry.Value.(time.Duration); isSpan {
			value = span.String() // in JSON it is nanoseconds, which would pass for seconds
		}
	}
	converted, err := r.convert(value)
	if err != nil {
		return nil, fmt.Errorf("port %s is %.80s: %w", p.Name, encoded, err)
	}
	return converted, nil
}

// A reference is a "$port" in a binding's message.
type reference struct {
	port     string
	optional bool
	convert  func(any) (any, error)
}

var referenceSyntax = regexp.MustCompile(`^\$([^\s?]+)(\?)?(?: as (\w+))?$`)

func parseReference(text string) (reference, error) {
	match := referenceSyntax.FindStringSubmatch(text)
	if match == nil || match[3] != "" && conversions[match[3]] == nil {
		return reference{}, fmt.Errorf(`%.80q is not like "$port" or "$port as pose"; a port can be sent as %s`,
			text, strings.Join(slices.Sorted(maps.Keys(conversions)), ", "))
	}
	return reference{port: match[1], optional: match[2] != "", convert: conversions[match[3]]}, nil
}

// fill copies a template, and leaves out what read gives nil for. It does not look into what read gives,
// so a user's text stays text.
func fill(template any, read func(reference) (any, error)) (any, error) {
	switch template := template.(type) {
	case nil:
		return nil, errors.New("a field to send has no value; a port is written as $port, with no braces")
	case reference:
		return read(template)
	case string:
		if strings.HasPrefix(template, "$$") || !strings.HasPrefix(template, "$") {
			return strings.TrimPrefix(template, "$"), nil
		}
		r, err := parseReference(template)
		if err != nil {
			return nil, err
		}
		return read(r)
	case map[string]any:
		fields := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(template)) {
			field, err := fill(template[name], read)
			if err != nil {
				return nil, err
			}
			if field != nil {
				fields[name] = field
			}
		}
		return fields, nil
	case []any:
		items := []any{}
		for _, inner := range template {
			item, err := fill(inner, read)
			if err != nil {
				return nil, err
			}
			if item != nil {
				items = append(items, item)
			}
		}
		return items, nil
	}
	return template, nil
}

// write gives each port that the element has its field.
func (m mapping) write(board *tree.Blackboard, fields map[string]string, message json.RawMessage) error {
	for _, p := range m.ports {
		path, isNamed := fields[p.Name]
		if !isNamed {
			continue
		}
		field, err := fieldOf(message, path)
		if err != nil {
			return fmt.Errorf("port %s: %w", p.Name, err)
		}
		if err := p.Write(board, field); err != nil {
			return err
		}
	}
	return nil
}

func (m mapping) writeResult(board *tree.Blackboard, result json.RawMessage) error {
	fields := map[string]string{}
	for _, p := range m.ports {
		if p.Input || !p.Output || m.isReceived(p.Name) {
			continue
		}
		if _, err := fieldOf(result, p.Name); err == nil {
			fields[p.Name] = p.Name
		}
	}
	maps.Copy(fields, m.Receive)
	return m.write(board, fields, result)
}

// fieldOf follows a path such as "poses.0.position". The empty path is the whole message.
// An item past the end of a list is null, as a list of detections may well be empty.
func fieldOf(message json.RawMessage, path string) (json.RawMessage, error) {
	if path == "" {
		return message, nil
	}
	for name := range strings.SplitSeq(path, ".") {
		var items []json.RawMessage
		index, err := strconv.ParseUint(name, 10, 31)
		if err == nil && json.Unmarshal(message, &items) == nil {
			if int(index) >= len(items) {
				return json.RawMessage("null"), nil
			}
			message = items[index]
			continue
		}
		var fields map[string]json.RawMessage
		if json.Unmarshal(message, &fields) != nil || fields[name] == nil {
			return nil, fmt.Errorf("the message has no field %s; in place of %q it has %q", path, name, slices.Sorted(maps.Keys(fields)))
		}
		message = fields[name]
	}
	return message, nil
}
