package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A token is a name, a sign, or else a literal, which has a value and no word.
type token struct {
	word  string
	value any
	line  int
}

const endOfTemplate = "the end of the template"

var (
	tagOpening   = regexp.MustCompile(`\{[{%#][-+]?`)
	tagClosing   = regexp.MustCompile(`^(-[}%]\}\s*|\+%\}|%\}\n?|\}\})`) // with the space that it drops
	commentEnd   = regexp.MustCompile(`-#\}\s*|\+#\}|#\}\n?`)
	rawOpening   = regexp.MustCompile(`^\s*raw\s*(-%\}\s*|%\})`)
	rawClosing   = regexp.MustCompile(`(\{%[-+]?)\s*endraw\s*(-%\}\s*|\+%\}|%\}\n?)`)
	tokenPattern = regexp.MustCompile(`(?s)^('([^'\\]|\\.)*'|"([^"\\]|\\.)*"|\d[\d_]*(\.\d+)?([eE][-+]?\d+)?|[\w\pL]+|\*\*|//|[=!<>]=|.)`)
)

// A lexer walks a template's source.
type lexer struct {
	rest        string
	atLineStart bool
	line        *int
	tokens      []token
}

func (p *parser) lex(source string) {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	l := lexer{rest: strings.TrimSuffix(source, "\n"), atLineStart: true, line: &p.line}
	for found := tagOpening.FindStringIndex(l.rest); found != nil; found = tagOpening.FindStringIndex(l.rest) {
		opening := l.rest[found[0]:found[1]]
		l.text(found[0], opening)
		l.take(len(opening))
		l.tag(opening[:2])
	}
	l.text(len(l.rest), "")
	l.emit(endOfTemplate, nil)
	p.tokens = l.tokens
}

func (l *lexer) take(length int) string {
	taken := l.rest[:length]
	l.rest = l.rest[length:]
	l.atLineStart = strings.HasSuffix(taken, "\n")
	*l.line += strings.Count(taken, "\n")
	return taken
}

func (l *lexer) emit(word string, value any) {
	l.tokens = append(l.tokens, token{word, value, *l.line})
}

// text takes the text before a tag, less the white space that the tag's opening drops.
func (l *lexer) text(length int, opening string) {
	startsLine := l.atLineStart
	text := l.take(length)
	trimmed := strings.TrimRightFunc(text, IsSpace)
	lastLine := strings.LastIndexByte(text, '\n') + 1
	tagStartsLine := len(trimmed) <= lastLine && (lastLine > 0 || startsLine)
	if strings.HasSuffix(opening, "-") {
		text = trimmed
	} else if tagStartsLine && (opening == "{%" || opening == "{#") {
		text = text[:lastLine]
	}
	if text != "" {
		l.emit("{{", nil)
		l.emit("", text)
		l.emit("}}", nil)
	}
}

// tag takes the rest of a tag, after its opening.
func (l *lexer) tag(opening string) {
	switch {
	case opening == "{#":
		l.take(l.find(commentEnd, "a comment is not closed")[1])
	case opening == "{%" && rawOpening.MatchString(l.rest):
		l.take(len(rawOpening.FindString(l.rest)))
		end := l.find(rawClosing, "raw has no endraw")
		l.text(end[0], l.rest[end[2]:end[3]])
		l.take(end[1] - end[0])
	default:
		l.emit(opening, nil)
		l.words()
	}
}

func (l *lexer) find(pattern *regexp.Regexp, failure string) []int {
	found := pattern.FindStringSubmatchIndex(l.rest)
	if found == nil {
		fail("%s", failure)
	}
	return found
}

func (l *lexer) words() {
	for braces := 0; ; { // }} closes no tag inside a dictionary
		l.take(len(l.rest) - len(strings.TrimLeftFunc(l.rest, IsSpace)))
		if closing := tagClosing.FindString(l.rest); closing != "" && braces == 0 {
			l.emit(strings.TrimLeft(closing, "-+")[:2], nil)
			l.take(len(closing))
			return
		}
		word := l.take(l.find(tokenPattern, "a tag is not closed")[1])
		switch {
		case word == `'` || word == `"`:
			fail("a string is not closed")
		case word[0] == '\'' || word[0] == '"':
			l.emit("", unquote(word))
		case '0' <= word[0] && word[0] <= '9':
			l.emit("", parseNumber(word))
		default:
			braces += strings.Count(word, "{") - strings.Count(word, "}")
			l.emit(word, nil)
		}
	}
}

// IsSpace reports whether a template strips r as white space, as Python does.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1C <= r && r <= 0x1F }

func parseNumber(word string) any {
	number, err := strconv.ParseFloat(word, 64)
	if err != nil {
		fail("%.20q is not a number", word)
	}
	if strings.ContainsAny(word, ".eE") {
		return number
	}
	return integer(number)
}

// unquote reads a string literal as Python does: an unknown escape stays.
func unquote(literal string) string {
	var text strings.Builder
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		switch {
		case err == nil:
			text.WriteRune(r)
			rest = tail
		case strings.HasPrefix(rest, "\\\n"):
			rest = rest[2:]
		case strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`):
			text.WriteByte(rest[1])
			rest = rest[2:]
		default:
			text.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	return text.String()
}
