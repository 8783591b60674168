package template

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
)

// conversation reads "role:content" pairs.
func conversation(turns ...string) []sapwood.Message {
	var messages []sapwood.Message
	for _, turn := range turns {
		role, content, _ := strings.Cut(turn, ":")
		messages = append(messages, sapwood.Message{Role: sapwood.Role(role), Content: content})
	}
	return messages
}

func compileAndRender(source string, messages []sapwood.Message) (string, error) {
	template, err := Compile(source, map[string]string{"bos_token": "<s>"})
	if err != nil {
		return "", err
	}
	return template.Render(messages)
}

func TestTemplatesRenderAsInTransformers(t *testing.T) {
	data, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct {
		Messages []sapwood.Message
		Cases    []struct{ Name, Template, Text string }
	}
	if err := json.Unmarshal(data, &reference); err != nil || len(reference.Cases) == 0 {
		t.Fatalf("%d cases, error %v", len(reference.Cases), err)
	}
	for _, c := range reference.Cases {
		if got, err := compileAndRender(c.Template, reference.Messages); got != c.Text || err != nil {
			t.Errorf("%s:\n got %q, %v\nwant %q", c.Name, got, err, c.Text)
		}
	}
}

func TestDatesAreFormattedAsInPython(t *testing.T) {
	got := strftime("Day 1, Monday: %a %d %b %Y, %-d %B, %H:%M 100%%", time.Date(2025, 3, 7, 14, 5, 0, 0, time.UTC))
	if want := "Day 1, Monday: Fri 07 Mar 2025, 7 March, 14:05 100%"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

const (
	keepsAll    = `{% for m in messages %}{{ m.role[0] }}({{ m.content }}){% endfor %}`
	dropsOthers = `{% for m in messages if m.role in ['user', 'assistant'] %}{{ m.role[0] }}({{ m.content }}){% endfor %}`
	alternates  = `{% for m in messages %}{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}` +
		`{{ raise_exception('turns must alternate') }}{% endif %}{% endfor %}` + keepsAll
	firstOnly = `{% if messages[0].role == 'system' %}s({{ messages[0].content }}){% endif %}` + dropsOthers
	ifAsked   = `{% if messages[0].role == 'system' and messages[-1].role == 'user' %}s({{ messages[0].content }}){% endif %}` + dropsOthers
)

func TestSystemTextIsNeverLost(t *testing.T) {
	for _, c := range []struct {
		template string
		messages []sapwood.Message
		want     string
	}{
		{keepsAll, conversation("system:S", "user:U", "system:T"), "s(S)u(U)s(T)"},
		{alternates, conversation("system:S", "user:U", "assistant:A", "user:V"), "u(S\n\nU)a(A)u(V)"},
		{alternates, conversation("system:S", "system:T", "user:U"), "u(S\n\nT\n\nU)"},
		{alternates, conversation("system:", "user:U"), "u(U)"},
		{alternates, conversation("system:S"), "u(S)"},
		{dropsOthers, conversation("system:U", "user:U"), "u(U\n\nU)"},
		{dropsOthers, conversation("user:U", "system:S"), "u(U\n\nS)"},
		{firstOnly, conversation("system:S", "user:U", "assistant:A", "system:T", "user:V"), "s(S)u(U)a(A)u(T\n\nV)"},
		{ifAsked, conversation("system:S", "user:U"), "s(S)u(U)"},
		{ifAsked, conversation("system:S", "user:U", "assistant:A"), "u(S\n\nU)a(A)"},
	} {
		if got, err := compileAndRender(c.template, c.messages); got != c.want || err != nil {
			t.Errorf("%v: got %q, %v; want %q", c.messages, got, err, c.want)
		}
	}
}

func TestRolesAlternateWhereATemplateInsists(t *testing.T) {
	const afterSystem = `{% if messages[0].role == 'system' %}s({{ messages[0].content }}){% set messages = messages[1:] %}{% endif %}` +
		alternates // as in Gemma's
	for _, c := range []struct {
		template string
		messages []sapwood.Message
		want     string
	}{
		{keepsAll, conversation("assistant:A", "user:U", "user:V"), "a(A)u(U)u(V)"},
		{alternates, conversation("system:S", "user:U", "user:V"), "u(S\n\nU\n\nV)"},
		{alternates, conversation("user:U", "assistant:A", "assistant:B", "user:V"), "u(U)a(A\n\nB)u(V)"},
		{afterSystem, conversation("assistant:A", "user:U"), "u()a(A)u(U)"},
		{afterSystem, conversation("system:S", "assistant:A", "user:U"), "s(S)u()a(A)u(U)"},
		{afterSystem, conversation("system:S", "user:U", "system:T", "user:V"), "s(S)u(U\n\nT\n\nV)"},
	} {
		if got, err := compileAndRender(c.template, c.messages); got != c.want || err != nil {
			t.Errorf("%v: got %q, %v; want %q", c.messages, got, err, c.want)
		}
	}
}

func TestContentComesInTheFormThatATemplateReads(t *testing.T) {
	for source, want := range map[string]string{
		`{% for m in messages %}{% for part in m.content if part.type == 'text' %}({{ part.text }}){% endfor %}{% endfor %}`: "(S)(U)",
		`{% for m in messages %}{{ m.content if m.content is string else 'parts' }}{% endfor %}`:                             "SU",
		`{% for tool in tools %}{{ tool }}{% endfor %}` + keepsAll:                                                           "s(S)u(U)",
	} {
		if got, err := compileAndRender(source, conversation("system:S", "user:U")); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", source, got, err, want)
		}
	}
}

func BenchmarkRender(b *testing.B) {
	template, err := Compile(alternates, nil)
	if err != nil {
		b.Fatal(err)
	}
	messages := conversation("system:Be brief.", "user:Open the door", "assistant:Which?", "user:The red one")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := template.Render(messages); err != nil {
			b.Fatal(err)
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	hello := conversation("user:Hello")
	for _, c := range []struct {
		template string
		messages []sapwood.Message
		want     string
	}{
		{alternates, conversation("user:U", "narrator:N"), "turns must alternate"},
		{dropsOthers, conversation("narrator:N", "user:U"), `leaves out messages with the role "narrator"`},
		{"a\n\n{% include 'x' %}", hello, `line 3: unknown statement "include"`},
		{"a\n{{ b ", hello, "line 2: a tag is not closed"},
		{"{# b ", hello, "a comment is not closed"},
		{"{{ 'b }}", hello, "a string is not closed"},
		{"{% raw %}b", hello, "raw has no endraw"},
		{"{% %}", hello, "expected a name, and found %}"},
		{"{% if true %}", hello, "expected endif, and found the end of the template"},
		{"{{ 1|nonesuch }}", hello, `unknown filter "nonesuch"`},
		{"{{ range('a') }}", hello, "expected a number, and found a string"},
		{"\n{{ 'a' + messages }}", hello, "line 2: expected a string, and found a list"},
		{"{{ missing.role }}", hello, `the undefined "missing" has no item "role"`},
		{"a{% break %}b", hello, "break is outside a loop"},
		{"{{ 1 % 0 }}", hello, "divides by zero"},
		{"{{" + strings.Repeat("(", 1000) + "}}", hello, "nests deeper than the limit"},
		{strings.Repeat("a", 1<<20+1), hello, "the limit is"},
	} {
		if _, err := compileAndRender(c.template, c.messages); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want an error with %q", c.template, err, c.want)
		}
	}
}

func TestLongConversationsAreWithinBudget(t *testing.T) {
	var messages []sapwood.Message
	for range 10_000 {
		messages = append(messages, conversation("user:U", "assistant:A")...)
	}
	messages[0].Content = strings.Repeat("U", 8<<20)
	got, err := compileAndRender(alternates, messages)
	if want := 20_000*4 + 8<<20 - 1; len(got) != want || err != nil {
		t.Errorf("got %d bytes, %v; want %d", len(got), err, want)
	}
}
