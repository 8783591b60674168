package jinja

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

func isNumber(value any) bool { return is[int](value) || is[bool](value) || is[float64](value) }

func number(value any) float64 {
	switch value {
	case true:
		return 1
	case false:
		return 0
	}
	if whole, isInt := value.(int); isInt {
		return float64(whole)
	}
	return as[float64](value)
}

// integer fails where a float64 no longer holds every whole number. Python has no such limit.
func integer(value float64) int {
	if math.IsNaN(value) || math.Abs(value) >= 1<<53 {
		fail("a whole number is past the limit of 2^53")
	}
	return int(value)
}

// operate applies a binary operator that is not a comparison.
func (b *budget) operate(left any, operator string, right any) any {
	switch {
	case operator == "~":
		return b.text(left) + b.text(right)
	case operator == "+" && is[string](left):
		return left.(string) + as[string](right)
	case operator == "+" && is[[]any](left):
		return slices.Concat(b.items(left), b.items(as[[]any](right)))
	case operator == "*" && isNumber(left) && !isNumber(right):
		return b.repeat(right, as[int](left))
	case operator == "*" && !isNumber(left):
		return b.repeat(left, as[int](right))
	}
	result := arithmetic(number(left), operator, number(right))
	if operator == "/" || is[float64](left) || is[float64](right) || result != math.Trunc(result) {
		return result
	}
	return integer(result)
}

func arithmetic(x float64, operator string, y float64) float64 {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "**":
		return math.Pow(x, y)
	}
	if y == 0 {
		fail("it divides by zero")
	}
	switch operator {
	case "//":
		return math.Floor(x / y)
	case "%":
		return x - y*math.Floor(x/y)
	}
	return x / y
}

func (b *budget) repeat(sequence any, count int) any {
	if !isTrue(sequence) {
		return sequence
	}
	if text, isString := sequence.(string); isString {
		b.reserve(count, len(text))
		return strings.Repeat(text, max(count, 0))
	}
	list := as[[]any](sequence)
	b.reserve(count, len(list)*itemBytes)
	return slices.Repeat(list, max(count, 0))
}

// holds applies a comparison.
func (b *budget) holds(left any, operator string, right any) bool {
	switch operator {
	case "==":
		return b.equal(left, right)
	case "!=":
		return !b.equal(left, right)
	case "in":
		return b.contains(right, left)
	case "not in":
		return !b.contains(right, left)
	case "<":
		return b.compare(left, right) < 0
	case "<=":
		return b.compare(left, right) <= 0
	case ">":
		return b.compare(left, right) > 0
	}
	return b.compare(left, right) >= 0
}

func (b *budget) equal(left, right any) bool {
	b.enter()
	defer b.leave()
	if isNumber(left) && isNumber(right) {
		return number(left) == number(right)
	}
	switch left := b.use(left).(type) {
	case []any:
		other, isList := right.([]any)
		return isList && slices.EqualFunc(left, other, b.equal)
	case *Dict:
		other, isDict := right.(*Dict)
		return isDict && len(left.keys) == len(other.keys) && !slices.ContainsFunc(left.keys, func(key any) bool {
			value, found := b.lookUp(other, key)
			return !found || !b.equal(left.values[key], value)
		})
	case undefined:
		return is[undefined](right)
	case function, func(string) string: // which Go cannot compare
		return false
	}
	return left == right
}

func (b *budget) compare(left, right any) int {
	b.enter()
	defer b.leave()
	switch left := b.use(left).(type) {
	case string:
		return strings.Compare(left, as[string](right))
	case []any:
		return slices.CompareFunc(left, as[[]any](right), b.compare)
	}
	return cmp.Compare(number(left), number(right))
}

func (b *budget) contains(container, item any) bool {
	switch container := container.(type) {
	case string:
		return strings.Contains(container, as[string](item))
	case *Dict:
		_, found := b.lookUp(container, item)
		return found
	}
	return slices.ContainsFunc(b.items(container), func(other any) bool { return b.equal(item, other) })
}
