"""Times image to patches against transformers' three calls, on decoded images. Usage: patches.py IMAGE..."""

import sys
import time

import numpy as np
from transformers import Pix2StructImageProcessorPil
from transformers.image_utils import SizeDict

from deplot_ft.data.images import load_image
from deplot_ft.data.patches import to_patches
from deplot_ft.fonts import font_file
from deplot_ft.runtime.memory import reuse_freed_memory
from deplot_ft.settings.recipe import Recipe

ROUNDS = 5


def milliseconds_each(convert, images):
    rounds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        for image in images:
            convert(image)
        rounds.append(1000 * (time.perf_counter() - started) / len(images))
    return sorted(rounds)[ROUNDS // 2]


if __name__ == "__main__":
    images, recipe, processor = list(map(load_image, sys.argv[1:])), Recipe(), Pix2StructImageProcessorPil()
    font = str(font_file(recipe.font))

    def plain(array):
        drawn = processor.render_header(array, recipe.prompt, font_path=font)
        return processor.extract_flattened_patches(processor.normalize(drawn), 2048, SizeDict(height=16, width=16))

    theirs = milliseconds_each(plain, [np.array(image).transpose(2, 0, 1) for image in images])
    reuse_freed_memory()
    ours = milliseconds_each(lambda image: to_patches(image, recipe), images)
    print(f"transformers {theirs:.1f} ms, deplot-ft {ours:.1f} ms, {theirs / ours:.2f}×")
