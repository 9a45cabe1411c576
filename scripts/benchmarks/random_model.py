"""Writes a model of DePlot's size with random weights, for a machine without the hub. Usage: random_model.py OUT"""

import sys
from pathlib import Path

import torch
from transformers import Pix2StructConfig, Pix2StructForConditionalGeneration

from deplot_ft.data.tokenizer import BYTE_PIECES, EOS, PAD, SPACE, UNK, Codec
from deplot_ft.model.export import save_model
from deplot_ft.model.weights import quiet_transformers
from deplot_ft.settings.recipe import Recipe


def write(out: Path, tiny: bool = False) -> Path:
    quiet_transformers()
    torch.manual_seed(0)
    size = {"hidden_size": 64, "d_kv": 16, "d_ff": 128}
    text = {**size, "num_layers": 2, "num_heads": 4, "vocab_size": 400} if tiny else {}
    vision = {**size, "num_hidden_layers": 2, "num_attention_heads": 4} if tiny else {}
    model = Pix2StructForConditionalGeneration(Pix2StructConfig(text_config=text, vision_config=vision))
    pieces = [PAD, EOS, "<s>", UNK, *BYTE_PIECES, SPACE, f"{SPACE}|", *"0123456789"]
    pieces += [f"{SPACE}w{number}" for number in range(model.config.text_config.vocab_size - len(pieces))]
    out.mkdir(parents=True)
    codec, recipe = Codec(tuple((piece, -5.0) for piece in pieces)), Recipe(max_patches=32 if tiny else 2048)
    save_model(out, model, codec, recipe, {"base_model": "none"})
    return out


if __name__ == "__main__":
    write(Path(sys.argv[1]))
