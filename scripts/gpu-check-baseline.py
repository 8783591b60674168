"""Times transformers in bf16 on a named shape with random weights, and prints JSON.

Usage: baseline.py SHAPE DEVICE
"""

import json
import statistics
import sys
import time

import torch
import transformers

# As in internal/checkpoint/shape: family, layers, width, hidden, heads, key heads, vocabulary.
SHAPES = {
    "tiny": ("llama", 2, 128, 256, 2, 1, 1024),
    "smollm2-135m": ("llama", 30, 576, 1536, 9, 3, 49152),
    "qwen2.5-0.5b": ("qwen2", 24, 896, 4864, 14, 2, 151936),
    "qwen2.5-1.5b": ("qwen2", 28, 1536, 8960, 12, 2, 151936),
    "mistral-7b": ("mistral", 32, 4096, 14336, 32, 8, 32000),
}


def seconds(model: torch.nn.Module, cached: int, new: int) -> float:
    """Returns the median time from new tokens, after cached ones, to the best next token."""
    times = []
    for _ in range(12):
        tokens = torch.randint(1000, (1, cached + new))
        cache = model(tokens[:, :cached], logits_to_keep=1).past_key_values if cached else None
        if tokens.is_cuda:
            torch.cuda.synchronize()
        start = time.perf_counter()
        model(tokens[:, cached:], past_key_values=cache, logits_to_keep=1).logits.argmax().item()
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:])


def main() -> None:
    if len(sys.argv) != 3 or sys.argv[1] not in SHAPES:
        sys.exit(f"usage: baseline.py SHAPE DEVICE, where SHAPE is one of {', '.join(SHAPES)}")
    family, layers, width, hidden, heads, key_heads, vocabulary = SHAPES[sys.argv[1]]
    config = transformers.AutoConfig.for_model(
        family,
        num_hidden_layers=layers,
        hidden_size=width,
        intermediate_size=hidden,
        num_attention_heads=heads,
        num_key_value_heads=key_heads,
        vocab_size=vocabulary,
        sliding_window=None,
    )
    with torch.device(sys.argv[2]), torch.inference_mode():
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
        figures = {
            "decode": f"{1 / seconds(model, 16, 1):,.0f} tokens/s",
            "prefill of 512": f"{512 / seconds(model, 0, 512):,.0f} tokens/s",
            "yes or no": f"p50 {1000 * seconds(model, 256, 24):.2f} ms",
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
