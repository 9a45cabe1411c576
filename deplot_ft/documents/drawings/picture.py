"""A PDF page as PDFium renders it: what a reader sees, whatever else the file holds."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

PAGE_SIDE = 1300  # Pixels. Small print then has ten.


def render(page: Any, scale: float, turn: int = 0, crop: Sequence[float] = (0, 0, 0, 0)) -> Image.Image:
    return page.render(scale, turn, crop).to_pil().convert("RGB")


class Picture:
    """Rendered when it is first looked at, so `source` must still be open then."""

    def __init__(self, source: Any, turn: int, size: tuple[float, float]) -> None:
        self.source, self.turn, self.size = source, turn, size

    @cached_property
    def pixels(self) -> np.ndarray:
        """Rows, columns and RGB."""
        return np.asarray(render(self.source, PAGE_SIDE / max(self.size), self.turn))

    @cached_property
    def scale(self) -> np.ndarray:
        """Pixels to a point, across and down."""
        return np.divide(self.pixels.shape[1::-1], self.size)

    def window(self, box: Sequence[float]) -> tuple[slice, slice]:
        """The rows and columns of `pixels` that a box touches."""
        start, end = (np.reshape(box, (2, 2)).clip(0, self.size) * self.scale).tolist()
        return slice(int(start[1]), int(end[1]) + 1), slice(int(start[0]), int(end[0]) + 1)
