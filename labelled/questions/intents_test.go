package questions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/labelled"
)

func TestIntentFilesAsPeopleSaveThem(t *testing.T) {
	const want = "[{yes [y 007 😀]} {no [null]}]"
	for text, want := range map[string]string{
		"yes: [y, 007, 😀]\nno:\n- null\n":                                        want,
		"---\n# mine\nyes: |\n  - y\n  - 007\n  😀\nno: 'null'\n---\n":            want,
		"{\n\t\"yes\": [\"y\", \"007\", \"\\ud83d\\ude00\"],\n\t\"no\": [null]}": want,
		"a:\n  - note: this\n":                                                   "line 2: this must be a text",
		"intents:\n  a: [b]\n":                                                   `line 1: "intents" must have a list`,
		"a:\n  -hi\n  -hello\n":                                                  "line 2: YAML would join",
		"a: >\n  hi\n  hello\n":                                                  "YAML would join",
		"a:\n  - !play jazz\n":                                                   "line 2: YAML would drop !play",
		"{\"a\": [\n\"b\", // mine\n\"c\"]}":                                     "line 2: remove the //",
		"```yaml\na: [b]\n```\n":                                                 "line 1: remove the ```",
		"a?: [how are you?, ça va ?, what? no]\nb: &c [why?]\nd: *c\n":           "[{a? [how are you? ça va ? what? no]} {b [why?]} {d [why?]}]",
		"a:\n  - hi # mine\n  - track order #12\n":                               "line 3: YAML would drop #12",
		"a: [open http://b]\n":                                                   "[{a [open http://b]}]",
		"a: [how hot is it?, will it rain?]":                                     "[{a [how hot is it? will it rain?]}]",
		"a: [caf\ufffd?]\rb:\r":                                                  "[{a [caf\ufffd?]} {b []}]",
		"a: b\n---\n---\nc: d\n":                                                 "more than one document",
		"' unhandled ': a\n":                                                     "line 1: \"unhandled\" is what",
		"- a\n":                                                                  "map each intent's name",
		"a:\n\t- b\n":                                                            "line 2: found character that cannot start any token; indent with spaces",
		"a: b\n---\nc: d\n":                                                      "more than one document",
		"# nothing\n":                                                            "empty",
		"a: caf\xe9\n":                                                           "not UTF-8",
		"Unhandled: a\n":                                                         "use another name",
	} {
		path := filepath.Join(t.TempDir(), "intents.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		read, err := Read(path)
		var intents []any
		for _, q := range read {
			for _, option := range q.Options {
				intents = append(intents, fmt.Sprintf("{%s %v}", option.Name, option.Examples))
			}
		}
		if got := fmt.Sprint(intents, err); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %q", text, got, want)
		}
		if _, hasLine := errors.AsType[*labelled.LineError](err); strings.HasPrefix(want, "line") && !hasLine {
			t.Errorf("%q gave a %T", text, err)
		}
	}
}

// FuzzIntents lets no aliases make more of a file than the limit.
func FuzzIntents(f *testing.F) {
	f.Add("yes: &a [yes, 007]\nno: *a\nbye: |\n  - go\n  away\nhi:\n  - 'a: b'\n---\n")
	f.Add(`{"a": ["\ud83e\udd16", "b"],	"c": "d"}`)
	f.Add("questions:\n  a: &a {text: b, options: {c: [d], e: *a}, none: true}\n  f: {text: g, levels: [h, i], threshold: 0.5}\n")
	f.Fuzz(func(t *testing.T, text string) {
		frugal.Within(t, 512)
		if read, _ := parse(text); len(fmt.Sprint(read)) > 8*maxBytes {
			t.Errorf("got %d questions", len(read))
		}
	})
}

func TestAliasesOfNothingCountAgainstTheLimit(t *testing.T) {
	_, err := parse("a: &a [" + strings.Repeat("'',", 5000) + "]\n" + strings.Repeat("b: *a\n", 5000))
	if err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Errorf("got %v", err)
	}
}
