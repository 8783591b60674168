// Package jinja interprets the Jinja of chat templates, as transformers configures it:
// with trim_blocks, lstrip_blocks and loop controls, and with only namespaces mutable.
//
// The lexer cuts a template into tokens, and turns the text between tags into a literal:
//
//	Hello {{ name|upper }}    →    {{ "Hello " }} {{ name | upper }}
//
// The parser builds no syntax tree. Each of its rules returns a Go function that does
// what the rule read. Here, one function looks "name" up in a scope, a second calls the
// first and applies the filter, and a third calls the second and prints the result.
//
// These functions call each other through [scope.eval], which counts a step. That is how
// a template that loops, recurses or grows without end is stopped: see [budget].
//
// Inside the package an error is a panic, as in text/template. Parse and Render return it.
package jinja

import (
	"fmt"
	"maps"
	"strings"
)

// maxSource is seven times the size of the largest template in use.
const maxSource = 1 << 20

// A Template is safe for concurrent use.
type Template struct{ body statement }

// Parse reads a template.
func Parse(source string) (_ *Template, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(source), maxSource)
	}
	p := &parser{line: 1}
	defer catch(&err, &p.line)
	p.lex(source)
	return &Template{p.body(endOfTemplate)}, nil
}

// Render runs the template. Each variable is nil, a bool, an int, a float64, a string,
// a []any or a [*Dict] of such values, or a func(string) string.
func (t *Template) Render(variables map[string]any, limits Limits) (_ string, err error) {
	b := &budget{Limits: limits}
	defer catch(&err, &b.line)
	functions := &scope{budget: b, variables: globals}
	top := &scope{budget: b, variables: map[string]any{}, parent: functions}
	maps.Copy(top.variables, variables)
	return top.capture(t.body), nil
}

func fail(format string, arguments ...any) { panic(fmt.Errorf(format, arguments...)) }

func catch(err *error, line *int) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("line %d: %w", *line, cause.(error))
	}
}

// A scope holds the variables of the template, of a macro's call or of a loop's turn.
type scope struct {
	*budget
	variables map[string]any
	parent    *scope
	output    *strings.Builder
}

func (s *scope) child() *scope {
	return &scope{budget: s.budget, variables: map[string]any{}, parent: s, output: s.output}
}

func (s *scope) lookUp(name string) any {
	for ; s != nil; s = s.parent {
		s.spend(len(name))
		if value, found := s.variables[name]; found {
			return value
		}
	}
	return undefined{name}
}

func (s *scope) eval(e expression) any {
	s.enter()
	value := e(s)
	s.leave()
	return s.use(value)
}

// capture runs a body, and returns what it prints.
func (s *scope) capture(body statement) string {
	s.output = new(strings.Builder)
	if jump := body(s); jump != "" {
		fail("%s is outside a loop", jump)
	}
	return s.output.String()
}
