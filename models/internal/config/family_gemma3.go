package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// Gemma 3 has five layers with a window, and a rope of their own, to each one without.
var gemma3 = Family{
	traits: func(c *checkpoint.Config) {
		c.QKNorm = true
		c.PostNorms = true
		c.GeGLU = true
		c.EmbeddingScale = float32(math.Sqrt(float64(c.Width)))
	},
	jsonName:   jsonName{"gemma3_text", "Gemma3ForCausalLM"},
	multimodal: jsonName{"gemma3", "Gemma3ForConditionalGeneration"},
	defaults: func() settings {
		s := llamaDefaults()
		s.Layers = 26
		s.Width = 2304
		s.Hidden = 9216
		s.Heads = 8
		s.KVHeads = new(4)
		s.HeadSize = new(256)
		s.Vocabulary = 262208
		s.Context = 131072
		s.Window = new(4096)
		s.Theta = 1e6
		s.Tied = true
		return s
	},
	configure:     configureGemma3,
	gainsLessOne:  true,
	Architecture:  "gemma3",
	ConfigureGGUF: configureGemma3GGUF,
	WindowPeriod:  6,
	Modules: func(c *checkpoint.Config, _ int) []Module {
		return slices.Concat(attentionModules(c), blockModules(c, "post_attention_norm"), []Module{
			{"pre_feedforward_layernorm", "ffn_norm", false},
			{"post_feedforward_layernorm", "post_ffw_norm", false},
		})
	},
}

var errSoftCap = errors.New("attn_logit_softcapping and final_logit_softcapping are not supported")

func configureGemma3(s *settings, c *checkpoint.Config) (err error) {
	keys := struct {
		Activation    string  `json:"hidden_activation"`
		QueryScalar   float64 `json:"query_pre_attn_scalar"`
		Period        int     `json:"sliding_window_pattern"`
		WindowTheta   float32 `json:"rope_local_base_freq"`
		AttentionCap  float64 `json:"attn_logit_softcapping"`
		LogitCap      float64 `json:"final_logit_softcapping"`
		Bidirectional bool    `json:"use_bidirectional_attention"`

		Ropes map[string]map[string]json.RawMessage `json:"rope_parameters"` // by the type of layer
	}{Activation: "gelu_pytorch_tanh", QueryScalar: 256, Period: 6, WindowTheta: 1e4}
	if err := s.own(&keys); err != nil {
		return err
	}
	switch {
	case keys.Activation != "gelu_pytorch_tanh":
		return fmt.Errorf("the activation %q (hidden_activation) is not supported; only gelu_pytorch_tanh is", keys.Activation)
	case keys.AttentionCap != 0 || keys.LogitCap != 0:
		return errSoftCap
	case keys.Bidirectional:
		return errors.New("use_bidirectional_attention is true, as in an embedding model, so this one cannot write text; name a chat model")
	case keys.QueryScalar < 1:
		return errors.New("query_pre_attn_scalar must be at least 1")
	}
	c.QKVBias = s.AttentionBias
	c.OutputBias = s.AttentionBias
	c.QueryScale = float32(math.Sqrt(float64(c.HeadSize) / keys.QueryScalar))

	windowRope := ropeSettings{Theta: keys.WindowTheta, Fraction: 1, Parameters: keys.Ropes["sliding_attention"]}
	c.WindowFrequencies, err = windowRope.frequencies(c, false)
	if err != nil {
		return err
	}
	// rope_theta and rope_scaling are for the layers with no window.
	s.Parameters = map[string]json.RawMessage{}
	maps.Copy(s.Parameters, keys.Ropes["full_attention"])
	maps.Copy(s.Parameters, s.Scaling)
	s.Scaling = nil

	if s.LayerTypes == nil {
		s.LayerTypes = layerTypes(lastOfEvery(keys.Period, c.Layers), "full_attention", "sliding_attention")
	}
	return s.setWindows(c, 0)
}

func configureGemma3GGUF(keys GGUFKeys, c *checkpoint.Config) error {
	if keys.Number("final_logit_softcapping", 0) != 0 {
		return errSoftCap
	}
	c.WindowFrequencies = PlainFrequencies(float32(keys.Number("rope.freq_base_swa", 1e4)), c.HeadSize)
	// The file has no query_pre_attn_scalar. It is the head's size but in the 27B, which llama.cpp knows by its layers.
	c.QueryScale = 1
	if c.Layers == 62 {
		c.QueryScale = float32(math.Sqrt(float64(c.HeadSize*c.Heads) / float64(c.Width)))
	}
	return nil
}
