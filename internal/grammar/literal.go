package grammar

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// A literal is a JSON value with its one spelling, so that equal values have equal texts.
type literal struct {
	data any // as encoding/json decodes it with UseNumber, but with literals inside
	text string
}

func literalOf(value any) literal {
	var texts []string
	switch value := value.(type) {
	case json.Number:
		if exact := exactly(value); exact != nil {
			digits, _ := exact.FloatPrec()
			return literal{value, exact.FloatString(digits)}
		}
	case []any:
		items := make([]literal, len(value))
		for i, item := range value {
			items[i] = literalOf(item)
			texts = append(texts, items[i].text)
		}
		return literal{items, "[" + strings.Join(texts, ", ") + "]"}
	case map[string]any:
		members := map[string]literal{}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members[name] = literalOf(value[name])
			texts = append(texts, written(name)+": "+members[name].text)
		}
		return literal{members, "{" + strings.Join(texts, ", ") + "}"}
	}
	return literal{value, written(value)}
}

func written(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSuffix(text.String(), "\n")
}

// maxNumberBytes is room for the largest float64, written out. Exact arithmetic is quadratic.
const maxNumberBytes = 400

// exactly returns nil for a number that is too long, or too large for a float64.
func exactly(number json.Number) *big.Rat {
	rough, err := number.Float64()
	if err != nil || len(number) > maxNumberBytes {
		return nil
	}
	if rough == 0 { // whatever its exponent
		return new(big.Rat)
	}
	exact, _ := new(big.Rat).SetString(number.String())
	return exact
}

// depthOf returns how deep a decoded value nests.
func depthOf(value any) (depth int) {
	inner, _ := value.([]any)
	if members, ok := value.(map[string]any); ok {
		inner = slices.Collect(maps.Values(members))
	}
	for _, each := range inner {
		depth = max(depth, 1+depthOf(each))
	}
	return depth
}
