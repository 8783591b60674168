package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// families are all that can be run. Each is declared in a file of its own.
var families = []*Family{&llama, &mistral, &qwen2, &qwen3}

// A Family is a kind of language model, for safetensors and GGUF alike.
type Family struct {
	// traits, if not nil, sets what all its models have, in either format. It is
	// given the config that the file has made.
	traits func(*checkpoint.Config)

	// In config.json.
	modelType, class string
	// defaults is what transformers assumes for the keys that a file leaves out.
	defaults func() settings
	// configure reads the keys that only some families heed, such as biases and windows.
	// A family ignores the keys that its class in transformers ignores. It is not called
	// for a GGUF file: see ConfigureGGUF.
	configure func(*settings, *checkpoint.Config) error

	// Architecture is its general.architecture in GGUF. It is empty if llama.cpp
	// writes it as another family.
	Architecture string
	// ConfigureGGUF, if not nil, reads the keys that only this family has, as configure does
	// for config.json. Biases, windows and the rope are read for every family.
	ConfigureGGUF func(GGUFNumber, *checkpoint.Config) error
	// InterleavedRope says that llama.cpp turns neighbouring values of a head, where
	// transformers turns its halves, and so stores queries and keys in another order.
	InterleavedRope bool
	// Modules lists the modules of one layer, by their names in both formats. A family
	// with an Architecture needs it.
	Modules func(*checkpoint.Config) []Module
}

// A GGUFNumber returns the value of a key in a GGUF file, or absent if the file lacks it.
// The key has no architecture before it: "embedding_scale", for "granite.embedding_scale".
type GGUFNumber func(key string, absent float64) float64

// A Module is a part of a layer that has a weight.
type Module struct {
	Name string // in transformers, after "model.layers.N."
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
		// The class of a classifier or an embedder has the same model_type, but no
		// language head. The first Llama releases spelt theirs LLaMAForCausalLM.
		hasClass := slices.ContainsFunc(classes, func(class string) bool { return strings.EqualFold(class, f.class) })
		if modelType == f.modelType && (hasClass || len(classes) == 0) {
			return f, nil
		}
		if modelType == "" && hasClass {
			return f, nil
		}
		supported = append(supported, f.class)
	}
	return nil, fmt.Errorf("the architecture %q (model_type %q) is not supported; use one of %s",
		strings.Join(classes, ", "), modelType, strings.Join(append(supported, visionClass), ", "))
}
