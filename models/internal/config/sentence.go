package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// The files that sentence-transformers adds to a model's folder. Only the first must be there.
const (
	Modules         = "modules.json"
	Sentence        = "sentence_bert_config.json"
	SentenceLibrary = "config_sentence_transformers.json"
)

// NoModules is the advice for a model that lacks Modules.
const NoModules = "only a model that sentence-transformers saved says how to embed a text"

// PoolingFile reads the modules of the encoder in dir, and returns the name of its pooling's config.
func PoolingFile(dir string) (string, error) {
	var modules []struct{ Type, Path string }
	file := filepath.Join(dir, Modules)
	err := modelfile.ReadJSON(file, &modules)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w; %s", err, NoModules)
	}
	if err != nil {
		return "", err
	}
	// Vectors are normalised whether or not a module says so.
	classes := []string{"Transformer", "Pooling", "Normalize"}
	for i, module := range modules {
		inLibrary := strings.HasPrefix(module.Type, "sentence_transformers.")
		if i >= len(classes) || !inLibrary || path.Ext(module.Type) != "."+classes[i] {
			return "", fmt.Errorf("%s: the module %.200q is not supported there; the modules must be %q", file, module.Type, classes)
		}
	}
	if len(modules) < 2 || modules[0].Path != "" || !filepath.IsLocal(modules[1].Path) {
		return "", fmt.Errorf("%s: it must name a Transformer in the model's own folder, and then a Pooling in one below", file)
	}
	return path.Join(modules[1].Path, Model), nil
}

// ReadSentence sets an encoder's pooling and context from sentence-transformers' files in dir.
// It reports whether they ask for texts in lower case, whatever the tokenizer does.
func ReadSentence(dir string, c *checkpoint.EncoderConfig) (lowercase bool, _ error) {
	poolingFile, err := PoolingFile(dir)
	if err != nil {
		return false, err
	}
	if c.Pooling, err = readPooling(filepath.Join(dir, poolingFile)); err != nil {
		return false, err
	}
	var settings struct {
		TokenizerLimit float64 `json:"model_max_length"` // 1e30 for none
		Limit          float64 `json:"max_seq_length"`
		Prompts        map[string]string
		DefaultPrompt  string `json:"default_prompt_name"`
		Truncate       int    `json:"truncate_dim"`
	}
	var casing struct {
		Lowercase bool `json:"do_lower_case"`
	}
	err = cmp.Or(
		readOptional(dir, "tokenizer_config.json", &settings),
		readOptional(dir, Sentence, &settings),
		readOptional(dir, SentenceLibrary, &settings),
		readOptional(dir, Sentence, &casing),
	)
	switch {
	case err != nil:
		return false, err
	case settings.Prompts[settings.DefaultPrompt] != "":
		return false, fmt.Errorf("%s: default_prompt_name is not supported; remove it, and start each text with the prompt", dir)
	case settings.Truncate != 0:
		return false, fmt.Errorf("%s: truncate_dim is not supported; remove it, and shorten the vectors", dir)
	}
	longest := float64(c.Longest())
	c.Context = int(min(cmp.Or(settings.Limit, settings.TokenizerLimit, longest), longest))
	if err := CheckEncoder(c); err != nil {
		return false, fmt.Errorf("%s: %w", dir, err)
	}
	return casing.Lowercase, nil
}

func readOptional(dir, name string, value any) error {
	err := modelfile.ReadJSON(filepath.Join(dir, name), value)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Older files have a flag for each mode, such as pooling_mode_mean_tokens.
var poolingFlags = []struct{ suffix, mode string }{
	{"cls_token", checkpoint.PoolFirst}, {"max_tokens", checkpoint.PoolMax}, {"mean_tokens", checkpoint.PoolMean},
	{"mean_sqrt_len_tokens", meanBySquareRoot}, {"weightedmean_tokens", checkpoint.PoolWeightedMean}, {"lasttoken", checkpoint.PoolLast},
}

// meanBySquareRoot differs from the mean only by a factor, which normalising removes.
const meanBySquareRoot = "mean_sqrt_len_tokens"

// readPooling joins several modes with "+", which names none that is supported.
func readPooling(file string) (string, error) {
	var settings map[string]any
	if err := modelfile.ReadJSON(file, &settings); err != nil {
		return "", err
	}
	var modes []string
	switch given := settings["pooling_mode"].(type) {
	case nil:
		for _, flag := range poolingFlags {
			if settings["pooling_mode_"+flag.suffix] == true {
				modes = append(modes, flag.mode)
			}
		}
	case []any:
		for _, mode := range given {
			modes = append(modes, fmt.Sprint(mode))
		}
	default:
		modes = []string{fmt.Sprint(given)}
	}
	mode := strings.Join(modes, "+")
	if mode == "" || mode == meanBySquareRoot {
		return checkpoint.PoolMean, nil
	}
	return mode, nil
}
