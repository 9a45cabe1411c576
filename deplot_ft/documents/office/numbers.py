"""The numbers and labels behind one series of a chart: from its workbook's cells, or from the chart's own copy."""

import io
import math
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from xml.etree.ElementTree import Element

from deplot_ft.documents.office.cells import Points, Unresolved, points_of
from deplot_ft.support import limits
from deplot_ft.support.errors import BadRecord
from deplot_ft.tables.package import Package, is_on, link_id
from deplot_ft.tables.workbook import Cell, Workbook

NEVER_CALCULATED = "has formulas that were never calculated. Open the file in a spreadsheet, recalculate, and save it."


@dataclass
class Numbers:
    """Excel draws a chart from its cells. PowerPoint and Word draw it from its copy, and only look further without."""

    package: Package
    part: str
    space: Element
    own_book: Workbook | None
    """The file itself, if it is a workbook."""
    doubts: dict[str, None] = field(default_factory=dict)
    """Why the chart may show other numbers when it is opened."""

    @property
    def counts_from_1904(self) -> bool:
        flag = self.space.find("{*}date1904")
        return self.own_book.counts_from_1904 if self.own_book else is_set(flag)

    def of(self, holder: Element | None, is_upright: bool | None = None) -> Points:
        if holder is None:
            return Points([], True)
        formula, copy = holder.findtext("*/{*}f"), _copied(holder)
        has_copy = any(cell for point in copy.cells for cell in point)
        if not formula or (has_copy and not self.own_book):
            return copy
        try:
            if not (book := self.own_book or self._embedded_book):
                raise Unresolved
            points = points_of(book, formula, is_set(self.space.find("{*}chart/{*}plotVisOnly")), is_upright)
        except Unresolved:
            # A program that asks for a recalculation has not worked the formula out either.
            if not has_copy or (self.own_book and self.own_book.awaits_calculation):
                raise BadRecord(
                    f"takes its numbers from {formula[:60]}, which is in another file or must be calculated. Open the "
                    "file in Office and save it again."
                ) from None
            self.doubts[f"takes its numbers from {formula[:60]}, and only its last copy of them could be read"] = None
            return copy
        formulas = [cell for point in points.cells for cell in point if cell and cell.is_formula]
        if any(map(book.is_placeholder, formulas)):
            raise BadRecord(NEVER_CALCULATED)
        if formulas and (book.awaits_calculation or all(cell.value == 0 for cell in formulas)):
            self.doubts["has formulas whose stored results may change when the file is opened"] = None
        return points

    @cached_property
    def _embedded_book(self) -> Workbook | None:
        data = self.space.find("{*}externalData")
        link = None if data is None else self.package.links(self.part).get(link_id(data) or "")
        if not link or link.is_external or link.kind != "package":
            return None
        content = self.package.read(link.part, limits.MAX_UNPACKED_WORKBOOK_BYTES)
        return Workbook(Package(zipfile.ZipFile(io.BytesIO(content))))


def is_set(flag: Element | None) -> bool:
    """A chart's switches are on when they have no value."""
    return flag is not None and (flag.get("val") is None or is_on(flag, "val"))


def _copied(holder: Element) -> Points:
    if (text := holder.findtext("{*}v")) is not None:
        return Points([(Cell(text),)], True)
    pattern = holder.findtext(".//{*}formatCode") or "General"
    are_numbers = any(holder.find("{*}" + tag) is not None for tag in ("numRef", "numLit"))
    levels = [
        {
            int(point.attrib["idx"]): Cell(_number(text) if are_numbers else text, point.get("formatCode", pattern))
            for point in level.iterfind(".//{*}pt")
            if (text := point.findtext("{*}v"))
        }
        for level in reversed(holder.findall(".//{*}lvl") or [holder])  # The innermost comes first.
    ]
    count = 1 + max((place for level in levels for place in level), default=-1)
    if count * len(levels) > 10 * limits.MAX_CHART_VALUES:
        raise BadRecord(limits.TOO_MANY_VALUES, "too_large")
    cells: list[tuple[Cell | None, ...]] = []
    for place in range(count):
        own = [level.get(place) for level in levels]
        held = next((depth for depth, cell in enumerate(own) if cell), len(own) - 1)
        cells.append((*cells[-1][:held], *own[held:]) if cells else tuple(own))
    return Points(cells, True)


def _number(text: str) -> float | str:
    try:
        return number if math.isfinite(number := float(text)) else "#N/A"
    except ValueError:
        return text
