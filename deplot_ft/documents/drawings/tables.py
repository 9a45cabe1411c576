"""One plot to its table: its series, their names, their rows and their values."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from deplot_ft.documents.drawings import ticks
from deplot_ft.documents.drawings.legends import Entry, colour_of, is_same_colour
from deplot_ft.documents.drawings.measured import Measured
from deplot_ft.documents.drawings.page import Label, Rect, Trace, around, gaps, grown, holds, joined_lines
from deplot_ft.documents.drawings.plots import Plot
from deplot_ft.documents.drawings.rows import Rows, into_rows, rounded
from deplot_ft.documents.drawings.scales import Scale, anchor
from deplot_ft.documents.drawings.series import Marks, Point, Series, sort_marks
from deplot_ft.documents.drawings.sides import sides_of
from deplot_ft.documents.drawings.texts import labels_along, next_to
from deplot_ft.tables import Table

AGREEING = 1.5  # Points between a mark and where its printed value says that it is.
LEGEND_REACH = 9  # In sizes of a label.
_TURNED = (90, -90)


class PlotReader:
    """`axis` is the one that the values run along. Marks are seen with that one pointing up."""

    def __init__(self, plot: Plot, axis: int, traces: Sequence[Trace], notes: Sequence[Sequence[Label]]) -> None:
        self.plot, self.axis, self.notes = plot, axis, notes
        self.scales, self.size = plot.along(axis), plot.along(axis)[0].size
        frame = self._upright_box(plot.box)
        zeros = [self._height(scale.place(0)) for scale in self.scales if not scale.is_log]
        bases = [zero for zero in zeros if frame[1] - 1 <= zero <= frame[3] + 1.5] or [frame[3]]
        self.base = bases[0]
        self.marks: Marks = sort_marks(traces if axis else list(map(self._upright, traces)), frame, bases, self.size)

    def _upright(self, trace: Trace) -> Trace:
        return replace(trace, points=trace.points[:, ::-1] * (1, -1), clip=self._upright_box(trace.clip))

    def _upright_box(self, box: Rect) -> Rect:
        return box if self.axis else (box[1], -box[2], box[3], -box[0])

    def _height(self, place: float) -> float:
        """Of a place along the value axis; and back."""
        return place if self.axis else -place

    def _on_page(self, point: Point) -> tuple[float, float]:
        return (point.x, point.y) if self.axis else (-point.y, point.x)

    def read(self, labels: list[Label], entries: list[Entry]) -> Measured:
        """`labels` are those near the plot that belong to no legend and to no other plot."""
        own_ticks = {label for scale in self.scales if not scale.is_printed for label in scale.labels}
        labels = [label for label in labels if label not in own_ticks]
        label_scale = next(iter(self.plot.along(1 - self.axis)), None)
        groups = self._categories(labels, label_scale)
        labels = [
            label for label in labels if not any(holds(label.box, line.box) for group in groups for line in group)
        ]
        categories = [joined_lines(group) for group in groups]
        placed = sorted((anchor(label, 1 - self.axis), label.text) for label in categories)

        series = _without_strokes(self.marks.series)
        rows = into_rows(self._one_series_if_only_coloured(series, entries, placed), placed, label_scale, self.size)
        legend = _entries_of([each for each, _ in rows.columns], entries, self.plot.box)
        near_legend = [entry for entry in entries if max(gaps(entry.box, self.plot.box)) < LEGEND_REACH * self.size]
        if not placed and all(
            len(column) == 1 and entry for (_, column), entry in zip(rows.columns, legend, strict=True)
        ):
            rows, used, legend = _named_by_legend(rows, legend), legend, [None]
        else:
            used = legend

        inner = around(self.plot.box, *(scale.box for scale in self.plot.scales), *(label.box for label in categories))
        titles = self._axis_titles(labels, inner)
        names = [
            entry.label.text if entry else self._name_beside(each, labels)
            for (each, _), entry in zip(rows.columns, legend, strict=True)
        ]
        scales, are_sides_known = self._scales_of(rows, names, titles)
        if len(names) == 1 and not names[0] and (title := titles[0 if self.axis else 3]):
            names = [title.text]
        cells = [self._cells(column, scale, labels) for (_, column), scale in zip(rows.columns, scales, strict=True)]

        is_unnamed = len(names) > 1 and bool(near_legend) and any(entry is None for entry in legend) and any(legend)
        doubts = {
            "unmeasured_marks": self.marks.has_strays or not rows.are_known,
            "unknown_axis": not are_sides_known,
            "unnamed_series": is_unnamed
            or len({name for name in names if name}) < len([name for name in names if name]),
            "printed_differs": any(disagrees for _, disagrees in cells),
        }
        body = [[name, *(column.get(row, "") for column, _ in cells)] for row, name in enumerate(rows.names)]
        corner = titles[3 if self.axis else 0]
        # A table keeps a blank header only above one column of values.
        header = [
            corner.text if corner else "",
            *(name or f"Series {n}" * (len(names) > 1) for n, name in enumerate(names, 1)),
        ]
        if Table([header, *body[:1]]).rows[0] != tuple(header):
            header[1] = "Value"

        keys = [grown(entry.box, 0.4 * self.size) for entry in near_legend if entry in used]
        box = around(inner, *(title.box for title in titles if title), *keys)
        box = around(box, *(label.box for label in labels if self._is_attached(label)))
        words = [label for label in labels if not holds(box, label.box) and ticks.number(label.text) is None]
        heading = next_to(words, box, 1, self.size)
        box = around(box, heading.box) if heading else box
        table = Table([header, *(row for row in body if any(row[1:]))], heading.text if heading else None)
        points = [self._on_page(point) for _, column in rows.columns for point in column.values()]
        return Measured(
            box,
            table,
            tuple(flag for flag, applies in doubts.items() if applies),
            points,
            rows.are_shown and (len(names) == 1 or all(names)),
        )

    def _is_attached(self, label: Label) -> bool:
        """As a unit or a value is, and a title is not."""
        left, top, right, _ = self.plot.box
        is_centred = abs(label.middle[0] - (left + right) / 2) < 0.1 * (right - left)
        is_title = (
            label.box[3] < top and (is_centred or label.size > 1.1 * self.size) and ticks.number(label.text) is None
        )
        return max(gaps(label.box, self.plot.box)) < 0.8 * self.size and len(label.text) < 25 and not is_title

    def _categories(self, labels: list[Label], scale: Scale | None) -> list[list[Label]]:
        printed = {label for each in self.scales if each.is_printed for label in each.labels}
        labels = [label for label in labels if label not in printed]
        found = labels_along(labels, self.plot.box, 1 - self.axis, self.size)
        frame = self._upright_box(self.plot.box)
        if len(found) < 2 and self.base < frame[3] - self.size:  # Office writes them along the zero line.
            found = max(
                found, labels_along(labels, self.plot.box, 1 - self.axis, self.size, self._height(self.base)), key=len
            )
        if scale and not set(scale.labels) <= {group[0] for group in found}:
            return [[label] for label in scale.labels]
        return found

    def _one_series_if_only_coloured(
        self, series: list[Series], entries: list[Entry], placed: list[tuple[float, str]]
    ) -> list[Series]:
        """Bars of several colours are one series if no two share a label, and no legend tells them apart."""
        bars = [each for each in series if each.kind == "bars"]
        points = sorted(point for each in bars for point in each.points)
        steps = np.diff([point.x for point in points])
        if len(bars) < 2 or steps.min() < 1 or any(_entries_of(bars, entries, self.plot.box, LEGEND_REACH * self.size)):
            return series
        if np.ptp(steps) > 0.15 * steps.max() and len(points) > len(placed):
            return series
        return [replace(bars[0], points=points), *(each for each in series if each.kind != "bars")]

    def _axis_titles(self, labels: list[Label], inner: Rect) -> list[Label | None]:
        """On the left, at the top, on the right and at the bottom."""
        free = [label for label in labels if not holds(inner, label.box) and ticks.multiplier(label.text) is None]
        left, right = (next_to(free, inner, side, self.size, _TURNED) for side in (0, 2))
        bottom = next_to(free, inner, 3, self.size)
        is_centred = bottom and abs(bottom.middle[0] - (self.plot.box[0] + self.plot.box[2]) / 2) < 2.5 * self.size
        is_note = bottom and bottom.box[2] - bottom.box[0] > 0.9 * (inner[2] - inner[0])
        return [left, None, right, bottom if is_centred and not is_note else None]

    def _name_beside(self, series: Series, labels: list[Label]) -> str:
        """A text in its colour, or one at its end."""
        colour, room = colour_of(series.style), grown(self.plot.box, 8 * self.size)
        words = [
            label
            for label in labels
            if holds(room, label.box) and ticks.number(label.text) is None and not label.degrees
        ]
        is_plain = not colour or max(colour[:3]) - min(colour[:3]) < 20
        coloured = [label for label in words if not is_plain and is_same_colour(label.colour, colour)]
        x, y = self._on_page(series.points[-1])
        at_end = [
            label
            for label in words
            if series.kind != "bars"
            and -self.size < label.box[0] - x < 2 * self.size
            and abs(label.middle[1] - y) < 0.7 * self.size
        ]
        found = coloured or sorted(at_end, key=lambda label: abs(label.middle[1] - y))[:1]
        return joined_lines(found).text if 0 < len(found) < 4 else ""

    def _scales_of(self, rows: Rows, names: list[str], titles: list[Label | None]) -> tuple[list[Scale], bool]:
        first, last, series = self.scales[0], self.scales[-1], [each for each, _ in rows.columns]
        ends = self.plot.box[self.axis], self.plot.box[self.axis + 2]
        is_mirror = all(abs(first.value(end) - last.value(end)) < AGREEING * first.per_point(end) for end in ends)
        if is_mirror or len(series) == 1:
            return [first] * len(series), len(self.scales) < 3
        texts = [title.text if title else "" for title in (titles[0], titles[2])]
        sides = sides_of(series, names, (first, last), texts, self.notes) if len(self.scales) == 2 else None
        return [(first, last)[side] for side in sides or [0] * len(series)], sides is not None

    def _cells(self, column: dict[int, Point], scale: Scale, labels: list[Label]) -> tuple[dict[int, str], bool]:
        """A printed value wins over the measured one. Also whether the two disagree."""
        points = list(column.values())
        tips = [self._height(point.y) for point in points]
        starts = [0 if point.start is None else scale.value(self._height(point.start)) for point in points]
        values = np.array([scale.value(tip) for tip in tips]) - starts
        per_point = np.array([scale.per_point(tip) for tip in tips])
        cells = rounded(values, per_point)
        numbers = [
            (self._upright_box(label.box), label.text, value)
            for label in labels
            if (value := ticks.number(label.text)) is not None
        ]
        agreed = differed = 0
        for number, point in enumerate(points if len(points) * len(numbers) < 10**5 else ()):
            low, high = sorted(
                (point.y, point.y if not point.width else self.base if point.start is None else point.start)
            )
            mark = (point.x - point.width / 2, low, point.x + point.width / 2, high)
            near = [(box, text, value) for box, text, value in numbers if max(gaps(box, mark)) < 1.3 * self.size]
            slack = [AGREEING * per_point[number] + 0.5 * _last_digit(text) for _, text, _ in near]
            fitting = [
                (abs(value - values[number]), text, value)
                for (_, text, value), most in zip(near, slack, strict=True)
                if abs(value - values[number]) <= most
            ]
            if fitting:
                _, text, value = min(fitting)
                cells[number], agreed = f"{value:z.{max(0, round(-np.log10(_last_digit(text))))}f}", agreed + 1
            else:
                differed += any(box[0] < point.x < box[2] for box, *_ in near)
        return dict(zip(column, cells, strict=True)), differed > max(1, agreed, 0.5 * len(points))


def _last_digit(text: str) -> float:
    """What one in a printed number's last place is worth."""
    return 10.0 ** -len(found[1]) if (found := re.search(r"\.(\d+)", text)) else 1


def _without_strokes(series: list[Series]) -> list[Series]:
    """A lone straight line among other marks is a trend or a pointer."""
    return [each for each in series if each.kind != "line" or len(each.points) > 2 or each.shape is not None] or series


def _entries_of(
    series: Sequence[Series], entries: list[Entry], plot: Rect, reach: float = np.inf
) -> list[Entry | None]:
    """Each series' own entry. Among equals the nearest legend is meant, and in it the order of drawing."""
    entries = [entry for entry in entries if max(gaps(entry.box, plot)) < reach]
    likeness = np.array(
        [
            [entry.likeness(each.style, each.kind in ("line", "dashes"), each.shape) for entry in entries]
            for each in series
        ]
    ).reshape(len(series), -1)
    distances = np.array([max(0, *gaps(entry.box, plot)) // 100 for entry in entries])
    ranks = (
        np.argsort(np.argsort([each.order for each in series])),
        np.argsort(np.argsort([entry.samples[0].order for entry in entries])),
    )
    gains = np.where(
        likeness > 0,
        10 + likeness - np.minimum(distances, 9) - 1e-4 * np.subtract.outer(*ranks) ** 2 / max(len(entries), 1),
        0,
    )
    pairs = dict(zip(*linear_sum_assignment(gains, maximize=True), strict=True))
    return [
        entries[pairs[number]] if number in pairs and likeness[number, pairs[number]] else None
        for number in range(len(series))
    ]


def _named_by_legend(rows: Rows, legend: list[Entry | None]) -> Rows:
    """Bars without labels of their own, one for each entry."""
    named = sorted(
        (
            (point, entry.label.text)
            for (_, column), entry in zip(rows.columns, legend, strict=True)
            if entry
            for point in column.values()
        ),
        key=lambda pair: pair[0].x,
    )
    return Rows([name for _, name in named], [(rows.columns[0][0], dict(enumerate(point for point, _ in named)))])
