// Package tinymodel gives tests a small random model of each family, and what
// transformers computes in float32 from those and from one real model.
// testdata/generate.py makes all of it, and checks that a wrong rope, window,
// bias or norm moves the log-probs by more than 0.1 nats a token.
//
// The small models share a byte-level tokenizer of 275 tokens with a ChatML
// template. It adds no BOS, and its control tokens are <|endoftext|> (0),
// <|im_start|> (1) and <|im_end|> (2, the EOS). Their context is 2048 tokens.
package tinymodel

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// Real is the Hugging Face id of the real model that has references.
const Real = "HuggingFaceTB/SmolLM2-135M-Instruct"

// RealEncoder is the id of a small real encoder that has references. The default one has them too.
const RealEncoder = "sentence-transformers/all-MiniLM-L6-v2"

// Encoders returns the small encoders' names. testdata/encoders.py makes them, and the references
// of all encoders. They take 250 tokens, nearly all of one letter.
func Encoders() []string {
	return []string{
		"bert",  // keeps case; the first token's row; sizes 36, 50 and 12
		"mpnet", // the mean of the rows
	}
}

// Names returns the small language models' names.
func Names() []string {
	return []string{
		"llama",      // bf16; tied head, llama3 rope scaling
		"llama-bias", // f16; every bias, linear rope scaling, sizes 72, 100, 12 and 275
		"mistral",    // f32; sliding window of 4, in shards
		"qwen2",      // f16; QKV bias, a window of 9 on the last of three layers
		"qwen3",      // bf16; QK norm, heads of 32 on a width of 32
	}
}

// Dir returns a small model's folder, which must not be changed.
func Dir(t testing.TB, name string) string {
	t.Helper()
	// Tests run in their package's folder. runtime.Caller would fail under -trimpath.
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		testdata := filepath.Join(dir, "internal", "testkit", "tinymodel", "testdata")
		if _, err := os.Stat(testdata); err == nil {
			return filepath.Join(testdata, name)
		}
	}
	t.Fatal("tinymodel: the working directory is not inside the module")
	return ""
}

// GGUF returns the path of a small model as llama.cpp converts it, which drops its
// windows. "llama" is also there as "llama-q4_0" and "llama-q8_0". testdata/convert.py
// makes them.
func GGUF(t testing.TB, name string) string {
	t.Helper()
	if name == "mistral" {
		name += "-00001-of-00002"
	}
	return filepath.Join(Dir(t, "gguf"), name+".gguf")
}

// Copy returns a copy of a small model's folder, for a test to change.
func Copy(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(dir, os.DirFS(Dir(t, name))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// A Reference is a literal text as transformers scores it, or sentence-transformers embeds it.
type Reference struct {
	Text string  `json:"text"`
	IDs  []int32 `json:"ids"`
	// LogProbs[i] is that of IDs[i+1] given IDs[:i+1], in nats. The first token has none.
	LogProbs []float64 `json:"log_probs"`
	// Vector is what an encoder has instead, for some of its texts.
	Vector []float32 `json:"vector"`
}

// A Chat is one message from the user, and the greedy reply.
type Chat struct {
	Question  string  `json:"question"`
	PromptIDs []int32 `json:"prompt_ids"`
	Reply     string  `json:"reply"`
	ReplyIDs  []int32 `json:"reply_ids"` // ends with the end of turn
	// Margins[i] is how far ReplyIDs[i] was ahead of the next best token, in nats.
	Margins []float64 `json:"margins"`
}

// References returns the texts of a small model or a real one. A language model's are shortest first.
func References(t testing.TB, name string) []Reference {
	t.Helper()
	return read(t, name).Texts
}

// RealChat returns a chat with [Real].
func RealChat(t testing.TB) Chat {
	t.Helper()
	return read(t, Real).Chat
}

type referenceFile struct {
	Texts  []Reference
	Chat   Chat
	Sights []Sight
}

func read(t testing.TB, name string) (file referenceFile) {
	t.Helper()
	if name == Real {
		name = "real"
	}
	text, err := os.ReadFile(Dir(t, filepath.Base(name)) + ".json")
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// Cosine compares an encoder's vector, which must have length 1, with a reference's.
func Cosine(t testing.TB, got, want []float32) float64 {
	t.Helper()
	if len(got) != len(want) || !(math.Abs(dot(got, got)-1) < 1e-5) {
		t.Fatalf("got %d values whose squares add up to %v, want %d and 1", len(got), dot(got, got), len(want))
	}
	return dot(got, want) / math.Sqrt(dot(want, want))
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}
