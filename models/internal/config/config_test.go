package config

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

func read(t *testing.T, text string) (checkpoint.Config, error) {
	path := filepath.Join(t.TempDir(), Model)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestConfigsMeanWhatTheyDoToTransformers(t *testing.T) {
	var cases []struct {
		Name string
		File json.RawMessage
		Want checkpoint.Config
	}
	text, err := os.ReadFile("testdata/configs.json")
	if err != nil || json.Unmarshal(text, &cases) != nil || len(cases) == 0 {
		t.Fatal("cannot read the cases:", err)
	}
	// PyTorch's vector pow is not correctly rounded, so the last bits may differ.
	near := func(a, b float32) bool { return math.Abs(float64(a/b)-1) < 4e-7 }
	for _, c := range cases {
		got, err := read(t, string(c.File))
		if slices.EqualFunc(got.RopeFrequencies, c.Want.RopeFrequencies, near) {
			got.RopeFrequencies = c.Want.RopeFrequencies
		}
		if slices.EqualFunc(got.WindowFrequencies, c.Want.WindowFrequencies, near) {
			got.WindowFrequencies = c.Want.WindowFrequencies
		}
		if err != nil || !reflect.DeepEqual(got, c.Want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", c.Name, err, got, c.Want)
		}
	}
}

func TestLlama3ScalingSlowsOnlyTheSlowFrequencies(t *testing.T) {
	plain, _ := read(t, `{"model_type": "llama", "rope_theta": 500000}`)
	for _, key := range []string{"rope_type", "type"} {
		scaled, err := read(t, `{"model_type": "llama", "rope_theta": 500000, "rope_scaling": {"`+key+`": "llama3",
			"factor": 32, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 8192}}`)
		if err != nil {
			t.Fatal(err)
		}
		if got, base := scaled.RopeFrequencies, plain.RopeFrequencies; got[0] != base[0] || got[63] != base[63]/32 {
			t.Errorf("%s: got %v", key, got)
		}
	}
}

func TestWhatCannotRunIsRefusedByName(t *testing.T) {
	for keys, want := range map[string]string{
		`"model_type": "gemma2", "num_hidden_layers": [1]`:        "gemma2",
		`"architectures": ["Qwen2ForSequenceClassification"]`:     "Qwen2ForSequenceClassification",
		`"quantization_config": {"quant_method": "awq"}`:          "awq",
		`"hidden_act": "gelu"`:                                    "gelu",
		`"rope_scaling": {"type": "yarn", "factor": 4}`:           "yarn",
		`"rope_parameters": {"rope_type": "dynamic"}`:             "dynamic",
		`"rope_parameters": {"full_attention": {}}`:               "by layer type",
		`"rope_scaling": {"type": "linear"}`:                      "factor",
		`"rope_scaling": {"type": "llama3", "factor": 8}`:         "low_freq_factor",
		`"rope_theta": 0`:                                         "rope_theta",
		`"partial_rotary_factor": 0.5`:                            "partial_rotary_factor",
		`"num_hidden_layers": 1000000000000`:                      "num_hidden_layers",
		`"num_attention_heads": 0`:                                "num_attention_heads",
		`"num_key_value_heads": 5`:                                "must divide",
		`"head_dim": 7`:                                           "even",
		`"hidden_size": "64"`:                                     "hidden_size holds",
		`"vocab_size": -1`:                                        "vocab_size",
		`"rms_norm_eps": -1`:                                      "rms_norm_eps",
		`"use_sliding_window": true, "sliding_window": 0`:         "sliding_window",
		`"layer_types": ["full_attention"]`:                       "1 entries",
		`"num_hidden_layers": 1, "layer_types": ["linear_thing"]`: "linear_thing",

		`"model_type": "lfm2_moe", "architectures": ["Lfm2MoeForCausalLM"]`:      "Lfm2MoeForCausalLM",
		`"model_type": "qwen3_5_moe", "text_config": {}`:                         "qwen3_5_moe",
		`"model_type": "gemma3n"`:                                                "gemma3n",
		`"model_type": "gemma3_text", "architectures": ["Gemma3TextModel"]`:      "Gemma3TextModel",
		`"model_type": "gemma3_text", "use_bidirectional_attention": true`:       "use_bidirectional_attention",
		`"model_type": "gemma3_text", "hidden_activation": "relu"`:               "relu",
		`"model_type": "gemma3", "text_config": {"final_logit_softcapping": 30}`: "final_logit_softcapping",
		`"model_type": "gemma3", "text_config": {"query_pre_attn_scalar": 0}`:    "query_pre_attn_scalar",
		`"model_type": "smollm3", "no_rope_layers": [1]`:                         "no_rope_layers",
		`"model_type": "lfm2", "conv_bias": true`:                                "conv_bias",
		`"model_type": "lfm2", "conv_L_cache": 99`:                               "conv_L_cache",
		`"model_type": "lfm2", "full_attn_idxs": []`:                             "full_attention",
		`"model_type": "lfm2", "layer_types": ["conv"]`:                          "types of 1 layers",
		`"model_type": "lfm2", "layer_types": ["sliding_attention"]`:             "sliding_attention",
		`"model_type": "qwen3_5_text", "linear_num_key_heads": 5`:                "linear_num_key_heads",
		`"model_type": "qwen3_5_text", "linear_key_head_dim": 256`:               "linear_key_head_dim",
		`"model_type": "qwen3_5_text", "rope_scaling": {"type": "yarn"}`:         "yarn",
	} {
		if _, err := read(t, `{"model_type": "qwen2", `+keys+`}`); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", keys, err, want)
		}
	}
}
