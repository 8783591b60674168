"""Makes the small random models, and what transformers computes from them.

Usage: python generate.py [tiny | NAME | real | large]... Needs torch, transformers and
tokenizers, and for large 14 GB of memory.
"""

import copy
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, pre_tokenizers, trainers
from tokenizers.models import BPE

HERE = Path(__file__).parent
REAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGE = "HuggingFaceTB/SmolLM3-3B"
CONTROLS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TOKENS = 275
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SHORT_TEXTS = [
    "Open the door",
    "The robot crossed the hall, counted three doors, and knocked on the last one.",
    "Un café à 7 h 30, s'il vous plaît 🤖\n\tfor i := range 10 {    sum += i }",
]
STORY = (HERE / "story.txt").read_text(encoding="utf-8")
MINIMUM_EFFECT = 0.1  # nats a token: five times what the engine may be off by


@dataclass
class Recipe:
    family: str
    dtype: torch.dtype
    config: dict[str, Any]
    mistakes: list[dict[str, Any]]  # changes to config that must be noticed
    shard_size: str = "1MB"
    vision: dict[str, Any] | None = None  # makes config the text_config of a model that also sees
    loudness: float = 1.0  # of the residual stream, in a family with norms after its blocks


def rope(theta: float, kind: str = "default", **scaling: Any) -> dict[str, Any]:
    return {"rope_parameters": {"rope_type": kind, "rope_theta": theta, **scaling}}


def shape(width: int, hidden: int, heads: int, kv_heads: int) -> dict[str, Any]:
    return {
        "hidden_size": width,
        "intermediate_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
    }


LLAMA3 = rope(
    500.0,
    "llama3",
    factor=8.0,
    low_freq_factor=1.0,
    high_freq_factor=4.0,
    original_max_position_embeddings=64,
)
TIED = {"tie_word_embeddings": True}
GEMMA = shape(32, 32, 2, 1) | {"vocab_size": TOKENS, "head_dim": 16, "sliding_window": 5, "pad_token_id": None}
LINEAR = {"rope_theta": 1e3, "rope_local_base_freq": 30.0, "rope_scaling": {"rope_type": "linear", "factor": 8.0}}
PARTIAL: dict[str, Any] = {"partial_rotary_factor": 0.25, "mrope_section": [2, 1, 1], "mrope_interleaved": True}
DELTA = {
    "layer_types": ["linear_attention", "full_attention"] * 2,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 6,
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 8,
    "mtp_num_hidden_layers": 1,
}
TOWER = {"hidden_size": 4, "intermediate_size": 4, "patch_size": 2}
RECIPES = {
    "llama": Recipe("llama", torch.bfloat16, shape(64, 64, 4, 2) | LLAMA3 | TIED, [rope(500.0)]),
    "llama-bias": Recipe(
        "llama",
        torch.float16,
        shape(72, 100, 6, 1)
        | rope(1000.0, "linear", factor=2.0)
        | TIED
        | {"attention_bias": True, "mlp_bias": True, "vocab_size": TOKENS},
        [rope(1000.0)],
    ),
    "mistral": Recipe(
        "mistral",
        torch.float32,
        shape(32, 48, 4, 2) | rope(10000.0) | {"sliding_window": 4},
        [{"sliding_window": 3}, {"sliding_window": 5}, {"sliding_window": None}],
        shard_size="80KB",
    ),
    "qwen2": Recipe(
        "qwen2",
        torch.float16,
        shape(32, 96, 2, 1)
        | rope(1e6)
        | {"num_hidden_layers": 3, "use_sliding_window": True, "sliding_window": 9, "max_window_layers": 2},
        [rope(1e4), {"max_window_layers": 1}, {"use_sliding_window": False}],
    ),
    "qwen3": Recipe(
        "qwen3", torch.bfloat16, shape(32, 64, 4, 2) | rope(1e6) | {"head_dim": 32}, [rope(1e4)]
    ),
    "smollm3": Recipe(
        "smollm3",
        torch.bfloat16,
        shape(32, 32, 4, 2) | rope(1e3) | {"num_hidden_layers": 3, "no_rope_layers": [1, 0, 1], "pad_token_id": None},
        [{"no_rope_layers": [1, 1, 1]}, {"no_rope_layers": [1, 0, 0]}],
    ),
    "gemma3": Recipe(
        "gemma3_text",
        torch.bfloat16,
        GEMMA | LINEAR | {"num_hidden_layers": 6, "query_pre_attn_scalar": 16},
        [{"rope_scaling": None}, {"rope_local_base_freq": 1e3}, {"sliding_window": 6}, {"sliding_window_pattern": 7}],
    ),
    "gemma3-vision": Recipe(
        "gemma3",
        torch.bfloat16,
        GEMMA | {"head_dim": 256, "num_attention_heads": 1, "query_pre_attn_scalar": 96, "sliding_window_pattern": 2},
        [{"query_pre_attn_scalar": 256}, {"hidden_activation": "silu"}],
        vision=TOWER | {"num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 32, "vision_use_head": False},
        loudness=2.0**15,
    ),
    "lfm2": Recipe(
        "lfm2",
        torch.bfloat16,
        shape(32, 66, 4, 2)
        | rope(1e3)
        | {"num_hidden_layers": 5, "full_attn_idxs": [1, 2, 3], "block_multiple_of": 16},
        [rope(1e6)],
    ),
    "qwen3.5": Recipe(
        "qwen3_5",
        torch.bfloat16,
        shape(32, 32, 2, 1) | rope(100.0, **PARTIAL) | DELTA | {"num_hidden_layers": 4, "head_dim": 32},
        [rope(100.0, "default", **PARTIAL | {"partial_rotary_factor": 0.5}), rope(1e4, **PARTIAL)],
        vision=TOWER | {"depth": 1, "num_heads": 1, "out_hidden_size": 32, "num_position_embeddings": 4},
    ),
}


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


def train_tokenizer() -> Any:
    tokenizer: Any = Tokenizer(BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer: Any = trainers.BpeTrainer
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(
        [STORY],
        trainer(vocab_size=TOKENS, special_tokens=CONTROLS, initial_alphabet=alphabet, show_progress=False),
    )
    return tokenizer


def build(recipe: Recipe, change: dict[str, Any]) -> Any:
    common = {
        "vocab_size": 288,  # more rows than tokens, as in Qwen
        "num_hidden_layers": 2,
        "max_position_embeddings": 2048,
        "rms_norm_eps": 1e-5,
        "bos_token_id": 0,
        "eos_token_id": 2,
    }
    keys = copy.deepcopy(common | recipe.config | change)
    if recipe.vision:
        keys = {"text_config": keys, "vision_config": recipe.vision, "tie_word_embeddings": False}
    config = transformers.AutoConfig.for_model(recipe.family, **keys)
    return factory(recipe).from_config(config, attn_implementation="eager").eval()


def factory(recipe: Recipe | None) -> Any:
    return transformers.AutoModelForImageTextToText if recipe and recipe.vision else transformers.AutoModelForCausalLM


def neutral_gain(recipe: Recipe, name: str) -> float:
    """What a norm's weight holds for a gain of one."""
    return 0.0 if recipe.family.startswith(("gemma3", "qwen3_5")) and "linear_attn" not in name else 1.0


def randomise(recipe: Recipe, model: Any) -> None:
    """The usual initial values leave attention flat, gains at one and biases at zero."""
    torch.manual_seed(1)
    for name, values in model.named_parameters():
        if "norm" in name:
            values.uniform_(0.5, 1.7)
            values *= recipe.loudness if "post_" in name else 1
            values += neutral_gain(recipe, name) - 1
        elif name.endswith("A_log"):
            values.uniform_(-5, -1)  # some heads remember a whole text
        elif name.endswith("bias"):
            values.normal_(0, 2.0 if name.endswith("dt_bias") else 0.5)
        else:
            gain = 2.0 if "embed" in name or "lm_head" in name else 1.1
            values.normal_(0, gain / values[0].numel() ** 0.5)
            values *= recipe.loudness if "embed_tokens" in name else 1


def add_drafting_layer(path: Path) -> None:
    """Qwen3.5's files have a layer that drafts tokens, which transformers neither reads nor writes."""
    weights = load_file(path)
    prefix = "model.language_model.layers.1."
    extra = {name.replace(prefix, "mtp.layers.0."): values for name, values in weights.items() if prefix in name}
    gain = weights[prefix + "input_layernorm.weight"]
    extra |= {f"mtp.{name}.weight": gain for name in ["norm", "pre_fc_norm_embedding", "pre_fc_norm_hidden"]}
    extra["mtp.fc.weight"] = gain.repeat(len(gain), 2)
    save_file(weights | {name: values.clone() for name, values in extra.items()}, path, {"format": "pt"})


def log_probs(model: Any, ids: list[int]) -> torch.Tensor:
    """Of each token but the first, given those before it."""
    tokens = torch.tensor(ids)
    rows: torch.Tensor = model(tokens[None]).logits[0, :-1].log_softmax(-1)
    return rows.gather(1, tokens[1:, None])[:, 0]


def references(model: Any, tokenizer: Any, texts: list[str]) -> list[dict[str, Any]]:
    result = []
    for text in texts:
        ids = tokenizer(text)["input_ids"]
        values = [round(value, 5) for value in log_probs(model, ids).tolist()]
        result.append({"text": text, "ids": ids, "log_probs": values})
    return result


def check_sensitivity(recipe: Recipe, model: Any, ids: list[int]) -> None:
    """Fails unless each likely mistake of an engine moves the log-probs."""
    weights, right = model.state_dict(), log_probs(model, ids)
    mistakes = [(str(change), change, weights) for change in recipe.mistakes]
    names = [name for name in weights if not any(word in name for word in ["vision", "visual", "projector"])]
    for part in sorted({".".join(name.split(".")[-2:]) for name in names}):
        if "norm" in part or "bias" in part or "A_log" in part:
            lost = {
                name: torch.full_like(weights[name], neutral_gain(recipe, name) if "norm" in part else 0)
                for name in names
                if name.endswith("." + part)
            }
            mistakes.append((f"no {part}", {}, weights | lost))
    for label, change, state in mistakes:
        wrong = build(recipe, change)
        wrong.load_state_dict(state)
        effect = (log_probs(wrong, ids) - right).abs().mean().item()
        print(f"  {effect:.2f} nats: {label}")
        assert effect > MINIMUM_EFFECT


def load(name: str | Path, recipe: Recipe | None = None) -> Any:
    return factory(recipe).from_pretrained(name, dtype=torch.float32, attn_implementation="eager")


def make_tiny(name: str, recipe: Recipe, tokenizer: Any) -> None:
    print(name)
    folder = HERE / name
    shutil.rmtree(folder, ignore_errors=True)
    model = build(recipe, {})
    randomise(recipe, model)
    model.to(recipe.dtype).save_pretrained(folder, max_shard_size=recipe.shard_size)
    if "mtp_num_hidden_layers" in recipe.config:
        add_drafting_layer(folder / "model.safetensors")
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"bos_token": CONTROLS[0], "eos_token": CONTROLS[2], "chat_template": TEMPLATE}
    settings["tokenizer_class"] = "PreTrainedTokenizerFast"  # or a family's own class adds tokens
    write_json(folder / "tokenizer_config.json", settings)

    model = load(folder, recipe)  # the references are of the rounded weights
    saved = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    texts = references(model, saved, SHORT_TEXTS + STORY.split("\n\n")[:2])
    check_sensitivity(recipe, model, texts[-1]["ids"])
    write_json(HERE / f"{name}.json", {"texts": texts})


def make_real() -> None:
    model = load(REAL)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(REAL)
    question = "What is the capital of France?"
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": question}], add_generation_prompt=True, return_dict=True
    )["input_ids"]
    output = model.generate(
        torch.tensor([prompt]),
        do_sample=False,
        max_new_tokens=64,
        output_logits=True,
        return_dict_in_generate=True,
    )
    reply = output.sequences[0, len(prompt) :].tolist()
    best = torch.cat(output.logits).topk(2).values
    chat = {
        "question": question,
        "prompt_ids": prompt,
        "reply": tokenizer.decode(reply, skip_special_tokens=True),
        "reply_ids": reply,
        "margins": [round(margin, 3) for margin in (best[:, 0] - best[:, 1]).tolist()],
    }
    texts = references(model, tokenizer, [*SHORT_TEXTS, STORY])
    write_json(HERE / "real.json", {"texts": texts, "chat": chat})


def make_large() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(LARGE)
    texts = references(load(LARGE), tokenizer, [SHORT_TEXTS[-1], STORY])
    write_json(HERE / "SmolLM3-3B.json", {"texts": texts})


def main(parts: list[str]) -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for name, recipe in RECIPES.items():
        if "tiny" in parts or name in parts:
            make_tiny(name, recipe, train_tokenizer())
    if "large" in parts:
        make_large()
    if "real" in parts:
        make_real()


if __name__ == "__main__":
    main(sys.argv[1:] or ["tiny", "real"])
