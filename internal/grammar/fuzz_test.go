package grammar

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzSchema walks at random through any schema that compiles, meets no dead end, and ends in JSON.
func FuzzSchema(f *testing.F) {
	for _, schema := range []string{
		`{"properties": {"a": {"$ref": "#/$defs/n"}, "b": {"type": ["string", "null"], "maxLength": 2}}, "required": ["a"], "$defs": {"n": {"type": "number", "exclusiveMinimum": -1.5e1, "maximum": 20}}}`,
		`{"items": {"anyOf": [{"enum": ["é", 1, [{}]]}, {"const": null}, {"type": "integer", "minimum": 3}]}, "minItems": 1, "maxItems": 3}`,
		`{"type": "object", "additionalProperties": true}`,
		`{"items": {"oneOf": [{"pattern": "^(?!a)[a-c]+$"}, {"format": "date"}, {"not": {"type": "string"}}]}, "uniqueItems": true, "minItems": 2}`,
	} {
		f.Add(schema, uint64(1))
	}
	f.Fuzz(func(t *testing.T, schema string, seed uint64) {
		frugal.Within(t, 256)
		start, err := Compile([]byte(schema))
		if err != nil {
			return
		}
		text, whole := walk(t, start, rand.New(rand.NewPCG(seed, 0)))
		if whole && (!json.Valid([]byte(text)) || !utf8.ValidString(text)) {
			t.Errorf("it allows %q", text)
		}
	})
}

func TestCostlySchemasAreRefusedInLittleMemory(t *testing.T) {
	const depth = 5000
	for want, schema := range map[string]string{
		"nests deeper": `{"$ref": "#/$defs` + strings.Repeat("/a", depth) + `", "$defs": ` + strings.Repeat(`{"a":`, depth) + "{}" + strings.Repeat("}", depth+1),
		"characters":   `{"type": "number", "minimum": 0.` + strings.Repeat("37", 100_000) + "}",
	} {
		t.Run(want, func(t *testing.T) {
			frugal.Within(t, 8)
			if _, err := Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %.200v", err)
			}
		})
	}
}

func TestSchemasThatExplodeAreRefused(t *testing.T) {
	var pairs []string
	for i := range 40 {
		pairs = append(pairs, fmt.Sprintf(`{"anyOf": [{"required": ["a%d"]}, {"required": ["b%[1]d"]}]}`, i))
	}
	for name, schema := range map[string]string{
		"automaton": `{"pattern": "a[ab]{40}$"}`,
		"length":    `{"pattern": "^a*$", "minLength": 2000000000}`,
		"product":   `{"type": "object", "allOf": [` + strings.Join(pairs, ",") + `]}`,
		"options":   `{"oneOf": [` + strings.Repeat("true,", 15_000) + `true]}`,
		"counting":  `{"items": {"type": "integer"}, "uniqueItems": true, "minItems": 2000000000}`,
	} {
		t.Run(name, func(t *testing.T) {
			frugal.Within(t, 256)
			if _, err := Compile([]byte(schema)); err == nil || !strings.Contains(err.Error(), "past the limit") {
				t.Errorf("got %.200v", err)
			}
		})
	}
}

func TestLargeSchemasThatPeopleWriteAreWithinTheLimits(t *testing.T) {
	var options, titled []string
	for i := range 100 {
		options = append(options, fmt.Sprintf(`{"type": "object", "required": ["kind"], "properties": {"kind": {"const": %d},
			"at": {"format": "date-time"}, "by": {"format": "email"}, "see": {"format": "uri"}, "from": {"format": "ipv6"},
			"name": {"pattern": "^[\\p{L} ]{1,64}$"}, "note": {"pattern": "^[\\w\\s]{1,255}$", "minLength": 10}}}`, i))
	}
	for i := range 500 {
		titled = append(titled, fmt.Sprintf(`{"const": "room %d", "title": "A room"}`, i))
	}
	for _, each := range [][]string{options, titled} {
		if _, err := Compile([]byte(`{"oneOf": [` + strings.Join(each, ",") + `]}`)); err != nil {
			t.Error(err)
		}
	}
}
