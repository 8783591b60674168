package toolcall

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/sapwood/sapwood/internal/grammar"
)

// properties are those of one kind of object that a schema allows, by name.
type properties = map[string]grammar.Property

// allProperties returns the first property of each name, of any kind of object.
func allProperties(kinds []properties) properties {
	all := properties{}
	for _, kind := range slices.Backward(kinds) {
		maps.Copy(all, kind)
	}
	return all
}

// kindsOf returns the kinds of object that have all of an object's members, and its tag if it has one.
func kindsOf(object map[string]any, s *grammar.Shape) []properties {
	all := s.Objects()
	fitting := slices.DeleteFunc(slices.Clone(all), func(kind properties) bool {
		for name, member := range object {
			property, isNamed := kind[name]
			if member != nil && (!isNamed || !property.Value.Allows(member)) {
				return true
			}
		}
		return false
	})
	if len(fitting) == 0 {
		return all
	}
	return fitting
}

// withNulls returns the schema under which the model writes: every argument is there, and
// may be null. Made to write a value, a model invents one.
func withNulls(schema json.RawMessage, names []string) json.RawMessage {
	root, _ := decode(schema) // it has compiled
	keywords, _ := root.(map[string]any)
	declared, _ := keywords["properties"].(map[string]any)
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return declared[name] == nil }) {
		return schema
	}
	nullable := map[string]any{}
	for _, name := range names {
		nullable[name] = map[string]any{"anyOf": []any{declared[name], map[string]any{"type": "null"}}}
	}
	// What the schema says of the arguments together is checked afterwards.
	form := map[string]any{"type": "object", "properties": nullable, "required": names}
	for _, keyword := range []string{"$defs", "definitions"} {
		if keywords[keyword] != nil {
			form[keyword] = keywords[keyword]
		}
	}
	if _, err := grammar.Compile(encode(form)); err != nil { // as when one argument refers to another
		return schema
	}
	return encode(form)
}
