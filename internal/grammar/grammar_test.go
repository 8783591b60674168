package grammar

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func guide(t *testing.T, schema string) *Guide {
	t.Helper()
	start, err := Compile([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	return &Guide{state: start}
}

func TestValuesAreAcceptedAndNearMissesAreNot(t *testing.T) {
	for schema, texts := range map[string][2]string{
		`{"type": "integer", "minimum": -12, "exclusiveMaximum": 100}`:              {`-12|0|99|7`, `-13|100|-0|07|1.0|-|`},
		`{"type": "number", "exclusiveMinimum": 0.1, "maximum": 2.5}`:               {`0.100000001|2.5|2.50|1|1e0|2E-1`, `0.1|2.51|1.|.5|3|1e1|1e-1|1e|1.e0`},
		`{"type": "number", "exclusiveMinimum": 0}`:                                 {`1.60218e-19|6.02e+23`, `0e1|1e100|1e+-1`},
		`{"type": "number", "maximum": -0.5}`:                                       {`-0.5|-100`, `-0.4|0|-0`},
		`{"type": "string", "minLength": 1, "maxLength": 2}`:                        {`"é☃"|"\n\""|"a"`, `""|"abc"|"\x"|"` + "\xff\"|\"\n\"|\"\xed\xa0\x80\""},
		`{"type": "string", "enum": ["a", 1]}`:                                      {`"a"`, `1`},
		`{"properties": {"b": {"const": 1}, "a": {"const": 2}}, "required": ["a"]}`: {`{"a": 2}|{"b": 1, "a": 2}`, `{}|{"b": 1}|{"a": 2, "b": 1}`},
		`{"items": {"type": "null"}, "minItems": 1, "maxItems": 2}`:                 {`[null]|[null, null]`, `[]|[null, null, null]|[null, ]`},
		`{"type": "object", "additionalProperties": {"type": "boolean"}}`:           {`{}|{"x": true, "y": false}`, `{"x": 1}`},
		`{"description": "anything"}`:                                               {`[{"a": [1.5, "b"]}, null]`, `[|nul`},
	} {
		for kind, list := range texts {
			for text := range strings.SplitSeq(list, "|") {
				g := guide(t, schema)
				if end := g.after(&g.state, text); (end != nil && end.whole) != (kind == 0) {
					t.Errorf("%s is wrong about %q", schema, text)
				}
			}
		}
	}
}

func TestEveryIntegerInARangeAndNoOtherCanBeWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 40 {
		low := r.IntN(400) - 250
		high := low + r.IntN(300)
		g := guide(t, fmt.Sprintf(`{"type": "integer", "minimum": %d, "maximum": %d}`, low, high))
		for n := -300; n < 500; n++ {
			if end := g.after(&g.state, fmt.Sprint(n)); (end != nil && end.whole) != (n >= low && n <= high) {
				t.Fatalf("%d to %d is wrong about %d", low, high, n)
			}
		}
	}
}

func TestRandomWalksMeetNoDeadEndAndThreadsDoNotMultiply(t *testing.T) {
	for _, schema := range []string{`true`, `{"items": {"anyOf": [{"type": "number"}, {"type": "integer"}, {"const": 1}]}, "minItems": 40}`, `{"type": "number", "minimum": 99.99, "maximum": 100.01}`} {
		for seed := range uint64(30) {
			g, r, text := guide(t, schema), rand.New(rand.NewPCG(seed, 0)), []byte{}
			for !g.Whole() && len(text) < 1000 {
				allowed, count, _ := g.following(&g.state)
				if count == 0 || len(g.state.threads) > 12 {
					t.Fatalf("%s has %d threads and %d ways on after %q", schema, len(g.state.threads), count, text)
				}
				b := `"]}`[r.IntN(3)]
				for !allowed[b] {
					b = byte(r.IntN(256))
				}
				text, g.state = append(text, b), g.after(&g.state, string([]byte{b})).clone()
			}
			if g.Whole() && (!json.Valid(text) || !utf8.Valid(text)) {
				t.Errorf("%s allowed %q", schema, text)
			}
		}
	}
}

func TestBadSchemasAreRefusedByName(t *testing.T) {
	doubling := `{"$ref": "#/$defs/0", "$defs": {`
	for i := range 15 {
		doubling += fmt.Sprintf(`"%d": {"anyOf": [{"$ref": "#/$defs/%d"}, {"$ref": "#/$defs/%[2]d"}]}, `, i, i+1)
	}
	for schema, want := range map[string]string{
		`{"properties": {"a": {"type": "string", "pattern": "x"}}}`: `#/properties/a: the keyword "pattern" is not supported`,
		`{"oneOf": [true]}`:                                              `"oneOf" is not supported`,
		`{"enum": ["abc"], "maxLength": 1}`:                              `"maxLength" is not supported beside "enum"`,
		`{"type": "text"}`:                                               `the types are string`,
		`{"type": "integer", "enum": [1.5]}`:                             `lists no value`,
		`{"type": "object", "required": ["a"]}`:                          `"a" is required`,
		`{"type": "integer", "minimum": 0.2, "maximum": 0.8}`:            `leave no number`,
		`{"type": "number", "minimum": 1e999999999}`:                     `must be a number`,
		`{"type": "string", "minLength": 2, "maxLength": 1}`:             `leave no value`,
		`{"items": {"$ref": "#"}}`:                                       `recursive`,
		`{"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}`:   `recursive`,
		`{"$ref": "other.json"}`:                                         `must start with #/`,
		`{"$ref": "#/a"}`:                                                `points to nothing`,
		`{"items": false}`:                                               `not a schema of any value`,
		`{`:                                                              `not JSON`,
		doubling + `"15": true}}`:                                        `past the limit`,
		strings.Repeat(`{"items":`, 40) + "{}" + strings.Repeat("}", 40): `nests deeper`,
		`{"items": {"anyOf": [` + strings.Repeat(`{},`, 1000) + `{}]}}`:  `1001 alternatives`,
	} {
		if _, err := Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %v, want %q", schema, err, want)
		}
	}
}
