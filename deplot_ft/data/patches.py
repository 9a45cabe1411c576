"""An image and a prompt to the model's input. Training, evaluation and prediction all come through here.

The plain twin is transformers' `render_header`, `normalize` and `extract_flattened_patches`.
"""

import math
import textwrap
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageFont

from deplot_ft import limits
from deplot_ft.data.fonts import font_file, missing_glyphs
from deplot_ft.errors import BadRecord
from deplot_ft.recipe import Recipe

_PROMPT_SIZE, _PROMPT_MARGIN, _PROMPT_COLUMNS = 36, 5, 80  # As in the model's original training.
_EQUAL_WITHIN = 0.05  # Standard deviations: two or three grey levels in a typical chart.


def to_patches(image: Image.Image, recipe: Recipe, prompt: str | None = None, name: str = "the image") -> torch.Tensor:
    """One row a patch: its row number and column number, both from 1, then its pixels. Never padded."""
    canvas = with_prompt(image, recipe.prompt if prompt is None else prompt, recipe.font, name)
    side = recipe.patch_size
    rows, columns = patch_grid(canvas.size, recipe)
    resized = F.interpolate(_standardized(canvas), (rows * side, columns * side), mode="bilinear", antialias=True)

    patches = torch.empty(rows, columns, 2 + side * side * 3)
    patches[:, :, 0] = torch.arange(1, rows + 1)[:, None]
    patches[:, :, 1] = torch.arange(1, columns + 1)
    pixels = resized[0].permute(1, 2, 0).reshape(rows, side, columns, side * 3).transpose(1, 2)
    patches[:, :, 2:].unflatten(2, (side, side * 3)).copy_(pixels)
    return (
        patches[_first_of_their_kind(patches[:, :, 2:], recipe.sparsity)]
        if recipe.sparsity > 1
        else patches.flatten(0, 1)
    )


def _first_of_their_kind(pixels: torch.Tensor, side: int) -> torch.Tensor:
    """In each square, marks the most central of every group of equal patches.

    Dropping all flat patches would lose the insides of bars. This keeps a sample of every area and of every edge.
    """
    rows, columns, _ = pixels.shape
    padded = F.pad(torch.arange(rows * columns).view(rows, columns), (0, -columns % side, 0, -rows % side), value=-1)
    offsets = (torch.arange(side) - (side - 1) / 2) ** 2
    centre_first = (offsets[:, None] + offsets).flatten().argsort(stable=True)
    squares = padded.unfold(0, side, side).unfold(1, side, side).reshape(-1, side * side)[:, centre_first]
    members = pixels.flatten(0, 1)[squares]
    equal = (torch.cdist(members, members, p=math.inf) < _EQUAL_WITHIN) & (squares >= 0)[:, None, :]
    kept = torch.zeros(rows * columns, dtype=torch.bool)
    kept[squares[~equal.tril(-1).any(2) & (squares >= 0)]] = True
    return kept.view(rows, columns)


def patch_grid(size: tuple[int, int], recipe: Recipe) -> tuple[int, int]:
    """The most rows and columns of patches that fit the count and keep the image's shape."""
    (width, height), side, most = size, recipe.patch_size, recipe.max_patches
    scale = (most * (side / height) * (side / width)) ** 0.5
    return max(min(int(scale * height / side), most), 1), max(min(int(scale * width / side), most), 1)


def _standardized(canvas: Image.Image) -> torch.Tensor:
    # A histogram gives the mean and the deviation exactly, without a pass over floats.
    counts, levels = np.reshape(canvas.histogram(), (3, 256)).sum(0), np.arange(256)
    mean = np.average(levels, weights=counts)
    deviation = max(math.sqrt(np.average((levels - mean) ** 2, weights=counts)), 1 / math.sqrt(counts.sum()))
    return torch.from_numpy(np.array(canvas)).float().sub_(mean).div_(deviation).permute(2, 0, 1)[None]


def with_prompt(image: Image.Image, prompt: str, font: str, name: str = "the image") -> Image.Image:
    """The prompt above the image, the narrower of the two stretched to the other's width."""
    if not prompt:
        return image
    canvas = Image.new("RGB", size_with_prompt(image.size, prompt, font, name))
    header = _stretched_prompt(prompt, font, canvas.width)
    canvas.paste(header)
    canvas.paste(image.resize((canvas.width, canvas.height - header.height)), (0, header.height))
    return canvas


def size_with_prompt(size: tuple[int, int], prompt: str, font: str, name: str) -> tuple[int, int]:
    """Refuses whatever `with_prompt` would, without touching a pixel."""
    if not prompt:
        return size
    header = drawn_prompt(prompt, font)
    width = max(header.width, size[0])
    height, header_height = max(int(size[1] * (width / size[0])), 1), int(header.height * (width / header.width))
    if width * height > limits.MAX_PIXELS:
        raise BadRecord(f"{name} is too narrow ({size[0]}×{size[1]}) to stand under a prompt. Crop it.", "too_large")
    if width * header_height > limits.MAX_PIXELS:
        raise BadRecord(
            f"The prompt {prompt!r} is too short to stretch over {width:,} pixels. Shrink the image.", "too_large"
        )
    return width, header_height + height


@lru_cache(maxsize=16)
def _stretched_prompt(prompt: str, font: str, width: int) -> Image.Image:
    header = drawn_prompt(prompt, font)
    return header.resize((width, int(header.height * (width / header.width))))


@lru_cache(maxsize=16)
def drawn_prompt(prompt: str, font: str) -> Image.Image:
    if len(prompt) > limits.MAX_PROMPT_CHARACTERS:
        raise BadRecord(
            f"The prompt {prompt[:40]!r}… is longer than {limits.MAX_PROMPT_CHARACTERS:,} characters. Shorten it.",
            "too_large",
        )
    if missing := missing_glyphs(font, prompt):
        raise BadRecord(
            f"The prompt {prompt!r} needs {missing!r}, which the font lacks. Pass a --font that has it.", "font"
        )
    text = "\n".join(textwrap.wrap(prompt, _PROMPT_COLUMNS))
    face = ImageFont.truetype(font_file(font), _PROMPT_SIZE)
    *_, right, bottom = ImageDraw.Draw(Image.new("RGB", (1, 1))).textbbox((0, 0), text, font=face)
    header = Image.new("RGB", (int(right) + 2 * _PROMPT_MARGIN, int(bottom) + 2 * _PROMPT_MARGIN), "white")
    ImageDraw.Draw(header).text((_PROMPT_MARGIN, _PROMPT_MARGIN), text, fill="black", font=face)
    return header
