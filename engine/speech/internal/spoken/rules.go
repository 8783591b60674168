package spoken

import "strings"

// number matches digits, with any separators of thousands and decimals.
const number = `\d+(?:[.,]\d+)*`

// phraseEnds matches what follows a number or a unit that describes no further word:
// " of milk" and ", then", but not " grades".
var phraseEnds = compile(`^(?:\s*$|\s*[^\pL\d\s]| (?:a|an|and|are|at|but|by|each|for|from|if|in|is|now|of|on|or|per|so|then|to|was|we|when|with)\b)`)

// A rule replaces each match of pattern.
type rule struct {
	pattern     pattern
	replacement string
}

func replace(expression, replacement string) rule {
	return rule{compile(expression), replacement}
}

func apply(rules []rule, text string) string {
	for _, rule := range rules {
		text = rule.pattern.compiled().ReplaceAllString(text, rule.replacement)
	}
	return text
}

// A match is what a pattern found in a sentence, and the rest of that sentence.
type match struct {
	groups        []string // from the whole match, at 0
	before, after string
}

// rewrite replaces each match of a pattern with what say makes of it.
func rewrite(p pattern, text string, say func(match) string) string {
	var rewritten strings.Builder
	done := 0
	for _, at := range p.compiled().FindAllStringSubmatchIndex(text, -1) {
		m := match{groups: make([]string, len(at)/2), before: text[:at[0]], after: text[at[1]:]}
		for i := range m.groups {
			if at[2*i] >= 0 {
				m.groups[i] = text[at[2*i]:at[2*i+1]]
			}
		}
		rewritten.WriteString(text[done:at[0]] + say(m))
		done = at[1]
	}
	return rewritten.String() + text[done:]
}

// after matches text that ends in one of the alternatives, as whole words in any case.
func after(alternatives string) pattern {
	return compile(`(?i)\b(?:` + alternatives + `)[\s:]*$`)
}

// before matches text that starts with one of the alternatives.
func before(alternatives string) pattern {
	return compile(`(?i)^\s*(?:` + alternatives + `)\b`)
}
