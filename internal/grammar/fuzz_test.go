package grammar

import (
	"encoding/json"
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
	} {
		f.Add(schema, uint64(1))
	}
	f.Fuzz(func(t *testing.T, schema string, seed uint64) {
		frugal.Within(t, 256)
		start, err := Compile([]byte(schema))
		if err != nil {
			return
		}
		g, random, text := &Guide{state: start}, rand.New(rand.NewPCG(seed, 0)), []byte{}
		for !g.Whole() && len(text) < 100 {
			allowed, count, _ := g.following(&g.state)
			if count == 0 {
				t.Fatalf("nothing can follow %q", text)
			}
			b := `"]}`[random.IntN(3)]
			for !allowed[b] {
				b = byte(random.IntN(256))
			}
			text, g.state = append(text, b), g.after(&g.state, string([]byte{b})).clone()
		}
		if g.Whole() && (!json.Valid(text) || !utf8.Valid(text)) {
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
