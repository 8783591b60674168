package jinja

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Values are those that [Template.Render] takes, functions, and the types below.
type (
	// undefined is a missing variable or item. It is false and empty, and any other use is an error.
	undefined struct{ name string }

	// A namespace is the one value that a template can change.
	namespace struct{ *Dict }

	// A loop is the variable of that name.
	loop struct {
		items []any
		index int
	}
)

// A Dict is a dictionary that keeps its keys in order, as Python's does.
type Dict struct {
	keys   []any
	values map[any]any
}

// NewDict makes a dictionary of keys and values in turn.
func NewDict(pairs ...any) *Dict {
	d := &Dict{keys: make([]any, 0, len(pairs)/2), values: map[any]any{}}
	for i := 0; i < len(pairs); i += 2 {
		d.put(pairs[i], pairs[i+1])
	}
	return d
}

func (d *Dict) put(key, value any) {
	if _, found := d.values[key]; !found {
		d.keys = append(d.keys, key)
	}
	d.values[key] = value
}

func isKey(value any) bool { return is[string](value) || isNumber(value) || value == nil }

func (b *budget) set(d *Dict, key, value any) {
	if !isKey(key) {
		fail("%s cannot be a key", kindOf(key))
	}
	b.spend(stepBytes)
	d.put(b.use(key), value)
}

func (b *budget) update(d, from *Dict) {
	for _, key := range from.keys {
		b.set(d, key, from.values[key])
	}
}

func (b *budget) lookUp(d *Dict, key any) (value any, found bool) {
	if d != nil && isKey(key) {
		value, found = d.values[b.use(key)]
	}
	return value, found
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

// as fails unless a value has a type.
func as[T any](value any) T {
	typed, ok := value.(T)
	if !ok {
		fail("expected %s, and found %s", kindOf(typed), kindOf(value))
	}
	return typed
}

func kindOf(value any) string {
	switch value := value.(type) {
	case nil:
		return "none"
	case undefined:
		return fmt.Sprintf("the undefined %.40q", cmp.Or(value.name, "value"))
	case bool, int, float64:
		return "a number"
	case string:
		return "a string"
	case []any:
		return "a list"
	case *Dict:
		return "a dictionary"
	case namespace, *loop:
		return "a namespace"
	}
	return "a function"
}

func isTrue(value any) bool {
	switch value := value.(type) {
	case nil, undefined:
		return false
	case bool, int, float64:
		return number(value) != 0
	case string:
		return value != ""
	case []any, *Dict:
		return length(value) > 0
	}
	return true
}

func length(value any) int {
	switch value := value.(type) {
	case undefined:
		return 0
	case string:
		return utf8.RuneCountInString(value)
	case *Dict:
		return len(value.keys)
	}
	return len(as[[]any](value))
}

// items returns what a loop over the value would visit. The caller must not change it.
func (b *budget) items(value any) []any {
	b.reserve(length(value), itemBytes)
	switch value := value.(type) {
	case undefined:
		return nil
	case string:
		return anys(strings.Split(value, ""))
	case *Dict:
		return value.keys
	}
	return value.([]any)
}

func anys(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// attribute is owner.key. It differs from owner[key] only in preferring a method.
func (b *budget) attribute(owner, key any) any {
	if bound := method(owner, b.use(key)); bound != nil {
		return bound
	}
	return b.item(owner, key)
}

// item is owner[key].
func (b *budget) item(owner, key any) any {
	var value any
	var found bool
	switch owner := owner.(type) {
	case undefined:
		fail("%s has no item %.40q", kindOf(owner), b.text(key))
	case *Dict:
		value, found = b.lookUp(owner, key)
	case namespace:
		value, found = b.lookUp(owner.Dict, key)
	case *loop:
		return owner.attribute(key)
	case []any, string:
		if index, isIndex := key.(int); isIndex {
			return b.element(owner, index)
		}
	}
	if found {
		return value
	}
	if bound := method(owner, key); bound != nil {
		return bound
	}
	name, _ := key.(string)
	return undefined{name}
}

func (b *budget) element(sequence any, index int) any {
	if index < 0 {
		index += length(sequence)
	}
	if index < 0 || index >= length(sequence) {
		return undefined{}
	}
	if list, isList := sequence.([]any); isList {
		return list[index]
	}
	return b.slice(sequence, index, index+1, nil)
}

func (l *loop) attribute(name any) any {
	left := len(l.items) - l.index - 1
	switch {
	case name == "index0":
		return l.index
	case name == "index":
		return l.index + 1
	case name == "revindex0":
		return left
	case name == "revindex":
		return left + 1
	case name == "first":
		return l.index == 0
	case name == "last":
		return left == 0
	case name == "length":
		return len(l.items)
	case name == "previtem" && l.index > 0:
		return l.items[l.index-1]
	case name == "nextitem" && left > 0:
		return l.items[l.index+1]
	}
	return undefined{}
}

// slice is sequence[start:stop:step], where nil stands for what is left out.
func (b *budget) slice(sequence, start, stop, step any) any {
	if text, isString := sequence.(string); isString {
		b.reserve(len(text), utf8.UTFMax)
		return string(sliceOf([]rune(text), start, stop, step))
	}
	picked := sliceOf(as[[]any](sequence), start, stop, step)
	if step != nil {
		b.items(sequence) // pays for the copy
	}
	return picked
}

func sliceOf[T any](items []T, start, stop, step any) []T {
	stride := 1
	if step != nil {
		stride = as[int](step)
	}
	// Going backwards, the bounds lie between -1 and the last index.
	lowest, highest := 0, len(items)
	if stride < 0 {
		lowest, highest = -1, len(items)-1
	}
	position := func(bound any, fallback int) int {
		if bound == nil {
			return fallback
		}
		index := as[int](bound)
		if index < 0 {
			index += len(items)
		}
		return min(max(index, lowest), highest)
	}
	from, to := position(start, lowest), position(stop, highest)
	if stride == 1 {
		return slices.Clip(items[from:max(from, to)])
	}
	if stride < 0 {
		from, to = position(start, highest), position(stop, lowest)
	}
	picked := make([]T, countSteps(from, to, stride))
	for i := range picked {
		picked[i] = items[from+i*stride]
	}
	return picked
}

// countSteps is the length of range(start, stop, step).
func countSteps(start, stop, step int) int {
	if step == 0 {
		fail("a step cannot be zero")
	}
	return max(0, integer(math.Ceil(float64(stop-start)/float64(step))))
}
