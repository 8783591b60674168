"""Writes reference.json: what transformers' whisper-tiny computes, in float32.

Its argument is jfk.wav. It also hears order.wav, which is synthetic: Piper's voice
en_US-ljspeech-medium, resampled to 16 kHz.
"""

import json
import sys
import wave
from pathlib import Path
from typing import Any

import numpy
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

NAME = "openai/whisper-tiny"


def main() -> None:
    processor = WhisperProcessor.from_pretrained(NAME)
    model = WhisperForConditionalGeneration.from_pretrained(NAME, dtype=torch.float32)

    def features(samples: numpy.ndarray) -> torch.Tensor:
        return processor(samples, sampling_rate=16000, return_tensors="pt").input_features

    time = numpy.arange(1000)
    chirp = features(0.5 * numpy.cos(0.0015 * time * time))[0].T[:10]

    def hear(path: Path) -> dict[str, Any]:
        with wave.open(str(path)) as file:
            sound = features(numpy.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768)
        prompt = torch.tensor([50258, 50259, 50359, 50363])
        text = model.generate(sound, language="en", task="transcribe")[0]
        with torch.inference_mode():
            logits = model(sound, decoder_input_ids=torch.cat([prompt, text])[None]).logits[0]
        log_probs = logits.log_softmax(-1)
        return {
            "NoSpeech": log_probs[0, 50362].exp().item(),
            "Tokens": [
                {"Text": processor.decode([token]), "LogProb": log_probs[3 + i, token].item()}
                for i, token in enumerate(text)
            ],
        }

    reference = {
        "Chirp": [round(value, 4) for value in chirp.flatten().tolist()],
        "Kennedy": hear(Path(sys.argv[1])),
        "Order": hear(Path(__file__).with_name("order.wav")),
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    main()
