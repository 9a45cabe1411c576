"""Bars, slices, axes, curves and dots: the marks that tell a chart from a table, a logo or a diagram."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

from deplot_ft.documents.pictures.shapes import Shapes, area, around, gaps, opened, part, pieces, sizes, within

MOST_COMPARED = 1500


class Mark(NamedTuple):
    box: np.ndarray
    needs_axis: bool
    """Maps and logos have curves and dots too."""


def marks(shapes: Shapes) -> list[Mark]:
    if not len(shapes.pieces):
        return []
    sure = [Mark(box, False) for box in (*_bars(shapes), *_pies(shapes), *_axes(shapes))]
    found = sure + [Mark(box, True) for box in (*_curves(shapes), *_dots(shapes))]
    return [mark for mark in found if not shapes.is_photo(mark.box)]


def _outlines(areas: np.ndarray, shapes: Shapes) -> np.ndarray:
    """The piece that runs along the top of each."""
    above, middle = (areas[:, 1, None] + (-1, 0)).clip(0), (areas[:, :1] + areas[:, 2:3]) // 2
    return shapes.piece_at[above, middle].max(1) - 1


def _bars(shapes: Shapes) -> Iterator[np.ndarray]:
    """Equally thick, on one base line, and not equally long."""
    _, boxes, filled = shapes.areas
    is_letter = (filled > 0.3 * area(boxes)) & (filled < 0.8 * area(boxes)) & (sizes(boxes)[1] > shapes.tallest_text)
    letters = boxes[is_letter & (np.divide(*sizes(boxes)) < 2)]
    boxes = boxes[(filled > 0.6 * area(boxes)) & (np.minimum(*sizes(boxes)) >= 2) & (filled >= 30)][:MOST_COMPARED]
    outlines = _outlines(boxes, shapes)
    for across, base in ((0, 3), (1, 0), (0, 1), (1, 2)):
        thickness, length = sizes(boxes)[across], sizes(boxes)[1 - across]
        gap = gaps(boxes[:, None], boxes)[across]
        is_like = np.abs(thickness[:, None] - thickness) <= 1.5 + 0.03 * thickness
        is_like &= np.abs(boxes[:, None, base] - boxes[:, base]) <= 1
        is_like &= gap <= 4 * thickness + shapes.tallest_text
        # Bars that stand on two axes are in two panels.
        has_axis = (is_like & (outlines[:, None] == outlines) & (gap > 5)).any(1)
        is_like &= ~(has_axis[:, None] & has_axis & (outlines[:, None] != outlines))
        _, group_of = connected_components(is_like, directed=False)
        groups = (group_of == group for group in np.flatnonzero(np.bincount(group_of) > 1))
        for own in (panel for group in groups for panel in (_panels(group, boxes, shapes) if base == 3 else [group])):
            longest, count = length[own].max(), own.sum()
            is_uneven = np.ptp(length[own]) > max(3, 0.04 * longest)
            # No table has tall, narrow cells with gaps between them.
            is_uneven |= (
                not across
                and count > 3
                and 2 * thickness[own].max() < longest
                and thickness[own].sum() < 0.9 * np.ptp(boxes[own, ::2])
            )
            # The stems of a logo's large letters stand like bars, among letters that are no rectangles.
            beside, down = gaps(letters, around(boxes[own]))
            is_word = ((beside < longest) & (down < -0.5 * sizes(letters)[1])).sum() >= count
            if (
                is_uneven
                and not is_word
                and longest > 1.3 * shapes.tallest_text
                and (count > 2 or thickness[own].min() >= 8)
            ):
                bars, axes = around(boxes[own]), shapes.pieces[outlines[own & (outlines >= 0)]]
                yield around(bars, axes[area(axes) < 8 * area(bars)])


def _panels(is_own: np.ndarray, boxes: np.ndarray, shapes: Shapes) -> list[np.ndarray]:
    """Upright bars are in two panels where neither a bar, an axis nor a label bridges an unusually wide gap."""
    (left, _, right, base), thickness = around(boxes[is_own]), sizes(boxes[is_own])[0].max()
    inked = left + np.flatnonzero(shapes.edges[base - 1 : base + shapes.tallest_text, left:right].any(0))
    steps = np.diff(inked)
    is_wide = steps > max(2 * thickness, 3 * np.median(np.r_[4, steps[steps > 3]]))
    panel_of = np.searchsorted(inked[:-1][is_wide], boxes[:, 0])
    panels = [is_own & (panel_of == panel) for panel in np.unique(panel_of[is_own])]
    return panels if min(map(np.sum, panels)) > 2 else [is_own]


def _pies(shapes: Shapes) -> Iterator[np.ndarray]:
    """Several areas that fill an ellipse, or its rim."""
    area_at, _, filled = shapes.areas
    is_slice = np.r_[False, (filled > shapes.tallest_text**2 / 8) & (filled < area_at.size / 1.5)]
    if is_slice.sum() < 2:
        return
    joined_at, boxes = pieces(ndimage.maximum_filter(is_slice[area_at[::2, ::2]], 5))
    for number, box in enumerate(boxes, start=1):
        width, height = sizes(box)
        if height > shapes.tallest_text and 0.9 < width / height < 2.5:
            whole = ndimage.binary_fill_holes(part(joined_at, box) == number)
            y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
            inside = np.unique(part(area_at[::2, ::2], box)[whole])
            if (whole == (x**2 + y**2 <= 1)).mean() > 0.92 and is_slice[inside].sum() > 1:
                yield 2 * box


def _axes(shapes: Shapes) -> Iterator[np.ndarray]:
    """A drawing with a scale under it and another on its left. A table has its text inside."""
    lines, reach = shapes.lines[~shapes.is_prose], 2 * shapes.text_height
    for box in shapes.drawings[np.minimum(*sizes(shapes.drawings)) > 2 * shapes.tallest_text][:50]:
        across, down = gaps(lines, box)
        below = lines[(across < 0) & (lines[:, 1] > box[3] - 3) & (down < reach)]
        beside = lines[(down < 0) & (lines[:, 2] < box[0] + 3) & (across < reach)]
        if has_axis(below) and len(beside) > 1 and np.median(sizes(beside)[0]) < 3 * reach:
            yield box


def _curves(shapes: Shapes) -> Iterator[np.ndarray]:
    """What is left of a drawing without its level and upright lines, if that reaches far."""
    tallest, (width, height) = shapes.tallest_text, sizes(shapes.pieces)
    for number in np.flatnonzero(~shapes.is_text & (width > 2 * tallest) & (height > tallest / 2)):
        box = shapes.pieces[number]
        drawing = part(shapes.piece_at, box) == number + 1
        slanted = drawing & ~opened(drawing, (1, 2 * tallest + 1)) & ~opened(drawing, (tallest | 1, 1))
        if slanted.sum() > tallest:
            piece_at, boxes = pieces(ndimage.maximum_filter(slanted, 7))
            across, down = sizes(boxes)
            # Words that touch a table's rules are left too, but they are low and dense.
            is_sparse = np.bincount(piece_at[slanted])[1:] < 0.15 * area(boxes)
            if across[is_sparse & (down > 6 + 0.9 * tallest)].sum() > max(1.5 * tallest, 0.2 * width[number]):
                yield box


def _dots(shapes: Shapes) -> Iterator[np.ndarray]:
    """Small, solid and alike, and in neither a column nor a row as bullets and legends are."""
    _, boxes, filled = shapes.areas
    width, height = sizes(boxes)
    is_dot = (
        (filled > 0.55 * area(boxes)) & (filled >= 5) & (np.abs(width - height) <= 2) & (width < shapes.tallest_text)
    )
    dots = boxes[is_dot][:MOST_COMPARED]
    # The inside of a letter is no dot: its outline is larger, or it is the paper's colour but for its blur.
    outlines = _outlines(dots, shapes)
    is_alone = (area(shapes.pieces[outlines]) < 5 * area(dots) + 30) | ~shapes.is_text[outlines]
    dots = dots[is_alone & (shapes.pixels[(dots[:, 1] + dots[:, 3]) // 2, (dots[:, 0] + dots[:, 2]) // 2].min(1) < 200)]
    is_like = np.abs(sizes(dots)[0][:, None] - sizes(dots)[0]) <= 2
    _, group_of = connected_components(is_like & (np.maximum(*gaps(dots[:, None], dots)) < 4 * shapes.tallest_text))
    for group in np.flatnonzero(np.bincount(group_of) > 4):
        own = dots[group_of == group]
        if min(len(set(own[:, 0] // 5)), len(set(own[:, 1] // 5))) > 3:
            holders = shapes.drawings[within(around(own), shapes.drawings, 6)]
            is_tight = len(holders) and area(holders).min() < 6 * area(around(own))
            yield holders[area(holders).argmin()] if is_tight else around(own)


def has_axis(labels: np.ndarray) -> bool:
    """Whether three short labels stand in line at even steps, as an axis's do."""
    width, height = sizes(labels)
    labels = labels[width < 12 * height][:200]
    middles = (labels[:, :2] + labels[:, 2:]) / 2
    for line, along in ((labels[:, 2], 1), (labels[:, 0], 1), (labels[:, 1], 0)):
        for place in np.unique(line):
            own = np.abs(line - place) <= 2
            steps = np.diff(np.sort(middles[own, along]))
            steps = steps[steps > 1.3 * np.median(np.minimum(*sizes(labels[own])))]
            if any(abs(one - other) <= 2 for one, other in combinations(steps[:12], 2)):
                return True
    return False
