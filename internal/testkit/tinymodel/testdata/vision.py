"""Makes the small random vision model, and what transformers computes from it and from a real one.

Usage: python vision.py [tiny | real]. Needs torch, transformers and Pillow.

photographs/ holds scikit-image's, scaled down: the astronaut (NASA, public domain), the cat (Stefan van der
Walt, CC0) and the coffee (Rachel Michetti, CC0).
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from generate import HERE, RECIPES, randomise, write_json
from PIL import Image

REAL = "HuggingFaceTB/SmolVLM-256M-Instruct"
TEMPLATE = (
    "<|im_start|>{% for message in messages %}{{ message.role }}:{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else ' ' + part.text }}{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)
TILE = 26  # six patches and two pixels over, as in the larger SmolVLM

Turn = tuple[str, list[str]]  # a role, and parts that are texts or the names of PNG files


def picture(name: str) -> Image.Image:
    """A name such as "cat.png#40x2" is that much of the photograph's top left corner."""
    file, _, size = name.partition("#")
    whole = Image.open(HERE / "photographs" / file)
    if not size:
        return whole
    width, height = map(int, size.split("x"))
    return whole.crop((0, 0, width, height))


def reference(model: Any, processor: Any, turns: list[Turn], reply: str, detail: int = 1) -> dict[str, Any]:
    def part(text: str) -> dict[str, str]:
        return {"type": "image"} if ".png" in text else {"type": "text", "text": text}

    messages = [{"role": role, "content": [part(text) for text in parts]} for role, parts in turns]
    images = [picture(text) for _, parts in turns for text in parts if ".png" in text]
    settings: dict[str, Any] = {"do_resize": False, "do_image_splitting": False}
    if detail > 1:
        settings = {"size": {"longest_edge": detail * model.config.vision_config.image_size}}
    text = processor.apply_chat_template(messages, add_generation_prompt=True)
    inputs = processor(text=text + reply, images=[images], return_tensors="pt", **settings)
    ids = inputs["input_ids"][0]
    count = len(processor.tokenizer(reply)["input_ids"])
    rows = model(**inputs).logits[0, -count - 1 : -1].log_softmax(-1)
    log_probs = [round(value, 5) for value in rows.gather(1, ids[-count:, None])[:, 0].tolist()]
    return {"turns": turns, "detail": detail, "reply": reply, "ids": ids.tolist(), "log_probs": log_probs}


def load(name: str | Path) -> tuple[Any, Any]:
    factory: Any = transformers.AutoModelForImageTextToText
    processors: Any = transformers.AutoProcessor
    return factory.from_pretrained(name, dtype=torch.float32), processors.from_pretrained(name, backend="pil")


def save_tiny(folder: Path) -> None:
    tokenizer: Any = transformers.PreTrainedTokenizerFast.from_pretrained(HERE / "llama")
    # As in the larger SmolVLM, some of the tiles' labels are ordinary text.
    markers = ["<fake_token_around_image>", "<image>", "<end_of_utterance>", "<global-img>", "<row_1_col_1>"]
    tokenizer.add_tokens(markers, special_tokens=True)
    tokenizer.add_tokens([f" z{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"])  # for the benchmark's prompts
    text = {"hidden_size": 48, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    tower = {"hidden_size": 40, "intermediate_size": 52, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        "idefics3",
        text_config=text | {"num_hidden_layers": 2, "vocab_size": len(tokenizer), "pad_token_id": 0},
        vision_config=tower | {"num_hidden_layers": 2, "image_size": TILE, "patch_size": 4},
        scale_factor=2,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
    )
    factory: Any = transformers.AutoModelForImageTextToText
    model = factory.from_config(config)
    randomise(RECIPES["llama"], model)
    model.model.vision_model.embeddings.patch_embedding.weight.normal_(0, 0.4)
    model.to(torch.bfloat16).save_pretrained(folder)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    write_json(folder / "tokenizer_config.json", {"bos_token": "<|endoftext|>", "eos_token": "<|im_end|>"})
    write_json(folder / "chat_template.json", {"chat_template": TEMPLATE})
    write_json(folder / "processor_config.json", {"image_seq_len": 9, "processor_class": "Idefics3Processor"})
    pixels = {"image_processor_type": "Idefics3ImageProcessor", "max_image_size": {"longest_edge": TILE}}
    write_json(folder / "preprocessor_config.json", pixels)


def make_tiny() -> None:
    folder = HERE / "idefics3"
    shutil.rmtree(folder, ignore_errors=True)
    save_tiny(folder)
    model, processor = load(folder)
    reply = " The robot counted three doors."
    chat: list[Turn] = [
        ("user", ["cat.png", "coffee.png", "Which is warm?"]),
        ("assistant", ["Both."]),
        ("user", ["And this", "astronaut.png", "or the first?", "cat.png"]),
    ]
    cases = [reference(model, processor, chat, reply, detail) for detail in (1, 2)]
    for name in ["cat.png", "cat.png#1x1", "cat.png#200x1", "cat.png#2x150", "cat.png#70x131", "cat.png#26x26"]:
        cases += [reference(model, processor, [("user", [name, "What?"])], reply, detail) for detail in (1, 3)]
    write_json(HERE / "idefics3.json", {"sights": cases})


def make_real() -> None:
    model, processor = load(REAL)
    replies = {
        "astronaut.png": " A smiling woman in an orange space suit stands beside a flag and a model of a rocket.",
        "cat.png": " This is a close view of a tabby cat with green eyes, which looks straight at the camera.",
        "coffee.png": " A cup of espresso and a spoon rest on a red saucer, on top of a wooden table.",
    }
    cases = [reference(model, processor, [("user", [name, "Describe it."])], text) for name, text in replies.items()]
    cases.append(reference(model, processor, [("user", ["cat.png", "Describe it."])], replies["cat.png"], 2))
    both: list[Turn] = [("user", ["cat.png", "coffee.png", "What is in the second image?"])]
    cases.append(reference(model, processor, both, replies["coffee.png"]))
    write_json(HERE / f"{Path(REAL).name}.json", {"sights": cases})


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for which in sys.argv[1:] or ["tiny", "real"]:
        {"tiny": make_tiny, "real": make_real}[which]()
