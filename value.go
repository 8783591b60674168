package sapwood

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
)

// GenerateValue has a model write a T, under the schema that [SchemaFor] gives
// unless the request has one. The prompt should say what is wanted: the model
// does not see the schema.
func GenerateValue[T any](ctx context.Context, model Generator, request GenerateRequest) (value T, err error) {
	if request.Schema == nil {
		if request.Schema, err = SchemaFor[T](); err != nil {
			return value, err
		}
	}
	reply, err := model.Generate(ctx, request)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal([]byte(reply.Text), &value); err != nil {
		return *new(T), fmt.Errorf("the reply is not a %v: %w", reflect.TypeFor[T](), err)
	}
	return value, nil
}

// SchemaFor returns the JSON Schema of a type, as encoding/json reads it. A pointer
// may be null, and a field with omitempty or omitzero may be left out. A field's tag
// `schema:"..."` adds keywords, as in
//
//	Room  string `json:"room" schema:"{\"enum\": [\"hall\", \"kitchen\"]}"`
//
// and `enum:"hall,kitchen"` is short for that one. A recursive type is an error, and
// so is one that decodes itself, since not every text would suit it.
func SchemaFor[T any]() (json.RawMessage, error) {
	schema, err := describe(reflect.TypeFor[T](), nil, nil)
	if err != nil {
		return nil, fmt.Errorf("no schema for %v: %w", reflect.TypeFor[T](), err)
	}
	return json.Marshal(schema)
}

type keywords = map[string]any

// describe applies a field's own keywords to the value that it points to.
func describe(t reflect.Type, own keywords, within []reflect.Type) (schema keywords, err error) {
	if slices.Contains(within, t) {
		return nil, fmt.Errorf("%v is recursive", t)
	}
	within = append(within, t)
	switch kind, pointer := t.Kind(), reflect.PointerTo(t); {
	case kind == reflect.Pointer:
		schema, err = describe(t.Elem(), own, within)
		return keywords{"anyOf": []keywords{schema, {"type": "null"}}}, err
	case own["enum"] != nil && kind != reflect.Slice && kind != reflect.Array:
		return own, typeEnum(own, t)
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return nil, fmt.Errorf("%v decodes itself; use a string or a number, or list its values in an enum tag", t)
	case kind == reflect.Bool:
		schema = keywords{"type": "boolean"}
	case t == reflect.TypeFor[json.Number]():
		schema = keywords{"type": "number"}
	case kind == reflect.String:
		schema = keywords{"type": "string"}
	case kind == reflect.Float32, kind == reflect.Float64:
		schema = keywords{"type": "number"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		schema = integerSchema(t)
	case kind == reflect.Slice, kind == reflect.Array:
		schema = keywords{"type": "array"}
		schema["items"], err = describe(t.Elem(), keywords{"enum": own["enum"]}, within)
		delete(own, "enum")
		if kind == reflect.Array {
			schema["minItems"] = t.Len()
			schema["maxItems"] = t.Len()
		}
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		schema = keywords{"type": "object"}
		schema["additionalProperties"], err = describe(t.Elem(), nil, within)
	case kind == reflect.Struct:
		p := &properties{required: []string{}}
		err = p.add(t, within)
		schema = keywords{"type": "object", "properties": p, "required": p.required, "additionalProperties": false}
	case kind == reflect.Interface && t.NumMethod() == 0:
		schema = keywords{}
	default:
		return nil, fmt.Errorf("JSON cannot hold a %v", t)
	}
	for keyword, value := range own {
		if value != nil {
			schema[keyword] = value
		}
	}
	return schema, err
}

// typeEnum gives the items of an enum tag the type of their field.
func typeEnum(schema keywords, t reflect.Type) error {
	texts, fromTag := schema["enum"].([]string)
	if !fromTag {
		return nil
	}
	var values []json.RawMessage
	for _, text := range texts {
		value, _ := json.Marshal(strings.TrimSpace(text))
		if json.Unmarshal(value, reflect.New(t).Interface()) != nil {
			value = []byte(text)
		}
		if json.Unmarshal(value, reflect.New(t).Interface()) != nil {
			return fmt.Errorf("its enum has %q, which is not a %v", text, t)
		}
		values = append(values, value)
	}
	schema["enum"] = values
	return nil
}

func integerSchema(t reflect.Type) keywords {
	schema := keywords{"type": "integer"}
	signed := t.Kind() < reflect.Uint
	spareBits := 64 - t.Bits()
	if !signed {
		schema["minimum"] = 0
	}
	switch {
	case spareBits == 0: // a model writes too few digits to pass 64 bits
	case signed:
		schema["minimum"] = int64(math.MinInt64) >> spareBits
		schema["maximum"] = int64(math.MaxInt64) >> spareBits
	default:
		schema["maximum"] = uint64(math.MaxUint64) >> spareBits
	}
	return schema
}

// properties keep a struct's order, which is the order that a model writes them in.
type properties struct {
	names, members, required []string
}

func (p *properties) MarshalJSON() ([]byte, error) {
	return []byte("{" + strings.Join(p.members, ",") + "}"), nil
}

func (p *properties) add(t reflect.Type, within []reflect.Type) error {
	for field := range t.Fields() {
		var err error
		tag := field.Tag.Get("json")
		switch embedded := field.Anonymous && (tag == "" || tag[0] == ','); {
		case embedded && field.Type.Kind() == reflect.Struct:
			err = p.add(field.Type, within)
		case embedded && field.Type.Kind() == reflect.Pointer:
			err = errors.New("it is an embedded pointer; embed the struct, or name the field")
		case field.IsExported() && tag != "-":
			err = p.addField(field, strings.Split(tag, ","), within)
		}
		if err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func (p *properties) addField(field reflect.StructField, tag []string, within []reflect.Type) error {
	name, options := tag[0], tag[1:]
	if name == "" {
		name = field.Name
	}
	if slices.Contains(p.names, name) {
		return fmt.Errorf("another field is named %q", name)
	}
	if slices.Contains(options, "string") {
		return errors.New("the option string is not supported")
	}
	own := keywords{}
	if text, ok := field.Tag.Lookup("schema"); ok {
		if err := json.Unmarshal([]byte(text), &own); err != nil || own == nil {
			return fmt.Errorf("its schema tag, %s, is not a JSON object", text)
		}
	}
	if text, ok := field.Tag.Lookup("enum"); ok {
		own["enum"] = strings.Split(text, ",")
	}
	schema, err := describe(field.Type, own, within)
	if err != nil {
		return err
	}
	member, err := json.Marshal(keywords{name: schema})
	if err != nil {
		return err
	}
	p.names = append(p.names, name)
	p.members = append(p.members, string(member[1:len(member)-1]))
	if !slices.Contains(options, "omitempty") && !slices.Contains(options, "omitzero") {
		p.required = append(p.required, name)
	}
	return nil
}
