"""Trains a small tokenizer of each style, and records the reference libraries' ids.

Each style gets a folder as a model would have it, with reference.json: ids from
tokenizers for texts, and from transformers for conversations. smollm2.json has
the same for the real SmolLM2. Run it with tokenizers, transformers and jinja2.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import AddedToken, Regex, Tokenizer, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre
from transformers import PreTrainedTokenizerFast

HERE = Path(__file__).parent

TEXTS = [
    "",
    " ",
    "Open the door",
    " turn left, then turn right. Action: stop",
    "We'll see; they've said it's less than I'D THOUGHT, don't you think?",
    "café cafe\u0301 naïve Ångström ﬁn ½ \u1112\u1161\u11ab 한국어",
    "🤖 says 👩\u200d👩\u200d👧 hello 🇫🇷 ☃☃☃",
    "机器人，请开门。ドアを開けて Привет, мир! مرحبا",
    "def turn(left):\n\tif left >= 10:\n        return {'a': [1, 2]}  # ok\r\n\r\n",
    "a    b  c   \n \n\n   d\u00a0\u2003e\u0085f     ",
    "1 22 333 4444 1234567 3.14159 ٣٤٥ x²",
    "\x00\x04\x1f\x7f \ufffd \ufdd0\ufdd1 ▁already▁spelt",
    "robot robots a_robot (robot) the  LEFT  turn  RIGHT  turn",
    "x<s>one</s> two <s> three<|im_start|>user\nhi<|im_end|> <think> </think><|eot|>",
]

CHATS = [
    [("user", "Open the door")],
    [("system", "Be brief."), ("user", " Is 1 < 2, café? [yes]\n")],
    [("user", "a    b"), ("assistant", "end"), ("user", "> quoted\ufdd0 <")],
    [("user", ""), ("assistant", "\n🤖  "), ("user", "s")],
]

WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}%s"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

HEADERS = """{{- bos_token }}
{%- for turn in messages %}
    {{- '<|head|>' + turn.role + '<|body|>\\n\\n' + turn.content | trim + '<|eot|>' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|head|>assistant<|body|>\\n\\n' }}{% endif %}
"""

THINKING = """{% for turn in messages %}
    {% set said = turn.content %}
    {% if turn.role == 'assistant' and '</think>' in said %}
        {% set said = said.split('</think>')[-1].lstrip('\\n') %}
    {% endif %}
<|im_start|>{{ turn.role }}
{{ said }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
    {% if enable_thinking is false %}
<think>

</think>

    {% endif %}
{% endif %}
"""

TITLED = (
    "{{ bos_token }}{% for turn in messages %}{{ turn.role.title() }} says: "
    "{{ turn.content }}<|eot|>{% endfor %}{{ 'Assistant says:' if add_generation_prompt }}"
)

WRAPPED = (
    "{% for turn in messages %}{{ bos_token ~ turn.role }}\n"
    "{{ turn.content.strip() }} {{ eos_token }}\n{% endfor %}"
    "{% if add_generation_prompt %}{{ bos_token }}assistant\n{% endif %}"
)


@dataclass
class Style:
    normalizer: Any = None
    pre_tokenizer: Any = None
    byte_level: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    added: list[AddedToken] = field(default_factory=list)
    bos: bool = True
    template: str = WRAPPED
    merges_as_strings: bool = False


def control(*texts: str, normalized: bool = False) -> list[AddedToken]:
    return [AddedToken(text, special=True, normalized=normalized) for text in texts]


def split_then_bytes(digits: str) -> Any:
    split = pre.Split(Regex(WORDS % digits), "isolated")
    return pre.Sequence([split, pre.ByteLevel(add_prefix_space=False, use_regex=False)])


def styles() -> dict[str, Style]:
    unknown = {"unk_token": "<unk>", "fuse_unk": True}
    fallback = unknown | {"byte_fallback": True}
    return {
        "gpt2": Style(
            pre_tokenizer=pre.ByteLevel(add_prefix_space=True),
            byte_level=True,
            added=[
                AddedToken("robot", single_word=True),
                AddedToken("LEFT", lstrip=True, normalized=False),
                AddedToken("RIGHT", rstrip=True),
            ],
            merges_as_strings=True,
        ),
        "llama3": Style(
            pre_tokenizer=split_then_bytes("{1,3}"),
            byte_level=True,
            options={"ignore_merges": True},
            added=control("<|head|>", "<|body|>", "<|eot|>"),
            template=HEADERS,
        ),
        "qwen": Style(
            normalizer=norm.NFC(),
            pre_tokenizer=split_then_bytes(""),
            byte_level=True,
            added=control("<|im_start|>", "<|im_end|>")
            + [
                AddedToken(t, normalized=False) for t in ("<think>", "</think>", "    ")
            ],
            bos=False,
            template=THINKING,
        ),
        "prepend": Style(
            normalizer=norm.Sequence([norm.Prepend("▁"), norm.Replace(" ", "▁")]),
            options=fallback,
            added=control("<|eot|>") + control("<|im_end|>", normalized=True),
            template=TITLED,
            merges_as_strings=True,
        ),
        "gemma": Style(
            normalizer=norm.Replace(" ", "▁"),
            pre_tokenizer=pre.Split(" ", "merged_with_previous"),
            options=fallback,
            added=control("<|eot|>") + [AddedToken(t, normalized=False) for t in ("\n", "\n\n", "▁▁")],
            template=TITLED,
        ),
        "metaspace-first": Style(
            pre_tokenizer=pre.Metaspace(prepend_scheme="first", split=False),
            options=fallback,
        ),
        "metaspace-always": Style(
            normalizer=norm.NFKC(),
            pre_tokenizer=pre.Metaspace(prepend_scheme="always"),
            options=fallback,
            added=control("<|eot|>", normalized=True) + [AddedToken("café")],
            template=TITLED,
        ),
        "metaspace-never": Style(
            pre_tokenizer=pre.Metaspace(prepend_scheme="never", split=False),
            options=unknown,
        ),
    }


def train(style: Style) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE(**style.options))
    tokenizer.normalizer = style.normalizer
    tokenizer.pre_tokenizer = style.pre_tokenizer
    alphabet = pre.ByteLevel.alphabet() if style.byte_level else list("USA:")
    trainer = trainers.BpeTrainer(
        vocab_size=len(alphabet) + 200,
        special_tokens=["<unk>", "<s>", "</s>"],
        initial_alphabet=alphabet,
        max_token_length=6,
        show_progress=False,
    )
    # Emoji and Chinese are left out, so that they need bytes or <unk>.
    tokenizer.train_from_iterator(TEXTS[:6] + TEXTS[8:11], trainer)

    file = json.loads(tokenizer.to_str())
    extra = (
        [f"<0x{b:02X}>" for b in range(256)] if "byte_fallback" in style.options else []
    )
    if "ignore_merges" in style.options:
        extra = ["Ġrobots"]  # which no merge makes
    for token in extra:
        file["model"]["vocab"][token] = len(file["model"]["vocab"])
    tokenizer = Tokenizer.from_str(json.dumps(file))
    tokenizer.add_tokens(style.added)
    if style.bos:
        bos = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
        tokenizer.post_processor = processors.Sequence([processors.ByteLevel(), bos])
    return tokenizer


def reference(folder: Path) -> dict[str, Any]:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    chat = PreTrainedTokenizerFast.from_pretrained(folder)
    texts = [{"text": text, "ids": tokenizer.encode(text).ids} for text in TEXTS]
    chats = []
    for turns in CHATS:
        messages = [{"role": role, "content": content} for role, content in turns]
        ids = chat.apply_chat_template(
            messages,
            add_generation_prompt=True,
            enable_thinking=False,
            return_dict=False,
        )
        chats.append({"messages": messages, "ids": ids})
    return {"texts": texts, "chats": chats}


def write(path: Path, value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    path.write_text(text + "\n", encoding="utf-8")


def main() -> None:
    for name, style in styles().items():
        folder = HERE / name
        folder.mkdir(exist_ok=True)
        file = json.loads(train(style).to_str())
        if style.merges_as_strings:
            file["model"]["merges"] = [
                " ".join(pair) for pair in file["model"]["merges"]
            ]
        write(folder / "tokenizer.json", file)
        config = {"eos_token": "</s>", "chat_template": style.template}
        write(
            folder / "tokenizer_config.json",
            config | {"bos_token": "<s>" if style.bos else None},
        )
        write(folder / "reference.json", reference(folder))

    for name in ("tokenizer.json", "tokenizer_config.json"):
        path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)
    write(HERE / "smollm2.json", reference(Path(path).parent))


if __name__ == "__main__":
    main()
