"""Small pictures that are full of words: the most letters for the fewest patches."""

import math
from collections.abc import Callable, Mapping
from random import Random
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from deplot_ft.synth.drawing import DPI, Picture, worn
from deplot_ft.synth.faces import Faces, font_of
from deplot_ft.synth.looks import SMALLEST_TEXT_PIXELS, THEMES
from deplot_ft.synth.placing import Placed, advances, placed_line
from deplot_ft.tables.table import Table

LINES, LETTERS_A_LINE = 3, 6
PERCENT_CHANCE = 0.5
MIDDLE_TO_BASELINE = 0.36  # Ems.


class Block(NamedTuple):
    picture: Picture
    em: float
    """The size of its text, in pixels."""


def lines_of(word: Callable[[], str], rng: Random) -> list[str]:
    return [_line(word, rng) for _ in range(LINES)]


def as_table(lines: list[str], rng: Random) -> tuple[Table, list[str]]:
    """A title, a header and rows, and the lines that show them. Bare words would make a model forget its tables."""
    labels = list(lines)
    title = labels.pop(0) if rng.random() < 0.7 else None
    header = labels.pop(0) if rng.random() < 0.5 else ""
    rows = [(label, f"{rng.uniform(0, 60):.{rng.choice((0, 0, 0, 1, 2))}f}") for label in labels]
    unit = "%" if rng.random() < PERCENT_CHANCE else ""
    shown = [*lines[: -len(rows)], *(f"{label} {value}{unit}" for label, value in rows)]
    return Table([("", header), *rows], title), shown


def draw_block(lines: list[str], faces: Faces, slants: Mapping[int, int], rng: Random) -> Block:
    """`slants` has degrees, and how often each comes."""
    theme, slant = rng.choice(THEMES), rng.choices(list(slants), list(slants.values()))[0]
    ink, ground = (theme.ink, theme.background) if rng.random() < 0.96 else ("white", rng.choice(theme.palette[:1]))
    is_screenshot = rng.random() < 0.2
    em = rng.uniform(SMALLEST_TEXT_PIXELS + 1, 16) if is_screenshot else rng.uniform(15, 32)
    stack, pitch = faces.pick("".join(lines), rng), em * rng.uniform(1.1, 1.5)
    lengths = [em * advances(line, stack).sum() for line in lines]
    cos, sin = math.cos(math.radians(slant)), math.sin(math.radians(slant))
    along, down = np.array([cos, -sin]), np.array([sin, cos])
    size = np.ceil(max(lengths) * abs(along) + len(lines) * pitch * abs(down) + 2 * em).astype(int)

    renderer, characters = RendererAgg(size[0], size[1], DPI), list[Placed]()
    for number, (line, length) in enumerate(zip(lines, lengths, strict=True)):
        shift = rng.uniform(-0.5, 0.5) * (max(lengths) - length)
        middle = size / 2 + shift * along + (number - (len(lines) - 1) / 2) * pitch * down
        x, y = middle - length / 2 * along + MIDDLE_TO_BASELINE * em * down
        renderer.draw_text(renderer.new_gc(), x, y, line, font_of(stack, em * 72 / DPI), slant)
        characters += placed_line(line, stack, em, middle, slant, size)
    image = Image.new("RGB", tuple(size), ground)
    image.paste(ink, mask=Image.fromarray(np.asarray(renderer.buffer_rgba())[..., 3]))
    return Block(Picture(worn(image, 1, rng.randint(55, 90) if is_screenshot else None), characters), em)


def _line(word: Callable[[], str], rng: Random) -> str:
    line = word()
    while len(line) < LETTERS_A_LINE - 1:
        line += rng.choice(("", "", " ")) + word()
    return line
