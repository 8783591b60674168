package config

import "github.com/sapwood/sapwood/internal/checkpoint"

// In GGUF, a Mistral is a llama.
var mistral = Family{
	jsonName: jsonName{"mistral", "MistralForCausalLM"},
	defaults: func() settings {
		s := llamaDefaults()
		s.Hidden = 14336
		s.KVHeads = new(8)
		s.Context = 131072
		s.Window = new(4096)
		return s
	},
	configure: func(s *settings, c *checkpoint.Config) error { return s.setWindows(c, 0) },
}
