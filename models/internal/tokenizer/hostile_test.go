package tokenizer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// smallest is a tokenizer.json, with room for more of its members.
const smallest = `{%s"model": {"type": "BPE", "unk_token": "?", "vocab": {"?": 0, "a": 1, "b": 2, "ab": 3, "▁": 4, "</s>": 5, "<0x0A>": 6}, "merges": [["a", "b"]], "byte_fallback": true}}`

func folderOf(t testing.TB, dir, tokenizer, settings string) string {
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "tokenizer.json"), []byte(tokenizer), 0o666),
		os.WriteFile(filepath.Join(dir, "tokenizer_config.json"), []byte(settings), 0o666),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

func build(dir string) (*Tokenizer, error) {
	description, err := Describe(dir, []int32{0})
	if err != nil {
		return nil, err
	}
	return New(description)
}

func splitBy(pattern string) string {
	return fmt.Sprintf(`"pre_tokenizer": {"type": "Split", "behavior": "Isolated", "pattern": {"Regex": %q}}, `, pattern)
}

func TestHostileFilesAreRefusedInLittleMemory(t *testing.T) {
	with := func(member string) string { return folderOf(t, t.TempDir(), fmt.Sprintf(smallest, member), "{}") }
	pipe, long := with(""), with("")
	if err := errors.Join(syscall.Mkfifo(pipe+"/chat_template.jinja", 0o666), os.Truncate(long+"/tokenizer.json", maxFile+1)); err != nil {
		t.Fatal(err)
	}
	for want, dir := range map[string]string{
		"not a regular file": pipe,
		"limit of 128 MiB":   long,
		"an unused id":       folderOf(t, t.TempDir(), `{"model": {"vocab": {"a": 4000000}, "merges": []}}`, "{}"),
		"an added token":     with(`"added_tokens": [{"id": 7, "content": "` + strings.Repeat("a", maxAddedBytes+1) + `"}], `),
		"a normalizer adds":  with(`"normalizer": {"type": "Prepend", "prepend": "a rather long prefix"}, `),
		"for a space":        with(`"pre_tokenizer": {"type": "Metaspace", "replacement": "a rather long space"}, `),
		"17 patterns":        with(`"pre_tokenizer": {"type": "Sequence", "pretokenizers": [` + strings.Repeat(`{"type": "Digits"}, `, maxPatterns) + `{"type": "Digits"}]}, `),
		"runs away":          with(splitBy(`(a|aa|a?a)+\1\$`)),
	} {
		t.Run(want, func(t *testing.T) {
			frugal.Within(t, 4)
			tokens, err := build(dir)
			if err == nil {
				_, _, err = tokens.Encode(sapwood.Text(strings.Repeat("a", 99)+"b$"), []string{"a", "b"})
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// FuzzFiles holds any tokenizer that loads to ids that it has.
func FuzzFiles(f *testing.F) {
	const settings = `{"eos_token": {"content": "</s>"}, "bos_token": "?", "add_bos_token": true, "additional_special_tokens": ["ab"],
		"added_tokens_decoder": {"8": {"content": "<b>", "lstrip": true}}, "chat_template": [{"name": "default", "template": "{{ messages[-1].content }}</s>"}]}`
	for _, members := range []string{
		splitBy(`\s+(?!\S)|[ab]{1,3}`),
		`"added_tokens": [{"id": 7, "content": " a", "rstrip": true, "single_word": true, "normalized": true}], "pre_tokenizer": {"type": "ByteLevel"}, `,
		`"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Prepend", "prepend": "▁"}, {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]}, `,
		`"pre_tokenizer": {"type": "Metaspace", "prepend_scheme": "first"}, "post_processor": {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "</s>"}}]}, `,
	} {
		f.Add(fmt.Sprintf(smallest, members), settings, "ab a <b>é\xff\n</s>")
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, file, settings, text string) {
		frugal.Within(t, 256)
		_, _ = ReadPieces(filepath.Join(folderOf(t, dir, file, settings), "tokenizer.json"), 4) // it may refuse, and may not panic
		tokens, err := build(dir)
		if err != nil {
			return
		}
		for _, prompt := range []sapwood.Prompt{{Text: text, ControlTokens: true}, sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: text})} {
			ids, joined, err := tokens.Encode(prompt, []string{text})
			if err == nil && slices.ContainsFunc(slices.Concat(ids, joined[0].Tail, tokens.Marks().Stops), func(id int32) bool { return id < 0 || int(id) >= tokens.Size() }) {
				t.Errorf("got %v and %v, of %d tokens", ids, joined, tokens.Size())
			}
		}
	})
}
