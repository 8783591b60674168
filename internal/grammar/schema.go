// Package grammar keeps a reply within a JSON Schema, token by token.
//
// A reply is laid out one way only, as in {"a": 1, "b": [2, 3]}, with properties in
// the schema's order. So much of it is forced, and the model chooses only values.
//
// Take {"properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}. [Compile] makes a
// shape of it, and returns a [State]: an automaton over bytes, with a thread for each way in
// which the text can go on. A [Guide] runs it on the bytes of tokens:
//
//	the reply so far   what its threads expect   the guide
//	                   {                         forces {"ok":
//	{"ok":             a space, and a value      allows tokens such as " true" and " f"
//	{"ok": t           rue                       forces rue}
//	{"ok": true}       nothing                   is over
package grammar

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
)

// The limits on a schema.
const (
	maxBytes    = 256 << 10
	maxDepth    = 32
	maxExpanded = 16 << 20 // with each $ref written out, and shapeBytes for each subschema
	shapeBytes  = 1 << 10
	maxReadings = 1000 // a token is checked against each
)

// A shape is the values that a schema allows: those of any field that is set.
type shape struct {
	words   []string // sorted
	text    *span    // in characters
	number  *number
	list    *list
	object  *object
	options []*shape
}

// readings bounds the alternatives that one text can be in the middle of.
func (s *shape) readings() (count int) {
	if s == anything {
		return 1
	}
	if s.list != nil {
		count = s.list.item.readings()
	}
	if s.object != nil {
		for _, p := range s.object.properties {
			count = max(count, p.value.readings())
		}
	}
	for _, option := range s.options {
		count += option.readings()
	}
	return max(count, 1)
}

type span struct{ least, most int }

// A list is an array, or an object whose keys the model chooses.
type list struct {
	span
	item  *shape
	keyed bool
}

type object struct{ properties []property }

type property struct {
	key      string // as written, with its colon
	value    *shape
	required bool
}

var (
	anyText  = &shape{text: &span{0, math.MaxInt}}
	anything = func() *shape {
		s := &shape{words: []string{"false", "null", "true"}, text: anyText.text, number: anyNumber}
		s.options = []*shape{{list: &list{*anyText.text, s, false}}, {list: &list{*anyText.text, s, true}}}
		return s
	}()

	types       = []string{"string", "number", "integer", "boolean", "null", "array", "object"}
	annotations = []string{"$schema", "$id", "$comment", "$defs", "definitions", "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"}
	// A schema with one of these says nothing else, but for its type.
	loners   = []string{"$ref", "anyOf", "enum", "const"}
	keywords = slices.Concat(loners, []string{
		"type", "properties", "required", "additionalProperties", "items", "minItems", "maxItems",
		"minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
	})
)

// Compile returns the state before a value of the schema.
func Compile(schema []byte) (State, error) {
	if len(schema) > maxBytes {
		return State{}, fmt.Errorf("the schema has %d bytes, and the limit is %d", len(schema), maxBytes)
	}
	c := &compiler{}
	if err := json.Unmarshal(schema, &c.root); err != nil {
		return State{}, fmt.Errorf("the schema is not JSON: %w", err)
	}
	s, err := c.compile(c.root, "#", 0)
	if err != nil {
		return State{}, err
	}
	if n := s.readings(); n > maxReadings {
		return State{}, fmt.Errorf(`the schema's "anyOf" leaves %d alternatives open at once, and the limit is %d; an "enum" may be longer`, n, maxReadings)
	}
	var state State
	state.begin(s, &continuation{fill: func(end *State) { end.whole = true }})
	return state, nil
}

type compiler struct {
	root     json.RawMessage
	expanded int
	entered  []string // the references being followed
}

// A subschema is one JSON object of a schema. It keeps its first mistake.
type subschema struct {
	*compiler
	fields map[string]json.RawMessage
	path   string
	depth  int
	err    error
}

func (c *compiler) compile(raw json.RawMessage, path string, depth int) (*shape, error) {
	s := &subschema{compiler: c, path: path, depth: depth}
	c.expanded += len(raw) + shapeBytes
	switch {
	case string(raw) == "true":
		return anything, nil
	case depth > maxDepth:
		s.fail("it nests deeper than the limit of %d", maxDepth)
	case c.expanded > maxExpanded:
		s.fail("with its references written out, it is past the limit of %d MiB", maxExpanded>>20)
	case json.Unmarshal(raw, &s.fields) != nil || s.fields == nil:
		s.fail("%.40s is not a schema of any value; write an object", raw)
	}
	var used []string
	for _, name := range keysOf(raw) {
		if slices.Contains(keywords, name) {
			used = append(used, name)
		} else if !slices.Contains(annotations, name) {
			s.fail("the keyword %q is not supported", name)
		}
	}
	for _, loner := range loners {
		for _, other := range used {
			if s.has(loner) && other != loner && (other != "type" || loner == "$ref" || loner == "anyOf") {
				s.fail("the keyword %q is not supported beside %q", other, loner)
			}
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	if len(used) == 0 {
		return anything, nil
	}
	result := s.shape()
	return result, s.err
}

func (s *subschema) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("schema %s: %s", s.path, fmt.Sprintf(format, args...))
	}
}

func (s *subschema) has(keyword string) bool { return s.fields[keyword] != nil }

func (s *subschema) read(keyword, wanted string, into any) {
	if raw := s.fields[keyword]; raw != nil && (string(raw) == "null" || json.Unmarshal(raw, into) != nil) {
		s.fail("%q is %.40s, and must be %s", keyword, raw, wanted)
	}
}

func (s *subschema) child(raw json.RawMessage, path string) (result *shape) {
	if s.err == nil {
		result, s.err = s.compile(raw, s.path+"/"+path, s.depth+1)
	}
	return result
}

// keysOf returns a JSON object's keys in order, each once.
func keysOf(raw json.RawMessage) (keys []string) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	seen := map[string]bool{}
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		token, err := decoder.Token()
		if errors.Join(err, decoder.Decode(new(json.RawMessage))) != nil {
			break
		}
		if key := token.(string); !seen[key] {
			keys = append(keys, key)
			seen[key] = true
		}
	}
	return keys
}

func (s *subschema) reference() *shape {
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
		return nil
	}
	target := s.root
	for _, step := range steps[1:] {
		var members map[string]json.RawMessage
		s.expanded += len(target)
		_ = json.Unmarshal(target, &members) // what is no object has no members
		target = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	if target == nil {
		s.fail(`the "$ref" %q points to nothing`, reference)
	} else if len(steps) == 1 || slices.Contains(s.entered, pointer) {
		s.fail(`the "$ref" %q is recursive, which is not supported`, reference)
	}
	s.entered = append(s.entered, pointer)
	defer func() { s.entered = s.entered[:len(s.entered)-1] }()
	return s.child(target, "$ref")
}
