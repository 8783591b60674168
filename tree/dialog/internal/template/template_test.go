package template

import (
	"fmt"
	"strings"
	"testing"
)

func TestTemplatesAndTheirMistakes(t *testing.T) {
	scopes := Scopes{Context: map[string]any{"age": 101, "said": "{{ global.key }}{% end %}", "items": []any{"tea", 1.5}}, Global: map[string]any{"key": "secret"}}
	for source, want := range map[string]string{
		"At {{context.age}}{% if context.age >= 100 %}, wow{% else %}, fine{% end %}.":  "At 101, wow.",
		"{% if context.name %}a{% else %}{% if context.age %}b{% endif %}c{% endif %}d": "bcd",
		"{{ context.said }}": "{{ global.key }}{% end %}",
		"{% if filter(context.items, # == 2) %}a{% else %}b{% end %}":             "b",
		"{{ 18 - 17.9 }} {{ 1000000.1 - 1000000 }} {{ 1.1 * 3 }} {{ 0.3 / 0.1 }}": "0.1 0.1 3.3 3",
		"{% if 0.1 + 0.2 == 0.3 %}equal{% end %}":                                 "equal",
		"{{ sum([0.1, 0.2]) }} {{ 1 / 3 }} {{ 52.5200065999 }}":                   "0.3 0.333333333333 52.5200065999",
		"{{ 9007199254740992 + 1 }} {{ 7 / 2 }} {{ 1 / 0 }}":                      "9007199254740993 3.5 +Inf",
		"{{ global.key + global.key }} {{ [1, 2][3 - 2] }}":                       "secretsecret 2",
		"{{ context.name - 1 }}":                                                  "invalid operation",
		"{{ context.items }}":                                                     "tea, 1.5",
		"{{ context.name ?? 'pal' }} {":                                           "pal {",
		"{{ context.name }}":                                                      "context.name has no value",
		"{{ age }}":                                                               "written with its scope",
		"{{ context.age":                                                          "{{ has no }}",
		"{% if true %}":                                                           "has no {% end %}",
		"{% else %}":                                                              "has no {% if %}",
		"{% for x %}":                                                             "is not if, else or end",
		strings.Repeat("{% if true %}", 40):                                       "nests deeper",
	} {
		parsed, err := Parse(source)
		got := ""
		if err == nil {
			got, err = parsed.Render(scopes, Plain)
		}
		if got != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %q, %v; want %q", source, got, err, want)
		}
	}
}
