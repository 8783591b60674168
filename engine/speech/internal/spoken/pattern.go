package spoken

import (
	"regexp"
	"sync"
)

// A pattern is a regular expression that is compiled at its first use. This package has
// hundreds, and compiling them all would delay the start of programs that never speak.
type pattern struct{ compiled func() *regexp.Regexp }

// expressions are all that were given to compile, for a test to check.
var expressions []string

// compile is for the package's variables.
func compile(expression string) pattern {
	expressions = append(expressions, expression)
	return pattern{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })}
}

func (p pattern) MatchString(text string) bool { return p.compiled().MatchString(text) }
