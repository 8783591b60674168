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
    head_size: int = 64
    mixers: str = "A"  # repeated over the layers: Attention, Convolution or Delta rule


SHAPES = {
    "smollm2-135m": Shape("llama", 30, 576, 1536, 9, 3, 49152),
    "qwen2.5-0.5b": Shape("qwen2", 24, 896, 4864, 14, 2, 151936),
    "qwen2.5-1.5b": Shape("qwen2", 28, 1536, 8960, 12, 2, 151936, 128),
    "smollm3-3b": Shape("smollm3", 36, 2048, 11008, 16, 4, 128256, 128),
    "gemma3-270m": Shape("gemma3", 18, 640, 2048, 4, 1, 262144, 256),
    "gemma3-1b": Shape("gemma3", 26, 1152, 6912, 4, 1, 262144, 256),
    "lfm2-350m": Shape("lfm2", 16, 1024, 4608, 16, 8, 65536, 64, "CCACCACCACACACAC"),
    "qwen3.5-0.8b": Shape("qwen35", 24, 1024, 3584, 8, 2, 248320, 256, "DDDA"),
}

SCALE = 4e-3  # gives weights near 0.02
CONVOLUTION_TAPS = 3
DELTA_TAPS, DELTA_HEADS, DELTA_SIZE = 4, 16, 128
NORMS = {  # of a layer, where they are not Llama's
    "gemma3": ["attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm"],
    "qwen35": ["attn_norm", "post_attention_norm"],
}


class File:
    """The GGUF file of a shape."""

    def __init__(self, path: Path, shape: Shape) -> None:
        self.shape = shape
        self.mixers = (shape.mixers * shape.layers)[: shape.layers]
        self.random = np.random.default_rng(1)
        self.writer = gguf.GGUFWriter(path, shape.family)

    def write(self) -> int:
        """Returns the bytes of the weights."""
        shape, writer = self.shape, self.writer
        self.keys()
        self.matrix("token_embd", shape.vocabulary, shape.width)
        self.floats("token_embd_norm.weight" if shape.family == "lfm2" else "output_norm.weight", 1, shape.width)
        for index, mixer in enumerate(self.mixers):
            layer = f"blk.{index}"
            for norm in NORMS.get(shape.family, ["attn_norm", "ffn_norm"]):
                self.floats(f"{layer}.{norm}.weight", 1, shape.width)
            {"A": self.attention, "C": self.convolution, "D": self.delta}[mixer](layer)
            self.matrix(f"{layer}.ffn_gate", shape.hidden, shape.width)
            self.matrix(f"{layer}.ffn_up", shape.hidden, shape.width)
            self.matrix(f"{layer}.ffn_down", shape.width, shape.hidden)

        total = sum(tensor.nbytes for tensor in writer.tensors[0].values())
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return total

    def keys(self) -> None:
        shape, writer = self.shape, self.writer
        writer.add_context_length(8192)
        writer.add_block_count(shape.layers)
        writer.add_embedding_length(shape.width)
        writer.add_feed_forward_length(shape.hidden)
        writer.add_head_count(shape.heads)
        writer.add_key_length(shape.head_size)
        writer.add_value_length(shape.head_size)
        writer.add_layer_norm_rms_eps(1e-5)
        writer.add_rope_freq_base(1e5)
        writer.add_vocab_size(shape.vocabulary)
        writer.add_tokenizer_model("none")
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
        if shape.family == "lfm2":
            writer.add_head_count_kv([shape.kv_heads if mixer == "A" else 0 for mixer in self.mixers])
            writer.add_shortconv_l_cache(CONVOLUTION_TAPS)
        else:
            writer.add_head_count_kv(shape.kv_heads)
        if shape.family == "gemma3":
            writer.add_sliding_window(512)
        if shape.family == "qwen35":
            writer.add_rope_dimension_count(shape.head_size // 4)
            writer.add_rope_dimension_sections([11, 11, 10, 0])
            writer.add_full_attention_interval(len(shape.mixers))
            writer.add_ssm_conv_kernel(DELTA_TAPS)
            writer.add_ssm_state_size(DELTA_SIZE)
            writer.add_ssm_group_count(DELTA_HEADS)
            writer.add_ssm_time_step_rank(DELTA_HEADS)
            writer.add_ssm_inner_size(DELTA_HEADS * DELTA_SIZE)

    def attention(self, layer: str) -> None:
        shape = self.shape
        queries, keys = shape.heads * shape.head_size, shape.kv_heads * shape.head_size
        gates = queries if shape.family == "qwen35" else 0
        for part, rows in ("q", queries + gates), ("k", keys), ("v", keys):
            self.matrix(f"{layer}.attn_{part}", rows, shape.width)
            if shape.family == "qwen2":
                self.floats(f"{layer}.attn_{part}.bias", 0, rows)
        self.matrix(f"{layer}.attn_output", shape.width, queries)
        if shape.family in ("gemma3", "lfm2", "qwen35"):
            self.floats(f"{layer}.attn_q_norm.weight", 1, shape.head_size)
            self.floats(f"{layer}.attn_k_norm.weight", 1, shape.head_size)

    def convolution(self, layer: str) -> None:
        width = self.shape.width
        self.matrix(f"{layer}.shortconv.in_proj", 3 * width, width)
        self.floats(f"{layer}.shortconv.conv.weight", 0, width, CONVOLUTION_TAPS)
        self.matrix(f"{layer}.shortconv.out_proj", width, width)

    def delta(self, layer: str) -> None:
        width, values = self.shape.width, DELTA_HEADS * DELTA_SIZE
        self.matrix(f"{layer}.attn_qkv", 3 * values, width)
        self.matrix(f"{layer}.attn_gate", values, width)
        self.matrix(f"{layer}.ssm_beta", DELTA_HEADS, width)
        self.matrix(f"{layer}.ssm_alpha", DELTA_HEADS, width)
        self.floats(f"{layer}.ssm_conv1d.weight", 0, 3 * values, DELTA_TAPS)
        self.floats(f"{layer}.ssm_dt.bias", 0, DELTA_HEADS)
        self.floats(f"{layer}.ssm_a", -1, DELTA_HEADS)
        self.floats(f"{layer}.ssm_norm.weight", 1, DELTA_SIZE)
        self.matrix(f"{layer}.ssm_out", width, values)

    def matrix(self, name: str, rows: int, columns: int) -> None:
        values, size = gguf.GGML_QUANT_SIZES[Type.Q4_0]
        count = rows * columns // values
        blocks = self.random.integers(0, 256, (count, size), np.uint8)
        # Either sign, or the weights' mean would swamp their variety.
        scales = self.random.choice(np.array([SCALE, -SCALE], "<f2"), (count, 1))
        blocks[:, :2] = scales.view(np.uint8)
        self.writer.add_tensor(f"{name}.weight", blocks.reshape(rows, -1), raw_dtype=Type.Q4_0)

    def floats(self, name: str, mean: float, *shape: int) -> None:
        self.writer.add_tensor(name, self.random.normal(mean, 0.02, shape).astype(np.float32))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write NAME.gguf")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="default: all")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.shape or SHAPES:
        path = arguments.folder / f"{name}.gguf"
        print(f"{path}: {File(path, SHAPES[name]).write():,} bytes of weights")


if __name__ == "__main__":
    main()
