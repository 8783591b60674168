package config

import (
	"github.com/sapwood/sapwood/internal/checkpoint"
)

// Qwen3.5 has a gated delta rule in place of attention in three layers of four. Its rope has
// sections for time, height and width. Text has one position for all three, so the rope is plain.
var qwen35 = Family{
	traits: func(c *checkpoint.Config) {
		c.QKNorm = true
		c.AttentionGate = true
	},
	jsonName:   jsonName{"qwen3_5_text", "Qwen3_5ForCausalLM"},
	multimodal: jsonName{"qwen3_5", "Qwen3_5ForConditionalGeneration"},
	defaults: func() settings {
		s := llamaDefaults()
		s.Hidden = 12288
		s.Heads = 16
		s.KVHeads = new(4)
		s.HeadSize = new(256)
		s.Vocabulary = 248320
		s.Context = 32768
		s.Fraction = 0.25
		return s
	},
	configure:     configureQwen35,
	gainsLessOne:  true,
	PartialRope:   true,
	Architecture:  "qwen35",
	ConfigureGGUF: configureQwen35GGUF,
	Modules: func(c *checkpoint.Config, layer int) []Module {
		modules := blockModules(c, "post_attention_norm")
		if c.Mixer(layer) == checkpoint.Attention {
			return append(modules, attentionModules(c)...)
		}
		return append(modules, []Module{
			{"linear_attn.in_proj_qkv", "attn_qkv", false},
			{"linear_attn.in_proj_z", "attn_gate", false},
			{"linear_attn.in_proj_b", "ssm_beta", false},
			{"linear_attn.in_proj_a", "ssm_alpha", false},
			{"linear_attn.conv1d", "ssm_conv1d", false},
			{"linear_attn.norm", "ssm_norm", false},
			{"linear_attn.out_proj", "ssm_out", false},
		}...)
	},
}

func configureQwen35(s *settings, c *checkpoint.Config) error {
	keys := struct {
		Period     int `json:"full_attention_interval"`
		Taps       int `json:"linear_conv_kernel_dim"`
		KeyHeads   int `json:"linear_num_key_heads"`
		ValueHeads int `json:"linear_num_value_heads"`
		KeySize    int `json:"linear_key_head_dim"`
		ValueSize  int `json:"linear_value_head_dim"`
	}{Period: 4, Taps: 4, KeyHeads: 16, ValueHeads: 32, KeySize: 128, ValueSize: 128}
	if err := s.own(&keys); err != nil {
		return err
	}
	c.QKVBias = s.AttentionBias
	c.OutputBias = s.AttentionBias
	c.Taps = keys.Taps
	c.Delta.KeyHeads = keys.KeyHeads
	c.Delta.KeySize = keys.KeySize
	c.Delta.ValueHeads = keys.ValueHeads
	c.Delta.ValueSize = keys.ValueSize
	if s.LayerTypes == nil {
		s.LayerTypes = layerTypes(lastOfEvery(keys.Period, c.Layers), "full_attention", "linear_attention")
	}
	return setRecurrent(c, s.LayerTypes, "linear_attention")
}

func configureQwen35GGUF(keys GGUFKeys, c *checkpoint.Config) error {
	c.Taps = keys.Integer("ssm.conv_kernel", 0)
	c.Delta.KeyHeads = keys.Integer("ssm.group_count", 0)
	c.Delta.KeySize = keys.Integer("ssm.state_size", 0)
	c.Delta.ValueHeads = keys.Integer("ssm.time_step_rank", 0)
	c.Delta.ValueSize = keys.Integer("ssm.inner_size", 0) / max(c.Delta.ValueHeads, 1)
	attending := keys.Zeros("attention.recurrent_layers") // which goes on into the layers that draft tokens
	if len(attending) < c.Layers {
		attending = lastOfEvery(keys.Integer("full_attention_interval", 4), c.Layers)
	}
	for _, attends := range attending[:c.Layers] {
		c.Recurrent = append(c.Recurrent, !attends)
	}
	return nil
}
