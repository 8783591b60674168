package tokenizer

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
)

// ReadWordPiece reads the tokenizer in an encoder's folder, for [NewWordPiece].
func ReadWordPiece(dir string) (tokens []string, rules WordPieceRules, err error) {
	path := filepath.Join(dir, "tokenizer.json")
	text, err := readText(path)
	if err != nil {
		return nil, rules, err
	}
	var vocabulary Description
	var file wordPieceFile
	rest, err := liftTables(text, &vocabulary)
	if err == nil {
		err = json.Unmarshal([]byte(rest), &file)
	}
	if err != nil {
		return nil, rules, fmt.Errorf("read %s: %w", path, err)
	}

	// Where the two files disagree, transformers follows this one.
	n := &file.Normalizer
	overrides := struct {
		Lowercase    *bool  `json:"do_lower_case"`
		Chinese      *bool  `json:"tokenize_chinese_chars"`
		StripAccents **bool `json:"strip_accents"`
	}{&n.Lowercase, &n.Chinese, &n.StripAccents}
	if err := readJSON(filepath.Join(dir, "tokenizer_config.json"), &overrides); err != nil {
		return nil, rules, err
	}
	if err := file.check(); err != nil {
		return nil, rules, fmt.Errorf("read %s: %w", path, err)
	}

	tokens = vocabulary.Tokens
	rules = file.rules(tokens)
	for _, added := range file.Added {
		if added.ID >= 0 && int(added.ID) < len(tokens) {
			tokens[added.ID] = ""
		}
	}
	return tokens, rules, nil
}

// A wordPieceFile is a tokenizer.json, without its vocabulary. Its truncation and padding
// are not read, since a text is never cut.
type wordPieceFile struct {
	Added      []AddedToken `json:"added_tokens"`
	Normalizer struct {
		Type         string `json:"type"`
		Clean        bool   `json:"clean_text"`
		Chinese      bool   `json:"handle_chinese_chars"`
		StripAccents *bool  `json:"strip_accents"` // null follows Lowercase
		Lowercase    bool   `json:"lowercase"`
	} `json:"normalizer"`
	PreTokenizer  step `json:"pre_tokenizer"`
	PostProcessor struct {
		step
		CLS, SEP [2]any // a token and its id
	} `json:"post_processor"`
	Model struct {
		Type         string `json:"type"`
		Unknown      string `json:"unk_token"`
		Prefix       string `json:"continuing_subword_prefix"`
		MaxWordRunes int    `json:"max_input_chars_per_word"`
	} `json:"model"`
}

func (f *wordPieceFile) check() error {
	refuse := func(kind, name string) error {
		return fmt.Errorf("the %s %.100q is not supported in an encoder; docs/embed.md lists what is", kind, name)
	}
	first, _ := f.frame()
	word := slices.IndexFunc(f.Added, func(token AddedToken) bool { return !token.Special })
	switch {
	case f.Model.Type != "WordPiece" && (f.Model.Type != "" || f.Model.MaxWordRunes == 0): // the oldest files name no type
		return refuse("tokenizer model", f.Model.Type)
	case f.Normalizer.Type != "BertNormalizer":
		return refuse("normalizer", f.Normalizer.Type)
	case f.PreTokenizer.Type != "BertPreTokenizer":
		return refuse("pre-tokenizer", f.PreTokenizer.Type)
	case first == "":
		return refuse("post-processor", f.PostProcessor.Type)
	case word >= 0:
		return refuse("added word", f.Added[word].Content)
	}
	return nil
}

// frame returns the tokens that go before and after a text, or "" if there is not one of each.
func (f *wordPieceFile) frame() (first, last string) {
	switch p := f.PostProcessor; p.Type {
	case "BertProcessing", "RobertaProcessing":
		first, _ = p.CLS[0].(string)
		last, _ = p.SEP[0].(string)
	case "TemplateProcessing":
		if len(p.Single) == 3 && p.Single[0].SpecialToken != nil && p.Single[2].SpecialToken != nil {
			first = p.Single[0].SpecialToken.ID
			last = p.Single[2].SpecialToken.ID
		}
	}
	return first, last
}

func (f *wordPieceFile) rules(tokens []string) WordPieceRules {
	n := f.Normalizer
	stripAccents := n.Lowercase
	if n.StripAccents != nil {
		stripAccents = *n.StripAccents
	}
	first, last := f.frame()
	vocabulary := Description{Tokens: tokens}
	return WordPieceRules{
		Clean: n.Clean, SplitChinese: n.Chinese, StripAccents: stripAccents, Lowercase: n.Lowercase,
		Prefix: f.Model.Prefix, MaxWordRunes: f.Model.MaxWordRunes,
		Unknown: vocabulary.id(f.Model.Unknown), First: vocabulary.id(first), Last: vocabulary.id(last),
	}
}
