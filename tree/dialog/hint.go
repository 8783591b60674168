package dialog

import (
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree"
)

// hint returns the options that the running questions take, for the recogniser to spell as they
// do. The innermost question's come last, since a long hint loses its start.
func (c *conversation) hint() string {
	byPath := func(a, b *tree.Place) int { return strings.Compare(a.Path(), b.Path()) }
	var options []string
	seen := map[string]bool{}
	for _, question := range slices.Backward(slices.SortedFunc(maps.Keys(c.questions), byPath)) {
		for _, option := range slices.Backward(optionsOf(question)) {
			if !seen[option] {
				seen[option] = true
				options = append(options, option)
			}
		}
	}
	slices.Reverse(options)
	return strings.Join(options, ", ")
}

// optionsOf returns each way to say each value of a question's OneOf entities.
func optionsOf(question *tree.Place) (options []string) {
	for _, child := range question.Children() {
		for _, e := range routeOf(child.Node()).Entities {
			for _, value := range e.values {
				for spelling := range strings.SplitSeq(value, "|") {
					options = append(options, strings.TrimSpace(spelling))
				}
			}
		}
	}
	return options
}
