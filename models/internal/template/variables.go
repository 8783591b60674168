package template

import (
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// With returns the template with some more variables, whose strings have been through shield.
func (t *Template) With(variables map[string]any, shield func(string) string) (*Template, error) {
	if len(variables) == 0 {
		return t, nil
	}
	changed := *t
	changed.variables = maps.Clone(t.variables)
	for name, value := range variables {
		if name == "messages" || name == "add_generation_prompt" {
			return nil, fmt.Errorf("the template variable %s comes from the prompt, and cannot be set", name)
		}
		fixed, isTime := value.(time.Time)
		if isTime && name == checkpoint.Clock {
			changed.variables[name] = func(format string) string { return strftime(format, fixed) }
			continue
		}
		switch typed := value.(type) {
		case nil, bool, int:
		case string:
			value = shield(typed)
		case float64: // as which JSON gives every number
			if typed == math.Trunc(typed) && math.Abs(typed) < 1<<53 {
				value = int(typed)
			}
		default:
			return nil, fmt.Errorf("the template variable %.100q must be a string, a number or a boolean", name)
		}
		changed.variables[name] = value
	}
	return &changed, nil
}
