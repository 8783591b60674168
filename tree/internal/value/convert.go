package value

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

// Convertible reports whether [Convert] can succeed for values of a type.
func Convertible(from, to reflect.Type) bool {
	return from.AssignableTo(to) || from.Kind() == reflect.String || isScalar(from) && (isScalar(to) || to.Kind() == reflect.String)
}

// Convert gives a value another type, where that loses nothing. Text is parsed.
func Convert(value any, to reflect.Type) (any, error) {
	source, target := reflect.ValueOf(value), reflect.New(to).Elem()
	number, numeric := Number(value)
	switch {
	case value == nil && to.Kind() == reflect.Interface, value != nil && source.Type().AssignableTo(to):
		return value, nil
	case source.Kind() == reflect.String:
		return Parse(source.String(), to)
	case numeric && to.Kind() == reflect.String:
		target.SetString(Text(value))
	case numeric && to.Kind() == reflect.Bool:
		target.SetBool(number != 0)
	case numeric && isNumber(to):
		if err := setNumber(number, target); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("a %T is not a %v", value, to)
	}
	return target.Interface(), nil
}

// Number returns a number of any type as a float64. A bool is 0 or 1.
func Number(value any) (number float64, ok bool) {
	switch source := reflect.ValueOf(value); {
	case value == nil || !isScalar(source.Type()):
		return 0, false
	case source.CanInt():
		return float64(source.Int()), true
	case source.CanUint():
		return float64(source.Uint()), true
	case source.CanFloat():
		return source.Float(), true
	case source.Bool():
		return 1, true
	}
	return 0, true
}

// Text writes a value, and a number without an exponent.
func Text(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func setNumber(number float64, target reflect.Value) error {
	switch {
	case target.CanFloat():
		target.SetFloat(number)
	case number != math.Trunc(number):
		return fmt.Errorf("%v is not a whole number", number)
	case target.CanInt() && math.Abs(number) < 1<<63 && !target.OverflowInt(int64(number)):
		target.SetInt(int64(number))
	case target.CanUint() && number >= 0 && number < 1<<64 && !target.OverflowUint(uint64(number)):
		target.SetUint(uint64(number))
	default:
		return fmt.Errorf("%s is out of the range of %v", Text(number), target.Type())
	}
	return nil
}

// isNumber is false for a duration, since a bare number does not say its unit.
func isNumber(t reflect.Type) bool {
	return t.Kind() >= reflect.Int && t.Kind() <= reflect.Float64 && t != reflect.TypeFor[time.Duration]()
}

func isScalar(t reflect.Type) bool { return isNumber(t) || t.Kind() == reflect.Bool }
