"""Makes the small random Whisper. Needs torch and transformers.

The converted weights in the folder "converted" were made from it, so making it again
would leave them without their source.
"""

import json
from pathlib import Path

import torch
from transformers import WhisperConfig, WhisperForConditionalGeneration

FOLDER = Path(__file__).parent / "whisper"
END, START, NO_TIMESTAMPS = 26, 27, 29


def main() -> None:
    torch.manual_seed(0)
    config = WhisperConfig(
        vocab_size=30,
        num_mel_bins=8,
        d_model=8,
        encoder_layers=1,
        decoder_layers=2,
        encoder_attention_heads=1,
        decoder_attention_heads=1,
        encoder_ffn_dim=12,
        decoder_ffn_dim=12,
        max_target_positions=16,
        pad_token_id=END,
        bos_token_id=END,
        eos_token_id=END,
        decoder_start_token_id=START,
        begin_suppress_tokens=None,
    )
    model = WhisperForConditionalGeneration(config)
    with torch.no_grad():
        for weight in model.parameters():
            weight.normal_(0, 0.5)
    model.half().save_pretrained(FOLDER)
    generation = {"eos_token_id": END, "decoder_start_token_id": START, "no_timestamps_token_id": NO_TIMESTAMPS}
    (FOLDER / "generation_config.json").write_text(json.dumps(generation) + "\n")
    letters = {chr(ord("a") + i): i for i in range(END)}
    (FOLDER / "tokenizer.json").write_text(json.dumps({"model": {"vocab": letters}}) + "\n")


if __name__ == "__main__":
    main()
