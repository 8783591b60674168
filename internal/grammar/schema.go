// Package grammar keeps a reply within a JSON Schema, token by token.
//
// A reply is laid out one way only, as in {"a": 1, "b": [2, 3]}, with properties in
// the schema's order. So much of it is forced, and the model chooses only values.
//
// [Compile] reads a schema into the set of values that it allows (keywords.go, set.go), and
// narrows that to a [Shape]: those that can be written with no dead end (shape.go). A shape
// starts a [State]: an automaton over bytes, with a thread for each way in which the text can
// go on. A [Guide] runs it on the bytes of tokens. With
// {"properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}:
//
//	the reply so far   what its threads expect   the guide
//	                   {                         forces {"ok":
//	{"ok":             a space, and a value      allows tokens such as " true" and " f"
//	{"ok": t           rue                       forces rue}
//	{"ok": true}       nothing                   is over
package grammar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

// The limits on a schema.
const (
	maxBytes    = 256 << 10
	maxDepth    = 32
	maxLevels   = 5        // of recursive references, one inside another
	maxExpanded = 16 << 20 // with each $ref written out, and shapeBytes for each subschema
	shapeBytes  = 1 << 10
	maxReadings = 1000      // a token is checked against each
	maxSteps    = 2_000_000 // of combining subschemas and building automata
	numberSteps = 16        // exact arithmetic is slow
)

// Compile returns the values of a schema that may be written.
func Compile(schema []byte) (*Shape, error) {
	if len(schema) > maxBytes {
		return nil, fmt.Errorf("the schema has %d bytes, and the limit is %d", len(schema), maxBytes)
	}
	var root json.RawMessage
	if err := json.Unmarshal(schema, &root); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	// A recursive schema is written out a level deeper each time, for as long as that is cheap.
	var deepest *Shape
	for levels := 0; ; levels++ {
		c := newCompiler(root, levels)
		shape, err := c.compile()
		deepest = cmp.Or(shape, deepest)
		isPastLimits := err != nil && !errors.Is(err, errNoValue)
		isCheap := c.expanded < maxExpanded/8 && c.steps < maxSteps/8
		if c.cuts > 0 && levels < maxLevels && isCheap && !isPastLimits {
			continue
		}
		if deepest == nil {
			return nil, err
		}
		return deepest, nil
	}
}

func (c *compiler) compile() (*Shape, error) {
	s := c.shape(c.read(c.root, "#", 0), false)
	switch {
	case c.err != nil:
		return nil, c.err
	case s.isEmpty():
		return nil, fmt.Errorf("schema %s: %w", cmp.Or(c.emptyAt, "#"), errNoValue)
	case s.readings > maxReadings:
		return nil, fmt.Errorf(`the schema leaves %d alternatives open at once, and the limit is %d; an "enum" may be longer`,
			s.readings, maxReadings)
	}
	return s, nil
}

var errNoValue = errors.New(`its keywords leave no value that can be written; look for bounds that cross, or "oneOf" options that overlap`)

// A compiler keeps its first mistake, and does little after it.
type compiler struct {
	root     json.RawMessage
	shapes   map[shaping]*Shape
	texts    map[string]*text
	emptyAt  string // the subschema that left the latest shape empty
	expanded int
	steps    int
	err      error

	entered     []string // the references being followed
	levels      int      // how many more of them may be recursive
	cuts        int      // counts those that were cut off
	isExcluding bool
	unrolled    map[unrolling]*set
}

func newCompiler(root json.RawMessage, levels int) *compiler {
	return &compiler{root: root, levels: levels, shapes: map[shaping]*Shape{}, texts: map[string]*text{}, unrolled: map[unrolling]*set{}}
}

// spend counts work, and reports whether to go on.
func (c *compiler) spend(steps int) bool {
	c.steps += steps
	if c.steps > maxSteps && c.err == nil {
		c.err = fmt.Errorf(`the schema's patterns and combinations are past the limit of %d steps; use fewer or simpler ones`, maxSteps)
	}
	return c.err == nil
}

// A subschema is one JSON object of a schema.
type subschema struct {
	*compiler
	fields map[string]json.RawMessage
	path   string
	depth  int
}

func (c *compiler) read(raw json.RawMessage, path string, depth int) *set {
	s := &subschema{compiler: c, path: path, depth: depth}
	c.expanded += len(raw) + shapeBytes
	switch {
	case string(raw) == "true":
		return anything
	case string(raw) == "false", c.err != nil:
		return nothing
	case depth > maxDepth:
		s.fail("it nests deeper than the limit of %d", maxDepth)
	case c.expanded > maxExpanded:
		s.fail("with its references written out, it is past the limit of %d MiB", maxExpanded>>20)
	case json.Unmarshal(raw, &s.fields) != nil || s.fields == nil:
		s.fail("%.40s is not a schema; write an object", raw)
	}
	return s.values()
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

func (s *subschema) child(raw json.RawMessage, path string) *set {
	return s.compiler.read(raw, s.path+"/"+path, s.depth+1)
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
