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
	return &Guide{state: start.Start()}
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
		`{"type": "string", "pattern": "^[A-Z]{2}[0-9]$"}`:                          {`"AB1"`, `"AB"|"ab1"|"AB12"`},
		`{"pattern": "é\\s", "maxLength": 3}`:                                       {`"é "|"aé\n"|"é\tb"`, `"é"|"aaé "|1`},
		`{"pattern": "^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$"}`:                          {`"-1.5"|".5"`, `""|"-"|"."|"1e"`},
		`{"format": "date"}`: {`"2024-02-29"|"2000-02-29"`, `"2023-02-29"|"1900-02-29"|"2024-04-31"|"0000-01-01"`},
		`{"format": "ipv6"}`: {`"::"|"::1"|"fe80::1:2"|"1:2:3:4:5:6:7:8"|"1::2:3:4:5:6:7"`, `"1:2"|"1::2::3"|"1::2:3:4:5:6:7:8"`},
		`{"type": "string", "format": "colour", "x-unit": {"minimum": "a"}}`:     {`"any"`, `1`},
		`{"type": "integer", "nullable": true}`:                                  {`1|null`, `true`},
		`{"prefixItems": [{"type": "integer"}, {"const": "a"}], "items": false}`: {`[]|[1]|[1, "a"]`, `["a"]|[1, "a", 1]`},
		`{"items": {"type": "number"}, "uniqueItems": true}`:                     {`[1, 10, 1.05]|[1.0, 2.0]`, `[1, 1]|[1, 1.0]|[1, 1e0]|[0.5, 0.50]`},
		`{"items": {"type": "string"}, "uniqueItems": true}`:                     {`["a", "ab", "1.0", "1"]`, `["a", "b", "a"]`},
		`{"oneOf": [{"type": "integer"}, {"type": "integer", "minimum": 2}]}`:    {`1`, `2|3`},
		`{"allOf": [{"enum": ["a", "bb"]}], "maxLength": 1}`:                     {`"a"`, `"bb"`},
		`{"properties": {"h": {"const": 1}, "m": {"const": 2}}, "anyOf": [{"required": ["h"]}, {"required": ["m"]}]}`: {
			`{"h": 1}|{"m": 2}|{"h": 1, "m": 2}`, `{}|1`,
		},
		`{"properties": {"h": {"const": 1}, "m": {"const": 2}}, "oneOf": [{"required": ["h"]}, {"required": ["m"]}]}`: {
			`{"h": 1}|{"m": 2}`, `{}|{"h": 1, "m": 2}`,
		},
		`{"oneOf": [{"properties": {"k": {"const": 1}, "a": {"const": 0}}, "required": ["a"]}, {"properties": {"k": {"const": 2}}}],
			"discriminator": {"propertyName": "k"}}`: {`{"k": 1, "a": 0}|{"k": 2}`, `{}|{"a": 0}|{"k": 1}`},
		`{"description": "anything"}`: {`[{"a": [1.5, "b"]}, null]`, `[|nul`},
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
		`{"properties": {"a": {"contains": {}}}}`:                            `#/properties/a: the keyword "contains" is not supported`,
		`{"multipleOf": 0}`:                                                  `must be above 0`,
		`{"type": "integer", "multipleOf": 5, "minimum": 1, "maximum": 4}`:   `leave no value`,
		`{"properties": {"a": {"enum": []}}, "required": ["a"]}`:             `#/properties/a: its keywords leave no value`,
		`{"oneOf": [true, true]}`:                                            `leave no value`,
		`{"enum": ["abc"], "maxLength": 1}`:                                  `leave no value`,
		`{"type": "text"}`:                                                   `the types are string`,
		`{"type": "integer", "enum": [1.5]}`:                                 `leave no value`,
		`{"type": "integer", "minimum": 0.2, "maximum": 0.8}`:                `leave no value`,
		`{"type": "number", "minimum": 1e999999999}`:                         `must be a number`,
		`{"type": "string", "minLength": 2, "maxLength": 1}`:                 `leave no value`,
		`{"pattern": "^(aa)+$", "minLength": 3, "maxLength": 3}`:             `leave no value`,
		`{"items": {"type": "boolean"}, "uniqueItems": true, "minItems": 3}`: `leave no value`,
		`{"pattern": "(a)\\1"}`:                                              `the "pattern" "(a)\\1" is not supported`,
		`{"pattern": "\\bword"}`:                                             `it has \b`,
		`{"$ref": "#/$defs/a", "$defs": {"a": {"$ref": "#/$defs/a"}}}`:       `leave no value`,
		`{"$ref": "other.json"}`:                                             `must start with #/`,
		`{"$ref": "#/a"}`:                                                    `points to nothing`,
		`{"items": 1}`:                                                       `not a schema`,
		`{`:                                                                  `not JSON`,
		doubling + `"15": true}}`:                                            `past the limit`,
		strings.Repeat(`{"items":`, 40) + "{}" + strings.Repeat("}", 40):     `nests deeper`,
		`{"items": {"anyOf": [` + strings.Repeat(`{},`, 1000) + `{}]}}`:      `1001 alternatives`,
	} {
		if _, err := Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %v, want %q", schema, err, want)
		}
	}
}
