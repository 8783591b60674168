// Package value turns the text of an XML attribute into a Go value, and carries
// values between the types of ports, scripts and blackboard entries.
package value

import (
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Parse reads a literal of a type.
func Parse(text string, to reflect.Type) (any, error) {
	target := reflect.New(to).Elem()
	if err := parseInto(text, target); err != nil {
		return nil, err
	}
	return target.Interface(), nil
}

// Guess reads a literal of no known type: a float64, a bool, or else a string.
func Guess(text string) any {
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(number, 0) && !math.IsNaN(number) {
		return number
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}

func parseInto(text string, target reflect.Value) (err error) {
	word := strings.TrimSpace(text)
	isText := target.Kind() == reflect.String
	if source, ok := strings.CutPrefix(word, "json:"); ok && !isText {
		return json.Unmarshal([]byte(source), target.Addr().Interface())
	}
	switch pointer := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return pointer.UnmarshalText([]byte(text))
	case flag.Value: // such as a tree.Status
		return pointer.Set(word)
	case *any:
		*pointer = text
		return nil
	case *bool:
		if *pointer, err = strconv.ParseBool(word); err != nil {
			return isNot(text, "true or false")
		}
		return nil
	case *time.Duration:
		if *pointer, err = time.ParseDuration(word); err != nil {
			return isNot(text, "a time with a unit, such as 500ms or 2s")
		}
		return nil
	}
	switch {
	case isText:
		target.SetString(text)
		return nil
	case isNumber(target.Type()):
		return parseNumber(word, target)
	case target.Kind() == reflect.Slice, target.Kind() == reflect.Struct:
		return parseList(text, target)
	}
	return fmt.Errorf("a %v cannot be written as text; name a blackboard entry, in braces", target.Type())
}

func parseNumber(word string, target reflect.Value) error {
	// A float64 would round the largest whole numbers.
	if whole, err := strconv.ParseInt(word, 10, 64); err == nil && target.CanInt() && !target.OverflowInt(whole) {
		target.SetInt(whole)
		return nil
	}
	if whole, err := strconv.ParseUint(word, 10, 64); err == nil && target.CanUint() && !target.OverflowUint(whole) {
		target.SetUint(whole)
		return nil
	}
	number, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return isNot(word, "a number")
	}
	return setNumber(number, target)
}

// parseList reads the items of a slice, or the fields of a struct, between semicolons.
func parseList(text string, target reflect.Value) error {
	items := strings.Split(text, ";")
	if last := len(items) - 1; strings.TrimSpace(items[last]) == "" {
		items = items[:last]
	}
	part := target.Field
	if target.Kind() == reflect.Slice {
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		part = target.Index
	} else if len(items) != target.NumField() {
		return isNot(text, fmt.Sprintf("the %d fields of a %v, between semicolons", target.NumField(), target.Type()))
	}
	for i, item := range items {
		if !part(i).CanSet() {
			return fmt.Errorf("a %v has unexported fields; give it an UnmarshalText method", target.Type())
		}
		if err := parseInto(item, part(i)); err != nil {
			return err
		}
	}
	return nil
}

func isNot(text, wanted string) error { return fmt.Errorf("%.60q is not %s", text, wanted) }
