package jinja

import (
	"slices"
	"strings"
)

// each maps a sequence's items, at a step for each.
func (b *budget) each(sequence any, change func(any) any) []any {
	changed := slices.Clone(b.items(sequence))
	for i, item := range changed {
		b.spend(stepBytes)
		changed[i] = b.use(change(b.use(item)))
	}
	return changed
}

// follow looks up a filter's attribute, such as "function.name". nil is the item itself.
func (b *budget) follow(item, attribute any) any {
	if attribute == nil {
		return item
	}
	if !is[string](attribute) {
		return b.item(item, attribute)
	}
	for key := range strings.SplitSeq(attribute.(string), ".") {
		b.spend(stepBytes + len(key))
		item = b.item(item, key)
	}
	return item
}

// attributes returns the input's items, or their attributes if an argument names one.
func (c call) attributes(position int) []any {
	attribute := c.get(position, "attribute", nil)
	return c.each(c.input(), func(item any) any { return c.follow(item, attribute) })
}

// forward applies to an item the filter or test that an argument names, and passes the
// later arguments on.
func (c call) forward(table map[string]function, kind string, position int, item any) any {
	name := as[string](c.positional[position])
	c.positional = c.each(c.positional[position:], c.use)
	c.positional[0] = item
	c.enter()
	defer c.leave()
	return builtin(table, kind, name)(c)
}

func mapItems(c call) any {
	if len(c.positional) > 1 {
		return c.each(c.input(), func(item any) any { return c.forward(filters, "filter", 1, item) })
	}
	fallback := c.get(2, "default", undefined{})
	return c.each(c.attributes(1), func(value any) any {
		if is[undefined](value) {
			return fallback
		}
		return value
	})
}

// selecting makes select, reject, selectattr and rejectattr.
func selecting(wanted, byAttribute bool) function {
	return func(c call) any {
		if !isTrue(c.input()) {
			return []any{}
		}
		values, testPosition := c.inputItems(), 1
		if byAttribute {
			values, testPosition = c.attributes(1), 2
		}
		var selected []any
		for i, item := range c.inputItems() {
			result := values[i]
			if testPosition < len(c.positional) {
				result = c.forward(tests, "test", testPosition, c.use(result))
			}
			if isTrue(result) == wanted {
				selected = append(selected, item)
			}
		}
		return selected
	}
}

func pairs(c call) any {
	return c.each(c.input(), func(key any) any { return []any{key, as[*Dict](c.input()).values[key]} })
}

// sortKey returns what items are compared by, given the positions of the arguments that say.
func (c call) sortKey(casePosition, attributePosition int) func(any) any {
	caseSensitive := c.flag(casePosition, "case_sensitive")
	attribute := c.get(attributePosition, "attribute", nil)
	return func(item any) any {
		key := c.use(c.follow(item, attribute))
		if text, isString := key.(string); isString && !caseSensitive {
			return strings.ToLower(text)
		}
		return key
	}
}

func (b *budget) sorted(items []any, key func(any) any, reverse bool) []any {
	return slices.SortedStableFunc(slices.Values(items), func(left, right any) int {
		if reverse {
			return b.compare(key(right), key(left))
		}
		return b.compare(key(left), key(right))
	})
}

func sortPairs(c call) any {
	side := 0
	if c.get(2, "by", "key") == "value" {
		side = 1
	}
	key := c.sortKey(1, 4)
	return c.sorted(c.items(pairs(c)), func(pair any) any { return key(c.item(pair, side)) }, c.flag(3, "reverse"))
}

func unique(c call) any {
	key := c.sortKey(1, 2)
	seen := NewDict()
	return slices.DeleteFunc(slices.Clone(c.inputItems()), func(item any) bool {
		_, found := c.lookUp(seen, key(item))
		c.set(seen, key(item), nil)
		return found
	})
}

func sum(c call) any {
	total := c.get(2, "start", 0)
	for _, item := range c.attributes(1) {
		total = c.use(c.operate(total, "+", item))
	}
	return total
}
