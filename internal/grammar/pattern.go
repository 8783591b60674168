package grammar

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A pattern is a regular expression that a string must match somewhere, or must not.
type pattern struct {
	expression *regexp.Regexp
	program    *syntax.Prog
	negated    bool
}

func (p pattern) matches(text string) bool { return p.expression.MatchString(text) != p.negated }

func (p pattern) cost(text string) int { return 1 + len(text)*len(p.program.Inst)/64 }

const maxPatternBytes = 2048

// compilePattern returns patterns that together mean what a schema's does. Each lookahead
// at the start, as in ^(?!0)\d+$, becomes one of its own.
func (c *compiler) compilePattern(source string) (all []pattern, _ error) {
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxPatternBytes)
	}
	tokens := inGoSyntax(source)
	for len(tokens) > 1 && tokens[0] == "^" && (tokens[1] == "(?=" || tokens[1] == "(?!") {
		end := 1 + topLevel(tokens[1:], ")")
		if end == 0 || topLevel(tokens, "|") >= 0 {
			break
		}
		ahead, err := c.compileExpression("^(?:" + strings.Join(tokens[2:end], "") + ")")
		if err != nil {
			return nil, err
		}
		ahead.negated = tokens[1] == "(?!"
		all = append(all, ahead)
		tokens = slices.Delete(tokens, 1, end+1)
	}
	rest, err := c.compileExpression(strings.Join(tokens, ""))
	if err != nil {
		return nil, err
	}
	return append(all, rest), nil
}

func (c *compiler) compileExpression(source string) (pattern, error) {
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	if !c.spend(8 * sizeOf(parsed)) {
		return pattern{}, c.err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return pattern{}, err
	}
	for _, instruction := range program.Inst {
		if instruction.Op == syntax.InstEmptyWidth && syntax.EmptyOp(instruction.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0 {
			return pattern{}, errors.New(`it has \b, \B or the flag m`)
		}
	}
	expression, err := regexp.Compile(source)
	return pattern{expression: expression, program: program}, err
}

// sizeOf is about how many instructions an expression compiles to.
func sizeOf(expression *syntax.Regexp) int {
	size := 1
	if expression.Op == syntax.OpLiteral {
		size = len(expression.Rune)
	}
	for _, inner := range expression.Sub {
		size += sizeOf(inner)
	}
	return size * max(expression.Min, expression.Max, 1)
}

// topLevel returns the index of the first such token that leaves no group open, or -1.
func topLevel(tokens []string, wanted string) int {
	depth := 0
	for i, token := range tokens {
		if token[0] == '(' {
			depth++
		} else if token == ")" {
			depth--
		}
		if token == wanted && depth == 0 {
			return i
		}
	}
	return -1
}

var (
	patternToken = regexp.MustCompile(`(?s)\[\^?(\\.|[^\]\\])*\]|\(\?[=!]|\\u[0-9a-fA-F]{4}|\\.|.`)
	escape       = regexp.MustCompile(`(?s)\\u[0-9a-fA-F]{4}|\\.`)
)

// What \s and \S stand for in ECMA-262, whose expressions JSON Schema uses. Go's know only ASCII.
var spaceClasses = map[string]string{
	`\s`: `\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`,
	`\S`: `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}\x{2030}-\x{205e}` +
		`\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`,
}

// inGoSyntax cuts a pattern into classes, escapes and characters, and respells those that Go reads otherwise.
func inGoSyntax(source string) []string {
	tokens := patternToken.FindAllString(source, -1)
	for i, token := range tokens {
		switch {
		case token == "." && !strings.Contains(source, "(?s"):
			token = `[^\n\r\u2028\u2029]`
		case spaceClasses[token] != "":
			token = "[" + token + "]"
		}
		tokens[i] = escape.ReplaceAllStringFunc(token, func(escaped string) string {
			if digits, ok := strings.CutPrefix(escaped, `\u`); ok {
				return `\x{` + digits + `}`
			}
			if class, ok := spaceClasses[escaped]; ok {
				return class
			}
			return escaped
		})
	}
	return tokens
}
