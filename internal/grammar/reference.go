package grammar

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// reference writes out what a $ref points to. A recursive one is cut off after the compiler's levels.
func (s *subschema) reference() *set {
	var reference string
	s.read("$ref", "a string", &reference)
	pointer, err := url.PathUnescape(reference)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		s.fail(`the "$ref" %q is not supported: it must start with #/`, reference)
	} else if len(steps) > 2*maxDepth {
		s.fail(`a "$ref" nests deeper than the limit of %d`, maxDepth)
	}
	if s.err != nil {
		return nothing
	}
	target := s.root
	for _, step := range steps[1:] {
		s.expanded += len(target)
		target = memberOf(target, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
	}
	if target == nil {
		s.fail(`the "$ref" %q points to nothing`, reference)
	}
	if len(steps) == 1 || slices.Contains(s.entered, pointer) {
		if s.levels == 0 {
			return s.cutOff()
		}
		s.levels--
		defer func() { s.levels++ }()
	}
	key := unrolling{pointer, s.levels, s.isExcluding}
	if values := s.unrolled[key]; values != nil {
		s.cuts++
		return values
	}
	s.entered = append(s.entered, pointer)
	defer func() { s.entered = s.entered[:len(s.entered)-1] }()
	cutsBefore := s.cuts
	values := s.child(target, "$ref")
	if s.cuts > cutsBefore {
		s.unrolled[key] = values
	}
	return values
}

// An unrolling is a recursive subschema as it was written out. Sharing those keeps a tree's schema from doubling with each level.
type unrolling struct {
	pointer     string
	levels      int
	isExcluding bool
}

// memberOf returns a member of an object or an item of an array, or nil.
func memberOf(raw json.RawMessage, name string) json.RawMessage {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(raw, &members) == nil {
		return members[name]
	}
	index, err := strconv.Atoi(name)
	if err != nil || json.Unmarshal(raw, &items) != nil || index < 0 || index >= len(items) {
		return nil
	}
	return items[index]
}

// excluded reads subschemas whose values are to be avoided. There, a recursion that is cut off
// must stand for more values than it has, and not for fewer.
func (c *compiler) excluded(read func() []*set) []*set {
	c.isExcluding = !c.isExcluding
	defer func() { c.isExcluding = !c.isExcluding }()
	return read()
}

func (c *compiler) cutOff() *set {
	c.cuts++
	if c.isExcluding {
		return anything
	}
	return nothing
}
