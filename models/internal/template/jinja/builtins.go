package jinja

import (
	"math"
	"strconv"
	"strings"
)

var globals = map[string]any{
	"range":           function(numbers),
	"dict":            function(func(c call) any { return dictOf(c) }),
	"namespace":       function(func(c call) any { return namespace{dictOf(c)} }),
	"raise_exception": function(func(c call) any { fail("%.1000s", c.inputText()); return nil }),
}

var filters, tests, stringMethods, dictMethods map[string]function

// The tables are filled here because some of their functions read them.
func init() {
	filters = map[string]function{
		"default": orDefault,
		"d":       orDefault,
		"length":  func(c call) any { return length(c.input()) },
		"count":   func(c call) any { return length(c.input()) },
		"string":  func(c call) any { return c.inputText() },
		"safe":    func(c call) any { return c.inputText() },
		"tojson":  toJSON,
		"int":     toInt,
		"float":   toFloat,
		"abs":     absolute,

		"upper":      changeCase(strings.ToUpper),
		"lower":      changeCase(strings.ToLower),
		"capitalize": changeCase(capitalize),
		"title":      changeCase(titleWords(startsWordInJinja)),
		"trim":       strip(strings.TrimFunc),
		"replace":    replace,
		"indent":     indent,
		"format":     percentFormat,

		"list":       func(c call) any { return c.inputItems() },
		"first":      func(c call) any { return c.item(c.inputItems(), 0) },
		"last":       func(c call) any { return c.item(c.inputItems(), -1) },
		"reverse":    func(c call) any { return c.slice(c.input(), nil, nil, -1) },
		"join":       func(c call) any { return c.join(c.attributes(2), c.get(1, "d", "")) },
		"items":      pairs,
		"map":        mapItems,
		"select":     selecting(true, false),
		"reject":     selecting(false, false),
		"selectattr": selecting(true, true),
		"rejectattr": selecting(false, true),
		"sort":       func(c call) any { return c.sorted(c.inputItems(), c.sortKey(2, 3), c.flag(1, "reverse")) },
		"dictsort":   sortPairs,
		"min":        func(c call) any { return c.item(c.sorted(c.inputItems(), c.sortKey(1, 2), false), 0) },
		"max":        func(c call) any { return c.item(c.sorted(c.inputItems(), c.sortKey(1, 2), true), 0) },
		"unique":     unique,
		"sum":        sum,
	}

	tests = map[string]function{
		"defined":   test(func(value any) bool { return !is[undefined](value) }),
		"undefined": test(is[undefined]),
		"none":      test(func(value any) bool { return value == nil }),
		"true":      test(func(value any) bool { return value == true }),
		"false":     test(func(value any) bool { return value == false }),
		"boolean":   test(is[bool]),
		"integer":   test(is[int]),
		"float":     test(is[float64]),
		"number":    test(isNumber),
		"string":    test(is[string]),
		"mapping":   test(is[*Dict]),
		"iterable":  test(hasItems),
		"sequence":  test(hasItems),
		"callable":  test(is[function]),
		"odd":       test(func(value any) bool { return as[int](value)%2 != 0 }),
		"even":      test(func(value any) bool { return as[int](value)%2 == 0 }),
		"sameas":    func(c call) any { return isKey(c.input()) && c.input() == c.get(1, "other", nil) },
	}
	for name, operator := range map[string]string{
		"eq": "==", "equalto": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "in": "in",
	} {
		tests[name] = func(c call) any { return c.holds(c.input(), operator, c.get(1, "", undefined{})) }
		tests[operator] = tests[name]
	}

	stringMethods = map[string]function{
		"upper":      filters["upper"],
		"lower":      filters["lower"],
		"capitalize": filters["capitalize"],
		"title":      changeCase(titleWords(startsWordInPython)),
		"strip":      strip(strings.TrimFunc),
		"lstrip":     strip(strings.TrimLeftFunc),
		"rstrip":     strip(strings.TrimRightFunc),
		"startswith": hasAffix(strings.HasPrefix),
		"endswith":   hasAffix(strings.HasSuffix),
		"count":      func(c call) any { return strings.Count(c.inputText(), as[string](c.get(1, "", nil))) },
		"find":       find,
		"split":      split,
		"join":       func(c call) any { return c.join(c.items(c.get(1, "", nil)), c.input()) },
		"replace":    replace,
		"format":     format,
	}

	dictMethods = map[string]function{
		"items":  pairs,
		"keys":   filters["list"],
		"values": func(c call) any { return c.each(pairs(c), func(pair any) any { return c.item(pair, 1) }) },
		"get": func(c call) any {
			if value, found := c.lookUp(c.input().(*Dict), c.get(1, "", nil)); found {
				return value
			}
			return c.get(2, "", nil)
		},
	}
}

func test(holds func(any) bool) function { return func(c call) any { return holds(c.input()) } }

func hasItems(value any) bool {
	return is[string](value) || is[[]any](value) || is[*Dict](value) || is[undefined](value)
}

// numbers is Python's range.
func numbers(c call) any {
	if len(c.positional) == 1 {
		c.positional = []any{0, c.input()}
	}
	start, stop, step := as[int](c.input()), as[int](c.get(1, "", nil)), as[int](c.get(2, "", 1))
	count := countSteps(start, stop, step)
	c.reserve(count, itemBytes)
	list := make([]any, count)
	for i := range list {
		list[i] = start + i*step
	}
	return list
}

// dictOf is Python's dict, of a dictionary or a list of pairs, and then of named arguments.
func dictOf(c call) *Dict {
	d := NewDict()
	if from, isDict := c.input().(*Dict); isDict {
		c.update(d, from)
	} else {
		for _, pair := range c.inputItems() {
			c.set(d, c.item(pair, 0), c.item(pair, 1))
		}
	}
	if c.named != nil {
		c.update(d, c.named)
	}
	return d
}

func orDefault(c call) any {
	if is[undefined](c.input()) || c.flag(2, "boolean") && !isTrue(c.input()) {
		return c.get(1, "default_value", "")
	}
	return c.input()
}

func toFloat(c call) any {
	if isNumber(c.input()) {
		return number(c.input())
	}
	if parsed, err := strconv.ParseFloat(strings.TrimSpace(c.inputText()), 64); err == nil {
		return parsed
	}
	return c.get(1, "default", 0.0)
}

func toInt(c call) any {
	if parsed, err := strconv.ParseInt(c.inputText(), as[int](c.get(2, "base", 10)), 53); err == nil {
		return int(parsed)
	}
	value := toFloat(c)
	if is[float64](value) {
		return integer(math.Trunc(number(value)))
	}
	return value
}

func absolute(c call) any {
	if number(c.input()) < 0 {
		return c.operate(0, "-", c.input())
	}
	return c.input()
}
