// Package config reads config.json and generation_config.json as transformers
// does, in the spellings of its versions 4 and 5.
package config

import (
	"errors"
	"fmt"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// The files' names in a model's folder.
const (
	Model      = "config.json"
	Generation = "generation_config.json"
)

// ErrWhisper refuses a Whisper model as a language model.
var ErrWhisper = errors.New("this is Whisper, which transcribes, and is not a language model")

// kind is the part of config.json that says whether the rest can be understood.
type kind struct {
	ModelType     string         `json:"model_type"`
	Architectures []string       `json:"architectures"`
	Quantization  map[string]any `json:"quantization_config"`
	Causal        *bool          `json:"is_causal"`
}

// settings is the rest. A pointer is for a key whose null differs from its absence.
type settings struct {
	Layers     int     `json:"num_hidden_layers"`
	Width      int     `json:"hidden_size"`
	Hidden     int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	KVHeads    *int    `json:"num_key_value_heads"`
	HeadSize   *int    `json:"head_dim"`
	Vocabulary int     `json:"vocab_size"`
	Context    int     `json:"max_position_embeddings"`
	Activation string  `json:"hidden_act"`
	Epsilon    float32 `json:"rms_norm_eps"`

	Tied          bool `json:"tie_word_embeddings"`
	AttentionBias bool `json:"attention_bias"`
	MLPBias       bool `json:"mlp_bias"`

	Window          *int     `json:"sliding_window"`
	UseWindow       bool     `json:"use_sliding_window"`
	MaxWindowLayers int      `json:"max_window_layers"` // despite the name, the first layer with a window
	LayerTypes      []string `json:"layer_types"`

	ropeSettings
}

// Read reads the config.json at path. It refuses what the engine cannot run.
func Read(path string) (checkpoint.Config, error) {
	var k kind
	if err := modelfile.ReadJSON(path, &k); err != nil {
		return checkpoint.Config{}, err
	}
	if isVision(k.ModelType) && len(k.Quantization) == 0 {
		return readTextConfig(path)
	}
	f, err := k.family()
	if err != nil {
		return checkpoint.Config{}, fmt.Errorf("%s: %w", path, err)
	}
	s := f.defaults()
	if err := modelfile.ReadJSON(path, &s); err != nil {
		return checkpoint.Config{}, err
	}
	c, err := s.config(f)
	if err != nil {
		return checkpoint.Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (k *kind) family() (*Family, error) {
	if k.ModelType == "whisper" {
		return nil, ErrWhisper
	}
	if isEncoder(k.ModelType) {
		return nil, ErrEncoder
	}
	f, err := familyInJSON(k.ModelType, k.Architectures)
	if err != nil && !isVision(k.ModelType) {
		return nil, err
	}
	if k.Causal != nil && !*k.Causal {
		return nil, errors.New("is_causal is false, as in an embedding model, so this one cannot write text; name a chat model")
	}
	if len(k.Quantization) > 0 {
		method, _ := k.Quantization["quant_method"].(string)
		return nil, fmt.Errorf("quantization_config (quant_method %q) is not supported; use the model's unquantised release, which is quantised as it loads", method)
	}
	return f, nil
}

func (s *settings) config(f *Family) (c checkpoint.Config, err error) {
	if s.Activation != "silu" && s.Activation != "swish" {
		return c, fmt.Errorf("the activation %q (hidden_act) is not supported; only silu is", s.Activation)
	}
	c = checkpoint.Config{
		Family: f.modelType, Layers: s.Layers, Width: s.Width, Hidden: s.Hidden,
		Heads: s.Heads, KVHeads: s.Heads, HeadSize: s.Width / max(s.Heads, 1),
		Vocabulary: s.Vocabulary, Context: s.Context, NormEpsilon: s.Epsilon, TiedHead: s.Tied,
	}
	if s.KVHeads != nil {
		c.KVHeads = *s.KVHeads
	}
	if s.HeadSize != nil {
		c.HeadSize = *s.HeadSize
	}
	if err := CheckSizes(&c); err != nil {
		return c, err
	}
	if c.RopeFrequencies, err = s.frequencies(c.HeadSize, c.Context); err != nil {
		return c, err
	}
	c.Windows = make([]int, c.Layers)
	if err := f.configure(s, &c); err != nil {
		return c, err
	}
	f.SetTraits(&c)
	return c, nil
}

// CheckSizes refuses sizes that no model has, by their names in config.json.
func CheckSizes(c *checkpoint.Config) error {
	err := checkRanges([]size{
		{"num_hidden_layers", c.Layers, 1 << 10},
		{"hidden_size", c.Width, 1 << 16},
		{"intermediate_size", c.Hidden, 1 << 18},
		{"num_attention_heads", c.Heads, 1 << 10},
		{"num_key_value_heads", c.KVHeads, 1 << 10},
		{"head_dim", c.HeadSize, 1 << 10},
		{"vocab_size", c.Vocabulary, 1 << 22},
		{"max_position_embeddings", c.Context, 1 << 24},
	})
	switch {
	case err != nil:
		return err
	case c.Heads%c.KVHeads != 0:
		return fmt.Errorf("num_key_value_heads is %d, and must divide num_attention_heads, which is %d", c.KVHeads, c.Heads)
	case c.HeadSize%2 != 0:
		return fmt.Errorf("head_dim is %d, and must be even", c.HeadSize)
	case !(c.NormEpsilon > 0 && c.NormEpsilon < 1):
		return errors.New("rms_norm_eps must be between 0 and 1")
	}
	return nil
}

// A size is a key's value, which must be from 1 to a limit.
type size struct {
	key          string
	value, limit int
}

func checkRanges(sizes []size) error {
	for _, size := range sizes {
		if size.value < 1 || size.value > size.limit {
			return fmt.Errorf("%s is %d, and must be from 1 to %d", size.key, size.value, size.limit)
		}
	}
	return nil
}
