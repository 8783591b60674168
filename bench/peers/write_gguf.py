"""Writes Sapwood's shapes as Q4_0 GGUF files with random weights, for the peers.

Every matrix is Q4_0, as with llama-quantize --pure, so that the peers read as many
bytes as Sapwood does. Like the shapes, the files have no tokenizer.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type


@dataclass(frozen=True)
class Shape:
    """An architecture, as internal/checkpoint/shape has it."""

    family: str
    layers: int
    width: int
    hidden: int
    heads: int
    kv_heads: int
    vocabulary: int


SHAPES = {
    "smollm2-135m": Shape("llama", 30, 576, 1536, 9, 3, 49152),
    "qwen2.5-0.5b": Shape("qwen2", 24, 896, 4864, 14, 2, 151936),
    "qwen2.5-1.5b": Shape("qwen2", 28, 1536, 8960, 12, 2, 151936),
}

SCALE = 4e-3  # gives weights near 0.02


def write(path: Path, shape: Shape) -> int:
    """Writes one file, and returns the bytes of its weights."""
    random = np.random.default_rng(1)
    writer = gguf.GGUFWriter(path, shape.family)
    writer.add_context_length(8192)
    writer.add_block_count(shape.layers)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.hidden)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_rope_freq_base(1e5)
    writer.add_vocab_size(shape.vocabulary)
    writer.add_tokenizer_model("none")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)

    def matrix(name: str, rows: int, columns: int) -> None:
        values, size = gguf.GGML_QUANT_SIZES[Type.Q4_0]
        count = rows * columns // values
        blocks = random.integers(0, 256, (count, size), np.uint8)
        # Either sign, or the weights' mean would swamp their variety.
        scales = random.choice(np.array([SCALE, -SCALE], "<f2"), (count, 1))
        blocks[:, :2] = scales.view(np.uint8)
        writer.add_tensor(f"{name}.weight", blocks.reshape(rows, -1), raw_dtype=Type.Q4_0)

    def vector(name: str, length: int, mean: float) -> None:
        writer.add_tensor(name, random.normal(mean, 0.02, length).astype(np.float32))

    matrix("token_embd", shape.vocabulary, shape.width)
    vector("output_norm.weight", shape.width, 1)
    keys = shape.width // shape.heads * shape.kv_heads
    for layer in (f"blk.{i}" for i in range(shape.layers)):
        vector(f"{layer}.attn_norm.weight", shape.width, 1)
        for part, rows in ("q", shape.width), ("k", keys), ("v", keys):
            matrix(f"{layer}.attn_{part}", rows, shape.width)
            if shape.family == "qwen2":
                vector(f"{layer}.attn_{part}.bias", rows, 0)
        matrix(f"{layer}.attn_output", shape.width, shape.width)
        vector(f"{layer}.ffn_norm.weight", shape.width, 1)
        matrix(f"{layer}.ffn_gate", shape.hidden, shape.width)
        matrix(f"{layer}.ffn_up", shape.hidden, shape.width)
        matrix(f"{layer}.ffn_down", shape.width, shape.hidden)

    total = sum(tensor.nbytes for tensor in writer.tensors[0].values())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write NAME.gguf")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="default: all")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.shape or SHAPES:
        path = arguments.folder / f"{name}.gguf"
        print(f"{path}: {write(path, SHAPES[name]):,} bytes of weights")


if __name__ == "__main__":
    main()
