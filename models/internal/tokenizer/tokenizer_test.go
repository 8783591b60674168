package tokenizer_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/models"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// styles are the folders that testdata/reference.py makes, and the real SmolLM2.
var styles = []string{"smollm2", "gpt2", "llama3", "qwen", "prepend", "gemma", "metaspace-first", "metaspace-always", "metaspace-never"}

func folder(t testing.TB, style string) string {
	t.Helper()
	if style != "smollm2" {
		return filepath.Join("testdata", style)
	}
	dir, err := models.Pull(t.Context(), "HuggingFaceTB/SmolLM2-135M-Instruct", nil)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func load(t testing.TB, dir string, stops ...int32) *tokenizer.Tokenizer {
	t.Helper()
	tokens, err := tokenizer.Load(dir, stops)
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

func eachStyle(t *testing.T, test func(t *testing.T, style string, tokens *tokenizer.Tokenizer)) {
	for _, style := range styles {
		t.Run(style, func(t *testing.T) { test(t, style, load(t, folder(t, style))) })
	}
}

// encode returns the tokens of the prompt or, given one, with its completion.
func encode(t testing.TB, tokens *tokenizer.Tokenizer, prompt sapwood.Prompt, completion ...string) []int32 {
	t.Helper()
	ids, joined, err := tokens.Encode(prompt, completion)
	if err != nil {
		t.Fatal(err)
	}
	if len(joined) > 0 {
		return slices.Concat(ids[:joined[0].Shared], joined[0].Tail)
	}
	return ids
}

func decode(tokens *tokenizer.Tokenizer, ids []int32) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(tokens.Piece(id))
	}
	return text.String()
}

func user(content string) sapwood.Message {
	return sapwood.Message{Role: sapwood.User, Content: content}
}

func TestIDsEqualTheReferenceLibraries(t *testing.T) {
	eachStyle(t, func(t *testing.T, style string, tokens *tokenizer.Tokenizer) {
		path := filepath.Join("testdata", style, "reference.json")
		if style == "smollm2" {
			path = "testdata/smollm2.json"
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var reference struct {
			Texts, Chats []struct {
				sapwood.Prompt
				IDs []int32
			}
		}
		if err := json.Unmarshal(data, &reference); err != nil || len(reference.Texts) == 0 || len(reference.Chats) == 0 {
			t.Fatalf("no cases in %s: %v", path, err)
		}
		for i, c := range slices.Concat(reference.Texts, reference.Chats) {
			// The libraries always read markers, and only the last text has any.
			for _, c.ControlTokens = range []bool{true, i == len(reference.Texts)-1} {
				if got := encode(t, tokens, c.Prompt); !slices.Equal(got, c.IDs) {
					t.Errorf("%+v:\n got %v\nwant %v", c.Prompt, got, c.IDs)
				}
			}
		}
	})
}

// fragments are chosen to meet badly: parts of words, markers and characters.
var fragments = []string{
	" ", " ", "   ", "\n", "\r\n", "\t", "\u00a0", "\x1f", "▁", "turn", " le", "ft", "ss", "the", "e", "s", "l", "'", "we'", "I",
	"1", "22", "4444", ".", "!", "_", "caf", "é", "\u0301", "\u0323", "\u0338", "\u1112", "\u1161", "\u11ab", "ﬁ", "🤖", "☃", "门",
	"\xf0\x9f", "\xa4", "\x96", "\xff", "\xef\xb7", "\x90", "\ufdd0", "\ufdd1", "\ufffd", "\x04", "rob", "ot", "robot", "LEFT", "RIGHT",
	"<", ">", "|", "＜", "＞", "<s>", "</s>", "</", "s>", "<|im_end|>", "<|im_", "end|>", "eot", "<|eot|>", "</think>", "think>",
}

func randomText(random *rand.Rand, most int) string {
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(fragments[random.IntN(len(fragments))])
	}
	return text.String()
}

func TestRedoingTheTailEqualsTokenisingTheWhole(t *testing.T) {
	eachStyle(t, func(t *testing.T, _ string, tokens *tokenizer.Tokenizer) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 1500 {
			prompt := sapwood.Text(randomText(random, 16))
			if random.IntN(4) == 0 {
				prompt = sapwood.Prompt{Messages: []sapwood.Message{user(prompt.Text)}, ReplyStart: randomText(random, 3)}
			}
			prompt.ControlTokens = random.IntN(2) == 0
			completions := []string{"", randomText(random, 1), randomText(random, 2), randomText(random, 6)}
			ids, joined, err := tokens.Encode(prompt, completions)
			if err != nil {
				t.Fatal(err)
			}
			for i, completion := range completions {
				want, _ := tokens.EncodeWhole(prompt, completion)
				shared, tail := joined[i].Shared, joined[i].Tail
				if got := slices.Concat(ids[:shared], tail); !slices.Equal(got, want) {
					t.Fatalf("%#v + %q:\n got %v\nwant %v", prompt, completion, got, want)
				}
				if shared < len(ids) && len(tail) > 0 && ids[shared] == tail[0] || completion == "" && shared != len(ids) {
					t.Fatalf("%#v + %q: more than %d tokens are shared", prompt, completion, shared)
				}
			}
		}
	})
}

func TestATokenMaySpanTheJoin(t *testing.T) {
	tokens := load(t, folder(t, "smollm2"))
	ids, joined, err := tokens.Encode(sapwood.Text("turn le"), []string{"ft", "ss"})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{" left", " less"} {
		if got := joined[i]; got.Shared != len(ids)-1 || len(got.Tail) != 1 || tokens.Piece(got.Tail[0]) != want {
			t.Errorf("got %+v after %v, want %q in place of the last token", got, ids, want)
		}
	}
}

func TestASpaceAtTheJoinMayBeOnEitherSide(t *testing.T) {
	eachStyle(t, func(t *testing.T, _ string, tokens *tokenizer.Tokenizer) {
		before, after := encode(t, tokens, sapwood.Text("Action: "), "turn"), encode(t, tokens, sapwood.Text("Action:"), " turn")
		if !slices.Equal(before, after) || !strings.HasSuffix(decode(tokens, before), "Action: turn") {
			t.Errorf("got %v and %v, which is %q", before, after, decode(tokens, before))
		}
	})
}

func TestAccentsAreComposedOnlyIfTheTokenizerSaysSo(t *testing.T) {
	for style, want := range map[string]bool{"qwen": true, "llama3": false} {
		tokens := load(t, folder(t, style))
		if got := slices.Equal(encode(t, tokens, sapwood.Text("cafe"), "\u0301"), encode(t, tokens, sapwood.Text("café"))); got != want {
			t.Errorf("%s: equal is %v", style, got)
		}
	}
}

func TestPromptsBeginWithExactlyTheBOSWanted(t *testing.T) {
	const bos = 1
	withoutBOS := edited(t, "llama3", "tokenizer_config.json", "{{- bos_token }}", "")
	for dir, want := range map[string]int{folder(t, "llama3"): 1, folder(t, "prepend"): 1, withoutBOS: 1, folder(t, "qwen"): 0} {
		tokens := load(t, dir)
		prompts := []sapwood.Prompt{{}, sapwood.Text("Open the door"), sapwood.Text("<s>Open"), sapwood.Chat(user("Open the door"))}
		if want == 1 {
			prompts = append(prompts, sapwood.Prompt{Text: "<s>Open", ControlTokens: true})
		}
		for _, prompt := range prompts {
			if ids := encode(t, tokens, prompt); slices.Index(ids, bos) != want-1 || slices.Contains(ids[want:], bos) {
				t.Errorf("%s, %+v: got %v, want %d BOS", dir, prompt, ids, want)
			}
		}
	}
}

func TestPiecesGiveBackEveryByte(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, style := range []string{"llama3", "metaspace-first"} {
		tokens := load(t, folder(t, style))
		for range 500 {
			text := " " + strings.ReplaceAll(randomText(random, 12), "▁", "")
			if got := decode(tokens, encode(t, tokens, sapwood.Text(text))); got != text {
				t.Fatalf("%s: got %q, want %q", style, got, text)
			}
		}
		if got := decode(tokens, []int32{-1, 1, 2, int32(tokens.Size())}); got != "" {
			t.Errorf("%s: control tokens and absent ids have the text %q", style, got)
		}
	}
}

func TestAStrayByteWithNoTokenLeavesATrace(t *testing.T) {
	tokens := load(t, folder(t, "smollm2")) // it has a token for 0xA4, and none for 0xFF
	if got, want := decode(tokens, encode(t, tokens, sapwood.Text("a\xffb\xa4"))), "a\ufffdb\xa4"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestImpossiblePromptsAreErrors(t *testing.T) {
	tokens := load(t, folder(t, "qwen"))
	for want, prompt := range map[string]sapwood.Prompt{
		"both Text and Messages": {Text: "a", Messages: []sapwood.Message{user("b")}},
		"no Messages":            {ReplyStart: "a"},
		"conversation is empty":  {Messages: []sapwood.Message{}},
	} {
		if _, _, err := tokens.Encode(prompt, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestConcurrentCallsAgree(t *testing.T) {
	tokens, prompt := load(t, folder(t, "qwen")), sapwood.Chat(user("We'll turn left at 10"))
	want := encode(t, tokens, prompt)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 50 {
				if got, _, err := tokens.Encode(prompt, []string{"yes"}); !slices.Equal(got, want) {
					t.Errorf("got %v, %v; want %v", got, err, want)
				}
			}
		})
	}
	group.Wait()
}

const sentence = "The robot turned left at the 2nd door, and waited. "

func TestCompletionsDoNotPayForALongPrompt(t *testing.T) {
	eachStyle(t, func(t *testing.T, _ string, tokens *tokenizer.Tokenizer) {
		// Memory allocated is a measure of work that a busy machine does not change.
		cost := func(completions int) uint64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			encode(t, tokens, sapwood.Text(strings.Repeat(sentence, 700)), slices.Repeat([]string{"Then it stopped"}, completions)...)
			runtime.ReadMemStats(&after)
			return after.TotalAlloc - before.TotalAlloc
		}
		if one, many := cost(1), cost(100); many > 3*one {
			t.Errorf("1 completion allocates %d bytes, and 100 allocate %d", one, many)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	dir := folder(b, "smollm2")
	for b.Loop() {
		load(b, dir)
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, style := range []string{"smollm2", "qwen", "prepend"} {
		tokens := load(b, folder(b, style))
		run := func(name string, prompt sapwood.Prompt, completions int) {
			b.Run(style+"/"+name, func(b *testing.B) {
				for b.Loop() {
					encode(b, tokens, prompt, slices.Repeat([]string{"Then it stopped"}, completions)...)
				}
			})
		}
		run("chat", sapwood.Chat(sapwood.Message{Role: sapwood.System, Content: sentence}, user(sentence)), 2)
		run("1000 completions", sapwood.Text(strings.Repeat(sentence, 700)), 1000)
		for _, kind := range [][2]string{{"prose", sentence}, {"letters", "the"}, {"spaces", " "}, {"digits", "12"}, {"Chinese", "开门"}, {"accents", "\u0301"}} {
			for _, size := range []int{128, 1024} {
				run(fmt.Sprintf("%d KB of %s", size, kind[0]), sapwood.Text(strings.Repeat(kind[1], size<<10/len(kind[1]))), 0)
			}
		}
	}
}
