"""A PDF page as PDFium renders it, and which of the file's objects show in it. Hidden ones are no part of a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pypdfium2.raw as raw

Rect = tuple[float, float, float, float]
Colour = tuple[int, int, int, int]
PAGE_SIDE = 1300  # Pixels. Small print then has ten.
FOR_PATTERNS = (191, 191, 191, 255), (255, 255, 255, 255)  # The fills that PDFium reports for a tiling and a shading.
SAME_PATTERN = 24  # Colour levels. A hatch or a gradient looks a little different in each shape that it fills.


@dataclass(eq=False)
class PageObject:
    handle: Any
    kind: int
    matrix: np.ndarray
    """From the space of its page or form."""
    box: Rect
    clip: Rect
    fill: Colour | None
    stroke: Colour | None

    def paint(self, rgb: Sequence[int] = ()) -> None:
        """Without `rgb`, in its own colours. A pattern does not come back."""
        for setter, own in ((raw.FPDFPageObj_SetFillColor, self.fill), (raw.FPDFPageObj_SetStrokeColor, self.stroke)):
            if own:
                setter(self.handle, *(rgb or own[:3]), own[3])


class Picture:
    def __init__(self, page: Any, turn: int, **options: bool) -> None:
        self.pixels = page.render(PAGE_SIDE / max(page.get_size()), turn, rev_byteorder=True, **options).to_numpy()
        """Rows, columns and RGB."""
        self.scale = np.divide(self.pixels.shape[1::-1], page.get_size()[:: -1 if turn % 180 else 1])
        """Pixels to a point, across and down."""

    def window(self, box: Sequence[float]) -> tuple[slice, slice]:
        """The rows and columns of `pixels` that a box touches."""
        left, top, right, bottom = (np.clip(box, 0, 1e6) * np.tile(self.scale, 2)).astype(int).tolist()
        return slice(top, bottom + 1), slice(left, right + 1)


def shown(objects: list[PageObject], page: Any, turn: int, picture: Picture) -> list[PageObject]:
    """Those that the picture shows, with the fills that it shows. This spoils `page`, and hides the others' text.

    PDFium tells nothing of layers or patterns. So each object is rendered in a colour of its own. One whose colour is
    nowhere to be seen is hidden, if the page also looks the same without it.
    """
    codes = {each: number * 0x9E3779 % 2**24 for number, each in enumerate(objects, start=1)}  # Far from any blend.
    for each, code in codes.items():
        each.paint(code.to_bytes(3))
    coded = Picture(page, turn, no_smoothtext=True, no_smoothpath=True).pixels
    owners = coded @ np.array([2**16, 2**8, 1], np.int32)
    seen, suspects = set(np.unique(owners).tolist()), list[PageObject]()
    for run in (list(group) for _, group in groupby(objects, _series_of)):
        if all(_can_be_painted(each) and codes[each] not in seen for each in run):
            suspects += run
    for each in objects:
        each.paint()
    for each in suspects:
        raw.FPDFPageObj_SetIsActive(each.handle, False)
    differs = (np.abs(Picture(page, turn).pixels.astype(np.int16) - picture.pixels) > 2).any(2)
    hidden = {each for each in suspects if not differs[picture.window(each.box)].any()}
    for each in set(suspects) - hidden:
        raw.FPDFPageObj_SetIsActive(each.handle, True)

    patterns: list[Colour] = []
    for each in objects:
        window = picture.window(each.box)
        if each.kind == raw.FPDF_PAGEOBJ_SHADING:
            is_own = (coded[window] == picture.pixels[window]).all(2)
            each.fill = _colour_of_pattern(picture.pixels[window][is_own], patterns)
        elif each.kind == raw.FPDF_PAGEOBJ_PATH and each.fill in FOR_PATTERNS:
            is_own = owners[window] == codes[each]
            if (is_pattern := is_own & differs[window]).sum() > 0.4 * is_own.sum():  # The rest may be its outline.
                each.fill = _colour_of_pattern(picture.pixels[window][is_pattern], patterns)
    return [each for each in objects if each not in hidden]


def _series_of(each: PageObject) -> object:
    """Paths of one colour that follow each other stay together, for a dot under another dot is still data."""
    return (each.fill, each.stroke) if each.kind == raw.FPDF_PAGEOBJ_PATH else each


def _can_be_painted(each: PageObject) -> bool:
    """A space cannot, and yet it parts two words."""
    has_letters = each.kind == raw.FPDF_PAGEOBJ_TEXT and each.box[1] != each.box[3] and each.box[0] != each.box[2]
    return has_letters or each.kind == raw.FPDF_PAGEOBJ_PATH


def _colour_of_pattern(pixels: np.ndarray, known: list[Colour]) -> Colour | None:
    """The ground of a hatch, or the middle of a gradient."""
    if not len(ink := pixels[pixels.min(1) < 250][:: 1 + len(pixels) // 5000]):
        return None
    colours, counts = np.unique(ink, axis=0, return_counts=True)
    red, green, blue = map(int, colours[counts.argmax()] if counts.max() > len(ink) / 5 else np.median(ink, axis=0))
    for colour in known:
        if np.abs(np.subtract(colour[:3], (red, green, blue))).max() <= SAME_PATTERN:
            return colour
    known.append((red, green, blue, 255))
    return known[-1]
