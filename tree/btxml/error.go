package btxml

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The limits on a document, far above what people draw.
const (
	maxBytes      = 8 << 20 // of a file and all that it includes, and of a tree once expanded
	maxFiles      = 1000
	maxDepth      = 256     // of elements, and of nodes once subtrees are expanded
	maxNodes      = 100_000 // once subtrees are expanded
	maxAttributes = 256     // of one element
	maxErrors     = 50
)

// An Error is a mistake in a file. Several come back as one, from [errors.Join].
type Error struct {
	File  string
	Line  int // from 1
	Cause string

	noCode bool
}

// ErrNoCode matches the [Error] of a node that is neither registered nor stood in for.
var ErrNoCode = errors.New("the node has no code")

// Is serves [errors.Is].
func (e *Error) Is(target error) bool { return e.noCode && target == ErrNoCode }

func (e *Error) Error() string { return fmt.Sprintf("%v: %s", position{e.File, e.Line}, e.Cause) }

// A position has no line where it is the path of a node that was built in Go.
type position struct {
	file string
	line int
}

func (p position) errorf(format string, args ...any) *Error {
	return &Error{File: p.file, Line: p.line, Cause: fmt.Sprintf(format, args...)}
}

func (p position) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d", p.file, p.line), ":0")
}

// mistakes holds each error once, however many times its subtree is used.
type mistakes []*Error

func (m *mistakes) add(err *Error) {
	if err != nil && !m.full() && !slices.ContainsFunc(*m, func(old *Error) bool { return *old == *err }) {
		*m = append(*m, err)
	}
}

// addEach adds each line of an error, if there is one.
func (m *mistakes) addEach(at position, err error) {
	if located, ok := errors.AsType[*Error](err); ok {
		m.add(located)
	} else if err != nil {
		for cause := range strings.SplitSeq(err.Error(), "\n") {
			m.add(at.errorf("%s", cause))
		}
	}
}

func (m mistakes) full() bool { return len(m) == maxErrors }

func (m mistakes) join() error {
	slices.SortStableFunc(m, func(a, b *Error) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	var errs []error
	for _, err := range m {
		errs = append(errs, err)
	}
	if m.full() {
		errs = append(errs, fmt.Errorf("stopped after %d mistakes", maxErrors))
	}
	return errors.Join(errs...)
}

// nearest returns the name that a misspelt one most likely meant, if any is close.
func nearest(misspelt string, names []string) (best string) {
	const longest = 100 // bytes: the distance takes quadratic time
	least := max(len(misspelt)/3, 2) + 1
	for _, name := range slices.Sorted(slices.Values(names)) {
		if len(name) > longest || len(misspelt) > longest {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(misspelt), strings.ToLower(name))
		if distance < min(least, len(name)) {
			best, least = name, distance
		}
	}
	return best
}

// suggest ends a message with the nearest name, or else with other advice.
func suggest(misspelt string, names []string, otherwise string) string {
	if name := nearest(misspelt, names); name != "" {
		return "did you mean " + name + "?"
	}
	return otherwise
}
