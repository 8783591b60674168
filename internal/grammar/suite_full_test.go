//go:build full

package grammar

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestFullWhatIsWrittenPassesAnIndependentValidator(t *testing.T) { checkWrittenValues(t, 20_000) }

type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

// readSuite reads a file of a clone of github.com/json-schema-org/JSON-Schema-Test-Suite.
func readSuite(t *testing.T, name string) (groups []suiteGroup) {
	folder := os.Getenv("JSON_SCHEMA_TEST_SUITE")
	if folder == "" {
		t.Fatal("set JSON_SCHEMA_TEST_SUITE to a clone of github.com/json-schema-org/JSON-Schema-Test-Suite")
	}
	data, err := os.ReadFile(filepath.Join(folder, "tests", "draft2020-12", name+".json"))
	if err == nil {
		err = json.Unmarshal(data, &groups)
	}
	if err != nil {
		t.Fatal(err)
	}
	return groups
}

func decodeCase(t *testing.T, data []byte) any {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(data)))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func canWrite(value *Shape, data any) bool {
	g := &Guide{state: value.Start()}
	end := g.after(&g.state, literalOf(data).text)
	return end != nil && end.whole
}

// Each case is judged twice: by the set that its schema is read into, which must be exact, and by the
// automaton, which must write no invalid value. That writes only some of the valid ones.
func TestFullPublicSuiteOfKeywords(t *testing.T) {
	counts := map[string]int{}
	for name := range strings.FieldsSeq(`type enum const boolean_schema allOf anyOf oneOf not ref properties required additionalProperties
		propertyNames items prefixItems minItems maxItems uniqueItems minLength maxLength pattern minimum maximum exclusiveMinimum
		exclusiveMaximum multipleOf default format`) {
		for _, group := range readSuite(t, name) {
			value, err := Compile(group.Schema)
			if err != nil && !errors.Is(err, errNoValue) {
				t.Logf("refused: %s: %v", group.Description, err)
				counts["refused by name"] += len(group.Tests)
				continue
			}
			c := newCompiler(group.Schema, maxLevels)
			values := c.read(c.root, "#", 0)
			for _, test := range group.Tests {
				data := decodeCase(t, test.Data)
				writes := value != nil && canWrite(value, data)
				switch {
				case c.holds(values, literalOf(data)) != test.Valid, writes && !test.Valid:
					t.Errorf("%s: %s: it is wrong about %s", name, group.Description, test.Description)
				case writes:
					counts["valid, and can be written"]++
				case test.Valid:
					counts["valid, and is not written"]++
				default:
					counts["invalid, and cannot be written"]++
				}
			}
			if value != nil {
				checkWalks(t, value, string(group.Schema))
			}
		}
	}
	t.Log(counts)
}

func checkWalks(t *testing.T, value *Shape, schema string) {
	if strings.Contains(schema, `"format"`) { // the suite has some that are only annotations here
		return
	}
	check := validator(t, schema)
	r := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		if text, whole := walk(t, value, r); whole && check(text) != nil {
			t.Errorf("%s allowed %s", schema, text)
		}
	}
}

func TestFullPublicSuiteOfFormats(t *testing.T) {
	counts := map[string]int{}
	for name := range formats {
		if name == "uuid4" { // which is no standard's
			continue
		}
		for _, group := range readSuite(t, "optional/format/"+name) {
			value, err := Compile(group.Schema)
			if err != nil {
				t.Fatal(err)
			}
			for _, test := range group.Tests {
				switch writes := canWrite(value, decodeCase(t, test.Data)); {
				case test.Data[0] != '"':
				case writes && !test.Valid:
					t.Errorf("it can write %s as a %s", test.Data, name)
				case writes:
					counts["valid, and can be written"]++
				case test.Valid:
					counts["valid, and is not written"]++
				default:
					counts["invalid, and cannot be written"]++
				}
			}
		}
	}
	t.Log(counts)
}
