package grammar

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

// shape gives the keywords their meaning.
func (s *subschema) shape() *shape {
	result := &shape{}
	switch {
	case s.has("$ref"):
		return s.reference()
	case s.has("anyOf"):
		var options []json.RawMessage
		s.read("anyOf", "an array", &options)
		if len(options) == 0 {
			s.fail(`"anyOf" is empty`)
		}
		for i, option := range options {
			result.options = append(result.options, s.child(option, "anyOf/"+strconv.Itoa(i)))
		}
	case s.has("enum"), s.has("const"):
		result.words = s.listed()
	default:
		for _, name := range s.types() {
			s.addType(result, name)
		}
	}
	slices.Sort(result.words)
	result.words = slices.Compact(result.words)
	return result
}

func (s *subschema) types() (names []string) {
	switch raw := s.fields["type"]; {
	case raw == nil && s.has("properties"):
		return []string{"object"}
	case raw == nil && s.has("items"):
		return []string{"array"}
	case raw == nil:
		return types
	case raw[0] == '[':
		s.read("type", "a name or a list of names", &names)
	default:
		names = []string{""}
		s.read("type", "a name or a list of names", &names[0])
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(types, name) }) {
		s.fail(`"type" is %.40s; the types are %s`, s.fields["type"], strings.Join(types, ", "))
	}
	return names
}

func (s *subschema) addType(result *shape, name string) {
	switch name {
	case "null":
		result.words = append(result.words, "null")
	case "boolean":
		result.words = append(result.words, "false", "true")
	case "string":
		result.text = new(s.span("minLength", "maxLength"))
	case "number", "integer":
		result.options = append(result.options, &shape{number: s.number(name == "integer")})
	case "array":
		result.list = &list{span: s.span("minItems", "maxItems"), item: anything}
		if s.has("items") {
			result.list.item = s.child(s.fields["items"], "items")
		}
	case "object":
		result.options = append(result.options, s.object())
	}
}

func (s *subschema) span(least, most string) span {
	result := span{0, math.MaxInt}
	s.read(least, "a whole number", &result.least)
	s.read(most, "a whole number", &result.most)
	if result.least < 0 || result.least > result.most {
		s.fail("%q and %q leave no value", least, most)
	}
	return result
}

// object writes no property but those that are named, unless none is.
func (s *subschema) object() *shape {
	var members map[string]json.RawMessage
	var names []string
	s.read("properties", "an object", &members)
	s.read("required", "a list of names", &names)
	required := map[string]bool{}
	for _, name := range names {
		required[name] = true
		if members[name] == nil {
			s.fail(`%q is required, and is not among the "properties"`, name)
		}
	}
	if others := s.fields["additionalProperties"]; len(members) == 0 && string(others) != "false" {
		free := &list{*anyText.text, anything, true}
		if others != nil {
			free.item = s.child(others, "additionalProperties")
		}
		return &shape{list: free}
	}
	result := &object{}
	for _, name := range keysOf(s.fields["properties"]) {
		result.properties = append(result.properties, property{written(name) + ": ", s.child(members[name], "properties/"+name), required[name]})
	}
	return &shape{object: result}
}

// listed returns the values of enum or const that have an allowed type.
func (s *subschema) listed() (words []string) {
	allowed := s.types()
	values := []json.RawMessage{s.fields["const"]}
	s.read("enum", "an array", &values)
	for _, raw := range values {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if decoder.Decode(&value) == nil && slices.ContainsFunc(allowed, func(name string) bool { return hasType(value, name) }) {
			words = append(words, written(value))
		}
	}
	if len(words) == 0 {
		s.fail("it lists no value of its type")
	}
	return words
}

func hasType(value any, name string) bool {
	switch value := value.(type) {
	case string:
		return name == "string"
	case bool:
		return name == "boolean"
	case json.Number:
		x, _ := value.Float64()
		return name == "number" || name == "integer" && x == math.Trunc(x)
	case []any:
		return name == "array"
	case map[string]any:
		return name == "object"
	}
	return name == "null"
}

func written(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSuffix(text.String(), "\n")
}
