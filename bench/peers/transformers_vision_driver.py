"""Puts SmolVLM on transformers behind the line protocol of "sapwood bench".

A trial goes from the pixels of a new frame, through the processor at one tile, to the logits of
the last token. It is not charged for the chat template.
"""

import argparse
import json
import sys
import time
from typing import Any

import numpy
import torch
import transformers
from PIL import Image

Reply = dict[str, object]
WIDTH, HEIGHT = 640, 480
QUESTION = [{"type": "image"}, {"type": "text", "text": "Is there a person in the image?"}]


class Work:
    def __init__(self, name: str, dtype: str) -> None:
        models: Any = transformers.AutoModelForImageTextToText
        processors: Any = transformers.AutoProcessor
        self.model = models.from_pretrained(name, dtype=getattr(torch, dtype)).eval()
        self.processor = processors.from_pretrained(name)
        messages = [{"role": "user", "content": QUESTION}]
        self.prompt = self.processor.apply_chat_template(messages, add_generation_prompt=True)
        self.yes, self.no = (self.processor.tokenizer.encode(word)[0] for word in (" Yes", " No"))
        self.random = numpy.random.default_rng(1)

    @torch.inference_mode()
    def trial(self) -> Reply:
        pixels = self.random.integers(0, 256, (HEIGHT, WIDTH, 3), numpy.uint8)
        start = time.perf_counter()
        inputs = self.processor(
            text=self.prompt,
            images=[Image.fromarray(pixels)],
            do_resize=False,
            do_image_splitting=False,
            return_tensors="pt",
        )
        logits = self.model(**inputs, logits_to_keep=1, use_cache=False).logits[0, -1]
        answer = "Yes" if logits[self.yes] > logits[self.no] else "No"
        return {"ms": [1000 * (time.perf_counter() - start)], "text": answer}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("model", help="a Hugging Face id or a folder")
    options = parser.parse_args()
    transformers.logging.disable_progress_bar()
    for line in sys.stdin:
        verb, _, argument = line.strip().partition(" ")
        reply: Reply = {}
        if verb == "open":
            torch.set_num_threads(int(argument))
            work = Work(options.model, options.dtype)
            reply["weight_bytes"] = sum(weight.nbytes for weight in work.model.parameters())
            reply["device"] = f"cpu (transformers, {options.dtype}, {argument} threads)"
        elif verb == "trial":
            reply = work.trial()
        elif argument != "frame 0 1":
            reply["unsupported"] = "only one question about a frame is driven"
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
