package dialog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
	"github.com/sapwood/sapwood/tree/internal/port"
)

var (
	// inner has the nodes that must be below a Conversation, and outer the rest.
	inner = tree.Catalog{Traits: port.Traits{Origin: port.Sapwood, Within: "Conversation"}}
	outer = tree.Catalog{Traits: port.Traits{Origin: port.Sapwood}}
)

// Models returns the models of this package's nodes. For files, use those of a btxml.Agent,
// which come with a channel and a language model.
func Models() []tree.Model { return append(inner.Models(), outer.Models()...) }

// parsedPort returns a port with a syntax of its own, in which braces mean no entry.
func parsedPort[T any](name, description string, parse func(string) (T, error), format func(T) string) tree.Port[T] {
	p := tree.Constant[T](name, description)
	p.TypeName = "std::string"
	p.Parse = func(text string) (any, error) { return parse(text) }
	p.Format = func(value any) string { return format(value.(T)) }
	return p
}

func textPort(name, description string) tree.Port[string] {
	return parsedPort(name, description, func(text string) (string, error) { return text, nil }, func(text string) string { return text })
}

func listPort(name, description string) tree.Port[[]string] {
	return parsedPort(name, description, func(text string) ([]string, error) { return splitItems(text), nil }, joinItems)
}

func switchPort(name, description string) tree.Port[bool] {
	return tree.Constant[bool](name, description).Default("false")
}

// needing marks a port that needs a service, if a file gives it.
func needing[T any](service string, p tree.Port[T]) tree.Port[T] {
	p.Needs = service
	return p
}

// unlessZero leaves a port to its default where an option's zero value means that.
func unlessZero[T comparable](p tree.Port[T], value T) tree.Argument {
	if value == *new(T) {
		return p.Is(nil)
	}
	return p.Is(value)
}

// splitItems splits a list at its bars, except those inside a template's braces or after a backslash.
func splitItems(text string) (items []string) {
	var item strings.Builder
	inTemplate := false
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text), text[i] == '|' && !inTemplate:
			if words := strings.Fields(item.String()); len(words) > 0 {
				items = append(items, strings.Join(words, " "))
			}
			item.Reset()
			continue
		case strings.HasPrefix(text[i:], `\|`):
			i++
		case strings.HasPrefix(text[i:], "{{"), strings.HasPrefix(text[i:], "{%"):
			inTemplate = true
		case strings.HasPrefix(text[i:], "}}"), strings.HasPrefix(text[i:], "%}"):
			inTemplate = false
		}
		item.WriteByte(text[i])
	}
	return items
}

func joinItems(items []string) string {
	escaped := make([]string, len(items))
	for i, item := range items {
		escaped[i] = strings.ReplaceAll(item, "|", `\|`)
	}
	return strings.Join(escaped, " | ")
}

// mapPort returns a port for a list of name=value.
func mapPort[T any](name, description string, parse func(string) T, format func(T) string) tree.Port[map[string]T] {
	parseAll := func(text string) (map[string]T, error) {
		all := map[string]T{}
		for _, item := range splitItems(text) {
			name, value, found := strings.Cut(item, "=")
			if !found {
				return nil, fmt.Errorf("it has %.40q; write each as name=value, with | between them", item)
			}
			all[strings.TrimSpace(name)] = parse(strings.TrimSpace(value))
		}
		return all, nil
	}
	return parsedPort(name, description, parseAll, func(all map[string]T) string {
		var items []string
		for _, name := range slices.Sorted(maps.Keys(all)) {
			items = append(items, name+"="+format(all[name]))
		}
		return joinItems(items)
	}).Default("")
}

// schemaPort returns a port for a JSON Schema, or the name of a type.
func schemaPort(name, description string) tree.Port[json.RawMessage] {
	parse := func(text string) (json.RawMessage, error) {
		switch name := strings.TrimSpace(text); {
		case slices.Contains([]string{"string", "number", "integer", "boolean"}, name):
			return json.RawMessage(`{"type": "` + name + `"}`), nil
		case name == "list":
			return json.RawMessage(`{"type": "array", "items": {"type": "string"}}`), nil
		case !json.Valid([]byte(text)):
			return nil, fmt.Errorf("it is %.40q; give string, number, integer, boolean, list or a JSON Schema", text)
		}
		return json.RawMessage(text), nil
	}
	return parsedPort(name, description, parse, func(schema json.RawMessage) string { return string(schema) })
}

func templateOf(e *tree.Element, source string) template.Template {
	parsed, err := template.Parse(source)
	e.Check(err)
	return parsed
}
