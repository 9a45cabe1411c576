"""A table's cells as numbers and text, for a spreadsheet or a data frame."""

import re
from decimal import Decimal
from typing import NamedTuple

from deplot_ft.tables.table import Table

MOST_DIGITS = 15  # A spreadsheet keeps no more.
MOST_DECIMALS = 30  # Excel's dialog offers no more, and a format of over 255 characters spoils the file.
_VALUE = re.compile(r"([+-]?)([$€£¥₩]?)((?:[1-9]\d{0,2}(?:,\d{3})+|0|[1-9]\d*)?(?:\.(\d+))?)( ?%)?", re.ASCII)
_PLAIN_LABEL = re.compile(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", re.ASCII)  # Not 007, nor version 1.10.


class Typed(NamedTuple):
    value: int | float | str | None
    number_format: str = "General"


def typed_rows(table: Table) -> list[list[Typed]]:
    """The header stays text, and so do the row labels unless all of them are plain numbers."""
    header, *rows = table.rectangular().rows or [()]
    are_labels_numbers = all(_PLAIN_LABEL.fullmatch(row[0]) for row in rows)
    body = [
        [_typed(cell) if column or are_labels_numbers else Typed(cell) for column, cell in enumerate(row)]
        for row in rows
    ]
    return [list(map(Typed, header)), *body]


def _typed(cell: str) -> Typed:
    found = _VALUE.fullmatch(cell)
    if not found or not found[3] or len(re.sub(r"\D", "", found[3]).strip("0")) > MOST_DIGITS or len(found[3]) > 300:
        return Typed(None if cell.lower() in ("", "nan", "-") else cell)
    sign, currency, digits, decimals, percent = found.groups(default="")
    number = Decimal(sign + digits.replace(",", "")).scaleb(-2 if percent else 0)
    pattern = ("#,##0" if "," in digits else "0") + ("." + "0" * len(decimals) if decimals else "") + percent.strip()
    pattern = (f'"{currency}"' if currency else "") + pattern
    is_whole = not (decimals or percent) and len(digits) <= MOST_DIGITS
    return Typed(int(number) if is_whole else float(number), pattern if len(decimals) <= MOST_DECIMALS else "General")
