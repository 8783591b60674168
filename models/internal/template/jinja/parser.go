package jinja

import (
	"cmp"
	"slices"
	"unicode"
)

// A parser reads tokens by recursive descent. Its rules are in statements.go and expressions.go.
type parser struct {
	tokens []token // still to be read; the last is endOfTemplate
	line   int
	depth  int
}

// at reports whether the next token is one of the words.
func (p *parser) at(words ...string) bool { return slices.Contains(words, p.tokens[0].word) }

func (p *parser) atName() bool {
	word := p.tokens[0].word
	return word != "" && word != endOfTemplate && (word[0] == '_' || unicode.IsLetter([]rune(word)[0]))
}

func (p *parser) next() token {
	next := p.tokens[0]
	p.line = next.line
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return next
}

// skip takes a sequence of words if it comes next.
func (p *parser) skip(words ...string) bool {
	for i, word := range words {
		if i == len(p.tokens) || p.tokens[i].word != word {
			return false
		}
	}
	for range words {
		p.next()
	}
	return true
}

func (p *parser) expect(word string) {
	if !p.skip(word) {
		p.unexpected(word)
	}
}

func (p *parser) unexpected(wanted string) {
	fail("expected %s, and found %.40s", wanted, cmp.Or(p.next().word, "a literal"))
}

func (p *parser) name() string {
	if !p.atName() {
		p.unexpected("a name")
	}
	return p.next().word
}

// list reads items with commas between them, and then the closing bracket.
func (p *parser) list(closing string, item func()) {
	for !p.skip(closing) {
		item()
		if !p.at(closing) {
			p.expect(",")
		}
	}
}

// descend keeps the parser's recursion from overflowing the stack. Defer what it returns.
func (p *parser) descend() (ascend func()) {
	p.depth++
	if p.depth > maxDepth {
		fail("it nests deeper than the limit of %d", maxDepth)
	}
	return func() { p.depth-- }
}
