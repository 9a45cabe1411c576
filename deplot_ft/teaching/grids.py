"""A picture as a grid of patches, with the character that each half of a patch shows."""

import math
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from torch import Tensor

from deplot_ft.data.patches import cut, has_detail, patch_grid, to_patches
from deplot_ft.data.prompts import size_with_prompt
from deplot_ft.settings.recipe import Recipe
from deplot_ft.synth.blocks import Block
from deplot_ft.synth.drawing import Picture

CELLS = 2  # Side by side in a patch, since a small letter is narrower than one.
_DOTS = 8  # Across a patch, in the map of which character lies where.
WINDOW = (7, 10)  # Rows and columns.
_FLAT, _DETAIL = 0.15, 0.6  # Standard deviations.
SQUEEZES = (0.75, 1.15, 1)  # The least, most and usual width of a block's letters, against their own.


class Thinned(NamedTuple):
    patches: Tensor
    code_points: Tensor
    bias: Tensor
    """Of attention: the logarithm of how many patches each stands for."""


@dataclass(frozen=True)
class PatchGrid:
    patches: Tensor
    """(rows, columns, a patch)"""
    code_points: Tensor
    """(rows, columns, CELLS), and 0 where there is no character."""
    has_text: Tensor
    """(rows, columns)"""

    @classmethod
    def of_chart(cls, picture: Picture, recipe: Recipe) -> "PatchGrid":
        image = picture.image
        width, height = size_with_prompt(image.size, recipe.prompt, recipe.font, "a sample")
        rows, columns = patch_grid((width, height), recipe)
        share = image.height * width / image.width / height  # The rest is the prompt.
        patches = to_patches(image, recipe.overridden(sparsity=1)).unflatten(0, (rows, columns))
        return cls._marked(patches, picture, (columns, rows * share), (0, rows * (1 - share)))

    @classmethod
    def of_unmarked(cls, patches: Tensor) -> "PatchGrid":
        """A real chart, where any fine detail may be text."""
        grid = patches.unflatten(0, (int(patches[-1, 0]), -1))
        return cls(grid, torch.zeros(*grid.shape[:2], CELLS).long(), has_detail(grid, _DETAIL, stride=2))

    @classmethod
    def of_block(cls, block: Block, em: float, recipe: Recipe, rng: Random) -> "PatchGrid":
        """As it would lie somewhere in a chart, at `em` pixels, where the other parts decide the contrast."""
        image, scale = block.picture.image, em / block.em / recipe.patch_size
        rows, columns = round(image.height * scale), round(image.width * scale * rng.triangular(*SQUEEZES))
        ground = np.mean(image.getpixel((0, 0)))  # type: ignore[arg-type]
        mean = ground + rng.uniform(8, 45) * (-1 if ground > 128 else 1)
        # A chart narrower than the prompt is first stretched to its width.
        larger = image.resize((2 * image.width, 2 * image.height)) if rng.random() < 0.7 else image
        pixels = (torch.from_numpy(np.array(larger)).float() - mean) / rng.uniform(35, 75)
        own = cut(pixels.permute(2, 0, 1)[None], (rows, columns), recipe.patch_size)

        grid = list(map(max, patch_grid((100, rng.randint(45, 110)), recipe), (rows, columns)))
        top, left = rng.randint(0, grid[0] - rows), rng.randint(0, grid[1] - columns)
        patches = own[0, 0].repeat(*grid, 1)  # The corner is blank.
        patches[top : top + rows, left : left + columns] = own
        patches[..., 0], patches[..., 1] = torch.arange(1, grid[0] + 1)[:, None], torch.arange(1, grid[1] + 1)
        return cls._marked(patches, block.picture, (columns, rows), (left, top))

    @classmethod
    def _marked(
        cls, patches: Tensor, picture: Picture, size: tuple[float, float], corner: tuple[float, float]
    ) -> "PatchGrid":
        rows, columns, _ = patches.shape
        owners = Image.new("I", (columns * _DOTS, rows * _DOTS))
        pen = ImageDraw.Draw(owners)
        for char, corners in picture.characters:
            inside = corners + 0.05 * (corners.mean(0) - corners)
            pen.polygon(((inside * size + corner) * _DOTS).flatten().tolist(), ord(char))
        dots = torch.from_numpy(np.array(owners)).long().view(rows, _DOTS, columns, _DOTS)
        centres = dots[:, _DOTS // 2, :, _DOTS // CELLS // 2 :: _DOTS // CELLS]
        return cls(patches, centres, dots.count_nonzero((1, 3)) > _DOTS // 2)

    @property
    def has_detail(self) -> Tensor:
        return has_detail(self.patches, _DETAIL, stride=2)

    def around_text(self) -> Tensor:
        """The patches with text and their neighbours, which is as far as the encoder looks closely."""
        return F.max_pool2d(self.has_text[None].float(), 3, 1, 1)[0].bool()

    def window(self, rng: Random) -> Tensor:
        """A part of the grid around some text, or around any ink."""
        is_inked = self.patches[..., 2:].unflatten(-1, (-1, 3)).std(2).amax(-1) > _FLAT
        centres = (self.has_text if rng.random() < 0.6 else is_inked).nonzero().tolist() or [[0, 0]]
        top, left = (max(0, place - side // 2) for place, side in zip(rng.choice(centres), WINDOW, strict=True))
        inside = torch.zeros_like(self.has_text)
        inside[top : top + WINDOW[0], left : left + WINDOW[1]] = True
        return inside

    def thinned(self, kept: Tensor, stand_ins: int, rng: Random) -> Thinned:
        """The patches that are `kept`, and a few of the rest that stand for them all."""
        rest = (~kept).flatten().nonzero()[:, 0].tolist()
        count = min(stand_ins, len(rest))
        # One from each stretch of the rest, so that no part of the picture goes unseen.
        chosen = [rest[int((part + rng.random()) * len(rest) / count)] for part in range(count)]
        indices = torch.tensor([*kept.flatten().nonzero()[:, 0].tolist(), *chosen])
        bias = torch.zeros(len(indices))
        bias[len(indices) - count :] = math.log(len(rest) / count) if count else 0
        return Thinned(self.patches.flatten(0, 1)[indices], self.code_points.flatten(0, 1)[indices], bias)
