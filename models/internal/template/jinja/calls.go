package jinja

// A function is a macro, a filter, a test, a method or a global such as range.
type function func(call) any

// A call holds a function's arguments. The first is a filter's or a test's input, or a
// method's owner.
type call struct {
	*budget
	positional []any
	named      *Dict // or nil
}

// find returns the argument that was given at a position or by a name.
func (c call) find(position int, name string) (value any, given bool) {
	if position < len(c.positional) {
		return c.positional[position], true
	}
	return c.lookUp(c.named, name)
}

// get is find for an argument that has a default.
func (c call) get(position int, name string, fallback any) any {
	if value, given := c.find(position, name); given {
		return value
	}
	return fallback
}

func (c call) flag(position int, name string) bool { return isTrue(c.get(position, name, false)) }
func (c call) input() any                          { return c.get(0, "", undefined{}) }
func (c call) inputText() string                   { return c.text(c.input()) }
func (c call) inputItems() []any                   { return c.items(c.input()) }

// An argument is what a call is written with. Its name is "" if it is positional, and
// "**" if it is a dictionary of named arguments.
type argument struct {
	name  string
	value expression
}

func (p *parser) arguments() (given []argument) {
	p.expect("(")
	p.list(")", func() {
		name := ""
		if p.skip("**") {
			name = "**"
		} else if p.atName() && p.tokens[1].word == "=" {
			name = p.name()
			p.expect("=")
		}
		given = append(given, argument{name, p.expression()})
	})
	return given
}

// call evaluates arguments.
func (s *scope) call(given []argument) call {
	c := call{budget: s.budget, positional: make([]any, 0, len(given))}
	for _, argument := range given {
		value := s.eval(argument.value)
		if argument.name != "" && c.named == nil {
			c.named = NewDict()
		}
		switch argument.name {
		case "":
			c.positional = append(c.positional, value)
		case "**":
			s.update(c.named, as[*Dict](value))
		default:
			s.set(c.named, argument.name, value)
		}
	}
	return c
}

func calling(callee expression, given []argument) expression {
	return func(s *scope) any {
		value := s.eval(callee)
		if supplied, isGo := value.(func(string) string); isGo {
			return supplied(s.call(given).inputText())
		}
		return as[function](value)(s.call(given))
	}
}

func builtin(table map[string]function, kind, name string) function {
	if table[name] == nil {
		fail("unknown %s %.40q", kind, name)
	}
	return table[name]
}

// method returns a value's method, bound to the value, or nil.
func method(owner, name any) function {
	key, _ := name.(string)
	var found function
	switch owner.(type) {
	case string:
		found = stringMethods[key]
	case *Dict:
		found = dictMethods[key]
	}
	if found == nil {
		return nil
	}
	return func(c call) any {
		c.positional = append([]any{owner}, c.positional...)
		return found(c)
	}
}
