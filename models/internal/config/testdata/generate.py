"""Writes configs.json: config files, and the models that transformers builds from them."""

import copy
import json
from pathlib import Path
from typing import Any

import torch
import transformers

SMALL = {"num_hidden_layers": 4, "hidden_size": 256, "num_attention_heads": 8, "num_key_value_heads": 2}
LLAMA3 = {"rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
ORIGINAL = {"original_max_position_embeddings": 8192}
LONG = {"max_position_embeddings": 131072, "head_dim": 64}
WINDOW = {"sliding_window": 64, "max_window_layers": 3}
SLIDING = WINDOW | {"use_sliding_window": True}
BIASES = {"attention_bias": True, "mlp_bias": True}
LINEAR = {"rope_scaling": {"rope_type": "linear", "factor": 8.0}}
ROPES = {
    "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 2e6},
    "sliding_attention": {"rope_type": "default", "rope_theta": 3e4},
}
CONV = SMALL | {"layer_types": ["conv", "full_attention"] * 2}
MROPE = {"rope_type": "default", "rope_theta": 1e7, "partial_rotary_factor": 0.5, "mrope_section": [22, 21, 21]}

CASES: dict[str, dict[str, dict[str, Any]]] = {
    "llama": {
        "defaults": {},
        "biases": SMALL | BIASES,
        "nulls": {"num_key_value_heads": None, "head_dim": None, "rope_scaling": None},
        "ignores a window": SMALL | SLIDING,
        "odd head": SMALL | {"head_dim": 12, "rope_theta": 100000, "tie_word_embeddings": True},
        "llama3 in version 4": SMALL | LONG | {"rope_theta": 5e5, "rope_scaling": LLAMA3 | ORIGINAL},
        "llama3 in version 5": SMALL | LONG | {"rope_parameters": LLAMA3 | ORIGINAL | {"rope_theta": 5e5}},
        "llama3 without its context": SMALL | {"rope_scaling": LLAMA3},
        "linear under the old key": SMALL | {"rope_scaling": {"type": "linear", "factor": 4.0}},
        "inner theta wins": SMALL | {"rope_theta": 1e6, "rope_parameters": {"rope_theta": 2e4}},
    },
    "mistral": {
        "defaults": {},
        "7B": {"vocab_size": 32002, "max_position_embeddings": 8192, "rms_norm_eps": 1e-5, "sliding_window": 4096},
        "no window": SMALL | {"sliding_window": None, "rope_theta": 1e6},
        "ignores biases": SMALL | BIASES,
    },
    "qwen2": {
        "defaults": {},
        "window off": SMALL | WINDOW,
        "window on": SMALL | SLIDING,
        "layer types": SMALL | SLIDING | {"layer_types": ["sliding_attention", "full_attention"] * 2},
    },
    "qwen3": {"defaults": {}, "own head size": SMALL, "biases and window": SMALL | BIASES | SLIDING},
    "smollm3": {
        "defaults": {},
        "interval": SMALL | BIASES | {"no_rope_layer_interval": 2},
        "windows where there is no rope": SMALL | SLIDING | {"no_rope_layers": [0, 1, 1, 0]},
    },
    "gemma3_text": {
        "defaults": {},
        "version 4": SMALL | LINEAR | {"rope_theta": 5e5, "rope_local_base_freq": 2e4, "sliding_window_pattern": 2},
        "version 5": SMALL | {"layer_types": ["full_attention", "sliding_attention"] * 2, "rope_parameters": ROPES},
    },
    "gemma3": {
        "4B": {"text_config": LINEAR | {"hidden_size": 2560, "num_hidden_layers": 34, "sliding_window": 1024}},
        "scaled queries": {"text_config": {"head_dim": 128, "query_pre_attn_scalar": 168}},
    },
    "lfm2": {
        "350M": SMALL | {"block_ff_dim": 6656, "full_attn_idxs": [2], "rope_theta": 1e6, "norm_eps": 1e-4},
        "multiplier": CONV | {"block_ffn_dim_multiplier": 1.3, "block_multiple_of": 64, "tie_embedding": False},
        "four taps": CONV | {"intermediate_size": 1000, "conv_L_cache": 4},
        "not adjusted": CONV | {"intermediate_size": 1000, "block_auto_adjust_ff_dim": False},
    },
    "qwen3_5_text": {"defaults": {}, "interval": SMALL | {"full_attention_interval": 2, "linear_num_value_heads": 16}},
    "qwen3_5": {"nested": {"tie_word_embeddings": True, "text_config": SMALL | {"rope_parameters": MROPE}}},
}


def floats(values: torch.Tensor) -> list[float]:
    return [float(f"{value:.9g}") for value in values]


def first(module: Any, *names: str) -> Any:
    """The first of the named parts that is anywhere in a module, or None."""
    return next((part for path, part in module.named_modules() if path.split(".")[-1] in names), None)


def describe(family: str, keys: dict[str, Any]) -> dict[str, Any]:
    config = transformers.AutoConfig.for_model(family, **copy.deepcopy(keys))
    sees = "text_config" in keys
    factory: Any = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    with torch.device("meta"):
        whole = factory.from_config(config)
    model = whole.model.language_model if sees else whole.model
    config = model.config
    attention, up = first(model, "self_attn"), first(model, "up_proj", "w3")
    norm = model.embedding_norm if family == "lfm2" else model.norm
    shared_window = config.sliding_window if family == "mistral" else None
    windows = [getattr(first(layer, "self_attn"), "sliding_window", shared_window) for layer in model.layers]
    rotary = type(model.rotary_emb)(config)
    want = {
        "Family": config.model_type,
        "Layers": len(model.layers),
        "Width": up.in_features,
        "Hidden": up.out_features,
        "Heads": first(attention, "o_proj", "out_proj").in_features // attention.head_dim,
        "KVHeads": attention.k_proj.out_features // attention.head_dim,
        "HeadSize": attention.head_dim,
        "Vocabulary": model.embed_tokens.num_embeddings,
        "Context": config.max_position_embeddings,
        "NormEpsilon": getattr(norm, "eps", None) or norm.variance_epsilon,
        "RopeFrequencies": floats(getattr(rotary, "inv_freq", getattr(rotary, "full_attention_inv_freq", None))),
        "Windows": [window or 0 for window in windows],
        "TiedHead": whole.lm_head.weight is model.embed_tokens.weight,
        "QKVBias": attention.q_proj.bias is not None,
        "OutputBias": first(attention, "o_proj", "out_proj").bias is not None,
        "MLPBias": up.bias is not None,
        "QKNorm": first(attention, "q_norm", "q_layernorm") is not None,
    }
    if family == "smollm3":
        want["Unrotated"] = [not layer.self_attn.use_rope for layer in model.layers]
    if family.startswith("gemma3"):
        want["WindowFrequencies"] = floats(rotary.sliding_attention_inv_freq)
        want["EmbeddingScale"] = model.embed_tokens.scalar_embed_scale
        want["QueryScale"] = attention.scaling * attention.head_dim**0.5
        want["PostNorms"] = want["GeGLU"] = True
    if convolution := first(model, "conv1d", "conv"):
        want["Recurrent"] = [not hasattr(layer, "self_attn") for layer in model.layers]
        want["Taps"] = getattr(convolution, "conv", convolution).kernel_size[0]
    if delta := first(model, "linear_attn"):
        want["AttentionGate"] = True
        want["Delta"] = {"KeyHeads": delta.num_k_heads, "KeySize": delta.head_k_dim}
        want["Delta"] |= {"ValueHeads": delta.num_v_heads, "ValueSize": delta.head_v_dim}
    return want


def main() -> None:
    lines = [
        json.dumps({"Name": f"{family} {name}", "File": {"model_type": family} | keys, "Want": describe(family, keys)})
        for family, cases in CASES.items()
        for name, keys in cases.items()
    ]
    Path(__file__).with_name("configs.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
