package value

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// Format writes a value as the literal that [Parse] reads. Of a value that has no
// literal, such as a function, it gives the type in brackets.
func Format(value any) string {
	const maxDepth = 3
	text := format(reflect.ValueOf(value), maxDepth)
	if texts, isList := value.([]string); isList && !Reads(text, texts) { // an item has a semicolon
		quoted, _ := json.Marshal(texts)
		return "json:" + string(quoted)
	}
	return text
}

func format(value reflect.Value, depth int) string {
	if !value.IsValid() || !value.CanInterface() || depth == 0 {
		return ""
	}
	var parts []string
	marshaler, isMarshaler := value.Interface().(encoding.TextMarshaler)
	switch kind := value.Kind(); {
	case isMarshaler && kind != reflect.Pointer:
		text, _ := marshaler.MarshalText() // a text that does not read back is never written
		return string(text)
	case kind == reflect.String, kind <= reflect.Float64:
		return Text(value.Interface())
	case kind == reflect.Slice:
		for _, item := range value.Seq2() {
			parts = append(parts, format(item, depth-1))
		}
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			parts = append(parts, format(field, depth-1))
		}
	default:
		return fmt.Sprintf("(%v)", value.Type())
	}
	return strings.Join(parts, ";")
}

// Reads reports whether a text is a literal of a value.
func Reads(text string, value any) bool {
	parsed, err := Parse(text, reflect.TypeOf(value))
	return err == nil && Same(parsed, value)
}

// Same is like [reflect.DeepEqual], except that an empty list equals a nil one.
func Same(a, b any) bool { return reflect.DeepEqual(a, b) || IsZero(a) && IsZero(b) }

// IsZero is also true of an empty list or map.
func IsZero(value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return value == nil || v.IsZero()
}
