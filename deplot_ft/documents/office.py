"""The charts and pictures in PowerPoint, Word and Excel files. A chart that was made there holds its numbers."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from deplot_ft import limits
from deplot_ft.documents.regions import Box
from deplot_ft.errors import BadRecord
from deplot_ft.tables import Table
from deplot_ft.tables.number_formats import shown
from deplot_ft.tables.package import Link, Package, is_on, link_id
from deplot_ft.tables.series import SeriesRows
from deplot_ft.tables.workbook import Workbook, places

Point = tuple[float | str, str]  # A value, and its number format.


class Drawing(NamedTuple):
    link: Link
    page: int | None
    box: Box | None


def drawings(package: Package) -> Iterator[Drawing]:
    """In the order of slides, text or sheets."""
    main = package.main_part
    root, links = package.xml(main), package.links(main)
    if (slide := root.find("{*}sldSz")) is not None:
        size = (int(slide.attrib["cx"]), int(slide.attrib["cy"]))
        for page, entry in enumerate(root.iterfind("{*}sldIdLst/*"), start=1):
            part = links[link_id(entry) or ""].part
            own_links = package.links(part)
            for shape in package.xml(part).iterfind("{*}cSld/{*}spTree/*"):
                yield from (Drawing(link, page, _box(shape, size)) for link in _linked(shape, own_links))
    elif root.find("{*}sheets") is not None:
        for page, sheet in enumerate(root.iterfind("{*}sheets/*"), start=1):
            for part in package.linked(links[link_id(sheet) or ""].part, "drawing"):
                yield from (Drawing(link, page, None) for link in _linked(package.xml(part), package.links(part)))
    else:
        yield from (Drawing(link, None, None) for link in _linked(root, links))


def _linked(element: Element, links: dict[str, Link]) -> Iterator[Link]:
    link = links.get(link_id(element) or "")
    if link and link.kind in ("chart", "chartEx", "image", "oleObject", "package"):
        yield link  # And not its children, which hold a picture or a drawing of the same thing.
        return
    for child in element:
        if not child.tag.endswith("}Fallback"):
            yield from _linked(child, links)


def _box(shape: Element, slide: tuple[int, int]) -> Box | None:
    corner, size = shape.find(".//{*}xfrm/{*}off"), shape.find(".//{*}xfrm/{*}ext")
    if corner is None or size is None or shape.tag.endswith("}grpSp"):
        return None
    x, y, width, height = (
        int(each.attrib[name]) for each, name in ((corner, "x"), (corner, "y"), (size, "cx"), (size, "cy"))
    )
    left, top, right, bottom = (
        round(min(1, max(0, edge / slide[n % 2])), 4) for n, edge in enumerate((x, y, x + width, y + height))
    )
    return left, top, right, bottom


def chart_table(package: Package, part: str) -> Table:
    """A row for each category, and a column for each series."""
    space = package.xml(part)
    points = partial(_points, cache(lambda: Workbook(package)))
    from_1904 = is_on(space.find("{*}date1904"), "val")

    def text(holder: Element | None) -> str:
        if holder is not None and (lines := holder.findall(".//{*}p")) and any(map(_runs, lines)):
            return " ".join(map(_runs, lines))
        return (
            " ".join(shown(*point) for point in points(holder).values())
            or (holder is not None and holder.findtext("{*}v"))
            or ""
        )

    names, rows = [], SeriesRows()
    for series in space.iterfind("{*}chart/{*}plotArea/*/{*}ser"):
        labels, values = (
            points(next((found for tag in tags if (found := series.find("{*}" + tag)) is not None), None))
            for tags in (("cat", "xVal"), ("val", "yVal"))
        )
        if series.find("{*}bubbleSize") is not None:
            raise BadRecord("is a bubble chart, which has no table form")
        names.append(text(series.find("{*}tx")))
        rows.add(
            (
                shown(*labels[place], from_1904) if place in labels else "" if labels else str(place + 1),
                _exact(*values[place]) if place in values else "",
            )
            for place in sorted({*labels, *values})
        )
        if rows.cell_count > limits.MAX_CHART_VALUES:
            raise BadRecord(f"has more than {limits.MAX_CHART_VALUES:,} values")
    if not rows.has_values:
        raise BadRecord("holds no numbers: they are in another file")
    axis = next(
        (found for tag in ("catAx", "dateAx", "valAx") if (found := space.find(f".//{{*}}{tag}")) is not None), None
    )
    header = [text(None if axis is None else axis.find("{*}title/{*}tx")), *names]
    if not any(header):
        header[1:] = [f"Series {number}" for number in range(1, len(header))]  # As Office names them.
    return Table([header, *rows.rows()], text(space.find("{*}chart/{*}title/{*}tx")) or None)


def _runs(paragraph: Element) -> str:
    return "".join(" " if each.tag.endswith("}br") else each.findtext("{*}t", "") for each in paragraph)


def _points(workbook: Callable[[], Workbook], holder: Element | None) -> dict[int, Point]:
    """From the copy that the chart keeps or, where its maker left none, from the workbook's cells."""
    if holder is None:
        return {}
    if levels := holder.findall(".//{*}lvl"):  # The innermost comes first, and an outer label holds until the next.
        named = [{int(point.attrib["idx"]): point.findtext("{*}v", "") for point in level} for level in levels]
        return {
            place: (
                " ".join(level[max(at)] for level in reversed(named) if (at := [n for n in level if n <= place])),
                "General",
            )
            for place in list(named[0])[: limits.MAX_TABLE_CELLS]
        }
    pattern = holder.findtext(".//{*}formatCode") or "General"
    are_numbers = holder.find("{*}numRef") is not None or holder.find("{*}numLit") is not None
    stored = {
        int(point.attrib["idx"]): (_number(text) if are_numbers else text, point.get("formatCode", pattern))
        for point in holder.iterfind(".//{*}pt")
        if (text := point.findtext("{*}v"))
    }
    sheet, _, cells = (holder.findtext(".//{*}f") or "").rpartition("!")
    if stored or not sheet or (sheet := sheet.strip("'").replace("''", "'")) not in workbook().parts:
        return stored
    from openpyxl.utils.cell import range_boundaries

    book, (left, top, right, bottom) = workbook(), range_boundaries(cells)
    return {
        (row - top) * (right - left + 1) + column - left: (value, book.number_format(cell))
        for row, column, cell in places(book.package.xml(book.parts[sheet]))
        if top <= row <= bottom and left <= column <= right and (value := book.value(cell)) != ""
    }


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _exact(value: float | str, pattern: str) -> str:
    """Never rounded. Text such as #N/A is a gap in the chart."""
    if isinstance(value, str):
        return ""
    is_percent = "%" in re.sub(r'"[^"]*"|[\\_].', "", pattern)
    return f"{Decimal(f'{value:.15g}').scaleb(2 * is_percent).normalize():f}" + "%" * is_percent
