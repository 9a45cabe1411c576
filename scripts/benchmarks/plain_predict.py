"""The prediction baseline: plain transformers, fp32, greedy, with the cache on.

Usage: plain_predict.py MODEL BATCH_SIZE MAX_TOKENS IMAGE...   Prints each image's token ids as JSON.
"""

import json
import sys

import fontpkg
import numpy as np
import torch
from PIL import Image
from transformers import Pix2StructForConditionalGeneration, Pix2StructImageProcessorPil

PROMPT = "Generate underlying data table of the figure below:"


def main(name: str, batch_size: int, max_tokens: int, paths: list[str]) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = Pix2StructForConditionalGeneration.from_pretrained(name).to(device).eval()
    processor = Pix2StructImageProcessorPil.from_pretrained(name, is_vqa=False)
    font = str(fontpkg.path("Arimo"))

    def with_prompt(path: str) -> np.ndarray:
        image = Image.open(path).convert("RGBA")
        on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
        return processor.render_header(np.array(on_white).transpose(2, 0, 1), PROMPT, font_path=font)

    written = []
    for start in range(0, len(paths), batch_size):
        inputs = processor([with_prompt(path) for path in paths[start : start + batch_size]], return_tensors="pt")
        with torch.inference_mode():
            output = model.generate(**inputs.to(device), max_new_tokens=max_tokens, use_cache=True)
        written += [[token for token in row if token != model.config.pad_token_id] for row in output.tolist()]
    print(json.dumps(written))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
