package jinja

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func changeCase(change func(string) string) function {
	return func(c call) any { return change(c.inputText()) }
}

var capitalize = titleWords(func(rune) bool { return false })

// Python's method and Jinja's filter disagree on where a word starts: "It'S" and "It's".
func startsWordInPython(after rune) bool { return !unicode.IsLetter(after) }
func startsWordInJinja(after rune) bool {
	return IsSpace(after) || strings.ContainsRune("-({[<", after)
}

func titleWords(startsWord func(after rune) bool) func(string) string {
	return func(text string) string {
		change := unicode.ToTitle
		return strings.Map(func(r rune) rune {
			changed := change(r)
			change = unicode.ToLower
			if startsWord(r) {
				change = unicode.ToTitle
			}
			return changed
		}, text)
	}
}

func strip(trim func(string, func(rune) bool) string) function {
	return func(c call) any {
		characters := c.get(1, "chars", nil)
		if characters == nil {
			return trim(c.inputText(), IsSpace)
		}
		return trim(c.inputText(), func(r rune) bool { return strings.ContainsRune(as[string](c.use(characters)), r) })
	}
}

// hasAffix makes startswith and endswith, which take a string or several.
func hasAffix(has func(text, affix string) bool) function {
	return func(c call) any {
		matches := func(affix any) bool { return has(c.inputText(), as[string](c.use(affix))) }
		affix := c.get(1, "", nil)
		if is[[]any](affix) {
			return slices.ContainsFunc(c.items(affix), matches)
		}
		return matches(affix)
	}
}

func find(c call) any {
	if len(c.positional) > 2 {
		fail("find takes no bounds")
	}
	before, _, found := strings.Cut(c.inputText(), as[string](c.get(1, "", nil)))
	if !found {
		return -1
	}
	return utf8.RuneCountInString(before)
}

func split(c call) any {
	text := c.inputText()
	separator := c.get(1, "sep", nil)
	maxSplits := as[int](c.get(2, "maxsplit", -1))
	if separator == "" {
		fail("a separator cannot be empty")
	}
	var parts []any
	for more := true; more; {
		c.spend(stepBytes)
		part := text
		if separator == nil { // at runs of white space, with no empty parts
			part = strings.TrimLeftFunc(text, IsSpace)
			if part == "" {
				break
			}
		}
		switch {
		case len(parts) == maxSplits:
			more = false
		case separator != nil:
			part, text, more = strings.Cut(part, as[string](separator))
		default:
			text = strings.TrimLeftFunc(part, func(r rune) bool { return !IsSpace(r) })
			part = part[:len(part)-len(text)]
		}
		parts = append(parts, part)
	}
	return parts
}

func (b *budget) join(items []any, separator any) string {
	var joined strings.Builder
	for i, item := range items {
		if i > 0 {
			b.write(&joined, b.text(separator))
		}
		b.write(&joined, b.text(item))
	}
	return joined.String()
}

func replace(c call) any {
	text := c.inputText()
	old := c.text(c.get(1, "old", undefined{}))
	replacement := c.text(c.get(2, "new", undefined{}))
	c.reserve(strings.Count(text, old), len(replacement))
	return strings.Replace(text, old, replacement, as[int](c.get(3, "count", -1)))
}

// padding reads an indentation, which is a string or a number of spaces.
func (b *budget) padding(width any) string {
	if is[string](width) {
		return width.(string)
	}
	return b.repeat(" ", as[int](width)).(string)
}

func indent(c call) any {
	padding := c.padding(c.get(1, "width", 4))
	var indented strings.Builder
	wanted := c.flag(2, "first")
	newline := ""
	for line := range strings.SplitSeq(c.inputText(), "\n") {
		c.write(&indented, newline)
		if newline != "" {
			wanted = line != "" || c.flag(3, "blank")
		}
		if wanted {
			c.write(&indented, padding)
		}
		c.write(&indented, line)
		newline = "\n"
	}
	return indented.String()
}

var formatField = regexp.MustCompile(`\{\{|\}\}|\{[^}]*\}`)

// format is Python's str.format, for fields that are empty, a number or a name.
func format(c call) any {
	next := 0
	size := 0
	return formatField.ReplaceAllStringFunc(c.inputText(), func(field string) string {
		c.spend(stepBytes)
		if field == "{{" || field == "}}" {
			return field[:1]
		}
		name := strings.Trim(field, "{}")
		if name == "" {
			name = strconv.Itoa(next)
			next++
		}
		position := len(c.positional)
		if index, err := strconv.ParseUint(name, 10, 16); err == nil {
			position = 1 + int(index)
		}
		value, given := c.find(position, name)
		if !given {
			fail("format has no argument for %.40s", field)
		}
		text := c.text(value)
		size += len(text)
		c.checkSize(size)
		c.spend(len(text))
		return text
	})
}

// percentFormat is the filter format, for patterns whose only directive is %s.
func percentFormat(c call) any {
	pattern := c.inputText()
	count := len(c.positional) - 1
	if strings.Count(pattern, "%") != count || strings.Count(pattern, "%s") != count {
		fail("the filter format needs one %%s for each argument, and no other directive")
	}
	c.positional[0] = strings.NewReplacer("%s", "{}", "{", "{{", "}", "}}").Replace(pattern)
	return format(c)
}
