package template

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

const (
	large   = `{% set s = 'x' * 200000 %}`
	ninety  = `{% for n in range(90) %}`
	forever = `{% set r = range(999) %}{% for a in r %}{% for b in r %}{% for c in r %}`
	ended   = `{% endfor %}{% endfor %}{% endfor %}`
)

var runaways = map[string]string{
	"a long range":        `{% for n in range(1000000000000) %}{% endfor %}`,
	"nested loops":        forever + ended,
	"a long body":         forever + strings.Repeat(`{% macro f() %}{% endmacro %}`, 1000) + ended,
	"a loop's condition":  large + `{% set l = s[:9999]|list %}{% for a in l %}{% for b in l if false %}{% endfor %}{% endfor %}`,
	"a loop that breaks":  large + forever + `{% for x in s %}{% break %}{% endfor %}` + ended,
	"much text":           `{% for n in range(9999) %}` + strings.Repeat("x", 9999) + `{% endfor %}`,
	"recursion":           `{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}`,
	"recursive default":   `{% macro f(a=f()) %}{% endmacro %}{{ f() }}`,
	"recursive filter":    `{% macro f(a) %}{{ a|f }}{% endmacro %}{{ 1|f }}`,
	"recursive bounds":    `{% macro f() %}{{ 'x'[f():f()] }}{% endmacro %}{{ f() }}`,
	"doubled argument":    `{% macro f(s) %}{{ f(s ~ s) }}{% endmacro %}{{ f('x') }}`,
	"doubled text":        `{% set ns = namespace(s='x') %}` + ninety + `{% set ns.s = [ns.s, ns.s]|join %}{% endfor %}`,
	"doubled list":        `{% set ns = namespace(l=[1]) %}` + ninety + `{% set ns.l = ns.l + ns.l %}{% endfor %}`,
	"shared halves":       `{% set ns = namespace(l=1) %}` + ninety + `{% set ns.l = [ns.l, {1: ns.l}] %}{% endfor %}{{ ns.l }}`,
	"a circle":            `{% set ns = namespace() %}{% set ns.self = ns %}{{ ns }}`,
	"a longer circle":     `{% set ns = namespace() %}{% set ns.l = [ns] %}{{ ns == ns }}`,
	"a product":           `{{ 'x' * 1000000000000 }}`,
	"several factors":     `{{ 'x' * 9999 * 9999 * -(-9999) }}`,
	"indent":              `{{ 'a'|indent(99999999999, true) }}`,
	"the filter replace":  large + `{{ s|replace('x', s) }}`,
	"the method replace":  large + `{{ s.replace('', s) }}`,
	"format":              large + `{{ ('{0}' * 99999).format(s) }}`,
	"join":                large + `{{ range(9999)|join(s) }}`,
	"tojson":              large + `{{ range(9999)|tojson(separators=(s, s)) }}`,
	"doubled escapes":     `{{ '"'` + strings.Repeat("|tojson", 90) + ` }}`,
	"filter blocks":       strings.Repeat(`{% filter tojson %}`, 90) + strings.Repeat(`{% endfilter %}`, 90),
	"a search for each":   `{% set l = range(9999) %}{{ l|select('in', l) }}`,
	"stripping":           large + `{{ s.strip('y' * 99999 ~ 'x') }}`,
	"a character of much": large + forever + `{% if s[0] %}{% endif %}` + ended,
}

func TestRunawayTemplatesAreStoppedInLittleMemory(t *testing.T) {
	for name, source := range runaways {
		t.Run(name, func(t *testing.T) {
			frugal.Within(t, 200)
			if _, err := compileAndRender(source, conversation("system:S", "user:U")); !errors.Is(err, errRunaway) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestNoTemplateGetsRoundItsBudget(t *testing.T) {
	for source, want := range map[string]string{
		`{% set __step = dict %}`:                               "is reserved",
		`{{ [1__filter_indent('a', 99999999999)] }}`:            "is reserved",
		`{{ 'a' $ |indent(99999999999) }}`:                      "out of place",
		`{% for1 in 'a' %}{% endfor %}`:                         "unknown statement",
		`{% raw a %}{% endraw %}`:                               "unknown statement",
		`{% set if = 'é' %}{{ if[0:99999999999999] }}`:          "not a name",
		`{% set l = [] %}{{ l.append(l) }}{{ l }}`:              "changes a list",
		`{% set l = [] %}{% set f = l.append %}{{ f(l) }}`:      "apart from its value",
		`{% set d = {} %}{% set d.self = [d] %}`:                "not a namespace",
		strings.Repeat(`{% if true %}`, maxNesting+1):           "blocks nest deeper",
		strings.Repeat(`{% set a = 1 %}`, maxTags+1):            "limit of 5000 tags",
		`{{ ` + strings.Repeat("not ", maxTagWords) + `true }}`: "more than 2000 words",
	} {
		if _, err := compileAndRender(source, conversation("user:U")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want an error with %q", source, err, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	var reference struct{ Cases []struct{ Template string } }
	data, err := os.ReadFile("testdata/reference.json")
	if err := errors.Join(err, json.Unmarshal(data, &reference)); err != nil {
		f.Fatal(err)
	}
	for _, c := range reference.Cases {
		f.Add(c.Template)
	}
	for _, name := range []string{"shared halves", "a longer circle", "recursive default", "indent", "several factors"} {
		f.Add(runaways[name])
	}
	f.Fuzz(func(t *testing.T, source string) {
		frugal.Within(t, 1024) // of garbage, in up to four renderings
		if text, _ := compileAndRender(source, conversation("system:S", "user:Où?", "assistant:A")); len(text) > newBudget(3, 100).maxBytes {
			t.Errorf("it wrote %d bytes", len(text))
		}
	})
}
