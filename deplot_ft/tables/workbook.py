"""The cells of an .xlsx file, as the spreadsheet shows them.

Read from its XML, since openpyxl loses what decides that: escapes, hidden rows and the formats that vary by country.
"""

import datetime
from bisect import bisect
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from deplot_ft import limits
from deplot_ft.errors import BadRecord
from deplot_ft.tables.cells import Exact, clean_cell
from deplot_ft.tables.delimited import Grid
from deplot_ft.tables.package import Package, is_on, link_id, open_package

Cells = dict[tuple[int, int], str]


def read_workbook(path: Path) -> Grid:
    with open_package(path, limits.MAX_UNPACKED_WORKBOOK_BYTES) as package:
        book = Workbook(package)
        sheets = {name: cells for name in book.shown_sheets if (cells := book.shown_cells(name))}
    if len(sheets) > 1:
        raise BadRecord(f"has several sheets with data ({', '.join(sheets)}). Keep one.")
    return _grid(next(iter(sheets.values()), {}))


class Workbook:
    def __init__(self, package: Package) -> None:
        from openpyxl.styles.numbers import BUILTIN_FORMATS

        self.package, main = package, package.main_part
        book, links = package.xml(main), package.links(main)
        sheets = book.findall("{*}sheets/{*}sheet")
        self.parts = {sheet.attrib["name"]: links[link_id(sheet) or ""].part for sheet in sheets}
        self.shown_sheets = [sheet.attrib["name"] for sheet in sheets if sheet.get("state", "visible") == "visible"]
        self.counts_from_1904 = is_on(book.find("{*}workbookPr"), "date1904")
        self._strings = [_text(item) for part in package.linked(main, "sharedStrings") for item in package.xml(part)]
        self._formats = ["General"]
        for styles in map(package.xml, package.linked(main, "styles")):
            own = {int(each.attrib["numFmtId"]): each.attrib["formatCode"] for each in styles.iterfind("{*}numFmts/*")}
            numbers = [int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/*")]
            known = {**BUILTIN_FORMATS, 44: "0.00;(0.00);-", 47: "mm:ss.0", **own}  # openpyxl misspells these two.
            self._formats = [known.get(number, f"[built-in {number}]") for number in numbers] or self._formats

    def shown_cells(self, name: str) -> Cells:
        from openpyxl.utils.cell import get_column_letter, range_boundaries

        sheet, cells = self.package.xml(self.parts[name]), Cells()
        hidden_rows, is_hidden_column = _hidden(sheet)
        for row, column, cell in places(sheet):
            try:
                if row not in hidden_rows and not is_hidden_column[column] and (text := self._shown(cell)):
                    cells[row, column] = text
            except BadRecord as error:
                raise BadRecord(f"cell {get_column_letter(column)}{row} {error}") from None
            if len(cells) > limits.MAX_TABLE_CELLS:
                raise BadRecord(limits.TOO_MANY_CELLS, "too_large")
        filled = np.array([*cells], int).reshape(-1, 2)
        for merged in sheet.findall("{*}mergeCells/*")[
            : limits.MAX_TABLE_CELLS
        ]:  # Only the first cell of each is shown.
            left, top, right, bottom = range_boundaries(merged.attrib["ref"])
            if None not in (left, top, right, bottom):
                for place in map(
                    tuple, filled[((filled >= (top, left)) & (filled <= (bottom, right))).all(1)].tolist()
                ):
                    if place != (top, left):
                        cells.pop(place, None)
        above = sorted(hidden_rows)  # A hidden row leaves no gap.
        return {(row - bisect(above, row), column): text for (row, column), text in cells.items()}

    def value(self, cell: Element) -> float | str:
        from openpyxl.utils.datetime import to_excel
        from openpyxl.utils.escape import unescape

        kind, stored = cell.get("t", "n"), cell.findtext("{*}v")
        if kind == "inlineStr":
            return "".join(map(_text, cell.iterfind("{*}is")))
        if not stored and kind != "str" and cell.find("{*}f") is not None:
            raise BadRecord("has a formula without a saved value. Open the file and save it again.")
        if not stored or kind in ("str", "e"):
            return unescape(stored or "")
        if kind == "d":
            moment = datetime.datetime.fromisoformat(stored).replace(tzinfo=None)
            return to_excel(moment) - 1462 * self.counts_from_1904
        return (
            self._strings[int(stored)] if kind == "s" else str(stored == "1").upper() if kind == "b" else float(stored)
        )

    def number_format(self, cell: Element) -> str:
        return self._formats[int(cell.get("s", 0))]

    def _shown(self, cell: Element) -> str:
        from deplot_ft.tables.number_formats import shown

        value = self.value(cell)
        text = clean_cell(shown(value, self.number_format(cell), self.counts_from_1904)) if value != "" else ""
        return text if isinstance(value, str) else Exact(text)


def _rows(sheet: Element) -> Iterator[tuple[int, Element]]:
    number = 0
    for row in sheet.iterfind("{*}sheetData/*"):
        yield (number := int(row.get("r", number + 1))), row


def places(sheet: Element) -> Iterator[tuple[int, int, Element]]:
    """Each cell after its row and its column. A file may leave either for the reader to count."""
    from openpyxl.utils.cell import column_index_from_string

    for number, row in _rows(sheet):
        column = 0
        for cell in row.iterfind("{*}c"):
            column = column_index_from_string(cell.attrib["r"].rstrip("0123456789")) if cell.get("r") else column + 1
            yield number, column, cell


def _hidden(sheet: Element) -> tuple[set[int], np.ndarray]:
    """The rows' numbers, and a mark for each column."""
    is_hidden = np.zeros(2**15, bool)
    for columns in sheet.iterfind("{*}cols/*"):
        if is_on(columns, "hidden") or float(columns.get("width", 1)) == 0:
            is_hidden[int(columns.attrib["min"]) : int(columns.attrib["max"]) + 1] = True
    return {number for number, row in _rows(sheet) if is_on(row, "hidden") or float(row.get("ht", 1)) == 0}, is_hidden


def _text(item: Element) -> str:
    """Without the hints on pronunciation that Japanese text carries."""
    from openpyxl.utils.escape import unescape

    return unescape("".join(run.text or "" for path in ("{*}t", "{*}r/{*}t") for run in item.iterfind(path)))


def _grid(cells: Cells) -> Grid:
    rows, columns = sorted({row for row, _ in cells}), sorted({column for _, column in cells})
    if len(rows) * len(columns) > 10 * limits.MAX_TABLE_CELLS:
        raise BadRecord(limits.TOO_MANY_CELLS, "too_large")
    grid: Grid = []
    for position, row in enumerate(rows):
        if position and row > rows[position - 1] + 1:
            grid.append([])
        grid.append([cells.get((row, column), "") for column in columns])
    return grid
