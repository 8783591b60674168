package template

import (
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/models/internal/template/jinja"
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
	"recursive caller":    `{% macro f() %}{% call f() %}{% endcall %}{% endmacro %}{{ f() }}`,
	"recursive bounds":    `{% macro f() %}{{ 'x'[f():f()] }}{% endmacro %}{{ f() }}`,
	"doubled argument":    `{% macro f(s) %}{{ f(s ~ s) }}{% endmacro %}{{ f('x') }}`,
	"doubled text":        `{% set ns = namespace(s='x') %}` + ninety + `{% set ns.s = [ns.s, ns.s]|join %}{% endfor %}`,
	"doubled list":        `{% set ns = namespace(l=[1]) %}` + ninety + `{% set ns.l = ns.l + ns.l %}{% endfor %}`,
	"shared halves":       `{% set ns = namespace(l=1) %}` + ninety + `{% set ns.l = [ns.l, {1: ns.l}] %}{% endfor %}{{ ns.l }}`,
	"a circle":            `{% set ns = namespace() %}{% set ns.self = ns %}{% macro f(n) %}{{ f(n.self) }}{% endmacro %}{{ f(ns) }}`,
	"equal halves":        `{% set ns = namespace(l=1) %}` + ninety + `{% set ns.l = [ns.l, ns.l] %}{% endfor %}{{ ns.l == ns.l }}`,
	"ordered halves":      `{% set ns = namespace(l=1) %}` + ninety + `{% set ns.l = [ns.l, ns.l] %}{% endfor %}{{ [ns.l, ns.l]|sort|length }}`,
	"a deep value":        `{% set ns = namespace(l=1) %}{% for n in range(9999) %}{% set ns.l = [ns.l] %}{% endfor %}{{ ns.l|tojson }}`,
	"a long sum":          `{{ 1` + strings.Repeat("+1", 99999) + ` }}`,
	"a repeated list":     `{{ ([1] * 1000000000000)|length }}`,
	"a sum of lists":      `{{ ([range(999)] * 9999)|sum(start=[])|length }}`,
	"a copy for each":     large + `{{ ([s] * 9999)|map('upper')|length }}`,
	"a key for each":      large + `{{ ([s] * 9999)|unique|length }}`,
	"a path for each":     large + `{{ ([{}] * 9999)|map(attribute=s)|length }}`,
	"joined nothings":     `{% set l = [''] * 40000 %}` + forever + `{{ ''.join(l) }}` + ended,
	"many pieces":         large + forever + `{% if s.split('x') %}{% endif %}` + ended,
	"reversing":           `{% set l = range(40000) %}` + forever + `{% if l[::-1] %}{% endif %}` + ended,
	"a long name":         forever + `{{ ` + strings.Repeat("x", 99999) + ` }}` + ended,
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
			if _, err := compileAndRender(source, conversation("system:S", "user:U")); !errors.Is(err, jinja.ErrRunaway) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestNoTemplateGetsRoundItsBudget(t *testing.T) {
	for source, want := range map[string]string{
		`{{ 'a' $ |indent(99999999999) }}`:                          "expected }}, and found $",
		`{% for1 in 'a' %}{% endfor %}`:                             "unknown statement",
		`{% raw a %}{% endraw %}`:                                   "unknown statement",
		`{% macro f(a) %}{{ a|f }}{% endmacro %}{{ 1|f }}`:          `unknown filter "f"`,
		`{% set l = [] %}{{ l.append(l) }}{{ l }}`:                  `the undefined "append"`,
		`{% set l = [] %}{% set f = l.append %}{{ f(l) }}`:          `the undefined "append"`,
		`{% set d = {} %}{% set d.self = [d] %}`:                    "expected a namespace",
		`{% set ns = namespace() %}{% set ns.self = ns %}{{ ns }}`:  "a namespace cannot be printed",
		`{{ 9999 ** 9999 }}`:                                        "past the limit",
		strings.Repeat(`{% if true %}`, 9999):                       "nests deeper",
		`{% if false %}` + strings.Repeat(`{% elif false %}`, 9999): "nests deeper",
		`{{ ` + strings.Repeat("not ", 9999) + `true }}`:            "nests deeper",
		`{{ ` + strings.Repeat("-", 9999) + `1 }}`:                  "nests deeper",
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
	for _, name := range []string{"shared halves", "a circle", "recursive default", "indent", "several factors"} {
		f.Add(runaways[name])
	}
	f.Fuzz(func(t *testing.T, source string) {
		frugal.Within(t, 1024) // of garbage, in up to seven renderings
		text, err := compileAndRender(source, conversation("system:S", "user:Où?", "assistant:A"))
		if len(text) > limits(3, 100).Bytes {
			t.Errorf("it wrote %d bytes", len(text))
		}
		if _, isBug := errors.AsType[runtime.Error](err); isBug {
			t.Error(err)
		}
	})
}
