package template

import (
	"encoding/json"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzTemplate may refuse a template, and may not panic. What a user says stays inside its JSON string.
func FuzzTemplate(f *testing.F) {
	f.Add(`a {{ context.n + 1 }}{% if message.text != "" %}{{ upper(message.text) }}{% else %}{{ global.x ?? [1, {b: nil}] }}{% end %}`, `", "b": "\`)
	document, _ := Parse(`{"a": {{ message.text }}, "b": "<{{ message.text }}>"}`)
	f.Fuzz(func(t *testing.T, source, said string) {
		frugal.Within(t, 512)
		scopes := Scopes{Context: map[string]any{"n": 2}, Message: map[string]any{"text": said}}
		if parsed, err := Parse(source); err == nil {
			_, _ = parsed.Render(scopes, Plain)
			_, _ = parsed.Render(scopes, JSON)
		}
		var got map[string]string
		text, _ := document.Render(scopes, JSON)
		if err := json.Unmarshal([]byte(text), &got); err != nil || len(got) != 2 || got["b"] != "<"+got["a"]+">" {
			t.Errorf("got %s", text)
		}
	})
}
