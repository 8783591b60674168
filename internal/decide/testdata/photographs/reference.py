"""Writes what transformers answers in float32 to each yes-or-no question of report.csv.

    python reference.py HuggingFaceTB/SmolVLM-500M-Instruct FOLDER

FOLDER is where scikit-image, scikit-learn, matplotlib and imgviz are installed. Each line of
the result has the log-odds of yes, when the model is shown one tile and the bare question.
"""

import csv
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

HERE = Path(__file__).parent


def log_odds(
    model: Any, processor: Any, photograph: Path, questions: list[str]
) -> list[float]:
    """Computes the image once, and then all the questions as one batch."""
    image = Image.open(photograph).convert("RGB")
    prompts = []
    for question in questions:
        content = [{"type": "image"}, {"type": "text", "text": question}]
        prompts.append(
            processor.apply_chat_template(
                [{"role": "user", "content": content}], add_generation_prompt=True
            )
        )
    start = prompts[0][: prompts[0].index("<image>") + len("<image>")]
    shown = processor(
        text=start,
        images=[[image]],
        return_tensors="pt",
        do_resize=False,
        do_image_splitting=False,
    )
    cache = model.model(**shown, use_cache=True).past_key_values
    cache.batch_repeat_interleave(len(questions))

    tokenizer = processor.tokenizer
    asked = tokenizer(
        [prompt.removeprefix(start) for prompt in prompts],
        padding=True,
        padding_side="right",
        return_tensors="pt",
    )
    hidden = model.model(
        input_ids=asked["input_ids"], past_key_values=cache
    ).last_hidden_state
    last = asked["attention_mask"].sum(dim=1) - 1
    logits = model.lm_head(hidden[torch.arange(len(questions)), last])
    yes, no = tokenizer.encode(" Yes No")
    odds: list[float] = (logits[:, yes] - logits[:, no]).tolist()
    return odds


def main(name: str, folder: str) -> None:
    models: Any = transformers.AutoModelForImageTextToText
    processors: Any = transformers.AutoProcessor
    model = models.from_pretrained(name, dtype=torch.float32)
    processor = processors.from_pretrained(name, backend="pil")
    questions: dict[str, list[str]] = {}
    with open(HERE / "report.csv", newline="") as file:
        for row in csv.DictReader(file):
            if not row["options"]:
                questions.setdefault(row["photograph"], []).append(row["question"])
    with open(HERE / f"{Path(name).name}.txt", "w") as result:
        for photograph, asked in questions.items():
            for value in log_odds(model, processor, Path(folder, photograph), asked):
                print(f"{value:.3f}", file=result, flush=True)


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    main(*sys.argv[1:])
