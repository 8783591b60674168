package jinja

import "slices"

// An expression gives a value. Run it with [scope.eval].
type expression func(*scope) any

func constant(value any) expression { return func(*scope) any { return value } }

func listOf(items []expression) expression {
	return func(s *scope) any {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = s.eval(item)
		}
		return list
	}
}

func negation(operand expression) expression {
	return func(s *scope) any { return !isTrue(s.eval(operand)) }
}

// The rules below are in order of precedence, the loosest first.

// tuple reads a, or a, b. A tuple is a list here.
func (p *parser) tuple(item func() expression) expression {
	items := []expression{item()}
	if !p.at(",") {
		return items[0]
	}
	for p.skip(",") && !p.at(")", "}}", "%}") {
		items = append(items, item())
	}
	return listOf(items)
}

func (p *parser) tupleBefore(closing string) expression {
	value := p.tuple(p.expression)
	p.expect(closing)
	return value
}

// expression reads a, or a if b else c.
func (p *parser) expression() expression {
	defer p.descend()()
	value := p.disjunction()
	for p.skip("if") {
		then := value
		condition := p.disjunction()
		otherwise := constant(undefined{})
		if p.skip("else") {
			otherwise = p.expression()
		}
		value = func(s *scope) any {
			if isTrue(s.eval(condition)) {
				return s.eval(then)
			}
			return s.eval(otherwise)
		}
	}
	return value
}

func (p *parser) disjunction() expression { return p.logical("or", p.conjunction) }
func (p *parser) conjunction() expression { return p.logical("and", p.not) }

func (p *parser) logical(operator string, operand func() expression) expression {
	operands := []expression{operand()}
	for p.skip(operator) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return func(s *scope) (value any) {
		for _, operand := range operands {
			value = s.eval(operand)
			if isTrue(value) == (operator == "or") {
				break
			}
		}
		return value
	}
}

func (p *parser) not() expression {
	if !p.skip("not") {
		return p.comparison()
	}
	defer p.descend()()
	return negation(p.not())
}

// comparison reads a < b <= c, which means a < b and b <= c.
func (p *parser) comparison() expression {
	operands := []expression{p.binary(0)}
	var operators []string
	for p.at("==", "!=", "<", "<=", ">", ">=", "in", "not") {
		operator := p.next().word
		if operator == "not" {
			p.expect("in")
			operator = "not in"
		}
		operators = append(operators, operator)
		operands = append(operands, p.binary(0))
	}
	if operators == nil {
		return operands[0]
	}
	return func(s *scope) any {
		left := s.eval(operands[0])
		for i, operator := range operators {
			right := s.eval(operands[i+1])
			if !s.holds(left, operator, right) {
				return false
			}
			left = right
		}
		return true
	}
}

var binaryLevels = [][]string{{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}

func (p *parser) binary(level int) expression {
	if level == len(binaryLevels) {
		return p.filtered(p.unary())
	}
	value := p.binary(level + 1)
	for p.at(binaryLevels[level]...) {
		left := value
		operator := p.next().word
		right := p.binary(level + 1)
		value = func(s *scope) any { return s.operate(s.eval(left), operator, s.eval(right)) }
	}
	return value
}

// filtered reads the filters and tests that follow a value.
func (p *parser) filtered(value expression) expression {
	for {
		switch {
		case p.skip("|"):
			value = p.filter(value)
		case p.skip("is", "not"):
			value = negation(p.test(value))
		case p.skip("is"):
			value = p.test(value)
		default:
			return value
		}
	}
}

// filter leaves an unknown name to fail when it is reached, since templates name other
// servers' filters in branches that do not run.
func (p *parser) filter(input expression) expression {
	name := p.name()
	given := []argument{{value: input}}
	if p.at("(") {
		given = append(given, p.arguments()...)
	}
	return func(s *scope) any { return builtin(filters, "filter", name)(s.call(given)) }
}

func (p *parser) test(input expression) expression {
	name := p.name()
	given := []argument{{value: input}}
	startsValue := p.at("", "[", "{") || p.atName() && !p.at("and", "or", "else", "if", "is")
	if p.at("(") {
		given = append(given, p.arguments()...)
	} else if startsValue { // as in: a is sameas false
		given = append(given, argument{value: p.postfix(p.primary())})
	}
	return func(s *scope) any { return builtin(tests, "test", name)(s.call(given)) }
}

func (p *parser) unary() expression {
	if !p.at("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.descend()()
	sign := p.next().word
	operand := p.unary()
	return func(s *scope) any { return s.operate(0, sign, s.eval(operand)) }
}

// postfix reads the attributes, subscripts and calls that follow a value.
func (p *parser) postfix(value expression) expression {
	for {
		switch {
		case p.skip("."):
			value = p.attribute(value)
		case p.skip("["):
			value = p.subscript(value)
		case p.at("("):
			value = calling(value, p.arguments())
		default:
			return value
		}
	}
}

func (p *parser) attribute(owner expression) expression {
	key := p.tokens[0].value // as in: messages.0
	if !p.skip("") {
		key = p.name()
	}
	return func(s *scope) any { return s.attribute(s.eval(owner), key) }
}

// subscript reads the rest of a[key] or a[start:stop:step].
func (p *parser) subscript(owner expression) expression {
	start := p.bound()
	if !p.skip(":") {
		p.expect("]")
		return func(s *scope) any { return s.item(s.eval(owner), s.eval(start)) }
	}
	stop := p.bound()
	p.skip(":")
	step := p.bound()
	p.expect("]")
	return func(s *scope) any { return s.slice(s.eval(owner), s.eval(start), s.eval(stop), s.eval(step)) }
}

func (p *parser) bound() expression {
	if p.at(":", "]") {
		return constant(nil)
	}
	return p.expression()
}

var constants = map[string]any{"true": true, "True": true, "false": false, "False": false, "none": nil, "None": nil}

func (p *parser) primary() expression {
	var items []expression
	switch {
	case p.at(""):
		return constant(p.literal())
	case p.skip("(", ")"):
		return listOf(nil)
	case p.skip("("):
		return p.tupleBefore(")")
	case p.skip("["):
		p.list("]", func() { items = append(items, p.expression()) })
		return listOf(items)
	case p.skip("{"):
		p.list("}", func() {
			items = append(items, p.expression())
			p.expect(":")
			items = append(items, p.expression())
		})
		return func(s *scope) any {
			dict := NewDict()
			for pair := range slices.Chunk(items, 2) {
				s.set(dict, s.eval(pair[0]), s.eval(pair[1]))
			}
			return dict
		}
	}
	name := p.name()
	if value, found := constants[name]; found {
		return constant(value)
	}
	return func(s *scope) any { return s.lookUp(name) }
}

// literal joins strings that stand side by side.
func (p *parser) literal() any {
	first := p.next().value
	if !p.at("") {
		return first
	}
	joined := []byte(as[string](first))
	for p.at("") {
		joined = append(joined, as[string](p.next().value)...)
	}
	return string(joined)
}
