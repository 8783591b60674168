"""Makes the small random models, and what transformers computes from them.

Usage: python generate.py [tiny | real]. Needs torch, transformers and tokenizers.
"""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, pre_tokenizers, trainers
from tokenizers.models import BPE

HERE = Path(__file__).parent
REAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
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


def rope(theta: float, kind: str = "default", **scaling: float) -> dict[str, Any]:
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
    config = transformers.AutoConfig.for_model(recipe.family, **(common | recipe.config | change))
    factory: Any = transformers.AutoModelForCausalLM
    return factory.from_config(config, attn_implementation="eager").eval()


def randomise(model: Any) -> None:
    """The usual initial values leave attention flat, gains at one and biases at zero."""
    torch.manual_seed(1)
    for name, values in model.named_parameters():
        if "norm" in name:
            values.uniform_(0.5, 1.7)
        elif name.endswith("bias"):
            values.normal_(0, 0.5)
        else:
            gain = 2.0 if "embed" in name or "lm_head" in name else 1.1
            values.normal_(0, gain / values.shape[1] ** 0.5)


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
    for part in sorted({".".join(name.split(".")[-2:]) for name in weights}):
        if "norm" in part or "bias" in part:
            fill = torch.ones_like if "norm" in part else torch.zeros_like
            lost = {name: fill(values) for name, values in weights.items() if name.endswith("." + part)}
            mistakes.append((f"no {part}", {}, weights | lost))
    for label, change, state in mistakes:
        wrong = build(recipe, change)
        wrong.load_state_dict(state)
        effect = (log_probs(wrong, ids) - right).abs().mean().item()
        print(f"  {effect:.2f} nats: {label}")
        assert effect > MINIMUM_EFFECT


def load(name: str | Path) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, attn_implementation="eager"
    )


def make_tiny(name: str, recipe: Recipe, tokenizer: Any) -> None:
    print(name)
    folder = HERE / name
    shutil.rmtree(folder, ignore_errors=True)
    model = build(recipe, {})
    randomise(model)
    model.to(recipe.dtype).save_pretrained(folder, max_shard_size=recipe.shard_size)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"bos_token": CONTROLS[0], "eos_token": CONTROLS[2], "chat_template": TEMPLATE}
    write_json(folder / "tokenizer_config.json", settings)

    model = load(folder)  # the references are of the rounded weights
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


def main(parts: list[str]) -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    if "tiny" in parts:
        tokenizer = train_tokenizer()
        for name, recipe in RECIPES.items():
            make_tiny(name, recipe, tokenizer)
    if "real" in parts:
        make_real()


if __name__ == "__main__":
    main(sys.argv[1:] or ["tiny", "real"])
