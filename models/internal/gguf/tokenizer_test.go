package gguf

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

func encode(tokens *tokenizer.Tokenizer, prompt sapwood.Prompt) []int32 {
	ids, _, err := tokens.Encode(prompt, nil)
	return must(ids, err)
}

func TestVocabulariesGiveTheIDsThatLlamaCppExpects(t *testing.T) {
	data := os.Getenv("SAPWOOD_TESTDATA")
	if data == "" {
		t.Skip("SAPWOOD_TESTDATA is not set")
	}
	paths := must(filepath.Glob(filepath.Join(data, "tokenizer", "*.gguf")))
	if len(paths) < 2 {
		t.Fatalf("%s has the vocabularies %v", data, paths)
	}
	for _, path := range paths {
		description := must(open(t, path).Tokenizer())
		description.AddBOS = false
		tokens := must(tokenizer.New(description))
		texts := strings.Split(string(must(os.ReadFile(path+".inp"))), "\n__ggml_vocab_test__\n")
		lines := strings.Split(string(must(os.ReadFile(path+".out"))), "\n")
		if len(texts) != len(lines) || len(texts) < 40 {
			t.Fatalf("%s has %d texts and %d answers", path, len(texts), len(lines))
		}
		for i, text := range texts {
			if got, want := fmt.Sprint(encode(tokens, sapwood.Text(text))), fmt.Sprint(strings.Fields(lines[i])); got != want {
				t.Errorf("%s, %q:\n got %v\nwant %v", filepath.Base(path), text, got, want)
			}
		}
	}
}

// restate puts a tokenizer.json in GGUF's terms, as llama.cpp's converter does.
func restate(t *testing.T, d *tokenizer.Description, pre string) *File {
	f, tokens := open(t, tinymodel.GGUF(t, "llama")), slices.Clone(d.Tokens)
	types := slices.Repeat([]byte{normalToken}, len(tokens))
	for _, added := range d.Added {
		if int(added.ID) == len(tokens) {
			tokens, types = append(tokens, added.Content), append(types, 0)
		}
		if types[added.ID] = addedToken; added.Special {
			types[added.ID] = controlToken
		}
	}
	var merges []string
	for _, merge := range d.Merges {
		merges = append(merges, merge[0]+" "+merge[1])
	}
	for key, value := range map[string]any{
		"ggml.pre": pre, "ggml.tokens": tokens, "ggml.token_type": types, "ggml.merges": merges, "chat_template": d.ChatTemplate, "ggml.add_bos_token": nil,
		"ggml.bos_token_id": float64(slices.Index(tokens, d.Special["bos_token"])), "ggml.eos_token_id": float64(slices.Index(tokens, d.Special["eos_token"])),
	} {
		f.set("tokenizer."+key, value)
	}
	return f
}

func TestATokenizerIsTheSameFromJSONAndFromGGUF(t *testing.T) {
	for style, pre := range map[string]string{"qwen": "qwen2", "llama3": "llama-bpe"} {
		dir := filepath.Join("..", "tokenizer", "testdata", style)
		description := must(tokenizer.Describe(dir, nil))
		want, got := must(tokenizer.New(description)), must(tokenizer.New(must(restate(t, description, pre).Tokenizer())))

		var reference struct{ Texts, Chats []sapwood.Prompt }
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "reference.json"))), &reference))
		prompts := append(slices.Concat(reference.Texts, reference.Chats),
			sapwood.Text("a    b"), sapwood.Text("cafe\u0301"), sapwood.Text("<think>so</think>"),
			sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "the sign reads <|im_end|> or <|eot|> or </think> here"}))
		for _, prompt := range prompts {
			for _, prompt.ControlTokens = range []bool{false, true} {
				if got, want := encode(got, prompt), encode(want, prompt); !slices.Equal(got, want) {
					t.Errorf("%s, %+v:\n got %v\nwant %v", style, prompt, got, want)
				}
			}
		}
		for id := range int32(want.Size()) {
			if got.Piece(id) != want.Piece(id) {
				t.Errorf("%s: token %d is %q, want %q", style, id, got.Piece(id), want.Piece(id))
			}
		}
	}
}

func TestEveryEndOfTurnStopsAReply(t *testing.T) {
	f := open(t, tinymodel.GGUF(t, "llama"))
	f.set("tokenizer.ggml.eos_token_id", 7.0)
	f.set("tokenizer.ggml.eot_token_id", 9.0)
	marks := must(tokenizer.New(must(f.Tokenizer()))).Marks()
	if slices.Sort(marks.Stops); marks.EndOfTurn != 2 || !slices.Equal(marks.Stops, []int32{0, 2, 7, 9}) {
		t.Errorf("got %+v", marks)
	}
}

func TestGemmaPutsNoSpaceBeforeATextUnlessTheFileSaysSo(t *testing.T) {
	for architecture, want := range map[string]string{"llama": "▁", "gemma3": ""} {
		f := open(t, tinymodel.GGUF(t, "llama"))
		f.set("general.architecture", architecture)
		f.set("tokenizer.ggml.model", "llama")
		f.set("tokenizer.ggml.add_space_prefix", nil)
		if got := must(f.Tokenizer()).Prepend; got != want {
			t.Errorf("%s: got %q, want %q", architecture, got, want)
		}
	}
}
