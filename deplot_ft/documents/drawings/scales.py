"""Axes: rows and columns of numbers whose places fit their values."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from deplot_ft.documents.drawings import dates, ticks
from deplot_ft.documents.drawings.page import Label, Page, Rect, Trace, around, gaps

STRAIGHT = 0.05  # Points by which a level line may rise.
THIN = 1.3  # A filled box that is thinner is a line.
FEWEST_TICKS, MOST_IN_LINE = 3, 400
LABEL_SLACK, TICK_SLACK = 0.4, 0.35  # Of a label's size, and in points.
AMBIGUOUS = ("ambiguous_axis",)


class Rule(NamedTuple):
    """A level or an upright line."""

    at: float
    start: float
    end: float
    order: int

    @property
    def length(self) -> float:
        return self.end - self.start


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
    calendar: frozenset[str] = frozenset()
    """The fields that its labels give, such as the year and the month, if they are dates."""
    order: int | None = None
    """When its ticks were drawn. None if there are no such lines, and the labels alone gave the places."""
    factor: float = 1
    shift: float = 0
    is_printed: bool = False
    """Its labels are the values at the marks, and it has no axis."""
    unit: str = ""
    """What its labels have besides their numbers, such as % or $ or 원."""
    flags: tuple[str, ...] = ()
    notation: ticks.Notation = ticks.Notation()  # noqa: RUF009
    rivals: tuple["Scale", ...] = ()
    """Other readings of the same labels, between which only the data can decide."""

    def read(self, text: str) -> float | None:
        """A value that is printed as its labels are."""
        return self.notation.read(text)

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


class _Fit(NamedTuple):
    scale: Scale
    levels: np.ndarray
    """The values of its labels, or their logarithms."""
    error: float = 0
    """In points, at the tick or label that fits worst."""
    is_between: bool = False


def find_scales(page: Page, rules: Rules) -> list[Scale]:
    labels = [label for label in page.labels if ticks.is_tick(label.text)]
    readings = defaultdict(list)
    for axis in (0, 1):
        for line in dict.fromkeys(map(tuple, _in_line(labels, axis))):
            for fit in (*_as_numbers(line, axis), *(() if axis else _as_dates(line, labels))):
                readings[fit.scale.labels].append(fit)
    scales, used, locale = [], set[Label](), ticks.locale_of([label.text for label in page.labels])
    for own in sorted(readings, key=len, reverse=True):
        if sum(label in used for label in own) < 2:  # Two axes may share their zero.
            used.update(own)
            fits = {fit.levels.tobytes(): fit for fit in reversed(readings[own])}.values()
            scales.append(_with_multiplier(_chosen([_snapped(fit, rules) for fit in reversed(fits)], locale), page))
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


def _as_numbers(line: Sequence[Label], axis: int) -> Iterator[_Fit]:
    for values, notation in ticks.readings([label.text for label in line]):
        valued = [(label, value) for label, value in zip(line, values, strict=True) if value is not None]
        logarithms = [(label, np.log10(value)) for label, value in valued if value > 0]
        for is_log, levels in ((False, _signed(valued) if axis else valued), (True, logarithms)):
            for scale, own, *_ in _runs(levels, axis):
                units = ticks.units([label.text for label in scale.labels], notation)
                # A scale that runs backwards may be one whose minus signs were lost.
                is_sure = len(units) < 2 and (scale.slope < 0) == bool(axis)
                scale = replace(scale, is_log=is_log, notation=notation, unit=min(units, default=""))
                yield _Fit(scale if is_sure else replace(scale, flags=AMBIGUOUS), own)


def _signed(column: list[tuple[Label, float]]) -> list[tuple[Label, float]]:
    """Where the numbers grow to both sides of a zero, those below it are negative."""
    signed = column[:2]
    for (_, before), (_, last), (label, value) in zip(column, column[1:], column[2:], strict=False):
        is_below = (last == 0 < before == value) or signed[-1][1] < 0 < last < value
        signed.append((label, -value if is_below else value))
    return signed


def _as_dates(line: Sequence[Label], labels: list[Label]) -> Iterator[_Fit]:
    below: list[dates.Fields] = [{} for _ in line]
    for other in (other for other in labels if 0 < other.box[1] - line[0].box[3] < 1.5 * other.size):
        # matplotlib writes what the last labels have in common under the axis's end.
        if found := re.fullmatch(r"\d{4}(-[A-Z][a-z]+)?(?:-(\d\d))?", other.text):
            last = max(bisect([label.middle[0] for label in line], other.box[2]) - 1, 0)
            below[last] = dates.fields_of(other.text, ["year", "month", "day"][: 3 if found[2] else 1])
    for years, fields in dates.readings([label.text for label in line], below):
        known = dict(zip(line, fields, strict=True))
        valued = [(label, year) for label, year in zip(line, years, strict=True) if year is not None]
        for scale, own, *_ in _runs(valued, 0, is_date=True):
            calendar = frozenset(field for label in scale.labels for field in known[label])
            texts = [label.text for label in scale.labels]
            # Numbers alone are hours, days or months only if they begin anew.
            is_a_count = len(calendar) == 1 and all(map(str.isdigit, texts)) and texts == sorted(texts, key=int)
            if (calendar == {"year"} or not is_a_count) and scale.slope > 0:
                yield _Fit(replace(scale, calendar=calendar), own)


def _runs(valued: list[tuple[Label, float]], axis: int, is_date: bool = False) -> Iterator[_Fit]:
    start = 0
    while start + FEWEST_TICKS <= len(valued):
        run = _longest_run(valued[start:], axis, is_date)
        if len(run) >= FEWEST_TICKS:
            labels, levels = zip(*run, strict=True)
            yield _fitted(_Fit(Scale(axis, labels, 0, 0), np.array(levels)), [anchor(each, axis) for each in labels])
        start += len(run) if len(run) >= FEWEST_TICKS else 1


def _longest_run(valued: list[tuple[Label, float]], axis: int, is_date: bool) -> list[tuple[Label, float]]:
    """From the first. It may pass over a stranger, such as the other axis's zero."""
    (first, low), run, misses = valued[0], valued[:2], 0
    for label, level in valued[2:]:
        last, high = run[-1]
        length = anchor(last, axis) - anchor(first, axis)
        if high == low or misses > 1 or length < 0.6 * first.size:
            break
        reach = (level - low) / (high - low)
        slack = LABEL_SLACK * label.size * max(1, reach / 2)
        if is_date and level - high > 27 * dates.DAY:  # Some programs give all months one length.
            slack += 3 * dates.DAY * length / abs(high - low)
        is_like = abs(label.size - first.size) < 0.2 * first.size and label.degrees == first.degrees
        if is_like and 1 < reach < 12 and abs(anchor(first, axis) + reach * length - anchor(label, axis)) <= slack:
            run, misses = [*run, (label, level)], 0
        else:
            misses += 1
    return run


def _fitted(fit: _Fit, places: Sequence[float], levels: Sequence[float] | None = None) -> _Fit:
    heights = fit.levels if levels is None else np.array(levels)
    slope, offset = np.polyfit(places, heights, 1)
    error = np.abs((heights - offset) / slope - places).max()
    return fit._replace(scale=replace(fit.scale, slope=slope, offset=offset), error=error)


def _snapped(fit: _Fit, rules: Rules) -> _Fit:
    """A tick or a grid line says more exactly than its label where a value lies."""
    scale = fit.scale
    reach = scale.size * (0.55 if scale.axis or scale.is_log or scale.labels[0].degrees else 0.2)
    at = [_tick_at(label, 0, reach, scale, rules) for label in scale.labels]
    pairs = [(rule, level) for rule, level in zip(at, fit.levels, strict=True) if rule]
    finest = next((field for field in ("hour", "day", "month", "quarter", "year") if field in scale.calendar), "")
    if period := {"year": 1, "quarter": 1 / 4, "month": 1 / 12}.get(finest):
        # A label may stand in the middle of its period, between two ticks that are longer than any above it.
        half, starts = period / 2 / scale.slope, []
        for label, level, own in zip(scale.labels, fit.levels, at, strict=True):
            start, end = (
                _tick_at(label, side, min(0.3 * half, scale.size / 2), scale, rules) for side in (-half, half)
            )
            if start and end and not (own and own.length > min(start.length, end.length) - 0.1):
                starts.append((start, level))
        if len(starts) >= 0.6 * len(at):
            fit, pairs = fit._replace(is_between=True), starts
    while len(pairs) >= max(2, 0.6 * len(at)) and len({rule.at for rule, _ in pairs}) > 1:
        places, levels = [rule.at for rule, _ in pairs], [level for _, level in pairs]
        found = _fitted(fit, places, levels)
        # Programs that draw for a screen round each tick to its pixels, and months differ in length.
        if found.error <= TICK_SLACK + 0.004 * np.ptp(places) + bool(period) * 2 * dates.DAY / abs(scale.slope):
            return found._replace(scale=replace(found.scale, order=int(np.median([rule.order for rule, _ in pairs]))))
        pairs.pop(int(np.abs(found.scale.slope * np.array(places) + found.scale.offset - levels).argmax()))
    is_sure = not fit.is_between and (scale.calendar or fit.error < 0.25 * scale.size)
    return fit if is_sure else fit._replace(scale=replace(scale, flags=AMBIGUOUS))


def _tick_at(label: Label, shift: float, reach: float, scale: Scale, rules: Rules) -> Rule | None:
    """None if it stands midway between two."""
    place, low, high = anchor(label, scale.axis) + shift, label.box[1 - scale.axis], label.box[3 - scale.axis]
    near = [
        rule
        for rule in rules.between(scale.axis, place - reach, place + reach)
        if max(rule.start - high, low - rule.end) < 2.5 * scale.size
    ]
    if scale.is_log:  # The small ticks crowd below each power.
        near = [rule for rule in near if rule.length > max(other.length for other in near) - 0.1]
    best = min(near, key=lambda rule: (round(abs(rule.at - place), 1), -rule.order), default=None)
    is_midway = best and any(
        abs(rule.at - best.at) > 0.5 and abs(rule.at - place) < 2 * abs(best.at - place) for rule in near
    )
    return None if is_midway and not scale.axis and not scale.is_log else best


def _chosen(fits: list[_Fit], locale: str) -> Scale:
    """Among the readings that fit the same labels. `locale` is that of the page's other numbers."""
    days = [fit for fit in fits if fit.scale.calendar]
    if len(days) > 1:
        days = [fit for fit in days if _is_usual_for_dates(fit)] or days
    if not (numbers := [fit for fit in fits if not fit.scale.calendar]):
        return replace(days[0].scale, rivals=tuple(fit.scale for fit in days[1:]))
    # Over a narrow range, a logarithmic axis is nearly even too.
    best = min(numbers, key=lambda fit: (fit.scale.order is None, round(fit.error, 1) + 0.3 * fit.scale.is_log))
    texts, step = [label.text for label in best.scale.labels], np.abs(np.diff(best.levels)).min()
    if days and days[0].scale.calendar == {"year"}:
        return (days[0] if days[0].is_between or (min(map(len, texts)) > 2 and step <= 25) else best).scale
    if days and not best.scale.is_log and 1e-6 < best.levels[0] / step % 1 < 1 - 1e-6:  # As in 15.1, 16.1 and 17.1.
        return replace(days[0].scale, rivals=tuple(fit.scale for fit in (*days[1:], best)))
    spellings = {
        fit.scale.notation.locale: fit.scale for fit in reversed(numbers) if fit.scale.is_log == best.scale.is_log
    }
    if len(spellings) == 1:
        return best.scale
    # 1.000 is one or a thousand. Who writes three decimals gives them to the zero too.
    grouped = "en" if any("," in text for text in texts) else "de"
    if locale == grouped or any(re.fullmatch(r"\D*0\D*", text) for text in texts):
        return spellings[grouped]
    return replace(spellings[locale], flags=AMBIGUOUS)


def _is_usual_for_dates(fit: _Fit) -> bool:
    """Mar 01 may be a day or a year. Nobody counts years in sevens, or marks the 20th of each month."""
    step = np.diff(fit.levels).min()
    if "year" in fit.scale.calendar:
        return round(step) != 7
    return step < 27 * dates.DAY or dates.moment_of(fit.levels[0] + dates.DAY / 2).day == 1


def _with_multiplier(scale: Scale, page: Page) -> Scale:
    end = scale.labels[0 if scale.axis else -1].box  # The top, or the right.
    for label in page.labels:
        if label not in scale.labels and (found := ticks.multiplier(label.text)):
            across, down = gaps(label.box, end)
            reach = (3 * scale.size, scale.step + 2 * scale.size)
            if across < reach[not scale.axis] and down < reach[scale.axis]:
                return replace(scale, factor=found[0], shift=found[1])
    return scale
