"""Axes: rows and columns of numbers whose places fit their values."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deplot_ft.documents.drawings import ticks
from deplot_ft.documents.drawings.page import Label, Page, Rect, Trace, around, gaps

STRAIGHT = 0.05  # Points by which a level line may rise.
THIN = 1.3  # A filled box that is thinner is a line.
FEWEST_TICKS, MOST_IN_LINE = 3, 400
LABEL_SLACK, TICK_SLACK = 0.4, 0.35  # Of a label's size, and in points.


class Rule(NamedTuple):
    """A level or an upright line."""

    at: float
    start: float
    end: float
    order: int


class Rules:
    def __init__(self, traces: Sequence[Trace]) -> None:
        found: tuple[list[Rule], list[Rule]] = ([], [])
        for trace in traces:
            for axis, rule in _rules_of(trace):
                found[axis].append(rule)
        self._sorted = [sorted(rules) for rules in found]

    def between(self, axis: int, low: float, high: float) -> list[Rule]:
        """Those whose x (0) or y (1) is constant, and lies between the two."""
        rules = self._sorted[axis]
        return rules[bisect(rules, (low,)) : bisect(rules, (high,))]


def _rules_of(trace: Trace) -> Iterator[tuple[int, Rule]]:
    box = trace.box
    for axis in (0, 1):
        if box[axis + 2] - box[axis] <= (THIN if trace.style.fill else STRAIGHT) < box[3 - axis] - box[1 - axis]:
            yield axis, Rule((box[axis] + box[axis + 2]) / 2, box[1 - axis], box[3 - axis], trace.order)
            return
    if len(trace.points) <= 6 and is_square_cornered(trace):
        points = trace.points.tolist()
        for start, end in zip(points, points[1:] + points[: trace.is_closed], strict=False):
            for axis in (0, 1):
                low, high = sorted((start[1 - axis], end[1 - axis]))
                if abs(start[axis] - end[axis]) <= STRAIGHT < high - low:
                    yield (
                        axis,
                        Rule(start[axis], max(low, trace.clip[1 - axis]), min(high, trace.clip[3 - axis]), trace.order),
                    )


def is_square_cornered(trace: Trace) -> bool:
    points = np.vstack([trace.points, trace.points[:1]]) if trace.is_closed else trace.points
    return bool((np.abs(np.diff(points, axis=0)).min(1) <= STRAIGHT).all())


@dataclass(frozen=True, eq=False)
class Scale:
    axis: int
    """0 runs across, and 1 down."""
    labels: tuple[Label, ...]
    slope: float
    offset: float
    """The value, or its logarithm, is the slope times the place, plus this."""
    is_log: bool = False
    is_date: bool = False
    order: int | None = None
    """When its ticks were drawn. None if there are no such lines, and the labels alone gave the places."""
    factor: float = 1
    shift: float = 0
    is_printed: bool = False
    """Its labels are the values at the marks, and it has no axis."""
    unit: str = ""
    """What its labels have besides their numbers, such as % or $ or 원."""
    flags: tuple[str, ...] = ()

    def value(self, place: float) -> float:
        level = self.slope * place + self.offset
        return (10 ** min(level, 300) if self.is_log else level) * self.factor + self.shift

    def place(self, value: float) -> float:
        plain = (value - self.shift) / self.factor
        return ((np.log10(plain) if self.is_log else plain) - self.offset) / self.slope

    def per_point(self, place: float) -> float:
        return abs(self.value(place + 0.5) - self.value(place - 0.5))

    @property
    def box(self) -> Rect:
        return around(*(label.box for label in self.labels))

    @property
    def size(self) -> float:
        return self.labels[0].size

    @property
    def span(self) -> tuple[float, float]:
        places = [anchor(label, self.axis) for label in self.labels]
        return min(places), max(places)

    @property
    def step(self) -> float:
        return float(np.diff(sorted(anchor(label, self.axis) for label in self.labels)).max())


def anchor(label: Label, axis: int) -> float:
    """Where along an axis its tick is. A slanted label hangs from its upper end."""
    return min(label.ends, key=lambda end: end[1])[0] if label.degrees % 90 and not axis else label.middle[axis]


def anchored(labels: list[Label], rules: Rules) -> list[Label]:
    """Some programs centre a slanted label on its tick. Such labels are given their middles as their ends."""
    rows, centred = defaultdict(list), set[Label]()
    for label in labels:
        if label.degrees % 90:
            rows[label.degrees, round(label.box[1] / (2 * label.size))].append(label)
    for row in (row for row in rows.values() if len(row) > 2):
        middles, size, top = np.sort([label.middle[0] for label in row]), row[0].size, row[0].box[1]
        reach = 1.3 * np.diff(middles).min()
        above = [
            rule for rule in rules.between(0, middles[0] - reach, middles[-1] + reach) if abs(top - rule.end) < 2 * size
        ]
        # The sides of a frame are long. With one tick more than labels, the ticks part the labels.
        places = np.unique([round(rule.at, 1) for rule in above if rule.end - rule.start < size])
        if len(places) == len(row) and np.abs(places - middles).max() < 0.25 * size:
            centred.update(row)
    return [replace(label, ends=(label.middle, label.middle)) if label in centred else label for label in labels]


def find_scales(page: Page, rules: Rules) -> list[Scale]:
    numbers = [label for label in page.labels if ticks.is_tick(label.text)]
    found = [scale for axis in (0, 1) for line in _in_line(numbers, axis) for scale in _scales_in(line, axis)]
    scales, used = [], set[Label]()
    for scale in sorted(found, key=lambda scale: -len(scale.labels)):
        if sum(label in used for label in scale.labels) < 2:  # Two axes may share their zero.
            used.update(scale.labels)
            scales.append(_with_multiplier(_snapped(scale, rules), page))
    return scales


def _in_line(labels: list[Label], axis: int) -> Iterator[list[Label]]:
    """By their one edge, their other, or their middles."""
    edges: list[Callable[[Label], float]] = [lambda label: label.box[1 - axis], lambda label: label.box[3 - axis]]
    for edge in (*edges, lambda label: label.middle[1 - axis]):
        line: list[Label] = []
        for label in (*sorted(labels, key=edge), None):
            if line and (label is None or edge(label) - edge(line[-1]) > 0.25 * line[-1].size):
                if FEWEST_TICKS <= len(line) <= MOST_IN_LINE:
                    yield sorted(line, key=lambda label: anchor(label, axis))
                line = []
            line += [label] if label else []


def _scales_in(line: list[Label], axis: int) -> Iterator[Scale]:
    for read, is_date in ticks.readings([label.text for label in line]):
        valued = [(label, value) for label in line if (value := read(label.text)) is not None]
        for is_log in (False,) if is_date else (False, True):
            usable = [
                (label, np.log10(value) if is_log else value) for label, value in valued if value > 0 or not is_log
            ]
            start = 0
            while start + FEWEST_TICKS <= len(usable):
                run = _longest_run(usable[start:], axis)
                if len(run) >= FEWEST_TICKS:
                    slope, offset = np.polyfit(
                        [anchor(label, axis) for label, _ in run], [level for _, level in run], 1
                    )
                    labels = tuple(label for label, _ in run)
                    unit = "" if is_date else ticks.unit([label.text for label in labels])
                    yield Scale(axis, labels, slope, offset, is_log, is_date, unit=unit)
                start += len(run) if len(run) >= FEWEST_TICKS else 1


def _longest_run(valued: list[tuple[Label, float]], axis: int) -> list[tuple[Label, float]]:
    """From the first. It may pass over a stranger, such as the other axis's zero."""
    (first, low), run, misses = valued[0], valued[:2], 0
    for label, level in valued[2:]:
        last, high = run[-1]
        if high == low or misses > 1 or anchor(last, axis) - anchor(first, axis) < 0.6 * first.size:
            break
        reach = (level - low) / (high - low)
        expected = anchor(first, axis) + reach * (anchor(last, axis) - anchor(first, axis))
        is_like = abs(label.size - first.size) < 0.2 * first.size and label.degrees == first.degrees
        if (
            is_like
            and 1 < reach < 12
            and abs(expected - anchor(label, axis)) <= LABEL_SLACK * label.size * max(1, reach / 2)
        ):
            run, misses = [*run, (label, level)], 0
        else:
            misses += 1
    return run


def _snapped(scale: Scale, rules: Rules) -> Scale:
    """A tick or a grid line says more exactly than its label where a value lies."""
    axis, size, pairs = scale.axis, scale.size, []
    for label in scale.labels:
        reach = size * (0.55 if axis or label.degrees else 0.2)  # Farther off, a tick parts two labels.
        place, low, high = anchor(label, axis), label.box[1 - axis], label.box[3 - axis]
        near = [
            rule
            for rule in rules.between(axis, place - reach, place + reach)
            if max(rule.start - high, low - rule.end) < 2.5 * size
        ]
        if near:
            rule = min(near, key=lambda rule: (round(abs(rule.at - place), 1), -rule.order))
            pairs.append((rule, _level(scale, label)))
    while len(pairs) >= max(2, 0.6 * len(scale.labels)) and len({rule.at for rule, _ in pairs}) > 1:
        places, levels = np.array([(rule.at, level) for rule, level in pairs]).T
        slope, offset = np.polyfit(places, levels, 1)
        errors = np.abs((levels - offset) / slope - places)
        # Programs that draw for a screen round each tick to its pixels, and months differ in length.
        if errors.max() <= TICK_SLACK + 0.004 * np.ptp(places):
            return replace(scale, slope=slope, offset=offset, order=int(np.median([rule.order for rule, _ in pairs])))
        pairs.pop(int(errors.argmax()))
    return scale


def _level(scale: Scale, label: Label) -> float:
    """Its value by the reading that the scale was fitted with."""
    values = (read(label.text) for read, _ in ticks.readings([each.text for each in scale.labels]))
    levels = [
        np.log10(value) if scale.is_log else value
        for value in values
        if value is not None and (value > 0 or not scale.is_log)
    ]
    return min(levels, key=lambda level: abs(level - scale.slope * anchor(label, scale.axis) - scale.offset))


def _with_multiplier(scale: Scale, page: Page) -> Scale:
    end = scale.labels[0 if scale.axis else -1].box  # The top, or the right.
    for label in page.labels:
        if label not in scale.labels and (found := ticks.multiplier(label.text)):
            across, down = gaps(label.box, end)
            reach = (3 * scale.size, scale.step + 2 * scale.size)
            if across < reach[not scale.axis] and down < reach[scale.axis]:
                return replace(scale, factor=found[0], shift=found[1])
    return scale
