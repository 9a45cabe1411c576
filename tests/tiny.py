"""A real Pix2Struct that is small enough to train in seconds, and charts that it can learn to read."""

import random
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from deplot_ft.data.tokenizer import BYTE_PIECES, Codec
from deplot_ft.evaluation.report.model_card import write_model_card
from deplot_ft.fonts import font_file
from deplot_ft.settings.recipe import Recipe
from deplot_ft.tables import Table

RECIPE = Recipe(prompt="", max_patches=9, max_tokens=64)
WORDS = ["▁", "▁|", "▁k", "▁v", "▁a", "▁b", "▁c", "▁yes", "▁no", *(f"▁{digit}" for digit in range(10))]
CODEC = Codec(
    (
        *((piece, 0.0) for piece in ("<pad>", "</s>", "<s>", "<unk>", *BYTE_PIECES)),
        *((piece, -5.0) for piece in (*WORDS, *"0123456789")),
    )
)


def make_model(folder, seed=0, recipe=RECIPE, width=64, **text_settings):
    """Untrained."""
    import torch
    from transformers import Pix2StructConfig, Pix2StructForConditionalGeneration

    from deplot_ft.model.export import save_model
    from deplot_ft.model.weights import quiet_transformers

    quiet_transformers()
    torch.manual_seed(seed)
    size = {"hidden_size": width, "d_kv": width // 4, "d_ff": 128}
    config = Pix2StructConfig(
        text_config={**size, "num_layers": 2, "num_heads": 4, "vocab_size": len(CODEC), **text_settings},
        vision_config={**size, "num_hidden_layers": 2, "num_attention_heads": 4, "seq_len": 64},
    )
    folder.mkdir(parents=True)
    model = Pix2StructForConditionalGeneration(config)
    model.encoder.embeddings.column_embedder.weight.data *= 8  # Or it takes long to tell the bars apart.
    save_model(folder, model, CODEC, recipe, {"base_model": "none"})
    write_model_card(folder)
    return folder


@cache
def _font():
    return ImageFont.truetype(font_file("arimo"), 15)


def draw(digits, labels=""):
    """Up to three digits over bars, on 3×3 patches. A label is a letter under its digit."""
    image = Image.new("RGB", (48, 48), "white")
    pen = ImageDraw.Draw(image)
    for column, digit in enumerate(digits):
        pen.text((16 * column + 4, 0), str(digit), fill="black", font=_font())
        pen.rectangle((16 * column + 3, 46 - 3 * digit, 16 * column + 12, 47), fill="steelblue")
    for column, label in enumerate(labels):
        pen.text((16 * column + 2, 16), label, fill="black", font=_font())
    return image


def table(digits, labels="abc", header=("k", "v")):
    return Table([header, *zip(labels, map(str, digits), strict=False)])


def all_digits():
    """Every chart of two or three bars, in a fixed order. Slices of it share no chart."""
    charts = [tuple(map(int, f"{number:0{bars}d}")) for bars in (2, 3) for number in range(10**bars)]
    random.Random(0).shuffle(charts)
    return charts


def write_charts(folder, charts, target=table, picture=draw):
    for part in ("images", "targets"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for digits in charts:
        name = "".join(map(str, digits))
        picture(digits).save(folder / "images" / f"{name}.png")
        Path(folder / "targets" / f"{name}.csv").write_text(target(digits).to_csv(), encoding="utf-8")
    return folder
