package tokenizer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// readTokenizerJSON describes the tokenizer in a tokenizer.json. Its decoder,
// truncation and padding are not read: a token's bytes follow from how it is
// encoded, and prompts are never cut.
func readTokenizerJSON(text string) (*Description, error) {
	d := &Description{Special: map[string]string{}}
	rest, err := liftTables(text, d)
	if err != nil {
		return nil, err
	}
	var file struct {
		Added         []AddedToken `json:"added_tokens"`
		Normalizer    *step        `json:"normalizer"`
		PreTokenizer  *step        `json:"pre_tokenizer"`
		PostProcessor *step        `json:"post_processor"`
		Model         struct {
			Type         string  `json:"type"`
			Dropout      float64 `json:"dropout"`
			Prefix       string  `json:"continuing_subword_prefix"`
			Suffix       string  `json:"end_of_word_suffix"`
			Unknown      string  `json:"unk_token"`
			FuseUnknown  bool    `json:"fuse_unk"`
			ByteFallback bool    `json:"byte_fallback"`
			IgnoreMerges bool    `json:"ignore_merges"`
		} `json:"model"`
	}
	if err := json.Unmarshal([]byte(rest), &file); err != nil {
		return nil, err
	}

	model := file.Model
	switch {
	case model.Type != "BPE" && (model.Type != "" || d.Merges == nil): // GPT-2's file names no type
		return nil, unsupported("tokenizer model", cmp.Or(model.Type, "without a type or merges"))
	case model.Dropout != 0:
		return nil, unsupported("BPE option", "dropout")
	case model.Prefix != "":
		return nil, unsupported("BPE option", "continuing_subword_prefix")
	case model.Suffix != "":
		return nil, unsupported("BPE option", "end_of_word_suffix")
	}
	d.Added = file.Added
	d.Unknown = model.Unknown
	d.FuseUnknown = model.FuseUnknown
	d.ByteFallback = model.ByteFallback
	d.IgnoreMerges = model.IgnoreMerges
	return d, cmp.Or(
		file.Normalizer.each(d.addNormalizer),
		file.PreTokenizer.each(d.addPreTokenizer),
		file.PostProcessor.each(d.addPostProcessor),
	)
}

// A step is a normalizer, a pre-tokenizer or a post-processor.
type step struct {
	Type string `json:"type"`

	Normalizers   []*step `json:"normalizers"`
	PreTokenizers []*step `json:"pretokenizers"`
	Processors    []*step `json:"processors"`

	Prepend          string                         `json:"prepend"`
	Pattern          struct{ String, Regex string } `json:"pattern"`
	Content          string                         `json:"content"`
	Behavior         string                         `json:"behavior"`
	IndividualDigits bool                           `json:"individual_digits"`
	Replacement      string                         `json:"replacement"`
	PrependScheme    string                         `json:"prepend_scheme"`
	AddPrefixSpace   *bool                          `json:"add_prefix_space"`
	UseRegex         *bool                          `json:"use_regex"`
	Split            *bool                          `json:"split"`

	Single []struct {
		SpecialToken *struct{ ID string }
	} `json:"single"`
}

// on reads an option that is true unless the file says otherwise.
func on(option *bool) bool { return option == nil || *option }

// each visits the steps in order, going into sequences.
func (s *step) each(visit func(*step) error) error {
	if s == nil {
		return nil
	}
	if s.Type != "Sequence" {
		return visit(s)
	}
	for _, inner := range slices.Concat(s.Normalizers, s.PreTokenizers, s.Processors) {
		if err := inner.each(visit); err != nil {
			return err
		}
	}
	return nil
}

func (d *Description) addNormalizer(s *step) error {
	_, isForm := unicodeForms[s.Type]
	switch {
	case isForm && d.Form+d.Prepend+d.SpaceSymbol == "":
		d.Form = s.Type
	case isForm:
		return unsupported("normalizer", s.Type+" after another")
	case len(d.Prepend)+len(s.Prepend) > maxSymbolBytes, s.Type == "Replace" && len(s.Content) > maxSymbolBytes:
		return fmt.Errorf("a normalizer adds more than the limit of %d bytes", maxSymbolBytes)
	case s.Type == "Prepend":
		d.Prepend = s.Prepend + d.Prepend
	case s.Type == "Replace" && s.Pattern.String == " " && s.Content != "" && d.SpaceSymbol == "":
		d.SpaceSymbol = s.Content
		d.Prepend = strings.ReplaceAll(d.Prepend, " ", s.Content)
	case s.Type == "Replace":
		return unsupported("normalizer", "Replace of '"+s.Pattern.String+s.Pattern.Regex+"' by '"+s.Content+"'")
	default:
		return unsupported("normalizer", s.Type)
	}
	return nil
}

func (d *Description) addPreTokenizer(s *step) error {
	first := len(d.Patterns) == 0 && d.Metaspace == ""
	if d.ByteLevel {
		return unsupported("pre-tokenizer", s.Type+" after ByteLevel")
	}
	switch s.Type {
	case "ByteLevel":
		if on(s.AddPrefixSpace) {
			if !first {
				return unsupported("pre-tokenizer", "ByteLevel with add_prefix_space, after another")
			}
			d.PrefixSpace = PrefixAlways
		}
		if on(s.UseRegex) {
			d.Patterns = append(d.Patterns, GPT2Pattern)
		}
		d.ByteLevel = true
	case "Metaspace":
		if !first {
			return unsupported("pre-tokenizer", "Metaspace after another")
		}
		return d.addMetaspace(s)
	case "Digits":
		if s.IndividualDigits {
			d.Patterns = append(d.Patterns, `\p{N}`)
		} else {
			d.Patterns = append(d.Patterns, `\p{N}+`)
		}
	case "Split":
		if s.Pattern.String == " " && d.SpaceSymbol != "" && !strings.Contains(d.SpaceSymbol, " ") {
			break // Gemma's, which finds nothing: the normalizer has replaced every space
		}
		// Inverting changes nothing here: matches and gaps are both kept apart.
		if s.Behavior != "Isolated" {
			return unsupported("pre-tokenizer", "Split with the behavior "+s.Behavior)
		}
		d.Patterns = append(d.Patterns, cmp.Or(s.Pattern.Regex, regexp.QuoteMeta(s.Pattern.String)))
	default:
		return unsupported("pre-tokenizer", s.Type)
	}
	return nil
}

func (d *Description) addMetaspace(s *step) error {
	schemes := map[string]PrefixSpace{"": PrefixAlways, "always": PrefixAlways, "first": PrefixFirst, "never": PrefixNever}
	scheme, known := schemes[s.PrependScheme]
	if !known {
		return unsupported("prepend_scheme", s.PrependScheme)
	}
	if on(s.AddPrefixSpace) {
		d.PrefixSpace = scheme
	}
	d.Metaspace = cmp.Or(s.Replacement, "▁")
	if on(s.Split) {
		space := regexp.QuoteMeta(d.Metaspace)
		d.Patterns = append(d.Patterns, space+"[^"+space+"]*")
	}
	return nil
}

// addPostProcessor finds the BOS. What a post-processor puts after the text is
// left out, since a prompt is there to be continued.
func (d *Description) addPostProcessor(s *step) error {
	switch s.Type {
	case "ByteLevel": // it only trims offsets
	case "TemplateProcessing":
		for _, item := range s.Single {
			if item.SpecialToken == nil {
				break
			}
			if d.AddBOS {
				return unsupported("post-processor", "TemplateProcessing with several tokens before the text")
			}
			d.AddBOS = true
			d.Special["bos_token"] = item.SpecialToken.ID
		}
	default:
		return unsupported("post-processor", s.Type)
	}
	return nil
}
