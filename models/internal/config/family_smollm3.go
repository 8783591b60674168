package config

import (
	"fmt"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// SmolLM3 is a Llama that leaves the rope out of every fourth layer.
var smolLM3 = Family{
	jsonName: jsonName{"smollm3", "SmolLM3ForCausalLM"},
	defaults: func() settings {
		s := llamaDefaults()
		s.Layers = 36
		s.Width = 2048
		s.Heads = 16
		s.KVHeads = new(4)
		s.Vocabulary = 128256
		s.Context = 32768
		s.Theta = 2e6
		s.Tied = true
		return s
	},
	configure:    configureSmolLM3,
	Architecture: "smollm3",
	ConfigureGGUF: func(keys GGUFKeys, c *checkpoint.Config) error {
		c.Unrotated = keys.Zeros("attention.rope_pattern")
		if c.Unrotated == nil {
			c.Unrotated = lastOfEvery(4, c.Layers)
		}
		return nil
	},
	InterleavedRope: true,
	Modules:         llamaModules,
}

func configureSmolLM3(s *settings, c *checkpoint.Config) error {
	keys := struct {
		Rotated []int `json:"no_rope_layers"` // despite the name, 1 is a layer with rope
		Period  int   `json:"no_rope_layer_interval"`
	}{Period: 4}
	if err := s.own(&keys); err != nil {
		return err
	}
	c.Unrotated = lastOfEvery(keys.Period, c.Layers)
	if keys.Rotated != nil {
		if len(keys.Rotated) < c.Layers {
			return fmt.Errorf("no_rope_layers has %d entries, and num_hidden_layers is %d", len(keys.Rotated), c.Layers)
		}
		for layer := range c.Unrotated {
			c.Unrotated[layer] = keys.Rotated[layer] == 0
		}
	}
	if s.LayerTypes == nil && s.UseWindow && s.Window != nil {
		s.LayerTypes = layerTypes(c.Unrotated, "sliding_attention", "full_attention")
	}
	if err := s.setQwenWindows(c); err != nil {
		return err
	}
	return llama.configure(s, c)
}
