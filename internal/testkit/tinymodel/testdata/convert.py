"""Makes the folder gguf from the small models, with llama.cpp's own converter and quantiser.

Usage: python convert.py PATH/convert_hf_to_gguf.py [NAME]... Needs what that script does, and
for llama, llama-quantize on the PATH.
"""

import importlib
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
OUT = HERE / "gguf"
OPTIONS = {
    "llama": ["--outtype", "bf16"],
    "llama-bias": ["--outtype", "f16"],
    "mistral": ["--outtype", "f32", "--split-max-tensors", "11"],
    "qwen2": ["--outtype", "f16"],
    "qwen3": ["--outtype", "bf16"],
    "smollm3": ["--outtype", "bf16"],
    "gemma3": ["--outtype", "bf16"],
    "lfm2": ["--outtype", "bf16"],
    "qwen3.5": ["--outtype", "bf16"],
}


def main(converter: Path, names: list[str]) -> None:
    sys.path.insert(0, str(converter.parent))
    # The converter knows a pre-tokenizer by the hash of a famous vocabulary's ids.
    base: Any = importlib.import_module("conversion.base")
    base.TextModel.get_vocab_base_pre = lambda *_: "gpt-2"

    for name in names:
        sys.argv = [str(converter), str(HERE / name), "--outfile", str(OUT / f"{name}.gguf"), *OPTIONS[name]]
        runpy.run_path(str(converter), run_name="__main__")
    for kind in ["q4_0", "q8_0"] if "llama" in names else []:
        subprocess.run(["llama-quantize", OUT / "llama.gguf", OUT / f"llama-{kind}.gguf", kind], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or list(OPTIONS))
