package spoken

import (
	"regexp"
	"strings"
)

// number matches digits, with any separators of thousands and decimals.
const number = `\d+(?:[.,]\d+)*`

// phraseEnds matches what follows a number or a unit that describes no further word:
// " of milk" and ", then", but not " grades".
var phraseEnds = regexp.MustCompile(`^(?:\s*$|\s*[^\pL\d\s]| (?:a|an|and|are|at|but|by|each|for|from|if|in|is|now|of|on|or|per|so|then|to|was|we|when|with)\b)`)

// A rule replaces each match of pattern.
type rule struct {
	pattern     *regexp.Regexp
	replacement string
}

func replace(pattern, replacement string) rule {
	return rule{regexp.MustCompile(pattern), replacement}
}

func apply(rules []rule, text string) string {
	for _, rule := range rules {
		text = rule.pattern.ReplaceAllString(text, rule.replacement)
	}
	return text
}

// A match is what a pattern found in a sentence, and the rest of that sentence.
type match struct {
	groups        []string // from the whole match, at 0
	before, after string
}

// rewrite replaces each match of pattern with what say makes of it.
func rewrite(pattern *regexp.Regexp, text string, say func(match) string) string {
	var rewritten strings.Builder
	done := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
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
func after(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:` + alternatives + `)[\s:]*$`)
}

// before matches text that starts with one of the alternatives.
func before(alternatives string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(?:` + alternatives + `)\b`)
}
