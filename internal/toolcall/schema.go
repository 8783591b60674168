package toolcall

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A schema is a decoded JSON Schema that package grammar has accepted, so it is not recursive.
type schema struct {
	keywords map[string]any
	root     any // where references point
}

// at returns a subschema. One that is absent allows anything.
func (s schema) at(value any) schema {
	keywords, _ := value.(map[string]any)
	return schema{keywords, s.root}
}

// alternatives returns the schemas that a value may keep to, with no $ref or anyOf at their top.
func (s schema) alternatives() []schema {
	if reference, ok := s.keywords["$ref"].(string); ok {
		pointer, _ := url.PathUnescape(reference)
		target := s.root
		for _, step := range strings.Split(pointer, "/")[1:] {
			target = s.at(target).keywords[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
		return s.at(target).alternatives()
	}
	options, ok := s.keywords["anyOf"].([]any)
	if !ok {
		return []schema{s}
	}
	var all []schema
	for _, option := range options {
		all = append(all, s.at(option).alternatives()...)
	}
	return all
}

// gather returns the values of a keyword in all the alternatives, with any list spread out.
func (s schema) gather(keyword string) []any {
	var all []any
	for _, alternative := range s.alternatives() {
		value, found := alternative.keywords[keyword]
		if list, ok := value.([]any); ok && keyword != "const" {
			all = append(all, list...)
		} else if found {
			all = append(all, value)
		}
	}
	return all
}

func (s schema) allowsNull() bool {
	return slices.Contains(s.gather("type"), "null") || slices.Contains(s.gather("enum"), nil)
}

// listed returns the values of an enum, a const or a boolean, but for null.
func (s schema) listed() []any {
	values := append(s.gather("enum"), s.gather("const")...)
	if len(values) == 0 && slices.Contains(s.gather("type"), "boolean") {
		return []any{true, false}
	}
	return slices.DeleteFunc(values, func(value any) bool { return value == nil })
}

func (s schema) description() string {
	own, _ := s.keywords["description"].(string)
	referred, _ := s.alternatives()[0].keywords["description"].(string)
	return cmp.Or(own, referred)
}

func (s schema) properties() map[string]any { return s.at(s.keywords["properties"]).keywords }

func (s schema) names() []string { return slices.Sorted(maps.Keys(s.properties())) }

func (s schema) property(name string) schema { return s.at(s.properties()[name]) }

func (s schema) requires(name string) bool { return slices.Contains(s.gather("required"), any(name)) }

// forObject returns the first alternative that names all of an object's members.
func (s schema) forObject(object map[string]any) schema {
	for _, alternative := range s.alternatives() {
		named := 0
		for _, name := range alternative.names() {
			if _, found := object[name]; found {
				named++
			}
		}
		if named == len(object) && alternative.properties() != nil {
			return alternative
		}
	}
	return s.at(nil)
}

// withNulls returns the schema under which the model writes: every argument is there, and
// may be null. Made to write a value, a model invents one.
func (s schema) withNulls() json.RawMessage {
	keywords := maps.Clone(s.keywords)
	if len(s.names()) == 0 {
		return encode(s.root)
	}
	properties := map[string]any{}
	for name, property := range s.properties() {
		properties[name] = map[string]any{"anyOf": []any{property, map[string]any{"type": "null"}}}
	}
	keywords["properties"] = properties
	keywords["required"] = s.names()
	return encode(keywords)
}
