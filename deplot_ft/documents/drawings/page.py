"""A PDF page as labels, paths and bitmaps. Places are in points from the top left of the page, as it is shown."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as raw

from deplot_ft.documents.drawings.picture import Picture

Rect = tuple[float, float, float, float]
Colour = tuple[int, int, int, int]
CURVE_STEPS = 10
EVERYWHERE: Rect = (-math.inf, -math.inf, math.inf, math.inf)
_BERNSTEIN = np.array(
    [[math.comb(3, k) * t**k * (1 - t) ** (3 - k) for k in range(4)] for t in np.linspace(0, 1, CURVE_STEPS + 1)[1:]]
)
_RAISED = str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺")


@dataclass(frozen=True, eq=False)
class Label:
    """Letters that follow each other on one line."""

    text: str
    box: Rect
    """Of its ink."""
    size: float
    degrees: int = 0
    """Anticlockwise."""
    colour: Colour | None = None
    ends: tuple[tuple[float, float], tuple[float, float]] = ((0, 0), (0, 0))
    """Of the line through its middle."""
    words: tuple["Label", ...] = ()

    @property
    def middle(self) -> tuple[float, float]:
        return middle_of(self.box)


class Style(NamedTuple):
    fill: Colour | None
    stroke: Colour | None
    width: float = 0
    dashes: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Trace:
    """One unbroken part of a path, with its curves cut into straight pieces."""

    points: np.ndarray
    is_anchor: np.ndarray
    """Which of the points the file gives."""
    is_closed: bool
    style: Style
    clip: Rect
    order: int
    """Of its path on the page. Later ones are drawn on top."""

    @cached_property
    def box(self) -> Rect:
        (left, top), (right, bottom) = self.points.min(0).tolist(), self.points.max(0).tolist()
        return left, top, right, bottom


@dataclass(frozen=True)
class Page:
    width: float
    height: float
    labels: list[Label]
    traces: list[Trace]
    bitmaps: list[Rect]
    picture: Picture
    is_too_full: bool = False
    """Then it has no traces."""


def middle_of(box: Rect) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def area_of(box: Rect) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def around(*boxes: Rect) -> Rect:
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)


def grown(box: Rect, by: float) -> Rect:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


def holds(outer: Rect, inner: Rect) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def gaps(one: Rect, other: Rect) -> tuple[float, float]:
    """Across and down. Negative by as much as they overlap."""
    return max(one[0], other[0]) - min(one[2], other[2]), max(one[1], other[1]) - min(one[3], other[3])


def shared(one: Rect, other: Rect) -> Rect:
    return max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])


def read_page(page: Any, most_points: int, turn: int = 0) -> Page:
    """`turn` is in degrees clockwise, for a figure that was set on its side."""
    left, bottom, right, top = page.get_bbox()
    matrix, (width, height) = np.array([[1.0, 0], [0, -1], [-left, top]]), (right - left, top - bottom)
    for _ in range((page.get_rotation() + turn) // 90 % 4):
        matrix, (width, height) = _then(matrix, np.array([[0.0, 1], [-1, 0], [height, 0]])), (height, width)
    walk = _Walk(most_points)
    walk.through(
        [raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page))], matrix, (0, 0, width, height)
    )
    with closing(page.get_textpage()) as text:
        labels = [label for label in _labels(_letters(text, matrix)) if max(gaps(label.box, (0, 0, width, height))) < 0]
    picture = Picture(page, turn, (width, height))
    return Page(width, height, labels, walk.traces if walk.room >= 0 else [], walk.bitmaps, picture, walk.room < 0)


def _then(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.vstack([first[:2] @ second[:2], first[2] @ second[:2] + second[2]])


def _box_of(points: np.ndarray, matrix: np.ndarray) -> Rect:
    moved = points @ matrix[:2] + matrix[2]
    (left, top), (right, bottom) = moved.min(0).tolist(), moved.max(0).tolist()
    return left, top, right, bottom


def _matrix(getter: Any, *owner: Any) -> np.ndarray:
    found = raw.FS_MATRIX(1, 0, 0, 1, 0, 0)
    getter(*owner, found)
    return np.array([[found.a, found.b], [found.c, found.d], [found.e, found.f]])


def _colour(getter: Any, *owner: Any) -> Colour | None:
    parts = [ctypes.c_uint() for _ in range(4)]
    red, green, blue, alpha = (part.value for part in parts) if getter(*owner, *parts) else (0, 0, 0, 0)
    return (red, green, blue, alpha) if alpha else None


class _Walk:
    def __init__(self, room: int) -> None:
        self.room, self.order = room, 0
        self.traces, self.bitmaps = list[Trace](), list[Rect]()
        self._x, self._y, self._number = ctypes.c_float(), ctypes.c_float(), ctypes.c_float()

    def through(self, objects: list[Any], matrix: np.ndarray, clip: Rect) -> None:
        for item in objects:
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT or (kind == raw.FPDF_PAGEOBJ_PATH and self.room < 0):
                continue
            own, visible = _then(_matrix(raw.FPDFPageObj_GetMatrix, item), matrix), self._clipped(item, matrix, clip)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(item)
                self.through([raw.FPDFFormObj_GetObject(item, number) for number in range(count)], own, visible)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.bitmaps.append(shared(_box_of(np.array([(0, 0), (1, 0), (0, 1), (1, 1)]), own), visible))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._path(item, own, visible)

    def _point(self, segment: Any) -> tuple[float, float]:
        raw.FPDFPathSegment_GetPoint(segment, self._x, self._y)
        return self._x.value, self._y.value

    def _clipped(self, item: Any, matrix: np.ndarray, clip: Rect) -> Rect:
        paths = raw.FPDFPageObj_GetClipPath(item)
        for path in range(raw.FPDFClipPath_CountPaths(paths) if paths else 0):
            if 0 < (count := raw.FPDFClipPath_CountPathSegments(paths, path)) <= 16:  # A longer one is no frame.
                corners = [self._point(raw.FPDFClipPath_GetPathSegment(paths, path, n)) for n in range(count)]
                clip = shared(clip, _box_of(np.array(corners), matrix))
        return clip

    def _style(self, item: Any, scale: float) -> Style:
        fills, strokes = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(item, fills, strokes)
        fill = _colour(raw.FPDFPageObj_GetFillColor, item) if fills.value else None
        if not (stroke := _colour(raw.FPDFPageObj_GetStrokeColor, item) if strokes.value else None):
            return Style(fill, None)
        raw.FPDFPageObj_GetStrokeWidth(item, self._number)
        dashes = (ctypes.c_float * max(0, raw.FPDFPageObj_GetDashCount(item)))()
        if dashes:
            raw.FPDFPageObj_GetDashArray(item, dashes, len(dashes))
        return Style(
            fill, stroke, round(self._number.value * scale, 2), tuple(round(dash * scale, 1) for dash in dashes)
        )

    def _path(self, item: Any, matrix: np.ndarray, clip: Rect) -> None:
        (a, b), (c, d) = matrix[:2].tolist()
        style, count = self._style(item, abs(a * d - b * c) ** 0.5), raw.FPDFPath_CountSegments(item)
        self.room, self.order = self.room - count, self.order + 1
        if self.room < 0 or not (style.fill or style.stroke):
            return
        for points, anchors, is_closed in self._parts(item, count):
            moved = np.array(points) @ matrix[:2] + matrix[2]
            trace = Trace(
                moved, np.array(anchors), (is_closed or bool(style.fill)) and len(points) > 2, style, clip, self.order
            )
            if len(points) > 1 and max(gaps(trace.box, clip)) <= style.width:
                self.traces.append(trace)

    def _parts(self, item: Any, count: int) -> Iterator[tuple[list, list[bool], bool]]:
        points: list = []
        anchors, controls, is_closed = list[bool](), list[tuple[float, float]](), False
        for number in range(count):
            segment = raw.FPDFPath_GetPathSegment(item, number)
            kind, point = raw.FPDFPathSegment_GetType(segment), self._point(segment)
            if kind == raw.FPDF_SEGMENT_MOVETO and points:
                yield points, anchors, is_closed
                points, anchors = [], []
            if kind != raw.FPDF_SEGMENT_BEZIERTO or not points:
                points.append(point)
                anchors.append(True)
            elif len(controls := [*controls, point]) == 3:
                points += (_BERNSTEIN @ [points[-1], *controls]).tolist()
                anchors += [False] * (CURVE_STEPS - 1) + [True]
                controls = []
            is_closed = bool(raw.FPDFPathSegment_GetClose(segment))
        if points:
            yield points, anchors, is_closed


class _Letter(NamedTuple):
    char: str
    box: Rect
    origin: tuple[float, float]
    size: float
    degrees: int
    colour: Colour | None
    follows_space: bool

    def span(self) -> tuple[float, float, float]:
        """Along its line, where its ink begins and ends; and across, where its base line lies."""
        cos, sin = math.cos(math.radians(self.degrees)), math.sin(math.radians(self.degrees))
        (x, y), (left, top, right, bottom) = self.origin, self.box
        if self.degrees % 90:  # An upright box says little of a slanted letter.
            return (
                x * cos - y * sin,
                x * cos - y * sin + 0.6 * self.size * (1 + (self.char > "\u1100") * 0.6),
                x * sin + y * cos,
            )
        ends = sorted((left * cos - top * sin, right * cos - bottom * sin))
        return ends[0], ends[1], x * sin + y * cos


def _letters(text: Any, matrix: np.ndarray) -> Iterator[_Letter]:
    follows_space, x, y = False, ctypes.c_double(), ctypes.c_double()
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        char = "-" if code == 2 else chr(code) if 0 < code < 0x110000 else "\ufffd"  # PDFium's mark for a hyphen.
        if char.isspace():
            follows_space = True
            continue
        (a, b), (c, d) = (_matrix(raw.FPDFText_GetMatrix, text, index)[:2] @ matrix[:2]).tolist()
        size, (left, bottom, right, top) = (
            abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(c, d),
            text.get_charbox(index),
        )
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        origin = (np.array([x.value, y.value]) @ matrix[:2] + matrix[2]).tolist()
        box, colour = (
            _box_of(np.array([(left, bottom), (right, top)]), matrix),
            _colour(raw.FPDFText_GetFillColor, text, index),
        )
        if size > 0.5:
            yield _Letter(
                char, box, (origin[0], origin[1]), size, round(math.degrees(math.atan2(-b, a))), colour, follows_space
            )
        follows_space = False


def _labels(letters: Iterator[_Letter]) -> Iterator[Label]:
    run: list[_Letter] = []
    for letter in letters:
        if run and not _goes_on(run, letter):
            yield _with_words(run)
            run = []
        run.append(letter)
    if run:
        yield _with_words(run)


def _with_words(run: list[_Letter]) -> Label:
    starts = [
        n for n in range(1, len(run)) if run[n].follows_space and run[n].box[0] - run[n - 1].box[2] > 0.2 * run[n].size
    ]
    words = (_joined(run[start:end]) for start, end in pairwise([0, *starts, len(run)]))
    return replace(_joined(run), words=tuple(words) if 0 < len(starts) < 40 and not run[0].degrees else ())


def _goes_on(run: list[_Letter], letter: _Letter) -> bool:
    (_, end, _), (start, _, base), size = run[-1].span(), letter.span(), max(run[0].size, letter.size)
    # Two numbers that stand close together are two ticks.
    are_numbers = (
        letter.follows_space
        and run[-1].char in "0123456789%"
        and letter.char in "0123456789-−"
        and not any(each.char.isalpha() for each in run)
    )
    if are_numbers:
        widest = 0.2 if any(each.char == "," for each in run) else 0.42
    else:
        widest = 0.95 if letter.follows_space or not letter.char.isdigit() else 0.7
    is_next = -0.6 * size < start - end < widest * size or letter.box == run[-1].box  # A ligature has one box.
    return letter.degrees == run[0].degrees and is_next and abs(base - run[0].span()[2]) < 0.6 * size


def _joined(run: list[_Letter]) -> Label:
    size, (start, _, base), text, end = max(letter.size for letter in run), run[0].span(), "", math.inf
    for letter in run:
        left, right, own_base = letter.span()
        is_raised = letter.size < 0.9 * size and base - own_base > 0.2 * size
        text += " " * (letter.follows_space and left - end > 0.2 * size and not is_raised)
        text += letter.char.translate(_RAISED) if is_raised else letter.char
        end = right
    cos, sin = math.cos(math.radians(run[0].degrees)), math.sin(math.radians(run[0].degrees))
    across = base - 0.35 * size
    first, last = ((along * cos + across * sin, across * cos - along * sin) for along in (start, end))
    text = unicodedata.normalize("NFC", text).replace("−", "-").replace("\ufb01", "fi").replace("\ufb02", "fl")
    return Label(text, around(*(letter.box for letter in run)), size, run[0].degrees, run[0].colour, (first, last))


def joined_lines(labels: list[Label]) -> Label:
    """A label of several lines, given from the first."""
    return replace(
        labels[0], text=" ".join(label.text for label in labels), box=around(*(label.box for label in labels))
    )
