// Package template evaluates a dialogue's expressions and message templates.
package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/sapwood/sapwood/tree/internal/value"
)

// The limits on a template.
const (
	maxBytes = 64 << 10
	maxDepth = 32
)

// Scopes are all that an expression can name.
type Scopes struct {
	Context  map[string]any `expr:"context"`
	Global   map[string]any `expr:"global"`
	Message  map[string]any `expr:"message"`
	Local    map[string]any `expr:"local"`
	Volatile map[string]any `expr:"volatile"`
	Tree     map[string]any `expr:"tree"`
}

// An Expression gives a value.
type Expression struct {
	Source  string
	program *vm.Program
}

// Compile compiles an expression.
func Compile(source string) (*Expression, error) {
	e := &Expression{Source: strings.TrimSpace(source)}
	var err error
	if e.program, err = expr.Compile(e.Source, expr.Env(Scopes{}), decimalFunction, expr.Patch(decimalArithmetic{})); err != nil && strings.HasPrefix(err.Error(), "unknown name") {
		return nil, fmt.Errorf("%w; a field is written with its scope, as in context.age, and a text in quotes", e.blame(err))
	} else if err != nil {
		return nil, e.blame(err)
	}
	return e, nil
}

func (e *Expression) blame(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(located.Message)
	}
	return fmt.Errorf("in %.80q: %w", e.Source, err)
}

// Value evaluates the expression. A field that is not set is nil.
func (e *Expression) Value(scopes Scopes) (any, error) {
	value, err := expr.Run(e.program, scopes)
	if err != nil {
		return nil, e.blame(err)
	}
	return value, nil
}

// Holds is false for nil, false, 0, and an empty text, list or map, and true for every other value.
func (e *Expression) Holds(scopes Scopes) (bool, error) {
	result, err := e.Value(scopes)
	return !value.IsZero(result), err
}

// A Template is text with values and conditionals.
type Template []part

// A part is a text, and then a value or a conditional, if it has an expression.
type part struct {
	text            string
	expression      *Expression
	conditional     bool
	then, otherwise Template
}

var opening = regexp.MustCompile(`\{[{%]`)

// Parse reads a template.
func Parse(source string) (Template, error) {
	if len(source) > maxBytes {
		return nil, fmt.Errorf("a template has %d bytes, and the limit is %d", len(source), maxBytes)
	}
	rest := source
	t, stop, err := parse(&rest, 0)
	if err == nil && stop != "" {
		err = fmt.Errorf("{%% %s %%} has no {%% if %%}", stop)
	}
	if err != nil {
		return nil, fmt.Errorf("template %.40q: %w", source, err)
	}
	return t, nil
}

// parse reads up to an else or an end, and returns which.
func parse(rest *string, depth int) (t Template, stop string, err error) {
	for {
		at := opening.FindStringIndex(*rest)
		if at == nil {
			t, *rest = append(t, part{text: *rest}), ""
			return t, "", nil
		}
		p, open := part{text: (*rest)[:at[0]]}, (*rest)[at[0]:at[1]]
		closer := map[string]string{"{{": "}}", "{%": "%}"}[open]
		inside, after, closed := strings.Cut((*rest)[at[1]:], closer)
		*rest, inside = after, strings.TrimSpace(inside)
		condition, isIf := strings.CutPrefix(inside, "if ")
		switch {
		case !closed:
			err = fmt.Errorf("%s has no %s", open, closer)
		case open == "{{":
			p.expression, err = Compile(inside)
		case inside == "else", inside == "end", inside == "endif":
			return append(t, p), inside, nil
		case !isIf:
			err = fmt.Errorf("{%% %.20s %%} is not if, else or end", inside)
		case depth == maxDepth:
			err = fmt.Errorf("it nests deeper than the limit of %d", maxDepth)
		default:
			err = p.parseIf(condition, rest, depth+1)
		}
		if err != nil {
			return nil, "", err
		}
		t = append(t, p)
	}
}

func (p *part) parseIf(condition string, rest *string, depth int) (err error) {
	if p.expression, err = Compile(condition); err != nil {
		return err
	}
	var stop string
	if p.then, stop, err = parse(rest, depth); stop == "else" {
		p.otherwise, stop, err = parse(rest, depth)
	}
	if p.conditional = true; err == nil && !strings.HasPrefix(stop, "end") {
		err = fmt.Errorf("{%% if %.20s %%} has no {%% end %%}", condition)
	}
	return err
}

// An Escape writes the value of an expression, after the text so far.
type Escape func(before string, e *Expression, value any) (string, error)

// Render fills the template in.
func (t Template) Render(scopes Scopes, escape Escape) (string, error) {
	var out strings.Builder
	if err := t.render(&out, scopes, escape); err != nil {
		return "", err
	}
	return out.String(), nil
}

func (t Template) render(out *strings.Builder, scopes Scopes, escape Escape) error {
	for _, p := range t {
		out.WriteString(p.text)
		if err := p.render(out, scopes, escape); err != nil {
			return err
		}
	}
	return nil
}

func (p *part) render(out *strings.Builder, scopes Scopes, escape Escape) error {
	if p.expression == nil {
		return nil
	} else if !p.conditional {
		value, err := p.expression.Value(scopes)
		if err != nil {
			return err
		}
		text, err := escape(out.String(), p.expression, value)
		out.WriteString(text)
		return err
	}
	if holds, err := p.expression.Holds(scopes); err != nil {
		return err
	} else if holds {
		return p.then.render(out, scopes, escape)
	}
	return p.otherwise.render(out, scopes, escape)
}

// Plain is the [Escape] for what a person reads.
func Plain(_ string, e *Expression, value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", fmt.Errorf("%s has no value; set it first, or write {{ %[1]s ?? 'a default' }}", e.Source)
	case string, fmt.Stringer:
		return fmt.Sprint(value), nil
	case float64:
		return formatForPeople(value), nil
	case []string:
		return strings.Join(value, ", "), nil
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i], _ = Plain("", e, item) // a null is left blank
		}
		return strings.Join(items, ", "), nil
	}
	text, err := Marshal(value)
	return strings.Trim(text, `"`), err
}

// JSON is the [Escape] for a JSON document. Inside one of its strings, a value is
// more of that string.
func JSON(before string, e *Expression, value any) (string, error) {
	inString := false
	for i := 0; i < len(before); i++ {
		switch before[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		}
	}
	if !inString {
		return Marshal(value)
	}
	text, err := Plain(before, e, value)
	quoted, _ := Marshal(text) // any text can be
	return quoted[1 : len(quoted)-1], err
}

// Marshal writes JSON that leaves <, > and & as they are.
func Marshal(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
