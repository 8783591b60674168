package grammar

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
)

var (
	types = []string{"string", "number", "integer", "boolean", "null", "array", "object"}
	// typed are the keywords that constrain the values of one type.
	typed = []string{
		"type", "properties", "required", "additionalProperties", "propertyNames", "items", "prefixItems", "minItems", "maxItems",
		"uniqueItems", "minLength", "maxLength", "pattern", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
		"multipleOf",
	}
	// unsupported are the other keywords of JSON Schema that rule values out. Any that it does not know is an annotation.
	unsupported = []string{
		"contains", "minProperties", "maxProperties", "patternProperties", "if", "dependentRequired", "dependentSchemas",
		"dependencies", "unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef",
	}
)

// values gives the keywords their meaning.
func (s *subschema) values() *set {
	for _, keyword := range unsupported {
		if s.has(keyword) {
			s.fail("the keyword %q is not supported", keyword)
		}
	}
	result := anything
	for _, other := range slices.Concat(s.ownValues(), s.children("allOf"), s.alternatives()) {
		result = s.intersect(result, other)
	}
	if s.has("not") {
		result = s.excepting(result, s.excluded(func() []*set { return []*set{s.child(s.fields["not"], "not")} }))
	}
	if string(s.fields["nullable"]) == "true" { // OpenAPI's
		result = &set{parts: append(slices.Clip(result.parts), listOf(nil)), description: result.description}
	}
	var description string
	_ = json.Unmarshal(s.fields["description"], &description) // an annotation may be anything
	if result == anything && description == "" {
		return anything
	}
	return &set{parts: result.parts, path: s.path, description: cmp.Or(description, result.description)}
}

// ownValues returns a set for each constraint but those that combine subschemas.
func (s *subschema) ownValues() (all []*set) {
	if s.has("const") {
		all = append(all, s.listed("const", []json.RawMessage{s.fields["const"]}))
	}
	if s.has("enum") {
		var values []json.RawMessage
		s.read("enum", "an array", &values)
		all = append(all, s.listed("enum", values))
	}
	if slices.ContainsFunc(typed, s.has) {
		all = append(all, s.ofTypes())
	}
	if s.has("$ref") {
		all = append(all, s.reference())
	}
	return all
}

func (s *subschema) alternatives() (all []*set) {
	union := func(options []*set) *set {
		result := &set{}
		for _, option := range options {
			result.parts = append(result.parts, option.parts...)
			result.description = cmp.Or(result.description, option.description)
		}
		s.spend(len(result.parts))
		return result
	}
	if s.has("anyOf") {
		all = append(all, union(s.children("anyOf")))
	}
	if s.has("oneOf") {
		all = append(all, union(s.exclusiveOptions()))
	}
	// Pydantic does not require a tag that has a default, and cannot read a value without it.
	var discriminator struct{ PropertyName string }
	if json.Unmarshal(s.fields["discriminator"], &discriminator) == nil && discriminator.PropertyName != "" && all != nil {
		tagged := anyOfKind(objectKind).withMember(discriminator.PropertyName, anything, true)
		all = append(all, setOf(append(slices.Clone(anything.parts[:objectKind]), tagged)...))
	}
	return all
}

// exclusiveOptions returns each option of oneOf, less the values of the others.
func (s *subschema) exclusiveOptions() (exclusive []*set) {
	cutsBefore := s.cuts
	options := s.children("oneOf")
	rivals := options
	if s.cuts > cutsBefore {
		if s.isExcluding { // where too many values do no harm
			return options
		}
		rivals = s.excluded(func() []*set { return s.children("oneOf") })
	}
	for i := 0; i < len(options) && s.err == nil; i++ {
		exclusive = append(exclusive, s.excepting(options[i], slices.Concat(rivals[:i], rivals[i+1:])))
	}
	return exclusive
}

func (s *subschema) children(keyword string) (all []*set) {
	var schemas []json.RawMessage
	s.read(keyword, "an array", &schemas)
	if len(schemas) == 0 && s.has(keyword) && strings.HasSuffix(keyword, "Of") {
		s.fail("%q is empty", keyword)
	}
	for i, schema := range schemas {
		all = append(all, s.child(schema, keyword+"/"+strconv.Itoa(i)))
	}
	return all
}

// optionalChild returns what a keyword's schema allows, or anything.
func (s *subschema) optionalChild(keyword string) *set {
	if !s.has(keyword) {
		return anything
	}
	return s.child(s.fields[keyword], keyword)
}

func (s *subschema) listed(keyword string, values []json.RawMessage) *set {
	p := listOf()
	p.preference = named
	for _, raw := range values {
		var value any
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // it is a part of the schema
		if depthOf(value) > maxDepth {
			s.fail("%q nests deeper than the limit of %d", keyword, maxDepth)
		}
		if !s.spend(4 + len(raw)/2) {
			return nothing
		}
		p.list(literalOf(value))
	}
	return setOf(p)
}

func (s *subschema) ofTypes() *set {
	var likely string
	switch {
	case s.has("properties"), s.has("required"):
		likely = "object"
	case s.has("items"), s.has("prefixItems"):
		likely = "array"
	case s.has("pattern"), s.has("format"):
		likely = "string"
	}
	result := &set{}
	for _, name := range s.types() {
		p := s.ofType(name)
		if s.has("type") {
			p.preference = named
		} else if likely != "" && name != likely {
			p.preference = unlikely
		}
		result.parts = append(result.parts, p)
	}
	return result
}

// types returns each name once, and no integer beside number.
func (s *subschema) types() []string {
	names := types
	if raw := s.fields["type"]; raw != nil {
		names = []string{""}
		if json.Unmarshal(raw, &names[0]) != nil {
			s.read("type", "a name or a list of names", &names)
		}
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(types, name) }) {
		s.fail(`"type" is %.40s; the types are %s`, s.fields["type"], strings.Join(types, ", "))
	}
	return slices.DeleteFunc(slices.Clone(types), func(name string) bool {
		return !slices.Contains(names, name) || name == "integer" && slices.Contains(names, "number")
	})
}

func (s *subschema) ofType(name string) *part {
	switch name {
	case "null":
		return listOf(nil)
	case "boolean":
		return listOf(true, false)
	case "string":
		return s.strings()
	case "array":
		return s.arrays()
	case "object":
		return s.objects()
	}
	p := anyOfKind(numberKind)
	p.bounds = bounds{integer: name == "integer", low: s.bound("minimum", false), high: s.bound("maximum", false)}
	p.bounds = p.bounds.intersect(bounds{low: s.bound("exclusiveMinimum", true), high: s.bound("exclusiveMaximum", true)})
	p.bounds.step = s.bound("multipleOf", false).value
	if p.bounds.step != nil && p.bounds.step.Sign() <= 0 {
		s.fail(`"multipleOf" must be above 0`)
		p.bounds.step = nil
	}
	return p
}

func (s *subschema) bound(keyword string, exclusive bool) bound {
	if len(s.fields[keyword]) > maxNumberBytes {
		s.fail("%q has more than the limit of %d characters", keyword, maxNumberBytes)
	}
	s.read(keyword, "a number", new(float64))
	return bound{exactly(json.Number(s.fields[keyword])), exclusive}
}

func (s *subschema) span(least, most string) span {
	count := func(keyword string, otherwise int) int {
		var n float64
		s.read(keyword, "a whole number", &n)
		if n < 0 || n != math.Trunc(n) {
			s.fail("%q is %v, and must be a whole number", keyword, n)
		}
		if !s.has(keyword) {
			return otherwise
		}
		return int(min(n, math.MaxInt32))
	}
	return span{count(least, 0), count(most, math.MaxInt)}
}

func (s *subschema) strings() *part {
	p := anyOfKind(stringKind)
	p.length = s.span("minLength", "maxLength")
	var source, format string
	s.read("pattern", "a string", &source)
	if source != "" {
		var err error
		if p.patterns, err = s.compilePattern(source); err != nil {
			s.fail(`the "pattern" %.60q is not supported: %.200v`, source, err)
		}
	}
	_ = json.Unmarshal(s.fields["format"], &format) // one that is not known is an annotation
	if formats[format].pattern != "" {
		p.formats = []string{format}
	}
	return p
}

func (s *subschema) arrays() *part {
	p := anyOfKind(arrayKind)
	p.length = s.span("minItems", "maxItems")
	s.read("uniqueItems", "true or false", &p.unique)
	prefix, rest := "prefixItems", "items"
	if bytes.HasPrefix(s.fields["items"], []byte("[")) { // as drafts before 2020 write a tuple
		prefix, rest = "items", "additionalItems"
	}
	p.prefix = s.children(prefix)
	p.rest = s.optionalChild(rest)
	return p
}

func (s *subschema) objects() *part {
	p := anyOfKind(objectKind)
	p.rest = s.optionalChild("additionalProperties")
	p.keys = s.optionalChild("propertyNames")
	p.names = keysOf(s.fields["properties"])
	p.members = map[string]*set{}
	p.required = map[string]bool{}
	var schemas map[string]json.RawMessage
	var required []string
	s.read("properties", "an object", &schemas)
	s.read("required", "a list of names", &required)
	for _, name := range p.names {
		p.members[name] = s.child(schemas[name], "properties/"+name)
	}
	for _, name := range required {
		p.required[name] = true
		if p.members[name] == nil {
			p.names = append(p.names, name)
			p.members[name] = p.rest
		}
	}
	return p
}
