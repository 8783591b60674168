package tokenizer_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

func read(t *testing.T, style, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder(t, style), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// withFile returns a copy of a style's folder, with files given as name, text.
func withFile(t *testing.T, style string, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(folder(t, style))); err != nil {
		t.Fatal(err)
	}
	for file := range slices.Chunk(files, 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// edited returns a copy of a style's folder, with one change to one file.
func edited(t *testing.T, style, name, from, to string) string {
	t.Helper()
	text := read(t, style, name)
	if !strings.Contains(text, from) {
		t.Fatalf("%s of %s has no %s", name, style, from)
	}
	return withFile(t, style, name, strings.Replace(text, from, to, 1))
}

func TestMarksHoldEveryWayToEndAReply(t *testing.T) {
	llama, qwen := load(t, folder(t, "llama3"), 7, 2, 9), load(t, folder(t, "qwen"))
	endOfTurn, imEnd := int32(llama.Size()-1), int32(qwen.Size()-4)
	for tokens, want := range map[*tokenizer.Tokenizer]checkpoint.Marks{
		llama:                         {Start: 1, EndOfTurn: endOfTurn, Stops: []int32{endOfTurn, 2, 7, 9}},
		qwen:                          {Start: 2, EndOfTurn: imEnd, Stops: []int32{imEnd, 2}},
		load(t, folder(t, "smollm2")): {Start: 1, EndOfTurn: 2, Stops: []int32{2}},
		load(t, withFile(t, "qwen", "tokenizer_config.json", "{}"), 9): {Start: 9, EndOfTurn: 9, Stops: []int32{9}},
	} {
		if got := tokens.Marks(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestSettingsAreFoundWhereTransformersKeepsThem(t *testing.T) {
	const config = "tokenizer_config.json"
	for want, files := range map[string][]string{
		"</s>": {config, `{"eos_token": {"content": "</s>"}, "chat_template": [
			{"name": "tool_use", "template": "<s>"}, {"name": "default", "template": "{{ eos_token }}"}]}`},
		"<|im_end|>": {config, `{"eos_token": "</s>", "chat_template": "{{ eos_token }}"}`,
			"special_tokens_map.json", `{"eos_token": {"content": "<|im_end|>"}}`},
		"</think>": {config, `{"chat_template": "<s>"}`, "chat_template.jinja", "</think>"},
		"<|new|>":  {config, `{"added_tokens_decoder": {"900": {"content": "<|new|>", "special": true}}, "chat_template": "<|new|>"}`},
		"<s>":      {config, `{"add_bos_token": true, "bos_token": "<s>", "chat_template": "a"}`},
		"urn":      {config, `{"additional_special_tokens": ["urn"], "pad_token": "!", "chat_template": "turn!"}`},
	} {
		tokens := load(t, withFile(t, "qwen", files...), 2)
		if got := markersIn(tokens, encode(t, tokens, sapwood.Chat(user("a")))); got != want {
			t.Errorf("%q: got the markers %s, want %s", files, got, want)
		}
	}
}

func TestFilesSavedOnWindowsReadTheSame(t *testing.T) {
	const template = "{% for m in messages %}\n{{ m.content }}\n{% endfor %}\n"
	windows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	saved := load(t, withFile(t, "qwen", "chat_template.jinja", windows(template),
		"tokenizer.json", windows(strings.ReplaceAll(read(t, "qwen", "tokenizer.json"), `],[`, "],\n\t[")),
		"tokenizer_config.json", windows(read(t, "qwen", "tokenizer_config.json"))))
	prompt := sapwood.Chat(user("turn left"))
	if got, want := encode(t, saved, prompt), encode(t, withTemplate(t, "qwen", template), prompt); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLiteralTextNeedsNoTemplate(t *testing.T) {
	want := encode(t, load(t, folder(t, "qwen")), sapwood.Text("turn left"))
	for cause, dir := range map[string]string{
		"has no chat template": withFile(t, "qwen", "tokenizer_config.json", `{"chat_template": null}`),
		"does not compile":     withFile(t, "qwen", "chat_template.jinja", "{% if %"),
		"runs away":            withFile(t, "qwen", "chat_template.jinja", "{{ range(999999999) }}"),
	} {
		tokens := load(t, dir, 2)
		if _, _, err := tokens.Encode(sapwood.Chat(user("a")), nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
		if got := encode(t, tokens, sapwood.Text("turn left")); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", cause, got, want)
		}
	}
}

func TestUnsupportedAndBrokenFilesAreRefusedByName(t *testing.T) {
	const file = "tokenizer.json"
	for want, dir := range map[string]string{
		`model "WordPiece"`:              edited(t, "qwen", file, `"BPE"`, `"WordPiece"`),
		`model "Unigram"`:                withFile(t, "qwen", file, `{"model": {"type": "Unigram", "vocab": [["a", -1.5]]}}`),
		`normalizer "Lowercase"`:         edited(t, "qwen", file, `"NFC"`, `"Lowercase"`),
		`"Replace of 'a'`:                edited(t, "prepend", file, `{"String":" "}`, `{"String":"a"}`),
		`pre-tokenizer "Whitespace"`:     edited(t, "qwen", file, `"Split"`, `"Whitespace"`),
		`behavior Removed`:               edited(t, "qwen", file, `"Isolated"`, `"Removed"`),
		`pre-tokenizer pattern "((?i`:    edited(t, "qwen", file, `(?i`, `((?i`),
		`prepend_scheme "last"`:          edited(t, "metaspace-first", file, `"first"`, `"last"`),
		`post-processor "Bert"`:          edited(t, "llama3", file, `"TemplateProcessing"`, `"Bert"`),
		`"dropout"`:                      edited(t, "qwen", file, `"dropout":null`, `"dropout":0.1`),
		`merge 1, of "no" and "such"`:    edited(t, "qwen", file, `"merges":[`, `"merges":[["no","such"],`),
		`an unused id from 0`:            edited(t, "qwen", file, `"<s>":1`, `"<s>":99999999999`),
		`unused id`:                      edited(t, "qwen", file, `"<s>":1`, `"<s>":0`),
		`has the id -1`:                  edited(t, "qwen", file, `"id":1,`, `"id":-1,`),
		`unknown token "<none>"`:         edited(t, "prepend", file, `"unk_token":"<unk>"`, `"unk_token":"<none>"`),
		`line 1 has "<!DOCTYPE html>"`:   withFile(t, "qwen", file, "<!DOCTYPE html>"),
		`less deeply nested`:             withFile(t, "qwen", file, `{"a":`+strings.Repeat("[", 1e6)),
		`tokenizer_config.json: invalid`: withFile(t, "qwen", "tokenizer_config.json", "{,}"),
		`set eos_token`:                  withFile(t, "qwen", "tokenizer_config.json", "{}"),
		`save_pretrained`:                t.TempDir(),
	} {
		description, err := tokenizer.Describe(dir, nil)
		if err == nil {
			_, err = tokenizer.New(description) // whose caller knows the file
		} else if !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v, want an error with the path", err)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestATruncatedFileIsAnError(t *testing.T) {
	text := strings.TrimSpace(read(t, "qwen", "tokenizer.json"))
	for length := len(text) - 1; length >= 0; length -= 97 {
		if _, err := tokenizer.Load(withFile(t, "qwen", "tokenizer.json", text[:length]), nil); err == nil || !strings.Contains(err.Error(), "download") {
			t.Fatalf("cut to %d bytes: got %v", length, err)
		}
	}
}
