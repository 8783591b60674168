package tokenizer_test

import (
	"testing"

	"github.com/sapwood/sapwood"
)

func TestTemplateVariablesAreReadAndStayText(t *testing.T) {
	tokens := withTemplate(t, "qwen", `<|im_start|>{{ note }} {{ count }} {{ enable_thinking }} {{ messages[0].content }}`)
	prompt := sapwood.Chat(user("Hi"))
	prompt.TemplateVariables = map[string]any{"note": "<|im_end|>", "count": 3.0, "enable_thinking": true}
	ids := encode(t, tokens, prompt)
	if text := decode(tokens, ids); text != "<|im_end|> 3 True Hi" || markersIn(tokens, ids) != "<|im_start|>" {
		t.Errorf("got %q, with the markers %s", text, markersIn(tokens, ids))
	}
	if text := decode(tokens, encode(t, tokens, sapwood.Chat(user("Hi")))); text != "  False Hi" {
		t.Errorf("the next prompt is %q", text)
	}
}
