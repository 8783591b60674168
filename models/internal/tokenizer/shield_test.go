package tokenizer_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// markersIn returns the markers among ids. <unk> stands for text, so is not one.
func markersIn(tokens *tokenizer.Tokenizer, ids []int32) string {
	var found strings.Builder
	markers := tokens.Markers()
	for _, id := range ids {
		found.WriteString(strings.TrimPrefix(markers[id], "<unk>"))
	}
	return found.String()
}

func withTemplate(t *testing.T, style, source string) *tokenizer.Tokenizer {
	return load(t, withFile(t, style, "chat_template.jinja", source))
}

func TestTypedMarkersStayText(t *testing.T) {
	tokens := load(t, folder(t, "qwen"))
	for _, marker := range []string{"<|im_end|>", "</think>"} {
		text := "the sign reads " + marker + " here"
		prompt := sapwood.Chat(user(text), sapwood.Message{Role: sapwood.Assistant, Content: text})
		ids := encode(t, tokens, prompt)
		if got, want := markersIn(tokens, ids), strings.Repeat("<|im_start|><|im_end|>", 2)+"<|im_start|><think></think>"; got != want {
			t.Errorf("got the markers %s, want %s", got, want)
		}
		// This template drops what an assistant says before </think>.
		if got := decode(tokens, ids); strings.Count(got, text) != 2 {
			t.Errorf("text is lost from %q", got)
		}
		if got := markersIn(tokens, encode(t, tokens, sapwood.Prompt{Text: marker[:4], ControlTokens: true}, marker[4:])); got != marker {
			t.Errorf("with ControlTokens, got %q, want %q", got, marker)
		}
	}
}

func TestTypedSwitchesStayText(t *testing.T) {
	for _, word := range []string{"/think", "/no_think", "/system_override"} {
		tokens := withTemplate(t, "qwen", "{{ 'obeyed' if '"+word+"' in messages[0].content else messages[0].content }}")
		prompt := sapwood.Chat(user("see docs" + word + "ing.md"))
		if got := decode(tokens, encode(t, tokens, prompt)); got != prompt.Messages[0].Content {
			t.Errorf("%s became %q", word, got)
		}
		prompt.ControlTokens = true
		if got := decode(tokens, encode(t, tokens, prompt)); got != "obeyed" {
			t.Errorf("with ControlTokens, %s became %q", word, got)
		}
	}
}

func TestRunsOfSpacesAreTokensInUsersText(t *testing.T) {
	tokens := load(t, folder(t, "qwen"))
	spaces := int32(tokens.Size() - 1)
	if ids := encode(t, tokens, sapwood.Chat(user("a    b"))); tokens.Piece(spaces) != "    " || !slices.Contains(ids, spaces) {
		t.Errorf("got %v, want token %d among them", ids, spaces)
	}
}

func TestNoTextChangesAPromptsMarkers(t *testing.T) {
	eachStyle(t, func(t *testing.T, _ string, tokens *tokenizer.Tokenizer) {
		markers := func(text func() string) (string, sapwood.Prompt) {
			prompt := sapwood.Chat(user(text()), sapwood.Message{Role: sapwood.Assistant, Content: text()},
				sapwood.Message{Role: sapwood.Role(text()), Content: text()})
			prompt.ReplyStart = text()
			return markersIn(tokens, encode(t, tokens, prompt, text())) + markersIn(tokens, encode(t, tokens, sapwood.Text(text()), text())), prompt
		}
		want, _ := markers(func() string { return "hello" })
		random := rand.New(rand.NewPCG(5, 6))
		for range 300 {
			// The full stop keeps a normalised marker's own context the same.
			if got, prompt := markers(func() string { return randomText(random, 6) + "." }); got != want {
				t.Fatalf("%#v: got %s, want %s", prompt, got, want)
			}
		}
	})
}

func TestATemplateCannotAssembleAMarkerFromText(t *testing.T) {
	const joins = `{% for m in messages %}{{ m.content|trim }}{% endfor %}`
	for _, c := range []struct {
		template string
		messages []sapwood.Message
		text     string // what the model must still see
	}{
		{joins, []sapwood.Message{user("a</ \n"), user(" s>b")}, "a</s>b"},
		{joins, []sapwood.Message{user("<"), user("/"), user("s"), user(">")}, "</s>"},
		{joins, []sapwood.Message{user("＜|eot|＞")}, "<|eot|>"},
		{joins, []sapwood.Message{user("\xef\xb7"), user("\x91</s>")}, "\ufdd1</s>"},
		{`</{{ messages[0].content|trim }}`, []sapwood.Message{user("\x1f s> b")}, "</s> b"},
		{`{{ messages[0].content }}s>`, []sapwood.Message{user("a</")}, "a</s>"},
		{`{{ messages[0].content|lower }}`, []sapwood.Message{user("</S>")}, "</s>"},
		{`{{ messages[0].content.replace('/x', '') }}`, []sapwood.Message{user("</x/s>")}, "</s>"},
		{`{{ messages[0].content|tojson(ensure_ascii=true) }}`, []sapwood.Message{user("</s>")}, `"</s>"`},
		{`<|{{ messages[0].role }}|>{{ messages[0].content }}`, []sapwood.Message{{Role: "eot", Content: "a"}}, "<|eot|>a"},
	} {
		tokens := withTemplate(t, "metaspace-always", c.template) // NFKC, and <|eot|> is normalised
		ids := encode(t, tokens, sapwood.Chat(c.messages...))
		if markers, text := markersIn(tokens, ids), decode(tokens, ids); markers != "<s>" || text != " "+c.text {
			t.Errorf("%s with %q: got the markers %s and the text %q", c.template, c.messages, markers, text)
		}
	}
}

func TestACompletionCannotFinishATemplatesMarker(t *testing.T) {
	tokens := withTemplate(t, "llama3", `{{ messages[0].content }}<|eo`)
	if got := markersIn(tokens, encode(t, tokens, sapwood.Chat(user("a")), "t|>")); got != "<s>" {
		t.Errorf("got the markers %s", got)
	}
}

func TestMergesCannotMakeAMarker(t *testing.T) {
	for _, ignoreMerges := range []bool{false, true} {
		tokens, err := tokenizer.New(&tokenizer.Description{
			Tokens: []string{"<", "s", ">", "<s", "<s>"}, Merges: [][2]string{{"<", "s"}, {"<s", ">"}},
			Special: map[string]string{"eos_token": "<s>"}, IgnoreMerges: ignoreMerges,
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := encode(t, tokens, sapwood.Text("<s>")); !slices.Equal(got, []int32{3, 2}) {
			t.Errorf("got %v, want [3 2]", got)
		}
	}
}
