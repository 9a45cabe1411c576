"""A plot's marks, sorted into series. Bars that lie are turned upright first, so x is always the labels' axis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from deplot_ft.documents.drawings.legends import colour_of, is_same_colour, shape_of
from deplot_ft.documents.drawings.page import Rect, Style, Trace, area_of, gaps, grown, holds, middle_of, shared
from deplot_ft.documents.drawings.plots import is_box
from deplot_ft.documents.drawings.scales import STRAIGHT

TOUCHING = 0.8  # Points.
LARGEST_MARKER = 2  # In sizes of a label.


class Point(NamedTuple):
    x: float
    y: float
    start: float | None = None
    """The y from which it rises, if it is stacked on another."""
    width: float = 0


@dataclass(eq=False)
class Series:
    kind: Literal["bars", "line", "dashes", "dots", "area"]
    """`dashes` is a line that is drawn piece by piece, so that its points are not its data."""
    style: Style
    points: list[Point]
    order: int
    shape: int | None = None
    """Of its markers."""
    corners: list[float] = field(default_factory=list)
    """Of dashes: the x of some of its data."""

    def height_at(self, x: float) -> float:
        return float(np.interp(x, [point.x for point in self.points], [point.y for point in self.points]))


@dataclass
class Marks:
    series: list[Series]
    has_strays: bool
    """Whether something in the plot that looks like data is in no series."""


def sort_marks(traces: Sequence[Trace], plot: Rect, bases: Sequence[float], size: float) -> Marks:
    """`bases` are the heights at which a bar or an area may begin."""
    inside = [trace for trace in traces if not _is_paper(trace) and _is_in(trace, plot)]
    boxes = [trace for trace in inside if is_box(trace)]
    bars, floating = find_bars(boxes, plot, bases)
    rest = [trace for trace in inside if not is_box(trace)] + floating
    small = {trace for trace in rest if _is_marker(trace, size)}
    strokes = [trace for trace in rest if not trace.is_closed and trace not in small]
    crosses, strokes = _crosses(strokes, size)
    lines = list(_lines(strokes, plot))
    areas, loose = _areas(
        [trace for trace in rest if trace.is_closed and trace not in small and not is_box(trace)], bases, lines
    )
    dots = _dots([*(trace for trace in rest if trace in small), *crosses], lines)

    # A band across the whole plot is no data, nor is a box around a note. A stack with a gap in it is.
    def could_be_a_bar(trace: Trace) -> bool:
        left, top, right, bottom = shared(trace.box, plot)
        is_band = bottom - top > 0.9 * (plot[3] - plot[1]) or right - left > 0.9 * (plot[2] - plot[0])
        return (
            bool(trace.style.fill and min(trace.style.fill[:3]) < 240)
            and not is_band
            and min(right - left, bottom - top) > 1.5
        )

    has_strays = any(trace not in small and could_be_a_bar(trace) for trace in floating)
    # A shaded range goes with a line. Without one it may be anything, such as a line that was saved as its outline.
    has_strays |= any(not lines or _is_outline(trace) for trace in loose)
    is_cut = any(trace.box[1] < trace.clip[1] - TOUCHING and could_be_a_bar(trace) for trace in boxes)
    return Marks([*bars, *areas, *lines, *dots], has_strays or is_cut)


def _is_paper(trace: Trace) -> bool:
    return all(not colour or min(colour[:3]) > 250 for colour in (trace.style.fill, trace.style.stroke))


def _is_in(trace: Trace, plot: Rect) -> bool:
    box, (width, height) = shared(trace.box, trace.clip), (plot[2] - plot[0], plot[3] - plot[1])
    is_small = max(box[2] - box[0], box[3] - box[1]) < 15
    room = (plot[0] - 0.08 * width, plot[1] - 0.25 * height, plot[2] + 0.08 * width, plot[3] + 0.25 * height)
    return (
        holds(grown(plot, 1), (*middle_of(box), *middle_of(box)))
        if is_small
        else holds(room, box) and max(gaps(box, plot)) < 0
    )


def _is_marker(trace: Trace, size: float) -> bool:
    width, height = trace.box[2] - trace.box[0], trace.box[3] - trace.box[1]
    is_round = trace.is_closed or (len(trace.points) > 3 and np.abs(trace.points[0] - trace.points[-1]).max() < 0.1)
    return is_round and 0 < max(width, height) <= min(LARGEST_MARKER * size, 1.75 * min(width, height))


def _is_outline(trace: Trace) -> bool:
    (x, y), length = trace.points.T, np.hypot(*np.diff(trace.points, axis=0).T).sum()
    is_opaque = not trace.style.fill or trace.style.fill[3] > 200
    return is_opaque and abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / length < 3 and length > 40


def find_bars(boxes: Sequence[Trace], plot: Rect, bases: Sequence[float]) -> tuple[list[Series], list[Trace]]:
    """Boxes that stand on a base or on each other; and the other boxes."""
    once: dict[tuple[float, ...], Trace] = {}
    for trace in boxes:  # A bar's fill and its outline may be two paths.
        key = tuple(round(2 * edge) for edge in trace.box)
        if area_of(shared(trace.box, plot)) < 0.7 * area_of(plot) and (
            key not in once or (trace.style.fill and not once[key].style.fill)
        ):
            once[key] = trace
    columns = defaultdict(list)
    for trace in once.values():
        columns[round(trace.box[0] + trace.box[2]), round(trace.box[2] - trace.box[0])].append(trace)
    placed: dict[Trace, Point] = {}
    for stack in _merged_columns(columns):
        placed |= _stacked(stack, plot, bases)
    styles = defaultdict(list)
    for trace, point in sorted(placed.items(), key=lambda pair: pair[0].order):
        styles[trace.style].append((trace, point))
    bars = []
    for style, own in styles.items():
        widths = [point.width for _, point in own]
        is_band = all(
            min(point.y, trace.box[1]) < plot[1] + TOUCHING and trace.box[3] > plot[3] - TOUCHING
            for trace, point in own
        )
        is_rule = min(widths) > 0.6 * (plot[2] - plot[0]) or (max(widths) < 1.3 and len(own) < 20)
        if not is_band and not is_rule:
            bars.append(Series("bars", style, [point for _, point in own], own[0][0].order))
    filled = [point for series in bars if series.style.fill for point in series.points]
    bars = [
        series
        for series in bars
        if series.style.fill or not all(any(abs(p.x - q.x) + abs(p.y - q.y) < 2 for q in filled) for p in series.points)
    ]
    return bars, [trace for trace in once.values() if trace not in placed]


def _merged_columns(columns: dict[tuple[int, int], list[Trace]]) -> Iterator[list[Trace]]:
    """Rounding may part what stands in one column."""
    while columns:
        (middle, width), stack = columns.popitem()
        for neighbour in ((middle + across, width + wider) for across in (-1, 0, 1) for wider in (-1, 0, 1)):
            stack += columns.pop(neighbour, [])
        yield stack


def _stacked(stack: list[Trace], plot: Rect, bases: Sequence[float]) -> dict[Trace, Point]:
    placed: dict[Trace, Point] = {}
    levels: list[tuple[float, bool]] = [(base, True) for base in bases]
    for level, is_base in levels if len(stack) < 100 else ():  # It grows as we go.
        for trace in stack:
            left, top, right, bottom = trace.box
            low = min(
                bottom, trace.clip[3], max(plot[3], *bases)
            )  # A bar on a cut or a logarithmic axis begins far below.
            rises, falls = abs(low - level), abs(top - level)
            if (
                trace not in placed
                and min(rises, falls) < TOUCHING
                and (is_base or (rises < falls) == (level < bases[0]))
            ):
                start, end = (low, top) if rises <= falls else (top, low)
                placed[trace] = Point((left + right) / 2, end, None if is_base else start, right - left)
                levels.append((end, False))
    return placed


def _crosses(strokes: list[Trace], size: float) -> tuple[list[Trace], list[Trace]]:
    """Markers of short strokes through one point, each as a closed trace; and the other strokes."""
    through = defaultdict(list)
    for trace in strokes:
        if len(trace.points) == 2 and 0 < np.ptp(trace.points, axis=0).max() <= 1.5 * size:
            through[trace.style, *(round(2 * part) for part in middle_of(trace.box))].append(trace)
    crosses = [own for own in through.values() if len({tuple(np.round(t.points[0] - t.points[1], 1)) for t in own}) > 1]
    crosses = [own for own in crosses if np.ptp(own[0].points, axis=0).max() > own[0].style.width]  # Not two dashes.
    used = {trace for own in crosses for trace in own}
    joined = [replace(own[0], points=np.vstack([trace.points for trace in own]), is_closed=True) for own in crosses]
    return joined, [trace for trace in strokes if trace not in used]


def _lines(strokes: Iterable[Trace], plot: Rect) -> Iterator[Series]:
    styles = defaultdict(list)
    for trace in strokes:
        styles[trace.style].append(trace)
    for style, own in styles.items():
        chains: list[list[np.ndarray]] = []
        orders = []
        for trace in own:
            piece = trace.points[trace.is_anchor]
            piece = piece[::-1] if piece[0, 0] > piece[-1, 0] else piece
            if piece[-1, 0] - piece[0, 0] <= STRAIGHT / 5 and np.ptp(piece[:, 0]) <= STRAIGHT:
                continue  # A tick, a grid line or an error bar.
            if not chains or piece[0, 0] < chains[-1][-1][-1, 0] - 0.1:
                chains.append([])
                orders.append(trace.order)
            chains[-1].append(piece)
        for pieces, order in zip(chains, orders, strict=True):
            if series := _line(pieces, style, order, plot):
                yield series


def _line(pieces: list[np.ndarray], style: Style, order: int, plot: Rect) -> Series | None:
    points = np.vstack(pieces)
    points = points[np.r_[True, np.abs(np.diff(points, axis=0)).max(1) > 0.02]]
    is_level = all(np.ptp(piece[:, 1]) <= STRAIGHT for piece in pieces)
    is_frame = len(points) <= 5 and bool((np.abs(np.diff(points, axis=0)).min(1) <= STRAIGHT).all())
    # A lone straight stroke points at something, or is a trend.
    if is_level or is_frame or np.ptp(points[:, 0]) < 0.03 * (plot[2] - plot[0]) or len(points) < 2:
        return None
    breaks = [np.hypot(*(later[0] - earlier[-1])) > 0.1 for earlier, later in pairwise(pieces)]
    is_dashes = sum(breaks) > 4 and np.median([len(piece) for piece in pieces]) <= 3
    corners = [float(later[0, 0]) for later, is_break in zip(pieces[1:], breaks, strict=True) if not is_break]
    corners += [float(x) for piece in pieces for x in piece[1:-1, 0]]
    own = [Point(x, y) for x, y in points.tolist()]
    if is_dashes:
        return Series("dashes", style._replace(dashes=(1,)), own, order, corners=sorted([own[0].x, *corners]))
    return Series("line", style, own, order)


def _areas(shapes: list[Trace], bases: Sequence[float], lines: list[Series]) -> tuple[list[Series], list[Trace]]:
    """Those that lie on a base or on each other; and the other shapes. A line along an edge is the same series."""
    outlines = {trace: _edges(trace) for trace in shapes if trace.style.fill}
    areas: list[Series] = []
    for _ in range(len(outlines)):
        before = len(areas)
        for trace, (xs, tops, bottoms) in list(outlines.items()):
            is_level = [np.minimum(abs(bottoms - base), abs(tops - base)).max() < TOUCHING for base in bases]
            is_stacked = any(np.abs([area.height_at(x) for x in xs] - bottoms).max() < TOUCHING for area in areas)
            if len(xs) > 1 and (any(is_level) or is_stacked):
                base = bases[is_level.index(True)] if any(is_level) else None
                ends = tops if base is None else np.where(abs(tops - base) > abs(bottoms - base), tops, bottoms)
                starts = bottoms.tolist() if base is None else [None] * len(xs)
                areas.append(
                    Series("area", trace.style, list(map(Point, xs.tolist(), ends.tolist(), starts)), trace.order)
                )
                del outlines[trace]
        if len(areas) == before:
            break
    for area in list(areas):
        for line in list(lines):
            is_along = all(
                abs(area.height_at(p.x) - p.y) < TOUCHING
                for p in line.points
                if area.points[0].x <= p.x <= area.points[-1].x
            )
            if (
                is_along
                and line.points[0].x < area.points[-1].x
                and area.points[0].x < line.points[-1].x
                and area in areas
            ):
                is_stack = any(each.points[0].start is not None for each in areas)
                lines.remove(line) if is_stack else areas.remove(area)
    return areas, list(outlines)


def _edges(trace: Trace) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each x of a shape's corners, with its top and its bottom there."""
    points = trace.points[trace.is_anchor]
    ring = np.roll(points, -points[:, 0].argmin(), axis=0)
    turn, xs = ring[:, 0].argmax(), np.unique(points[:, 0].round(2))
    # Where a side is upright, the two ways round begin and end with it.
    there, back = ring[: turn + 1], np.vstack([ring[turn:], ring[:1]])[::-1]
    heights = np.array([_profile(way, xs) for way in (there, back)])
    return xs, heights.min(0), heights.max(0)


def _profile(way: np.ndarray, xs: np.ndarray) -> np.ndarray:
    first, last = np.flatnonzero(way[:, 0] <= way[0, 0] + 0.01)[-1], np.flatnonzero(way[:, 0] >= way[-1, 0] - 0.01)[0]
    return np.interp(xs, *way[first : max(last, first) + 1].T)


def _dots(markers: list[Trace], lines: list[Series]) -> list[Series]:
    """Markers on a line go with that line."""
    groups: dict[tuple, list[Trace]] = defaultdict(list)
    for trace in markers:
        groups[colour_of(trace.style), shape_of(trace)].append(trace)
    dots: list[Series] = []
    for (colour, shape), own in sorted(groups.items(), key=lambda group: not group[1][0].style.fill):
        points = list({tuple(round(2 * part) for part in point[:2]): point for point in map(_centre, own)}.values())
        near = 0.5 + 0.25 * (own[0].box[3] - own[0].box[1])

        def carries(line: Series, points: list[Point] = points, near: float = near) -> bool:
            heights = np.interp([p.x for p in points], [p.x for p in line.points], [p.y for p in line.points])
            is_on = np.abs(heights - [p.y for p in points]) < near * (2 if line.kind == "dashes" else 1)
            return bool(is_on.mean() >= 0.8)

        if carriers := [line for line in lines if carries(line)]:
            line = max(carriers, key=lambda line: is_same_colour(colour_of(line.style), colour))
            line.shape = shape if line.shape is None else line.shape
            if line.kind == "dashes" and len(points) >= len(line.corners):
                line.kind, line.points = "line", sorted(points)
        elif not any(len(points) <= len(other.points) and _coincide(points, other.points) for other in dots):
            dots.append(Series("dots", own[0].style, sorted(points), own[0].order, shape))
    return dots


def _coincide(points: list[Point], others: list[Point]) -> bool:
    """As a marker's outline and its fill do."""
    taken = {
        (round(point.x) + across, round(point.y) + down)
        for point in others
        for across in (-1, 0, 1)
        for down in (-1, 0, 1)
    }
    return all((round(point.x), round(point.y)) in taken for point in points)


def _centre(marker: Trace) -> Point:
    corners = np.unique(marker.points.round(2), axis=0)
    sides = np.hypot(*(corners - np.roll(corners, 1, axis=0)).T)
    # A regular triangle or star is centred on its corners, and any other marker on its box.
    is_regular = len(corners) == 3 and np.ptp(sides) < 0.03 * sides.max()
    return Point(*(corners.mean(0).tolist() if is_regular else middle_of(marker.box)))
