"""Writes a model of DePlot's size with random weights, for a machine without the hub. Usage: random_model.py OUT"""

import sys
from pathlib import Path

from transformers import Pix2StructConfig, Pix2StructForConditionalGeneration

from deplot_ft.data.codec import BYTE_PIECES, EOS, PAD, SPACE, UNK, Codec
from deplot_ft.model.export import save_model
from deplot_ft.recipe import Recipe

if __name__ == "__main__":
    model = Pix2StructForConditionalGeneration(Pix2StructConfig(text_config={}, vision_config={}))
    pieces = [PAD, EOS, "<s>", UNK, *BYTE_PIECES, SPACE, f"{SPACE}|", *"0123456789"]
    pieces += [f"{SPACE}w{number}" for number in range(model.config.text_config.vocab_size - len(pieces))]
    out = Path(sys.argv[1])
    out.mkdir(parents=True)
    save_model(out, model, Codec(tuple((piece, -5.0) for piece in pieces)), Recipe(), {"base_model": "none"})
