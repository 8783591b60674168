package config

import "github.com/sapwood/sapwood/internal/checkpoint"

var llama = Family{
	modelType: "llama",
	class:     "LlamaForCausalLM",
	defaults:  llamaDefaults,
	configure: func(s *settings, c *checkpoint.Config) error {
		c.QKVBias = s.AttentionBias
		c.OutputBias = s.AttentionBias
		c.MLPBias = s.MLPBias
		return nil
	},
	Architecture:    "llama",
	InterleavedRope: true,
	Modules:         llamaModules,
}

func llamaDefaults() settings {
	return settings{
		Layers: 32, Width: 4096, Hidden: 11008, Heads: 32, Vocabulary: 32000, Context: 2048,
		Activation: "silu", Epsilon: 1e-6, ropeSettings: ropeSettings{Theta: 10000, Fraction: 1},
	}
}

func llamaModules(c *checkpoint.Config) []Module {
	return []Module{
		{"input_layernorm", "attn_norm", false},
		{"self_attn.q_proj", "attn_q", c.QKVBias},
		{"self_attn.k_proj", "attn_k", c.QKVBias},
		{"self_attn.v_proj", "attn_v", c.QKVBias},
		{"self_attn.o_proj", "attn_output", c.OutputBias},
		{"post_attention_layernorm", "ffn_norm", false},
		{"mlp.gate_proj", "ffn_gate", c.MLPBias},
		{"mlp.up_proj", "ffn_up", c.MLPBias},
		{"mlp.down_proj", "ffn_down", c.MLPBias},
	}
}
