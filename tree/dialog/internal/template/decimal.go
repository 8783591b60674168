package template

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// An operator works on any values as expr does, and on fractions exactly.
type operator struct {
	plain func(a, b any) any
	exact func(result, a, b *big.Rat) *big.Rat
}

var operators = map[string]operator{
	"+": {runtime.Add, (*big.Rat).Add},
	"-": {runtime.Subtract, (*big.Rat).Sub},
	"*": {runtime.Multiply, (*big.Rat).Mul},
	"/": {func(a, b any) any { return runtime.Divide(a, b) }, (*big.Rat).Quo},
}

// decimalArithmetic has an expression compute with numbers as they are written, so that
// 18 - 17.9 is 0.1, and 0.1 + 0.2 == 0.3.
type decimalArithmetic struct{}

const decimalName = "$decimal"

func (decimalArithmetic) Visit(node *ast.Node) {
	binary, ok := (*node).(*ast.BinaryNode)
	if !ok || operators[binary.Operator].exact == nil || isText(binary.Left) || isText(binary.Right) {
		return
	}
	ast.Patch(node, &ast.CallNode{
		Callee:    &ast.IdentifierNode{Value: decimalName},
		Arguments: []ast.Node{&ast.StringNode{Value: binary.Operator}, binary.Left, binary.Right},
	})
}

func isText(node ast.Node) bool {
	_, ok := node.(*ast.StringNode)
	return ok
}

var decimalFunction = expr.Function(decimalName, func(arguments ...any) (any, error) {
	op, a, b := operators[arguments[0].(string)], arguments[1], arguments[2]
	result := op.plain(a, b)
	x, y := asWritten(a), asWritten(b)
	if _, isFloat := result.(float64); !isFloat || x == nil || y == nil || y.Sign() == 0 {
		return result, nil
	}
	exact, _ := op.exact(new(big.Rat), x, y).Float64()
	return exact, nil
})

// asWritten returns the fraction that a number's digits stand for, or nil.
func asWritten(value any) *big.Rat {
	switch value := value.(type) {
	case int:
		return big.NewRat(int64(value), 1)
	case float64:
		fraction, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'g', -1, 64))
		return fraction
	}
	return nil
}

// formatForPeople writes a number without an exponent. One that fills a float64 has noise
// in its last digits, from a sum or from Go code, and is cut to 12.
func formatForPeople(value float64) string {
	text := strconv.FormatFloat(value, 'f', -1, 64)
	whole, decimals, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if len(strings.TrimLeft(whole+decimals, "0")) < 15 || len(whole) >= 12 {
		return text
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
