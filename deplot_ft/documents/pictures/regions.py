"""The charts on a page, each with its title, legend and labels; and whether a picture is a chart at all."""

from functools import cached_property

import numpy as np
from PIL import Image

from deplot_ft.documents.chart import Box
from deplot_ft.documents.pictures.marks import MOST_COMPARED, Mark, has_axis, marks
from deplot_ft.documents.pictures.shapes import Shapes, area, around, gaps, sizes, within

TALLEST_ON_A_PAGE = 30  # Pixels of a large heading.
PICTURE_SIDE, TALLEST_IN_A_PICTURE, TOO_SMALL_TO_TELL = 900, 42, 64
MOST_PROSE_LINES, MOST_LINES = 14, 220
FEWEST_LABELS = 3
GROWTHS = 5


class Contents:
    """Of a picture that is meant to be one chart."""

    def __init__(self, image: Image.Image) -> None:
        self.is_too_small = max(image.size) < TOO_SMALL_TO_TELL
        scale = min(PICTURE_SIDE / max(image.size), 2)
        self.size = (max(2, round(image.width * scale)), max(2, round(image.height * scale)))
        resized = image.resize(self.size, Image.Resampling.BOX if scale < 1 else Image.Resampling.NEAREST)
        self.shapes = Shapes(np.asarray(resized), round(TALLEST_IN_A_PICTURE * max(self.size) / PICTURE_SIDE))

    @cached_property
    def marks(self) -> list[Mark]:
        return marks(self.shapes)

    def why_no_chart(self) -> str | None:
        """What the picture looks like instead, if it does not look like one chart."""
        if self.is_too_small:
            return None
        if self.shapes.is_photo(np.array([0, 0, *self.size])):
            return "a photo"
        found, shapes, lines = self.marks, self.shapes, self.shapes.lines
        if found and (shapes.is_prose.sum() > MOST_PROSE_LINES or len(lines) > MOST_LINES):
            return "a whole page"
        # A logo may hold a small chart beside its large letters.
        sure = [mark.box for mark in found if not mark.needs_axis]
        if sure and sum(area(m.box) for m in found if max(gaps(m.box, around(*sure))) > 0) > area(around(*sure)):
            found = [mark._replace(needs_axis=True) for mark in found]
        if _shows_data(found, lines[~shapes.is_prose]):
            return None
        return "text or a table" if len(lines) > FEWEST_LABELS and not found else "a logo or a drawing"

    def has_an_open_axis(self) -> bool:
        """Labels in even steps along its left or its lower edge. Those of a diagram stand in boxes."""
        (width, height), lines, areas = self.size, self.shapes.lines, self.shapes.areas[1]
        if len(lines) > MOST_LINES / 3:
            return False
        boxes = areas[area(areas) < 0.1 * width * height][:MOST_COMPARED]
        lines = lines[~within(lines[:, None], boxes, 0).any(1)]
        return has_axis(lines[lines[:, 2] < 0.2 * width]) or has_axis(lines[lines[:, 1] > 0.8 * height])

    def printed_values(self) -> int | None:
        """How many texts stand among the marks, or at their ends. None where that cannot be told."""
        if self.is_too_small or not self.marks:
            return None
        plot, lines, unit = around(*(mark.box for mark in self.marks)), self.shapes.lines, self.shapes.text_height
        width, height = sizes(lines)
        middles = np.tile((lines[:, :2] + lines[:, 2:]) / 2, 2)
        # Values stand above upright bars and right of lying ones, while labels stand below and on the left.
        is_inside = within(middles, plot + unit * np.array([0, -2, 4, 0]), 0)
        is_dot = np.abs(width - height) <= 0.2 * height
        return int((is_inside & ~is_dot & (np.maximum(width, height) >= 0.7 * unit)).sum())


def why_no_chart(image: Image.Image) -> str | None:
    return Contents(image).why_no_chart()


def _shows_data(found: list[Mark], labels: np.ndarray) -> bool:
    return bool(found) and len(labels) >= FEWEST_LABELS and (not all(m.needs_axis for m in found) or has_axis(labels))


def chart_boxes(page: Image.Image) -> list[Box]:
    """As shares of the page, in reading order. `page` is as large as a `Picture`."""
    shapes = Shapes(np.asarray(page), TALLEST_ON_A_PAGE)
    if not len(shapes.drawings) and not shapes.areas[2].any():
        return []
    found = marks(shapes)
    if not found:
        return []
    plots = _merged([_with_its_grid(mark.box, shapes) for mark in found])
    plots = plots[np.minimum(*sizes(plots)) > TALLEST_ON_A_PAGE]
    charts = []
    for number, plot in enumerate(plots):
        box = _with_its_text(plot, np.delete(plots, number, 0), shapes)
        labels = shapes.lines[within(shapes.lines, box) & ~shapes.is_prose]
        own = [mark for mark in found if within(mark.box, plot)]
        if all(mark.needs_axis for mark in own):  # An axis's labels stand clear of the marks.
            labels = labels[~within(labels, around(*(mark.box for mark in own)), -shapes.text_height / 2)]
        if _shows_data(own, labels):
            charts.append(((box + 4 * np.array([-1, -1, 1, 1])) / np.tile(page.size, 2)).clip(0, 1).round(4).tolist())
    return sorted(map(tuple, charts), key=lambda box: (round(box[1] * 12), box[0]))


def _with_its_grid(box: np.ndarray, shapes: Shapes) -> np.ndarray:
    """And with the other drawings that cross it, such as stacked bars and the axes."""
    drawings, reach = shapes.drawings, 2.5 * shapes.tallest_text
    width, height = sizes(drawings)
    for _ in range(GROWTHS):
        (across, down), (own_width, own_height) = gaps(drawings, box), sizes(box)
        is_grid = (height <= 8) & (down < reach) & (-across > 0.6 * own_width) & (width < 1.35 * own_width)
        is_grid &= _is_repeated(drawings, 0) | (down < shapes.text_height)
        is_upright_grid = (width <= 8) & (across < reach) & (-down > 0.6 * own_height) & (height < 1.35 * own_height)
        is_upright_grid &= _is_repeated(drawings, 1) | (across < shapes.text_height)
        box = around(box, drawings[is_grid | is_upright_grid])
    (across, down), (own_width, own_height) = gaps(drawings, box), sizes(box)
    is_crossing = (across < -0.3 * np.minimum(width, own_width)) & (down < 3)
    is_crossing &= (width < 1.5 * own_width) & (height < 3 * own_height) & ~within(box, drawings, -shapes.text_height)
    return around(box, drawings[is_crossing])


def _is_repeated(rules: np.ndarray, axis: int) -> np.ndarray:
    """Grid lines begin and end together, unlike the rules of the page around them."""
    _, group, counts = np.unique(rules[:, axis::2] // 4, axis=0, return_inverse=True, return_counts=True)
    return counts[group.ravel()] > 1


def _merged(boxes: list[np.ndarray]) -> np.ndarray:
    merged: list[np.ndarray] = []
    while boxes:
        box = boxes.pop()
        touching = [number for number, other in enumerate(merged) if max(gaps(other, box)) < 0]
        if touching:
            boxes.append(around(box, *(merged.pop(number) for number in reversed(touching))))
        else:
            merged.append(box)
    return np.array(merged).reshape(-1, 4)


def _with_its_text(plot: np.ndarray, others: np.ndarray, shapes: Shapes) -> np.ndarray:
    """A frame around this plot alone says where the chart ends. Without one, it takes the text nearest to it."""
    panels = shapes.areas[1]
    frames = panels[within(plot, panels, 0) & (area(panels) < np.minimum(6 * area(plot), 0.8 * shapes.edges.size))]
    for frame in frames[np.argsort(area(frames))]:
        is_inside = within(shapes.lines, frame) & ~within(shapes.lines, plot)
        if (
            not within(others, frame).any()
            and is_inside.sum() >= FEWEST_LABELS
            and (is_inside & shapes.is_prose).sum() < 6
        ):
            return frame + 3 * np.array([1, 1, -1, -1])

    def distance(lines: np.ndarray, box: np.ndarray) -> np.ndarray:
        return np.hypot(*(gap.clip(0) for gap in gaps(lines, box)))

    lines, unit, box = shapes.lines[~shapes.is_prose], shapes.text_height, plot
    for other in others:
        # Between two plots that stand side by side, labels belong to the one on their right.
        lean = 0.5 if other[0] > plot[2] else 2 if other[2] < plot[0] else 1
        lines = lines[distance(lines, plot) <= lean * distance(lines, other)]
    obstacles = np.vstack([others, shapes.lines[shapes.is_prose]])
    obstacles = obstacles[np.maximum(*gaps(obstacles, plot)) >= 0]
    width, height = sizes(plot)
    room = plot + np.array([-1, -1, 1, 1]) * np.tile([max(width, 16 * unit), max(0.45 * height, 8 * unit)], 2)
    lines = lines[within(lines, room)]
    for _ in range(GROWTHS):
        across, down = gaps(lines, box)
        is_near = ((down < 0) & (across < 4 * unit)) | ((across < 0) & (down < 2.2 * unit))
        for line in lines[is_near & ~within(lines, box, 0)]:
            grown = around(box, line)
            if not (np.maximum(*gaps(obstacles, grown)) < -1).any():
                box = grown
    return box
