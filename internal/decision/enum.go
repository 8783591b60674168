package decision

import (
	"encoding/json"
	"slices"
)

// Enum returns the values that a JSON Schema lists, and their names as the options of a
// choice. It returns nil unless there are several, and each has a name of its own.
func Enum(schema json.RawMessage) (names []string, values []json.RawMessage) {
	var keywords struct{ Enum []json.RawMessage }
	if json.Unmarshal(schema, &keywords) != nil || len(keywords.Enum) < 2 {
		return nil, nil
	}
	for _, value := range keywords.Enum {
		name := NameOf(value)
		if name == "" || slices.Contains(names, name) {
			return nil, nil
		}
		names = append(names, name)
	}
	return names, keywords.Enum
}

// NameOf returns a JSON string's text, or any other value as it is written.
func NameOf(value json.RawMessage) string {
	name := string(value)
	_ = json.Unmarshal(value, &name) // which changes nothing unless it is a string
	return name
}
