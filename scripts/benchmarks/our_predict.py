"""What `deplot-ft predict` does, printing token ids as plain_predict.py does.

Usage: our_predict.py MODEL exact|fast MAX_TOKENS IMAGE...
"""

import json
import sys

from deplot_ft import ChartReader
from deplot_ft.data.images import load_image
from deplot_ft.data.patches import to_patches

if __name__ == "__main__":
    name, mode, max_tokens, *paths = sys.argv[1:]
    reader = ChartReader.from_pretrained(name, fast=mode == "fast")
    encoded = (reader.runner.encode(to_patches(load_image(path), reader.recipe)) for path in paths)
    written = dict(reader.runner.generate(encoded, int(max_tokens)))
    print(json.dumps([written[position].tokens for position in range(len(paths))]))
