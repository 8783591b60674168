package config

import "github.com/sapwood/sapwood/internal/checkpoint"

var llama = Family{
	jsonName: jsonName{"llama", "LlamaForCausalLM"},
	defaults: llamaDefaults,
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

func llamaModules(c *checkpoint.Config, _ int) []Module {
	return append(attentionModules(c), blockModules(c, "ffn_norm")...)
}

func attentionModules(c *checkpoint.Config) []Module {
	modules := []Module{
		{"self_attn.q_proj", "attn_q", c.QKVBias},
		{"self_attn.k_proj", "attn_k", c.QKVBias},
		{"self_attn.v_proj", "attn_v", c.QKVBias},
		{"self_attn.o_proj", "attn_output", c.OutputBias},
	}
	if c.QKNorm {
		return append(modules, Module{"self_attn.q_norm", "attn_q_norm", false}, Module{"self_attn.k_norm", "attn_k_norm", false})
	}
	return modules
}

// blockModules are those around a layer's mixer. Families differ in what GGUF calls the second norm.
func blockModules(c *checkpoint.Config, secondNorm string) []Module {
	return []Module{
		{"input_layernorm", "attn_norm", false},
		{"post_attention_layernorm", secondNorm, false},
		{"mlp.gate_proj", "ffn_gate", c.MLPBias},
		{"mlp.up_proj", "ffn_up", c.MLPBias},
		{"mlp.down_proj", "ffn_down", c.MLPBias},
	}
}
