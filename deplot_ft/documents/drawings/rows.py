"""The rows of a plot's table: which label, number or date each point stands over."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from deplot_ft.documents.drawings import ticks
from deplot_ft.documents.drawings.scales import Scale
from deplot_ft.documents.drawings.series import Point, Series

SAME_X = 0.3  # Points.
MOST_FILLED = 20  # Times the points that a line has.
_USUAL_STEPS = (1 / 12, 1 / 4, 1 / 2, *(factor * 10.0**power for power in range(-4, 7) for factor in (1, 2, 5)))


@dataclass
class Rows:
    names: list[str]
    columns: list[tuple[Series, dict[int, Point]]]
    """Each series' point in each row."""
    are_shown: bool = True
    """Whether each name is printed in the chart."""
    are_known: bool = True
    flags: tuple[str, ...] = ()
    """Those of the scale, if it gave the names."""


def into_rows(series: list[Series], categories: list[tuple[float, str]], scale: Scale | None, size: float) -> Rows:
    """`categories` are the labels along the axis, under their places."""
    places = np.array([place for place, _ in categories])
    bars, others = (
        _split_groups([each for each in series if each.kind == "bars"], places),
        [s for s in series if s.kind != "bars"],
    )
    if (
        any(each.kind == "dots" and len({round(p.x, 1) for p in each.points}) < len(each.points) for each in others)
        and scale
    ):
        return _scattered(others, scale, has_left_out=bool(bars))
    slots = _bar_slots(bars, places) if bars else []
    slots = _merged(
        [*slots, *_line_slots(others, slots)],
        SAME_X if not bars else min(p.width for s in bars for p in s.points) / 2 + SAME_X,
    )
    at = np.array(slots)
    columns, is_one_each = [], True
    for each in (*bars, *others):
        points = each.points
        if each.kind == "dashes" or (each.kind == "line" and _has_lost_points(each, at)):
            inside = [
                x for x in slots if points[0].x - SAME_X <= x <= points[-1].x + (3 if each.kind == "dashes" else SAME_X)
            ]
            points = [Point(x, each.height_at(x)) for x in inside]
        column = dict(zip(_nearest(at, [point.x for point in points]), points, strict=True))
        is_one_each &= len(column) == len(points)
        columns.append((each, column))
    if not is_one_each and scale and not bars:
        return replace(_scattered(others, scale, False), are_known=all(each.kind == "dots" for each in others))
    names, are_shown, are_known = _names(at, categories, scale, size, bool(bars))
    return Rows(names, columns, are_shown, are_known and is_one_each)


def _nearest(places: np.ndarray, xs: Sequence[float]) -> list[int]:
    return np.searchsorted((places[1:] + places[:-1]) / 2, xs).tolist()


def _merged(xs: Sequence[float], within: float) -> list[float]:
    groups: list[list[float]] = []
    for x in sorted(xs):
        groups[-1].append(x) if groups and x - groups[-1][0] <= within else groups.append([x])
    return [sum(group) / len(group) for group in groups]


def _is_even(xs: Sequence[float]) -> bool:
    steps = np.diff(sorted(xs))
    return (
        len(steps) > 1
        and steps.min() > SAME_X
        and bool(np.abs(steps / steps.min() - np.round(steps / steps.min())).max() < 0.15)
    )


def _split_groups(bars: list[Series], places: np.ndarray) -> list[Series]:
    """Series that differ only by their hatching look like one, with several bars over each label."""
    split = []
    for series in bars:
        xs, groups = [point.x for point in series.points], defaultdict(list)
        for row, point in zip(_nearest(places, xs), series.points, strict=True):
            groups[row].append(point)
        counts, steps = {len(group) for group in groups.values()}, np.diff(sorted(xs))
        is_one_row = len(steps) and np.ptp(steps) < 0.1 * steps.max()
        if len(places) > 1 and len(counts) == 1 and min(counts) > 1 and not is_one_row:
            for number, points in enumerate(zip(*groups.values(), strict=True)):
                split.append(replace(series, points=list(points), order=series.order + number))
        else:
            split.append(series)
    return split


def _bar_slots(bars: list[Series], places: np.ndarray) -> list[float]:
    """The middle of each group of bars."""
    every = [[point.x for point in series.points] for series in bars]
    if len(places) and all(len(set(_nearest(places, xs))) == len(xs) for xs in every):
        rows = defaultdict(list)
        for xs in every:
            for row, x in zip(_nearest(places, xs), xs, strict=True):
                rows[row].append(x)
        is_each_its_own = (
            all(len(xs) == 1 for xs in every) and len(rows) < len(every) and _is_even([xs[0] for xs in every])
        )
        if not is_each_its_own or len(places) > 1:
            return [float(places[row]) if len(set(np.round(xs))) > 1 else xs[0] for row, xs in rows.items()]
    longest = max(map(len, every))
    if longest > 1 and all(len(xs) == longest for xs in every):
        return np.mean([sorted(xs) for xs in every], axis=0).tolist()
    return _merged([x for xs in every for x in xs], 1)


def _line_slots(lines: list[Series], known: list[float]) -> list[float]:
    exact = _merged([point.x for series in lines if series.kind != "dashes" for point in series.points], SAME_X)
    if not exact and not known:  # Dashes alone: their corners are some of their points.
        exact = _merged([x for series in lines for x in (*series.corners, series.points[-1].x)], 1)
        return _filled(exact[:-1], exact[-1]) if len(exact) > 2 else exact
    # A plotting library leaves out the points of a long line that lie straight between their neighbours.
    return _filled(exact, exact[-1]) if len(exact) > 60 and all(series.kind == "line" for series in lines) else exact


def _filled(xs: list[float], end: float) -> list[float]:
    """With the points that an even spacing lacks."""
    steps = np.diff(xs)
    counts = np.round(steps / np.median(steps[steps < 1.3 * steps.min()]))
    step = (xs[-1] - xs[0]) / counts.sum()
    if np.abs(steps / step - counts).max() > 0.25 or counts.sum() > MOST_FILLED * len(xs):
        return _merged([*xs, end], SAME_X)
    evenly = [xs[0] + step * number for number in range(round((end - xs[0]) / step) + 1)]
    return evenly if len(evenly) > len(xs) else xs


def _has_lost_points(line: Series, slots: np.ndarray) -> bool:
    """Whether its points are among evenly spaced ones, most of which it has."""
    inside = slots[(slots >= line.points[0].x - SAME_X) & (slots <= line.points[-1].x + SAME_X)]
    return (
        len(line.points) > 60 and len(line.points) < len(inside) < 1.5 * len(line.points) and _is_even(inside.tolist())
    )


def _scattered(series: list[Series], scale: Scale, has_left_out: bool) -> Rows:
    """A row for each point."""
    points = [(number, point) for number, each in enumerate(series) for point in each.points]
    columns: list[dict[int, Point]] = [{} for _ in series]
    for row, (number, point) in enumerate(points):
        columns[number][row] = point
    return Rows(
        _by_scale([point.x for _, point in points], scale),
        list(zip(series, columns, strict=True)),
        False,
        not has_left_out,
    )


def _names(
    slots: np.ndarray, categories: list[tuple[float, str]], scale: Scale | None, size: float, has_bars: bool
) -> tuple[list[str], bool, bool]:
    """And whether they are all shown, and whether they are known."""
    places, texts = np.array([place for place, _ in categories]), [text for _, text in categories]
    pitch = np.diff(slots).min() if len(slots) > 1 else 10 * size
    if len(places):
        nearest = _nearest(places, slots.tolist())
        # A slanted label's place is less sure. On a scale, a point that is near a tick need not be on it.
        slack = min(0.5 * pitch, 0.25 * size if scale and not has_bars else 3 * size)
        if len(set(nearest)) == len(slots) and np.abs(places[nearest] - slots).max() <= slack:
            return [texts[number] for number in nearest], True, True
    if scale:
        return _by_scale(slots.tolist(), scale), False, True
    # Only some have a label. The others are counted from the one before them.
    labelled = dict(zip(_nearest(slots, places.tolist()), texts, strict=True))
    names = []
    for row in range(len(slots)):
        since = max((other for other in labelled if other <= row), default=min(labelled, default=-1))
        names.append(
            labelled[row] if row in labelled else f"{labelled[since]} {row - since:+}" if labelled else str(row + 1)
        )
    return names, False, False


def _by_scale(xs: list[float], scale: Scale) -> list[str]:
    values, per_point = np.array([scale.value(x) for x in xs]), np.array([scale.per_point(x) for x in xs])
    steps = np.diff(values)
    if len(xs) > 2 and not scale.is_log and np.ptp(steps) < 0.2 * abs(steps.mean()):
        step = min(_USUAL_STEPS, key=lambda usual: abs(math.log(usual / abs(steps.mean()))))
        # A month's point may stand in its middle.
        is_mid_period = scale.is_date and step < 1 and abs((values.mean() / step - (len(xs) - 1) / 2) % 1 - 0.5) < 0.15
        level = values - step / 2 * is_mid_period
        even = np.round(level.mean() / step - (len(xs) - 1) / 2) * step + step * np.arange(len(xs))
        # Labels alone place a scale less exactly than ticks do.
        if (np.abs(even - level) <= per_point * (0.6 if scale.order is not None else 1.5) + 0.1 * step).all():
            # February as 1962.08 would pass for August.
            if (scale.is_date and step < 1) or (step == 1 / 12 and 1500 < even.min() < even.max() < 2200):
                return [f"{ticks.day_of(value + 1e-6):%Y-%m}" for value in even.tolist()]
            return [
                f"{value:z.{2 if step < 1 < abs(value) else 4}f}".rstrip("0").rstrip(".") for value in even.tolist()
            ]
    return [str(ticks.day_of(value)) for value in values.tolist()] if scale.is_date else rounded(values, per_point)


def rounded(values: np.ndarray, per_point: np.ndarray, exact: float = 0.04, finest: float = 0.2) -> list[str]:
    """To the fewest decimals that all are within `exact` points of, and to none finer than `finest` points."""
    most = np.ceil(-np.log10(np.maximum(per_point, 1e-12) * finest)).astype(int)
    for decimals in range(min(0, most.min()), most.max() + 1):
        if len(values) > 2 and (np.abs(np.round(values, decimals) - values) <= exact * per_point).all():
            most = np.minimum(most, decimals)
            break
    return [
        f"{round(value, decimals):z.{max(decimals, 0)}f}"
        for value, decimals in zip(values.tolist(), most.tolist(), strict=True)
    ]
