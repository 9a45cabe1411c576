"""A chart that was made in Office, to the table that it shows when its file is opened."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import zip_longest
from typing import NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.styles.numbers import is_date_format

from deplot_ft.documents.office.cells import Points
from deplot_ft.documents.office.numbers import Numbers, is_set
from deplot_ft.support import limits
from deplot_ft.support.errors import BadRecord
from deplot_ft.tables import Table
from deplot_ft.tables.number_formats import shown
from deplot_ft.tables.package import Package, is_on
from deplot_ft.tables.series import SeriesRows
from deplot_ft.tables.workbook import Cell, Workbook

PIES = ("pieChart", "pie3DChart", "ofPieChart")  # They draw their first series alone.
YEARS = range(1000, 2201)  # As days, they would lie between 1902 and 1906.
_LOCAL_DATE = re.compile(r"\[built-in (2[7-9]|3[0-6]|5[0-8]|7[1-9]|8[01])\]|\[\$-(F[48]00|x-sys)", re.IGNORECASE)


class _Series(NamedTuple):
    element: Element
    plot: Element
    label_axis: Element | None
    value_axis: Element | None

    def find(self, *tags: str) -> Element | None:
        return next((found for tag in tags if (found := self.element.find("{*}" + tag)) is not None), None)

    @property
    def has_own_x(self) -> bool:
        return self.plot.tag.endswith(("}scatterChart", "}bubbleChart"))


def chart_table(package: Package, part: str, book: Workbook | None) -> tuple[Table, list[str]]:
    """A row for each category and a column for each series; and why that may not be exact, if it may not."""
    space = package.xml(part)
    numbers, every = Numbers(package, part, space, book), sorted(_series_in(space), key=_order)
    names, rows, categories = list[str](), SeriesRows(), dict[Element | None, list[str]]()
    for number, series in enumerate(every, start=1):
        values = numbers.of(series.find("val", "yVal"))
        if not values.cells:  # All of its cells are hidden.
            continue
        if series.has_own_x:
            labels = _x_values(numbers.of(series.find("xVal")), series, numbers)
        elif series.label_axis in categories:
            labels = categories[series.label_axis]
        else:
            labels = categories[series.label_axis] = _categories(series, every, values.is_upright, numbers)
        labels = labels or [str(place + 1) for place in range(len(values.cells))]
        name = _text(series.find("tx"), numbers) or f"Series {number}"
        columns = {name: (values, _value_format(series))}
        if (sizes := series.find("bubbleSize")) is not None:
            columns[f"{name} size"] = numbers.of(sizes), None
        for heading, (points, pattern) in columns.items():
            names.append(heading)
            rows.add(_column(labels, points, pattern, numbers, series.has_own_x))
        if rows.value_count > limits.MAX_CHART_VALUES or rows.cell_count > 10 * limits.MAX_CHART_VALUES:
            raise BadRecord(limits.TOO_MANY_VALUES, "too_large")
    if not rows.has_values:
        raise BadRecord("shows no numbers. Check that its cells are filled in and are not hidden.")
    axis = every[0].label_axis
    header = [_text(None if axis is None else axis.find("{*}title/{*}tx"), numbers), *names]
    title = _text(space.find("{*}chart/{*}title/{*}tx"), numbers)
    return Table([header, *rows.rows()], title or None), list(numbers.doubts)


def _series_in(space: Element) -> Iterator[_Series]:
    parts = space.findall("{*}chart/{*}plotArea/*")
    axes = {_value(part, "axId"): part for part in parts if part.tag.endswith("Ax")}
    for plot in parts:
        label_axis, value_axis, *_ = (*(axes.get(each.get("val")) for each in plot.iterfind("{*}axId")), None, None)
        own = sorted(
            (_Series(element, plot, label_axis, value_axis) for element in plot.iterfind("{*}ser")), key=_order
        )
        yield from own[:1] if plot.tag.endswith(PIES) else own


def _order(series: _Series) -> int:
    return int(_value(series.element, "order") or 0)


def _value(element: Element, tag: str) -> str | None:
    return None if (child := element.find("{*}" + tag)) is None else child.get("val")


def _categories(series: _Series, every: Sequence[_Series], is_upright: bool, numbers: Numbers) -> list[str]:
    """Series on one axis stand over the labels of the first that has any. A second axis is seldom drawn."""
    axis = series.label_axis
    is_drawn = axis is not None and not is_set(axis.find("{*}delete"))
    sharing = [other for other in every if other.label_axis is axis and is_drawn]
    for other in (*sharing, *every):
        if not other.has_own_x and (points := numbers.of(other.find("cat"), is_upright)).cells:
            return _labels(points, other.label_axis, numbers)
    return []


def _labels(points: Points, axis: Element | None, numbers: Numbers) -> list[str]:
    own_format, is_dated = _own_format(axis), axis is not None and axis.tag.endswith("}dateAx")

    def label(cell: Cell, is_full: bool) -> str:
        pattern = own_format or cell.pattern
        if isinstance(cell.value, str):
            return cell.value
        # A date axis spaces its numbers as days, but prints them in their format, such as `0` for years.
        is_date = _is_date(pattern) or (is_dated and pattern == "General" and cell.value not in YEARS)
        try:
            if not is_full and is_date == _is_date(pattern):
                return shown(cell.value, pattern, numbers.counts_from_1904)
        except BadRecord:  # The format depends on the reader's country.
            pass
        return _date(cell.value, numbers) if is_date else _exact(cell.value, pattern)

    def labels(is_full: bool) -> list[str]:
        return [" ".join(label(cell, is_full) for cell in point if cell) for point in points.cells]

    # A format that gives two categories one label would lose which is which.
    as_shown, different = labels(False), {tuple(cell and cell.value for cell in point) for point in points.cells}
    return as_shown if len(set(as_shown)) >= len(different) else labels(True)


def _x_values(points: Points, series: _Series, numbers: Numbers) -> list[str]:
    """With text among them, Office draws the points at 1, 2, 3."""
    cells = [point[-1] for point in points.cells]
    if any(cell and isinstance(cell.value, str) and not cell.is_gap for cell in cells[points.is_endless :]):
        return []
    return [_number(cell, _own_format(series.label_axis), numbers) for cell in cells]


def _column(
    labels: list[str], points: Points, pattern: str | None, numbers: Numbers, needs_label: bool
) -> Iterator[tuple[str, str]]:
    for place, (label, point) in enumerate(zip_longest(labels, points.cells)):
        cell = point[-1] if point else None
        if cell and isinstance(cell.value, str) and not cell.is_gap:
            if points.is_endless and not place:  # The column's heading.
                continue
            numbers.doubts[f"has the text {cell.value[:20]!r} among its values, which it draws as 0 or not at all"] = (
                None
            )
        value = _number(cell, pattern, numbers)
        if label or (value and not needs_label):
            yield label or "", value


def _value_format(series: _Series) -> str | None:
    """That of its printed values, or else of its axis, where the chart has one of its own."""
    for labels in (series.find("dLbls"), series.plot.find("{*}dLbls")):
        is_of_values = (
            labels is not None and is_set(labels.find("{*}showVal")) and not is_set(labels.find("{*}showPercent"))
        )
        if is_of_values and (pattern := _own_format(labels)):
            return pattern
    return None if _value(series.plot, "grouping") == "percentStacked" else _own_format(series.value_axis)


def _own_format(holder: Element | None) -> str | None:
    """Never General: LibreOffice writes that for an axis which follows its cells."""
    found = None if holder is None else holder.find("{*}numFmt")
    pattern = None if found is None or is_on(found, "sourceLinked") else found.get("formatCode")
    return None if pattern == "General" else pattern


def _number(cell: Cell | None, pattern: str | None, numbers: Numbers) -> str:
    """Never rounded. Text such as #N/A is a gap in the chart."""
    if not cell or isinstance(cell.value, str):
        return ""
    pattern = pattern or cell.pattern
    return _date(cell.value, numbers) if _is_date(pattern) and cell.value >= 0 else _exact(cell.value, pattern)


def _is_date(pattern: str) -> bool:
    return bool(_LOCAL_DATE.match(pattern) or is_date_format(pattern))


def _date(days: float, numbers: Numbers) -> str:
    date = "yyyy-mm-dd hh:mm:ss" if days % 1 else "yyyy-mm-dd"
    pattern = "[h]:mm:ss" if days < 61 and not numbers.counts_from_1904 else date
    return shown(days, pattern, numbers.counts_from_1904)


def _exact(value: float, pattern: str) -> str:
    is_percent = "%" in re.sub(r'"[^"]*"|[\\_].', "", pattern)
    number = Decimal(f"{value:z.15g}")
    return f"{number.scaleb(2).normalize():f}%" if is_percent else f"{number.normalize():f}"


def _text(holder: Element | None, numbers: Numbers) -> str:
    lines = [] if holder is None else [_runs(line) for line in holder.iterfind(".//{*}p")]
    return " ".join(lines) if any(lines) else " ".join(_labels(numbers.of(holder), None, numbers)).strip()


def _runs(paragraph: Element) -> str:
    return "".join(" " if each.tag.endswith("}br") else each.findtext("{*}t", "") for each in paragraph)
