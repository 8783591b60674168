"""Makes the small random encoders, and what sentence-transformers computes from those and two real ones.

Usage: python encoders.py. Needs sentence-transformers.
"""

import json
import shutil
import string
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

HERE = Path(__file__).parent
REAL = ["sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/all-mpnet-base-v2"]
STORY = (HERE / "story.txt").read_text(encoding="utf-8")
TEXTS = [
    "",
    "stop",
    "Take these samples to the lab, please.",
    "don't stop, keep going!!",
    "How do I top up my card with €20.50?",
    "Un café à 7 h 30, s'il vous plaît 🤖",
    "请把门打开 ドアを開けて 문 열어",
    "type [SEP] or </s>, then [CLS] <s> [MASK] <mask> [PAD]",
    STORY[:220],
]
LONG = STORY[:1000]  # for the real ones, which have longer tokens
# These have tokens only.
AWKWARD = [
    " \t\r\n ",
    "İstanbul STRASSE Straße ΟΔΟΣ ǅ ﬁn Å e\u0301 Ångström",
    "a\x00b\x07c\x7fd\x85e\u200bf\u200dg\ufeffh\ufffdi\u00adj\ue000k\x0bl\x0cm\x1cn",
    "no\u00a0break\u2003em\u3000wide\u2028line",
    "👩‍👩‍👧 👍🏽 🇫🇷 ❤️ a🤖b 🫠",
    "abc中文def \U00020000 \U0002b820x 豈 ＡＢＣ ｶﾞ",
    "«quote» “two” — dash… ¿qué? $5+3=8 a_b^c`d|e~f © ±",
    "مَرْحَبًا שָׁלוֹם नमस्ते สวัสดี Привёт",
    "##ing un##able unaffable supercalifragilistic",
    "a" * 100 + " " + "a" * 101,
]
CONTEXT = 250


def make_tokenizer(family: str) -> Any:
    letters = string.ascii_letters + string.digits + "éà"
    words = ["the", "stop", "door", "##ing", "##ed", "请", *string.punctuation, *letters]
    words += ["##" + letter for letter in letters]
    if family == "bert":
        controls = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
        return transformers.BertTokenizer(vocab=numbered(controls + words), do_lower_case=False)
    controls = ["<s>", "<pad>", "</s>", "[UNK]", "<mask>"]
    return transformers.MPNetTokenizer(vocab=numbered(controls + words))


def numbered(tokens: list[str]) -> dict[str, int]:
    return {token: i for i, token in enumerate(tokens)}


def randomise(model: Any) -> None:
    """The usual initial values leave attention flat, gains at one and biases at zero."""
    torch.manual_seed(1)
    for name, values in model.named_parameters():
        if "LayerNorm.weight" in name:
            values.uniform_(0.5, 1.7)
        elif "relative_attention_bias" in name:
            values.normal_(0, 2)
        elif name.endswith("bias"):
            values.normal_(0, 0.2)
        else:
            values.normal_(0, 1.1 / values.shape[1] ** 0.5)


def make_tiny(family: str, width: int, heads: int, pooling: str) -> None:
    tokenizer = make_tokenizer(family)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=50,
        num_attention_heads=heads,
        num_hidden_layers=2,
        max_position_embeddings=260,
    )
    factory: Any = transformers.AutoModel
    model = factory.from_config(config)
    randomise(model)
    folder = HERE / family
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as plain:
        model.half().save_pretrained(plain)
        tokenizer.save_pretrained(plain)
        modules = [Transformer(plain, max_seq_length=CONTEXT), Pooling(width, pooling)]
        SentenceTransformer(modules=modules).save(str(folder), create_model_card=False)
    write_references(str(folder), TEXTS)


def write_references(name: str, texts: list[str]) -> None:
    model: Any = SentenceTransformer(name, device="cpu").float().eval()
    references = []
    for text in texts + AWKWARD:
        features = model.tokenizer([text], split_special_tokens=True, return_tensors="pt")  # text stays text
        reference = {"text": text, "ids": features["input_ids"][0].tolist()}
        if text in texts:
            vector = model(dict(features))["sentence_embedding"][0]
            reference["vector"] = [round(value, 4) for value in (vector / vector.norm()).tolist()]
        references.append(reference)
    encoded = json.dumps({"texts": references}, separators=(",", ":"))
    (HERE / f"{Path(name).name}.json").write_text(encoded + "\n", encoding="utf-8")


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    make_tiny("bert", width=36, heads=3, pooling="cls")
    make_tiny("mpnet", width=32, heads=2, pooling="mean")
    for real in REAL:
        write_references(real, [*TEXTS, LONG])
