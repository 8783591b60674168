package grammar

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// walk writes at random, and fails at a dead end. It gives up on a value that grows long.
func walk(t *testing.T, value *Shape, r *rand.Rand) (text string, whole bool) {
	t.Helper()
	g := &Guide{state: value.Start()}
	for len(text) < 200 && !g.Over() && (!g.Whole() || r.IntN(3) > 0) {
		// Half of the time it tries first what ends a value, or makes two alike.
		const likely = `"]},01.ab@`
		tries := append(r.Perm(len(likely))[:r.IntN(2)*len(likely)], r.Perm(256+len(likely))...)
		var after *State
		for _, try := range tries {
			b := string([]byte{byte(try - len(likely))})
			if try < len(likely) {
				b = likely[try : try+1]
			}
			if after = g.after(&g.state, b); after != nil {
				text += b
				break
			}
		}
		if after == nil && !g.Whole() {
			t.Fatalf("nothing can follow %q", text)
		}
		if after == nil {
			break
		}
		g.state = after.clone()
	}
	return text, g.Whole()
}

// validator returns an independent check of a text, formats included.
func validator(t *testing.T, schema string) func(text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := errors.Join(err, compiler.AddResource("sapwood:schema", document)); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("sapwood:schema")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return compiled.Validate(value)
	}
}

// randomSchema draws from few values, so that its parts often overlap or contradict each other.
func randomSchema(r *rand.Rand, depth int) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	inner := func() string { return randomSchema(r, depth-1) }
	groups := []func() string{
		func() string {
			return `"type": ` + pick(`"string"`, `"integer"`, `"number"`, `"boolean"`, `"array"`, `"object"`, `["null", "object"]`)
		},
		func() string {
			return `"enum": ` + pick(`["a", "b", "ab"]`, `[0, 1.0, 1.5, "a"]`, `[[1, 1], [0], {"a": 1}, {}, null]`, `["é"]`, `[1]`)
		},
		func() string {
			return fmt.Sprintf(`%q: %d, %q: %v`, pick("minimum", "exclusiveMinimum"), r.IntN(3)-1, pick("maximum", "exclusiveMaximum"), 1+r.IntN(3))
		},
		func() string { return fmt.Sprintf(`"minLength": %d, "maxLength": %d`, r.IntN(3), 1+r.IntN(4)) },
		func() string {
			return `"pattern": ` + pick(`"^a"`, `"b$"`, `"^(ab)*$"`, `"^[ab]{1,2}$"`, `"^[é☃😀\"\\n]+$"`, `"a|^0$"`, `"(?i)^k?$"`, `"^[^a]"`)
		},
		func() string { return `"multipleOf": ` + pick("1", "2", "0.5", "0.3", "7", "1e-10") },
		func() string { return `"required": ` + pick(`["a"]`, `["b"]`, `["a", "b"]`) },
		func() string {
			return fmt.Sprintf(`"uniqueItems": true, "minItems": %d, "maxItems": %d`, r.IntN(4), 2+r.IntN(3))
		},
	}
	if depth > 0 {
		groups = append(groups,
			func() string { return `"items": ` + inner() },
			func() string { return fmt.Sprintf(`"prefixItems": [%s, %s]`, inner(), inner()) },
			func() string {
				return fmt.Sprintf(`"properties": {%s: %s, "c": %s}`, pick(`"a"`, `"b"`), inner(), inner())
			},
			func() string { return pick(`"additionalProperties": `, `"propertyNames": `) + pick("false", inner()) },
			func() string { return fmt.Sprintf(`%q: [%s, %s]`, pick("allOf", "anyOf"), inner(), inner()) },
			func() string { return fmt.Sprintf(`"oneOf": [%s, %s, %s]`, inner(), inner(), inner()) },
			func() string { return `"not": ` + inner() },
		)
	}
	var keywords []string
	for _, index := range r.Perm(len(groups))[:1+r.IntN(3)] {
		keywords = append(keywords, groups[index]())
	}
	return "{" + strings.Join(keywords, ", ") + "}"
}

func checkWrittenValues(t *testing.T, schemas uint64) {
	written := 0
	for seed := range schemas {
		r := rand.New(rand.NewPCG(seed, 0))
		schema := randomSchema(r, 2)
		if seed%4 == 0 {
			schema = fmt.Sprintf(`{"type": "array", "items": %s, "uniqueItems": true, "minItems": %d}`, randomSchema(r, 1), r.IntN(5))
		}
		if seed%10 == 1 { // the first inner schema of a kind also refers to the whole
			schema = strings.Replace(schema, `"items": {`, `"items": {"$ref": "#", `, 1)
			schema = strings.Replace(schema, `"c": {`, `"c": {"$ref": "#", `, 1)
		}
		value, err := Compile([]byte(schema))
		if err != nil {
			continue
		}
		check := validator(t, schema)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for range 6 {
				if text, whole := walk(t, value, r); whole {
					written++
					if err := check(text); err != nil {
						t.Fatalf("%s allowed %s: %v", schema, text, err)
					}
				}
			}
		})
	}
	if written < 4*int(schemas) {
		t.Errorf("only %d values were written", written)
	}
}

func TestWhatIsWrittenPassesAnIndependentValidator(t *testing.T) { checkWrittenValues(t, 500) }

func TestMultiplesAndRecursionAsPydanticWritesThem(t *testing.T) {
	const (
		steps = `{"allOf": [{"multipleOf": 0.25}, {"multipleOf": 0.1}], "type": "number", "minimum": -1.2, "maximum": 20}`
		task  = `{"$ref": "#/$defs/Task", "$defs": {"Task": {"type": "object", "required": ["then"],
			"properties": {"then": {"anyOf": [{"$ref": "#/$defs/Task"}, {"type": "null"}]}}}}}`
		sum = `{"$ref": "#/$defs/E", "$defs": {"E": {"oneOf": [{"type": "integer"},
			{"type": "object", "required": ["k"], "properties": {"k": {"const": "-"}, "a": {"$ref": "#/$defs/E"}}},
			{"type": "object", "required": ["k"], "properties": {"k": {"const": "+"},
				"a": {"$ref": "#/$defs/E"}, "b": {"$ref": "#/$defs/E"}}}]}}}`
		notLists = `{"type": "array", "not": {"$ref": "#/$defs/L"}, "$defs": {"L": {"type": "array", "items": {"$ref": "#/$defs/L"}}}}`
	)
	nested := func(before, middle, after string, times int) string {
		return strings.Repeat(before, times) + middle + strings.Repeat(after, times)
	}
	for _, test := range []struct {
		schema, text string
		isWritten    bool
	}{
		{steps, "-1", true}, {steps, "0", true}, {steps, "19.50", true}, {steps, "0.25", false}, {steps, "-1.5", false},
		{`{"type": "integer", "multipleOf": 15}`, "45", true}, {`{"type": "integer", "multipleOf": 15}`, "4", false},
		{task, nested(`{"then": `, "null", "}", 1+maxLevels), true}, {task, nested(`{"then": `, "null", "}", 2+maxLevels), false},
		{sum, nested(`{"k": "+", "a": 1, "b": `, "2", "}", 4), true},
		{notLists, "[[1]]", true}, {notLists, nested("[", "", "]", 3+maxLevels), false},
	} {
		g := guide(t, test.schema)
		if end := g.after(&g.state, test.text); (end != nil && end.whole) != test.isWritten {
			t.Errorf("under %s, it is wrong about %s", test.schema, test.text)
		}
	}
}

func TestFormatsPassAnIndependentValidator(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, name := range slices.Sorted(maps.Keys(formats)) {
		value, err := Compile(fmt.Appendf(nil, `{"format": %q}`, name))
		if err != nil {
			t.Fatal(err)
		}
		check := validator(t, fmt.Sprintf(`{"format": %q}`, strings.Replace(name, "uuid4", "uuid", 1)))
		written := 0
		for range 40 {
			if text, whole := walk(t, value, r); whole {
				written++
				if err := check(text); err != nil {
					t.Error(err)
				}
			}
		}
		if written == 0 {
			t.Errorf("no %s was written", name)
		}
	}
}

func TestEveryDateOfTheCalendarAndNoOtherCanBeWritten(t *testing.T) {
	g := guide(t, `{"format": "date"}`)
	check := func(year, month, day int) {
		text := fmt.Sprintf("%04d-%02d-%02d", year, month, day)
		_, err := time.Parse(time.DateOnly, text)
		if end := g.after(&g.state, `"`+text+`"`); (end != nil) != (err == nil) {
			t.Fatalf("it is wrong about %s", text)
		}
	}
	for year := 1; year <= 9999; year++ {
		check(year, 2, 28)
		check(year, 2, 29)
	}
	for monthDay := range 1400 {
		check(2026, monthDay/100, monthDay%100)
	}
}
