"""Pies and doughnuts: shapes that together fill a circle or a ring."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from deplot_ft.documents.drawings import ticks
from deplot_ft.documents.drawings.legends import Entry, is_same_colour
from deplot_ft.documents.drawings.measured import Measured
from deplot_ft.documents.drawings.page import Label, Rect, Trace, around, gaps, holds, joined_lines, middle_of
from deplot_ft.documents.drawings.plots import is_box
from deplot_ft.documents.drawings.texts import next_to
from deplot_ft.tables import Table

SMALLEST_RADIUS, MOST_SHAPES = 18, 3000
_VALUE = re.compile(r"\(?(?<![\w.])(\d[\d,]*(?:\.\d+)?) ?(%?)\)?(?![\d.])")


class Pie:
    def __init__(self, slices: list[Trace]) -> None:
        self.slices, self.box = slices, around(*(trace.box for trace in slices))
        self.centre, self.radius = np.array(middle_of(self.box)), (self.box[2] - self.box[0]) / 2
        self.arcs = [self._arc(trace) for trace in slices]
        self.shares = np.array([width for _, width in self.arcs]) / math.tau

    def _arc(self, trace: Trace) -> tuple[float, float]:
        """The angle at which its outer edge begins, and how far that goes."""
        offsets = trace.points - self.centre
        rim = offsets[np.hypot(*offsets.T) > 0.97 * self.radius]
        if len(rim) < 2:
            return 0, 0
        angles = np.sort(np.arctan2(rim[:, 1], rim[:, 0]))
        steps = np.diff(angles, append=angles[0] + math.tau)
        return float(angles[(steps.argmax() + 1) % len(angles)]), float(math.tau - steps.max())

    @property
    def is_whole(self) -> bool:
        is_round = abs(self.box[3] - self.box[1] - 2 * self.radius) < 0.03 * self.radius
        farthest = max(np.hypot(*(trace.points - self.centre).T).max() for trace in self.slices)
        return (
            is_round and farthest < 1.03 * self.radius and abs(self.shares.sum() - 1) < 0.03 and self.shares.min() > 0
        )

    def turn_from(self, label: Label, number: int) -> float:
        """In radians, from the slice's middle to the nearest part of the label."""
        (left, top, right, bottom), (start, width) = label.box, self.arcs[number]
        middle = start + width / 2
        reach = max(np.hypot(*(np.array(label.middle) - self.centre)) - (right - left) / 2, 0.6 * self.radius)
        x, y = self.centre + reach * np.array([math.cos(middle), math.sin(middle)])
        across, down = np.clip(x, left, right) - self.centre[0], np.clip(y, top, bottom) - self.centre[1]
        return abs((math.atan2(down, across) - middle + math.pi) % math.tau - math.pi)

    def read(self, labels: list[Label], entries: list[Entry]) -> Measured:
        near = [
            label
            for label in labels
            if 0.25 * self.radius < _farthest(label.box, self.centre)
            and _nearest(label.box, self.centre) < 1.2 * self.radius + 2 * label.size
        ]
        entries = sorted(entries, key=lambda entry: max(gaps(entry.box, self.box)))
        keys = [
            next(
                (
                    entry
                    for entry in entries
                    if any(is_same_colour(s.style.fill, trace.style.fill) for s in entry.samples)
                ),
                None,
            )
            for trace in self.slices
        ]
        has_legend = all(keys) and len(set(keys)) == len(keys)
        values, numbers = self._printed(near, [key.label for key in keys if key] if has_legend else [])
        words = _blocks([label for label in near if label not in numbers or _without_value(label.text)])
        beside = self._assigned(words)
        names = [key.label if has_legend and key else label for key, label in zip(keys, beside, strict=True)]
        texts = [
            ""
            if name is None
            else _without_value(name.text)
            if name in numbers or any(holds(name.box, n.box) for n in numbers)
            else name.text
            for name in names
        ]
        box = around(
            self.box,
            *(label.box for label in (*numbers, *filter(None, names))),
            *(key.box for key in keys if key and has_legend),
        )
        heading = next_to(
            [label for label in labels if not holds(box, label.box)],
            box,
            1,
            1.5 * max((label.size for label in near), default=8),
        )
        rows = [
            (text or str(number), value)
            for number, (text, value) in enumerate(zip(texts, values, strict=True), start=1)
        ]
        middles = [start + width / 2 for start, width in self.arcs]
        points = [
            (self.centre[0] + 0.85 * self.radius * math.cos(a), self.centre[1] + 0.85 * self.radius * math.sin(a))
            for a in middles
        ]
        table = Table(
            [("", "" if Table([("", ""), rows[0]]).rows[1:] else "Value"), *rows], heading.text if heading else None
        )
        return Measured(
            around(box, heading.box) if heading else box, table, ("unnamed_series",) * (not all(texts)), points, True
        )

    def _assigned(self, labels: Sequence[Label]) -> list[Label | None]:
        turns = np.array([[self.turn_from(label, number) for label in labels] for number in range(len(self.slices))])
        pairs = dict(zip(*linear_sum_assignment(turns.reshape(len(self.slices), -1)), strict=True))
        return [
            labels[pairs[n]] if n in pairs and turns[n, pairs[n]] < self.arcs[n][1] / 2 + 0.35 else None
            for n in range(len(self.slices))
        ]

    def _printed(self, near: list[Label], in_legend: list[Label]) -> tuple[list[str], list[Label]]:
        """Numbers that are in the slices' proportion, and their labels; or else the shares in percent."""
        for labels in (self._assigned([label for label in near if _value_in(label.text)]), in_legend):
            found = [_value_in(label.text) if label else None for label in labels]
            values = np.array([(ticks.number(text) or 0) if text else np.nan for text in found])
            if len(values) and np.isfinite(values).sum() >= max(2, len(values) / 2):
                total = np.nansum(values) / self.shares[np.isfinite(values)].sum()
                if total and np.nanmax(np.abs(values / total - self.shares)) < 0.011:
                    cells = [
                        text.replace(",", "") if text else f"{total * share:.3g}"
                        for text, share in zip(found, self.shares, strict=True)
                    ]
                    return cells, [label for label, text in zip(labels, found, strict=True) if label and text]
        return [f"{100 * share:.1f}" for share in self.shares / self.shares.sum()], []


def _nearest(box: Rect, centre: np.ndarray) -> float:
    return float(np.hypot(*(np.clip(centre, box[:2], box[2:]) - centre)))


def _farthest(box: Rect, centre: np.ndarray) -> float:
    return float(np.hypot(*np.maximum(abs(centre - box[:2]), abs(centre - box[2:]))))


def _value_in(text: str) -> str | None:
    """The last number, where that ends the text."""
    found = [match for match in _VALUE.finditer(text) if len(text) - match.end() < 3]
    return found[-1][1] if found else None


def _without_value(text: str) -> str:
    found = [match for match in _VALUE.finditer(text) if len(text) - match.end() < 3]
    return text[: found[-1].start()].strip(" ,;:") if found else text


def _blocks(labels: list[Label]) -> list[Label]:
    """Lines that stand close under each other, in the order of writing, are one label."""
    blocks: list[list[Label]] = []
    for label in labels:
        last = blocks[-1][-1] if blocks else None
        is_next = (
            last
            and 0 < label.ends[0][1] - last.ends[0][1] < 1.25 * last.size
            and abs(label.middle[0] - last.middle[0]) < 0.3 * last.size
        )
        blocks[-1].append(label) if is_next else blocks.append([label])
    return list(map(joined_lines, blocks))


def find_pies(traces: Sequence[Trace]) -> Iterator[Pie]:
    shapes = [
        trace
        for trace in traces
        if trace.style.fill
        and len(trace.points) > 3
        and not is_box(trace)
        and max(np.ptp(trace.points, axis=0)) > SMALLEST_RADIUS / 4
    ]
    shapes = list({(*np.round(trace.box, 1), len(trace.points)): trace for trace in shapes[:MOST_SHAPES]}.values())
    # Neighbouring slices share a corner, or have theirs a hair apart.
    corners = [trace.points[trace.is_anchor] for trace in shapes]
    if not shapes:
        return
    owners = np.repeat(np.arange(len(shapes)), list(map(len, corners)))
    pairs = owners[KDTree(np.vstack(corners)).query_pairs(1.5, output_type="ndarray")].reshape(-1, 2)
    _, group_of = connected_components(
        coo_array((np.ones(len(pairs)), pairs.T), shape=(len(shapes),) * 2), directed=False
    )
    for group in np.flatnonzero(np.bincount(group_of) > 1):
        pie = Pie([shapes[number] for number in np.flatnonzero(group_of == group)])
        if pie.radius > SMALLEST_RADIUS and pie.is_whole:
            yield pie
