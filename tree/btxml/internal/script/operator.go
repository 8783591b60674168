package script

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/value"
)

const (
	epsilon = 0x1p-23  // of a float32: numbers this close are equal
	maxText = 16 << 20 // bytes, or else "a += a" in a loop would take all memory
)

func readEntry(board *tree.Blackboard, name string) (any, error) {
	held, writes := tree.NewKey[any](name, "").Read(board)
	if writes == 0 {
		return nil, fmt.Errorf("entry %q has no value; write it first, or put text in 'quotes'", name)
	}
	if held := reflect.ValueOf(held); held.Kind() == reflect.String {
		return held.String(), nil
	}
	return held, nil
}

func writeEntry(board *tree.Blackboard, name string, result any, creates bool) (any, error) {
	if _, exists := board.Lookup(name); !exists && !creates {
		return nil, fmt.Errorf("there is no entry %q; create it with := in place of =", name)
	}
	return result, board.Assign(name, result)
}

func number(operand any) (float64, error) {
	if number, ok := value.Number(operand); ok {
		return number, nil
	}
	return 0, fmt.Errorf("%s is not a number", describe(operand))
}

func whole(operand any) (any, error) {
	number, err := number(operand)
	if err != nil {
		return nil, err
	}
	return value.Convert(number, reflect.TypeFor[int]())
}

func truth(operand any) (bool, error) {
	if number, ok := numberIn(operand, nil); ok {
		return number != 0, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", describe(operand))
}

func add(left, right any) (any, error) {
	if isText(left) && isText(right) {
		return join(left, right)
	}
	a, err := number(left)
	if err != nil {
		return nil, err
	}
	b, err := number(right)
	return a + b, err
}

func join(left, right any) (string, error) {
	a, b := value.Text(left), value.Text(right)
	if len(a)+len(b) > maxText {
		return "", fmt.Errorf("the text would be longer than the limit of %d MiB", maxText>>20)
	}
	return a + b, nil
}

func compareValues(enums map[string]int, left any, operator string, right any) (bool, error) {
	if isText(left) && isText(right) {
		return compare(float64(strings.Compare(left.(string), right.(string))), operator, 0), nil
	}
	a, leftOK := numberIn(left, enums)
	b, rightOK := numberIn(right, enums)
	if !leftOK || !rightOK {
		return false, fmt.Errorf("cannot compare %s with %s", describe(left), describe(right))
	}
	return compare(a, operator, b), nil
}

func compare(a float64, operator string, b float64) bool {
	switch operator {
	case "<":
		return a < b
	case ">":
		return a > b
	case "<=":
		return a <= b
	case ">=":
		return a >= b
	}
	return (math.Abs(a-b) <= epsilon) == (operator == "==")
}

// Matches reports whether a switch's variable equals a case, as text or as a number.
func Matches(variable, label any, enums map[string]int) bool {
	a, variableOK := numberIn(variable, enums)
	b, labelOK := numberIn(label, enums)
	return variableOK && labelOK && compare(a, "==", b) || value.Text(variable) == value.Text(label)
}

// numberIn also reads text that spells a number, a bool or an enum.
func numberIn(operand any, enums map[string]int) (float64, bool) {
	if text, ok := operand.(string); ok {
		if number, isEnum := enums[text]; isEnum {
			return float64(number), true
		}
		if holds, err := strconv.ParseBool(text); err == nil && len(text) > 1 {
			return value.Number(holds)
		}
		operand = value.Guess(text)
	}
	return value.Number(operand)
}

func isText(operand any) bool {
	_, ok := operand.(string)
	return ok
}

func describe(operand any) string {
	if isText(operand) {
		return fmt.Sprintf("the text %.40q", operand)
	}
	if _, ok := value.Number(operand); ok {
		return value.Text(operand)
	}
	return fmt.Sprintf("a %T", operand)
}
