package gguf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// The types of token.
const (
	normalToken = 1 + iota
	unknownToken
	controlToken
	addedToken
	unusedToken
)

// A file gives only a name for what tokenizer.json spells out.
var (
	llama3 = tokenizer.Description{Patterns: []string{tokenizer.Llama3Pattern}, IgnoreMerges: true, AddBOS: true}
	qwen2  = tokenizer.Description{Patterns: []string{tokenizer.Qwen2Pattern}, Form: "NFC"}

	preTokenizers = map[string]tokenizer.Description{
		"gpt-2":     {Patterns: []string{tokenizer.GPT2Pattern}},
		"smollm":    {Patterns: []string{`\p{N}`, tokenizer.GPT2Pattern}},
		"llama-bpe": llama3, "llama3": llama3, "llama-v3": llama3,
		"qwen2": qwen2, "deepseek-r1-qwen": qwen2,
		"qwen35":    {Patterns: []string{tokenizer.Qwen35Pattern}, Form: "NFC"},
		"lfm2":      llama3,
		"smaug-bpe": {Patterns: llama3.Patterns, IgnoreMerges: true}, // Llama 3's with no BOS, as in SmolLM3
		"tekken":    {Patterns: []string{tokenizer.TekkenPattern}, IgnoreMerges: true, AddBOS: true},
	}
)

// endings stop a reply in our families' generation_config.json, which GGUF leaves out.
var endings = []string{"<|endoftext|>", "<|im_end|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<end_of_turn>", "<eos>"}

// Tokenizer describes the file's tokenizer and chat template.
func (f *File) Tokenizer() (*tokenizer.Description, error) {
	const at = "tokenizer.ggml."
	f.require(at, "model", "tokens")
	tokens := slices.Clone(f.texts(at + "tokens"))
	types := f.perToken(at+"token_type", normalToken)
	if f.err != nil {
		return nil, f.err
	}
	var d tokenizer.Description
	switch model := f.text(at + "model"); model {
	case "gpt2":
		name := f.text(at + "pre")
		preTokenizer, known := preTokenizers[name]
		if !known {
			return nil, fmt.Errorf("the pre-tokenizer %.100q is not supported, only %s; if the file is old, use a newer conversion",
				cmp.Or(name, "default"), strings.Join(slices.Sorted(maps.Keys(preTokenizers)), ", "))
		}
		f.require(at, "merges")
		d = preTokenizer
		d.ByteLevel = true
		for _, merge := range f.texts(at + "merges") {
			left, right, _ := strings.Cut(merge, " ")
			d.Merges = append(d.Merges, [2]string{left, right})
		}
	case "llama":
		d = tokenizer.Description{SpaceSymbol: "▁", ByteFallback: true, FuseUnknown: true, AddBOS: true}
		isGemma := f.text("general.architecture") == "gemma3" // which was trained with no such space
		if f.flag(at+"add_space_prefix", !isGemma) {
			d.Prepend = d.SpaceSymbol
		}
		d.Merges = mergesByScore(tokens, types, f.perToken(at+"scores", 0))
	default:
		return nil, fmt.Errorf("the tokenizer model %.100q is not supported; only gpt2 and llama are", model)
	}
	d.Tokens = tokens
	d.ChatTemplate = f.text("tokenizer.chat_template")
	d.AddBOS = f.flag(at+"add_bos_token", d.AddBOS)
	addTokens(&d, types)
	f.addSpecial(&d)
	return &d, f.err
}

// perToken returns a number for each token.
func (f *File) perToken(key string, absent float64) []float64 {
	numbers, count := f.numbers(key), len(f.texts("tokenizer.ggml.tokens"))
	if len(numbers) == count {
		return numbers
	}
	if numbers != nil {
		f.fail("%s has %d entries, and there are %d tokens; convert the model again", key, len(numbers), count)
	}
	return slices.Repeat([]float64{absent}, count)
}

func addTokens(d *tokenizer.Description, types []float64) {
	for id, token := range d.Tokens {
		kind := types[id]
		if token == "<start_of_turn>" || token == "<end_of_turn>" { // some conversions of Gemma make words of them
			kind = controlToken
		}
		switch kind {
		case unusedToken:
			d.Tokens[id] = ""
		case unknownToken, controlToken, addedToken:
			d.Added = append(d.Added, tokenizer.AddedToken{ID: int32(id), Content: token, Special: kind != addedToken})
			if kind == unknownToken {
				d.Unknown = cmp.Or(d.Unknown, token)
			}
			if slices.Contains(endings, token) {
				d.Stops = append(d.Stops, int32(id))
			}
		}
	}
}

func (f *File) addSpecial(d *tokenizer.Description) {
	bos, eos := -1, -1
	if !d.ByteLevel {
		bos, eos = 1, 2 // SentencePiece's own
	}
	d.Special = map[string]string{}
	for _, special := range []struct {
		key, name string
		absent    int
		stops     bool
	}{
		{"bos", "bos_token", bos, false}, {"unknown", "unk_token", -1, false},
		{"eos", "eos_token", eos, true}, {"eot", "eot_token", -1, true}, {"eom", "eom_token", -1, true},
	} {
		if id := f.integer("tokenizer.ggml."+special.key+"_token_id", special.absent); id >= 0 && id < len(d.Tokens) {
			d.Special[special.name] = d.Tokens[id]
			if special.stops {
				d.Stops = append(d.Stops, int32(id))
			}
		}
	}
}

// maxPiece keeps the search for merges linear. SentencePiece's longest is 16 characters.
const maxPiece = 256

// mergesByScore lists every way to make a token out of two others. SentencePiece
// joins first the neighbours whose result has the highest score.
func mergesByScore(tokens []string, types, scores []float64) (merges [][2]string) {
	var ids []int
	known := make(map[string]bool, len(tokens))
	for id, token := range tokens {
		if types[id] == normalToken && len(token) <= maxPiece && !known[token] {
			ids = append(ids, id)
			known[token] = true
		}
	}
	slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for _, id := range ids {
		token := tokens[id]
		for cut := range token {
			if cut > 0 && known[token[:cut]] && known[token[cut:]] {
				merges = append(merges, [2]string{token[:cut], token[cut:]})
			}
		}
	}
	return merges
}
