package config

import "github.com/sapwood/sapwood/internal/checkpoint"

var qwen2 = Family{
	jsonName: jsonName{"qwen2", "Qwen2ForCausalLM"},
	defaults: qwenDefaults,
	configure: func(s *settings, c *checkpoint.Config) error {
		c.QKVBias = true
		return s.setQwenWindows(c)
	},
	Architecture: "qwen2",
	Modules:      llamaModules,
}

var qwen3 = Family{
	traits:   func(c *checkpoint.Config) { c.QKNorm = true },
	jsonName: jsonName{"qwen3", "Qwen3ForCausalLM"},
	defaults: func() settings {
		s := qwenDefaults()
		s.HeadSize = new(128)
		return s
	},
	configure: func(s *settings, c *checkpoint.Config) error {
		c.QKVBias = s.AttentionBias
		c.OutputBias = s.AttentionBias
		return s.setQwenWindows(c)
	},
	Architecture: "qwen3",
	Modules:      llamaModules,
}

func qwenDefaults() settings {
	s := llamaDefaults()
	s.Hidden = 22016
	s.KVHeads = new(32)
	s.Vocabulary = 151936
	s.Context = 32768
	s.Window = new(4096)
	s.MaxWindowLayers = 28
	return s
}

func (s *settings) setQwenWindows(c *checkpoint.Config) error {
	if !s.UseWindow {
		s.Window = nil
	}
	if s.LayerTypes == nil {
		return s.setWindows(c, s.MaxWindowLayers)
	}
	return s.setWindows(c, 0)
}
