"""The prediction baseline: plain transformers, greedy, with the cache on.

Its one argument is predict.py's job. Prints the seconds of the last round, and each image's token ids, as JSON.
"""

import json
import sys
import time

import fontpkg
import numpy as np
import torch
from PIL import Image
from transformers import Pix2StructForConditionalGeneration, Pix2StructImageProcessorPil

PROMPT = "Generate underlying data table of the figure below:"


def main(images: list[str], model: str, max_tokens: int, precision: str, rounds: int, batch_size: int) -> None:
    device, dtype = "cuda" if torch.cuda.is_available() else "cpu", {"fp32": torch.float32, "bf16": torch.bfloat16}
    processor = Pix2StructImageProcessorPil.from_pretrained(model, is_vqa=False)
    network = Pix2StructForConditionalGeneration.from_pretrained(model, dtype=dtype[precision], use_kernels=False)
    network.to(device)
    font = str(fontpkg.path("Arimo"))

    def with_prompt(path: str) -> np.ndarray:
        image = Image.open(path).convert("RGBA")
        on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
        return processor.render_header(np.array(on_white).transpose(2, 0, 1), PROMPT, font_path=font)

    for _ in range(rounds):
        started, written = time.perf_counter(), []
        for start in range(0, len(images), batch_size):
            inputs = processor([with_prompt(path) for path in images[start : start + batch_size]], return_tensors="pt")
            with torch.inference_mode():
                output = network.generate(**inputs.to(device, network.dtype), max_new_tokens=max_tokens, use_cache=True)
            written += [[token for token in row if token != network.config.pad_token_id] for row in output.tolist()]
    print(json.dumps([time.perf_counter() - started, written]))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
