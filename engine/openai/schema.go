package openai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// formatOf returns nil for no schema.
func formatOf(schema json.RawMessage) *wire.ResponseFormat {
	if schema == nil {
		return nil
	}
	return &wire.ResponseFormat{Type: "json_schema", JSONSchema: &wire.JSONSchema{Name: "reply", Schema: schema, Strict: isStrict(schema)}}
}

func compileSchema(schema json.RawMessage) (*jsonschema.Schema, error) {
	const name = "sapwood:schema"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref opens nothing
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// checkValue is needed since a server may ignore a schema, or a part of it, and not say so.
func checkValue(schema *jsonschema.Schema, reply string) error {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(reply))
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		return fmt.Errorf("the server did not hold its reply to the schema: %w", err)
	}
	return nil
}

// isStrict is whether OpenAI's strict mode takes a schema: each object must require
// all its properties, and allow no others.
func isStrict(schema json.RawMessage) bool {
	var root any
	return json.Unmarshal(schema, &root) == nil && closedObjects(root)
}

func closedObjects(node any) bool {
	children, _ := node.([]any)
	if keywords, ok := node.(map[string]any); ok {
		properties, _ := keywords["properties"].(map[string]any)
		required, _ := keywords["required"].([]any)
		if keywords["type"] == "object" && (keywords["additionalProperties"] != false || len(required) != len(properties)) {
			return false
		}
		for _, child := range keywords {
			children = append(children, child)
		}
	}
	for _, child := range children {
		if !closedObjects(child) {
			return false
		}
	}
	return true
}
