package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// families are all that can be run. Each is declared in a file of its own.
var families = []*Family{&llama, &mistral, &qwen2, &qwen3, &smolLM3, &gemma3, &lfm2, &qwen35}

// A Family is a kind of language model, for safetensors and GGUF alike.
type Family struct {
	// traits, if not nil, sets what all its models have, in either format. It is
	// given the config that the file has made.
	traits func(*checkpoint.Config)

	// In config.json.
	jsonName
	// multimodal names the model that has this one beside a vision tower, which is left unread.
	multimodal jsonName
	// defaults is what transformers assumes for the keys that a file leaves out.
	defaults func() settings
	// configure reads the keys that only some families heed, such as biases and windows.
	// A family ignores the keys that its class in transformers ignores. It is not called
	// for a GGUF file: see ConfigureGGUF.
	configure func(*settings, *checkpoint.Config) error
	// renames turns its tensors' names into Llama's. It may be nil.
	renames *strings.Replacer
	// gainsLessOne says that its safetensors hold a norm's gain less 1. llama.cpp's converter adds it.
	gainsLessOne bool

	// PartialRope says that it may rotate only the start of each head.
	PartialRope bool

	// Architecture is its general.architecture in GGUF. It is empty if llama.cpp
	// writes it as another family.
	Architecture string
	// ConfigureGGUF, if not nil, reads the keys that only this family has, as configure does
	// for config.json. Biases, windows and the rope are read for every family.
	ConfigureGGUF func(GGUFKeys, *checkpoint.Config) error
	// WindowPeriod is for a file that does not say which layers have the window: the last of
	// every so many has none. With zero, all have it.
	WindowPeriod int
	// FinalNorm is the last norm's name in GGUF, unless that is "output_norm".
	FinalNorm string
	// InterleavedRope says that llama.cpp turns neighbouring values of a head, where
	// transformers turns its halves, and so stores queries and keys in another order.
	InterleavedRope bool
	// Modules lists the modules of one layer, by their names in both formats. A family
	// with an Architecture needs it.
	Modules func(c *checkpoint.Config, layer int) []Module
}

// A jsonName is a model_type, and its class in transformers.
type jsonName struct{ modelType, class string }

// is reports whether a config.json, which may lack either key, has this name.
func (n jsonName) is(modelType string, classes []string) bool {
	// The class of a classifier or an embedder has the same model_type, but no
	// language head. The first Llama releases spelt theirs LLaMAForCausalLM.
	hasClass := slices.ContainsFunc(classes, func(class string) bool { return strings.EqualFold(class, n.class) })
	if modelType == "" {
		return hasClass && n.class != ""
	}
	return modelType == n.modelType && (hasClass || len(classes) == 0)
}

// GGUFKeys reads a GGUF file's keys, which have no architecture before them:
// "embedding_scale", for "granite.embedding_scale".
type GGUFKeys interface {
	Number(key string, absent float64) float64
	Integer(key string, absent int) int
	// Zeros says which items of a list are zero or false. It is nil unless the key holds a list.
	Zeros(key string) []bool
}

// A Module is a part of a layer that has a weight.
type Module struct {
	Name string // in [checkpoint.Tensors], after "model.layers.N."
	GGUF string // after "blk.N."
	Bias bool
}

// SetTraits completes a config that has been read from a file.
func (f *Family) SetTraits(c *checkpoint.Config) {
	if f.traits != nil {
		f.traits(c)
	}
}

// FamilyInGGUF returns the family of a general.architecture.
func FamilyInGGUF(architecture string) (*Family, error) {
	var supported []string
	for _, f := range families {
		if f.Architecture == "" {
			continue
		}
		if f.Architecture == architecture {
			return f, nil
		}
		supported = append(supported, f.Architecture)
	}
	return nil, fmt.Errorf("the architecture %.100q is not supported; use one of %s (Mistral is a llama)", architecture, strings.Join(supported, ", "))
}

// familyInJSON returns the family of a config.json, which may lack either key.
func familyInJSON(modelType string, classes []string) (*Family, error) {
	var supported []string
	for _, f := range families {
		if f.is(modelType, classes) || f.multimodal.is(modelType, classes) {
			return f, nil
		}
		supported = append(supported, f.class)
	}
	return nil, fmt.Errorf("the architecture %q (model_type %q) is not supported; use one of %s",
		strings.Join(classes, ", "), modelType, strings.Join(append(supported, visionClass), ", "))
}

// unnest takes a language model's tensors out of a multimodal model, as transformers 4 and 5 name them.
var unnest = strings.NewReplacer(
	"language_model.model.", "model.", "language_model.lm_head.", "lm_head.", "model.language_model.", "model.",
	"model.text_model.", "model.")

// Tensor returns the name in [checkpoint.Tensors] of one in the safetensors of a model that [Read]
// described, and what to add to its values.
func Tensor(c *checkpoint.Config, stored string) (name string, addend float32) {
	i := slices.IndexFunc(families, func(f *Family) bool { return f.modelType == c.Family })
	if i < 0 {
		return stored, 0
	}
	f := families[i]
	name = unnest.Replace(stored)
	if f.renames != nil {
		name = f.renames.Replace(name)
	}
	// The delta rule's norm is of another class in transformers, and holds its whole gain.
	if f.gainsLessOne && strings.HasSuffix(name, "norm.weight") && !strings.Contains(name, "linear_attn") {
		addend = 1
	}
	return name, addend
}
