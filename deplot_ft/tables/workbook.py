"""The cells of an .xlsx file, as the spreadsheet shows them."""

import datetime
import re
import warnings
import zipfile
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path
from typing import Any

from deplot_ft import limits
from deplot_ft.errors import BadRecord
from deplot_ft.tables.delimited import Grid
from deplot_ft.tables.table import clean_cell

_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "dd": "%d"}
_LITERAL = r'"[^"]*"|\\.'
_LOCAL_DATE_FORMAT = "mm-dd-yy"  # Stands for the reader's own short date, whatever that is.


def read_workbook(path: Path) -> Grid:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > limits.MAX_UNPACKED_WORKBOOK_BYTES:
            raise BadRecord(
                f"unpacks to {unpacked:,} bytes, past the limit. Keep one chart's table in it.", "too_large"
            )
        values, formulas = _filled_sheets(path, data_only=True), _filled_sheets(path, data_only=False)
    except BadRecord:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise BadRecord(f"is not a readable .xlsx workbook ({error}). Save it again.") from error
    if len(formulas) > 1:
        raise BadRecord(f"has several sheets with data ({', '.join(formulas)}). Keep one.")
    for name, cells in formulas.items():
        for place, cell in cells.items():
            if place not in values.get(name, {}):
                raise BadRecord(f"has a formula without a saved value in {cell.coordinate}. Open it and save it again.")
    return _grid(next(iter(values.values()), {}))


def _filled_sheets(path: Path, data_only: bool) -> dict[str, dict[tuple[int, int], Any]]:
    import openpyxl

    sheets = {}
    with warnings.catch_warnings(), path.open("rb") as file:
        warnings.simplefilter("ignore")  # About styles and extensions that we never read.
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=data_only).worksheets:
            sheet.reset_dimensions()  # Some programs write a wrong size.
            cells = {
                (cell.row, cell.column): cell
                for row in sheet.iter_rows()
                for cell in row
                if cell.value is not None or cell.data_type == "str"  # The latter: a formula that gave "".
            }
            if cells and sheet.sheet_state == "visible":
                sheets[sheet.title] = cells
    return sheets


def _grid(cells: dict[tuple[int, int], Any]) -> Grid:
    rows, columns = sorted({row for row, _ in cells}), sorted({column for _, column in cells})
    if len(rows) * len(columns) > 10 * limits.MAX_TABLE_CELLS:
        raise BadRecord(f"has more than {limits.MAX_TABLE_CELLS:,} cells. Keep what the chart shows.", "too_large")
    grid: Grid = []
    for position, row in enumerate(rows):
        if position and row > rows[position - 1] + 1:
            grid.append([])
        grid.append([_shown(cells[row, column]) if (row, column) in cells else "" for column in columns])
    return grid


def _shown(cell: Any) -> str:
    value, pattern = cell.value, re.sub(r"\[[^]]*\]", "", cell.number_format or "General").split(";")[0]
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return _shown_date(value, pattern)
    if isinstance(value, int | float):
        return _shown_number(value, pattern)
    return clean_cell("" if value is None else str(value))


def _shown_number(value: float, pattern: str) -> str:
    codes = re.sub(_LITERAL, "", pattern)
    unit = "%" * ("%" in pattern)  # Quoted or escaped, it is shown without scaling the number.
    exact = f"{value * 100 if '%' in codes else value:.15g}"  # Spreadsheets keep 15 digits.
    places = re.search(r"0(?:\.(0+))?(?![0#.,])", codes)
    # Scientific notation, fractions and "in millions" show another number than the cell holds; we keep the cell's.
    if not places or re.search(r"[Ee][+-]|/|[0#],+(?![0#,])", codes):
        return exact + unit
    step = Decimal(1).scaleb(-len(places[1] or ""))
    return f"{Decimal(exact).quantize(step, ROUND_HALF_UP, Context(prec=400)):f}{unit}"


def _shown_date(moment: datetime.datetime, pattern: str) -> str:
    if moment.time() != datetime.time():
        return moment.isoformat(sep=" ")
    if pattern == _LOCAL_DATE_FORMAT or not re.fullmatch(r"[ymd ./,-]+", re.sub(_LITERAL, "", pattern).lower()):
        return moment.date().isoformat()
    unpadded = {"m": str(moment.month), "d": str(moment.day)}

    def shown(part: re.Match[str]) -> str:
        code = part[0].lower()
        if code[0] not in "ymd":
            return part[0].strip('"').removeprefix("\\")
        return unpadded.get(code) or moment.strftime(_DATE_PARTS.get(code, "%a"))

    return re.sub(f"{_LITERAL}|y+|m+|d+", shown, pattern, flags=re.IGNORECASE)
