package jinja

import "slices"

// A statement prints or sets something. It returns "break" or "continue" to the loop
// around it, or else "".
type statement func(*scope) (jump string)

// body reads statements until a tag's keyword is one of ends, and leaves that keyword unread.
func (p *parser) body(ends ...string) statement {
	defer p.descend()()
	var statements []statement
	var lines []int
	for {
		opening := p.tokens[0]
		if opening.word == "{%" {
			p.next()
		}
		if opening.word != "{{" && p.at(ends...) {
			break
		}
		if opening.word == endOfTemplate {
			p.unexpected(ends[len(ends)-1])
		}
		statements = append(statements, p.statement())
		lines = append(lines, opening.line)
	}
	return func(s *scope) (jump string) {
		s.enter()
		defer s.leave()
		for i := 0; i < len(statements) && jump == ""; i++ {
			s.line = lines[i]
			s.spend(stepBytes)
			jump = statements[i](s)
		}
		return jump
	}
}

// block reads from the end of an opening tag to the end of its closing tag.
func (p *parser) block(end string) statement {
	p.expect("%}")
	body := p.body(end)
	p.expect(end)
	p.expect("%}")
	return body
}

func (p *parser) statement() statement {
	if p.skip("{{") {
		return printing(p.tupleBefore("}}"))
	}
	keyword := p.name()
	switch keyword {
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "break", "continue":
		p.expect("%}")
		return func(*scope) string { return keyword }
	case "set":
		return p.setStatement()
	case "macro":
		target := assignTo(p.name())
		parameters := p.parameters()
		return assigning(target, macro(parameters, p.block("endmacro")))
	case "call":
		return p.callStatement()
	case "filter":
		return printing(p.filteredBlock("endfilter", true))
	case "generation": // marks the assistant's words for training
		return printing(p.filteredBlock("endgeneration", false))
	}
	fail("unknown statement %.40q", keyword)
	return nil
}

func printing(value expression) statement {
	return func(s *scope) string {
		s.write(s.output, s.text(s.eval(value)))
		return ""
	}
}

func assigning(to target, value expression) statement {
	return func(s *scope) string {
		to(s, s.eval(value))
		return ""
	}
}

func (p *parser) ifStatement() statement {
	defer p.descend()()
	condition := p.tupleBefore("%}")
	then := p.body("elif", "else", "endif")
	var otherwise statement
	if p.skip("elif") {
		otherwise = p.ifStatement()
	} else {
		otherwise = p.elseBlock("endif")
	}
	return func(s *scope) string {
		s.enter()
		defer s.leave()
		if isTrue(s.eval(condition)) {
			return then(s)
		}
		return otherwise(s)
	}
}

// elseBlock reads the end of an if or a for, with its else if it has one.
func (p *parser) elseBlock(end string) statement {
	if p.skip("else") {
		return p.block(end)
	}
	p.expect(end)
	p.expect("%}")
	return func(*scope) string { return "" }
}

func (p *parser) forStatement() statement {
	assign := p.target()
	p.expect("in")
	sequence := p.tuple(p.disjunction)
	var condition expression
	if p.skip("if") {
		condition = p.expression()
	}
	p.expect("%}")
	body := p.body("else", "endfor")
	ifEmpty := p.elseBlock("endfor")

	return func(s *scope) string {
		turn := s.child()
		state := &loop{items: s.items(s.eval(sequence))}
		if condition != nil {
			state.items = slices.DeleteFunc(slices.Clone(state.items), func(item any) bool {
				assign(turn, item)
				return !isTrue(turn.eval(condition))
			})
		}
		if len(state.items) == 0 {
			return ifEmpty(s.child())
		}
		for i, item := range state.items {
			state.index = i
			clear(turn.variables) // nothing that a turn sets reaches the next
			turn.variables["loop"] = state
			assign(turn, item)
			if body(turn) == "break" {
				break
			}
		}
		return ""
	}
}

func (p *parser) setStatement() statement {
	to := p.target()
	if !p.skip("=") {
		return assigning(to, p.filteredBlock("endset", p.skip("|")))
	}
	return assigning(to, p.tupleBefore("%}"))
}

// filteredBlock reads a block whose text is a value, after the filters in its tag.
func (p *parser) filteredBlock(end string, hasFilter bool) expression {
	var body statement
	value := func(s *scope) any { return s.child().capture(body) }
	for ; hasFilter; hasFilter = p.skip("|") {
		value = p.filter(value)
	}
	body = p.block(end)
	return value
}

// A target is what a set or a for gives a value to: a, or ns.a, or a, b.
type target func(s *scope, value any)

func assignTo(name string) target {
	return func(s *scope, value any) {
		s.spend(stepBytes + len(name))
		s.variables[name] = value
	}
}

func (p *parser) target() target {
	if p.skip("(") {
		defer p.descend()()
		inner := p.target()
		p.expect(")")
		return inner
	}
	name := p.name()
	if p.skip(".") {
		var attribute any = p.name()
		return func(s *scope, value any) { s.set(as[namespace](s.lookUp(name)).Dict, attribute, value) }
	}
	targets := []target{assignTo(name)}
	for p.skip(",") {
		targets = append(targets, assignTo(p.name()))
	}
	if len(targets) == 1 {
		return targets[0]
	}
	return func(s *scope, value any) {
		items := s.items(value)
		if len(items) != len(targets) {
			fail("%d values cannot be unpacked into %d names", len(items), len(targets))
		}
		for i, assign := range targets {
			assign(s, items[i])
		}
	}
}

type parameter struct {
	name     string
	fallback expression
}

func (p *parser) parameters() (parameters []parameter) {
	p.expect("(")
	p.list(")", func() {
		name := p.name()
		next := parameter{name, constant(undefined{name})}
		if p.skip("=") {
			next.fallback = p.expression()
		}
		parameters = append(parameters, next)
	})
	return parameters
}

// macro makes a function that sees the variables of the scope where it is defined.
func macro(parameters []parameter, body statement) expression {
	return func(s *scope) any {
		return function(func(c call) any {
			if len(c.positional) > len(parameters) {
				fail("a macro takes %d arguments, and was given %d", len(parameters), len(c.positional))
			}
			inner := s.child()
			if caller, given := c.lookUp(c.named, "caller"); given {
				inner.variables["caller"] = caller
			}
			for i, parameter := range parameters {
				value, given := c.find(i, parameter.name)
				if !given {
					value = inner.eval(parameter.fallback)
				}
				assignTo(parameter.name)(inner, value)
			}
			return inner.capture(body)
		})
	}
}

// callStatement passes its body to a macro, as the macro named caller.
func (p *parser) callStatement() statement {
	var parameters []parameter
	if p.at("(") {
		parameters = p.parameters()
	}
	callee := p.primary()
	given := p.arguments()
	given = append(given, argument{"caller", macro(parameters, p.block("endcall"))})
	return printing(calling(callee, given))
}
