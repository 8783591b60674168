package jinja

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// text is Python's str.
func (b *budget) text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case undefined:
		return ""
	}
	w := writer{budget: b, comma: ", ", colon: ": "}
	w.value(value, "")
	return w.out.String()
}

// toJSON is transformers' filter, which is Python's json.dumps: keys keep their order,
// and HTML is not escaped.
func toJSON(c call) any {
	w := writer{budget: c.budget, json: true, comma: ", ", colon: ": "}
	w.ascii = c.flag(1, "ensure_ascii")
	w.sortKeys = c.flag(4, "sort_keys")
	newline := ""
	if indent := c.get(2, "indent", nil); indent != nil {
		newline = "\n"
		w.comma = ","
		w.indent = c.padding(indent)
	}
	if separators := c.get(3, "separators", nil); separators != nil {
		w.comma = as[string](c.element(separators, 0))
		w.colon = as[string](c.element(separators, 1))
	}
	w.value(c.input(), newline)
	return w.out.String()
}

// A writer spells values as Python's repr does, or as JSON.
type writer struct {
	*budget
	out                   strings.Builder
	json, ascii, sortKeys bool
	comma, colon, indent  string
}

func (w *writer) put(text string) { w.write(&w.out, text) }

var pythonWords = map[any]string{nil: "None", true: "True", false: "False"}
var jsonWords = map[any]string{nil: "null", true: "true", false: "false"}

// value writes a value. newline is what begins a line at the value's depth.
func (w *writer) value(value any, newline string) {
	w.enter()
	defer w.leave()
	inner := newline + w.indent
	w.spend(len(inner))
	switch value := value.(type) {
	case nil, bool:
		if w.json {
			w.put(jsonWords[value])
		} else {
			w.put(pythonWords[value])
		}
	case int:
		w.put(strconv.Itoa(value))
	case float64:
		w.put(formatFloat(value))
	case string:
		w.quoted(value)
	case []any:
		w.group("[]", value, newline, func(item any) { w.value(item, inner) })
	case *Dict:
		keys := value.keys
		if w.sortKeys {
			keys = slices.SortedFunc(slices.Values(keys), w.compare)
		}
		w.group("{}", keys, newline, func(key any) {
			if w.json {
				w.quoted(w.text(key))
			} else {
				w.value(key, inner)
			}
			w.put(w.colon)
			w.value(value.values[key], inner)
		})
	default:
		fail("%s cannot be printed", kindOf(value))
	}
}

func (w *writer) group(brackets string, items []any, newline string, write func(any)) {
	w.put(brackets[:1])
	for i, item := range items {
		if i > 0 {
			w.put(w.comma)
		}
		w.put(newline + w.indent)
		write(item)
	}
	if len(items) > 0 {
		w.put(newline)
	}
	w.put(brackets[1:])
}

func formatFloat(value float64) string {
	size := math.Abs(value)
	if size >= 1e16 || 0 < size && size < 1e-4 {
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	if value == math.Trunc(value) {
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func (w *writer) quoted(text string) {
	quote := `'`
	if w.json || strings.Contains(text, `'`) && !strings.Contains(text, `"`) {
		quote = `"`
	}
	w.put(quote)
	for character := range strings.SplitSeq(text, "") {
		r, _ := utf8.DecodeRuneInString(character)
		switch {
		case character == quote || r == '\\':
			w.put(`\` + character)
		case r == '\n' || r == '\r' || r == '\t' || w.json && (r == '\b' || r == '\f'):
			w.put(strings.Trim(strconv.QuoteRune(r), "'"))
		case unicode.Is(unicode.Noncharacter_Code_Point, r): // the tokenizer marks users' text with these
			w.put(character)
		case w.json && (r < ' ' || w.ascii && r > '~'):
			for _, unit := range utf16.AppendRune(nil, r) {
				w.put(fmt.Sprintf(`\u%04x`, unit))
			}
		case w.json || unicode.IsPrint(r):
			w.put(character)
		case r <= unicode.MaxLatin1:
			w.put(fmt.Sprintf(`\x%02x`, r))
		default:
			w.put(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	w.put(quote)
}
