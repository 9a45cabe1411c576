"""Times the decoder with its weights packed for oneDNN, and with plain `F.linear`. Usage: packing.py IMAGE"""

import sys
import time

from deplot_ft import ChartReader
from deplot_ft.data.images import load_image
from deplot_ft.data.patches import to_patches
from deplot_ft.model import kernels

ROUNDS = 3


def decoding_seconds() -> float:
    reader, seconds = ChartReader.from_pretrained(precision="fp32"), []
    encoded = list(reader.runner.encode([to_patches(load_image(sys.argv[1]), reader.recipe)]))
    for _ in range(ROUNDS):
        started = time.perf_counter()
        list(reader.runner.generate(encoded, reader.recipe.max_tokens))
        seconds.append(time.perf_counter() - started)
    return min(seconds)


if __name__ == "__main__":
    packed = decoding_seconds()
    kernels.onednn_works = lambda: False
    plain = decoding_seconds()
    print(f"packed {packed:.1f} s, plain {plain:.1f} s, {plain / packed:.2f}×")
