package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// LFM2 has a short gated convolution in place of attention in most layers.
var lfm2 = Family{
	traits:   func(c *checkpoint.Config) { c.QKNorm = true },
	jsonName: jsonName{"lfm2", "Lfm2ForCausalLM"},
	defaults: func() settings {
		s := llamaDefaults()
		s.Width = 2560
		s.Hidden = 12288
		s.KVHeads = new(8)
		s.Vocabulary = 65536
		s.Context = 128000
		s.Theta = 1e6
		s.Tied = true
		return s
	},
	configure: configureLFM2,
	renames: strings.NewReplacer(
		"embedding_norm", "norm", "operator_norm", "input_layernorm", "ffn_norm", "post_attention_layernorm",
		"self_attn.out_proj", "self_attn.o_proj", "q_layernorm", "q_norm", "k_layernorm", "k_norm",
		"feed_forward.w1", "mlp.gate_proj", "feed_forward.w3", "mlp.up_proj", "feed_forward.w2", "mlp.down_proj"),
	Architecture: "lfm2",
	ConfigureGGUF: func(keys GGUFKeys, c *checkpoint.Config) error {
		c.Recurrent = keys.Zeros("attention.head_count_kv")
		c.Taps = keys.Integer("shortconv.l_cache", 0)
		return nil
	},
	FinalNorm: "token_embd_norm",
	Modules: func(c *checkpoint.Config, layer int) []Module {
		if c.Mixer(layer) == checkpoint.Attention {
			return llamaModules(c, layer)
		}
		return append(blockModules(c, "ffn_norm"),
			Module{"conv.in_proj", "shortconv.in_proj", false},
			Module{"conv.conv", "shortconv.conv", false},
			Module{"conv.out_proj", "shortconv.out_proj", false})
	},
}

func configureLFM2(s *settings, c *checkpoint.Config) error {
	keys := struct {
		Epsilon    float32  `json:"norm_eps"`
		Tied       bool     `json:"tie_embedding"`
		Attending  []int    `json:"full_attn_idxs"`
		Taps       int      `json:"conv_L_cache"`
		Bias       bool     `json:"conv_bias"`
		Hidden     int      `json:"block_ff_dim"`
		Adjust     bool     `json:"block_auto_adjust_ff_dim"`
		Multiplier *float64 `json:"block_ffn_dim_multiplier"`
		Multiple   int      `json:"block_multiple_of"`
	}{Epsilon: 1e-5, Tied: c.TiedHead, Taps: 3, Hidden: c.Hidden, Adjust: true, Multiplier: new(1.0), Multiple: 256}
	if err := s.own(&keys); err != nil {
		return err
	}
	if keys.Bias {
		return errors.New("conv_bias is not supported")
	}
	c.NormEpsilon = keys.Epsilon
	c.TiedHead = keys.Tied
	c.Taps = keys.Taps
	c.Hidden = keys.Hidden
	if keys.Adjust {
		c.Hidden = 2 * c.Hidden / 3
	}
	if keys.Adjust && keys.Multiplier != nil {
		multiple := max(keys.Multiple, 1)
		c.Hidden = int(*keys.Multiplier * float64(c.Hidden))
		c.Hidden = (c.Hidden + multiple - 1) / multiple * multiple
	}
	if s.LayerTypes != nil {
		return setRecurrent(c, s.LayerTypes, "conv")
	}
	for layer := range c.Layers {
		c.Recurrent = append(c.Recurrent, keys.Attending != nil && !slices.Contains(keys.Attending, layer))
	}
	return nil
}
