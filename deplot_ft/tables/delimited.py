"""Delimited text: which separator it uses, and which decimal mark."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Literal

from deplot_ft.support.errors import BadRecord
from deplot_ft.tables.cells import Exact, clean_cell
from deplot_ft.tables.table import Rows

Decimal = Literal["auto", "point", "comma"]
Grid = list[list[str]]

# When two fit equally well the earlier wins: commas inside cells are far commoner than the others.
SEPARATORS = ("\t", ";", "|", ",")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[;,\t]*(\r\n?|\n)', re.IGNORECASE)
YEAR = re.compile(r"(1[89]|20)\d\d")
_NUMBER = re.compile(r"[+\-−(]?[$€£¥₩]? ?[+\-−]?[\d.,' ]{0,60}\d([eE][+-]?\d+)?\)? ?[%$€£]?")
_COMMA_NUMBER = re.compile(r"([+\-−]?[$€£]? ?)(\d+|[1-9]\d{0,2}(?:[. ]\d{3})+),(\d+(?:[eE][+-]?\d+)?)( ?[%$€£]?)")
_POINT_NUMBER = re.compile(r"[+\-−]?[$€£]? ?[\d,]*\.\d+ ?[%$€£]?")
_COMMA_GROUPS = re.compile(r"[+\-−]?[$€£]? ?[1-9]\d{0,2}(,\d{3})+ ?[%$€£]?")
_POINT_GROUPS = re.compile(r"[+\-−]?[$€£]? ?[1-9]\d{0,2}(\.\d{3})+ ?[%$€£]?")


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def split_delimited(text: str, separator: str | None = None) -> tuple[Grid, str]:
    """The cells of each line, and the separator between them."""
    if declared := _SEPARATOR_LINE.match(text):
        text, separator = text[declared.end() :], declared[1]
    separator = separator or _find_separator(text)
    try:
        return _parse(text, separator), separator
    except csv.Error as error:
        raise BadRecord(
            f'has a quotation mark that is never closed or is out of place ({error}). Write it "".'
        ) from error


def _parse(text: str, separator: str) -> Grid:
    def rows(strict: bool) -> Grid:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
        return [[clean_cell(cell) for cell in row] for row in reader]

    try:
        return rows(strict=True)
    except csv.Error:
        # Spaces after a closing quote are harmless; anything else would swallow or lose characters.
        text = re.sub(rf'" ++(?={re.escape(separator)}|\r|$)', '"', text, flags=re.MULTILINE)
        return rows(strict=True)


def _find_separator(text: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "", text)
    fits = {separator: _fit(text, separator) for separator in SEPARATORS if separator in unquoted}
    if not fits:
        return ","
    for separator in ("\t", ";"):
        if separator in fits and _is_plainly_split_by(text, separator):
            return separator
    best = max(fits, key=lambda separator: fits[separator])
    rivals = [separator for separator, fit in fits.items() if fit == fits[best]]
    rows_split, numbers = fits[best]
    if len(rivals) > 1 and rows_split > 1 and numbers == 0 and best != "\t":
        raise BadRecord(
            f"can be split at {rivals[0]!r} or at {rivals[1]!r} equally well. Add a first line `sep={rivals[0]}` or "
            f"`sep={rivals[1]}`."
        )
    return best


def _split_rows(text: str, separator: str) -> Grid:
    try:
        return [row for row in _parse(text, separator) if len(row) > 1 and any(row)]
    except csv.Error:
        return []


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many rows the separator splits, then how many numbers it leaves as values."""
    rows = _split_rows(text, separator)
    return len(rows), sum(map(looks_numeric, _values(rows)))


def _is_plainly_split_by(text: str, separator: str) -> bool:
    """A header over rows of numbers. Decimal commas, and commas in captions, may split more lines than this does."""
    header, *body = [row for row in _split_rows(text, separator) if sum(map(bool, row)) > 1] or [[]]
    return bool(body) and not holds_data(header) and all(any(map(looks_numeric, row[1:])) for row in body)


def holds_data(row: Sequence[str]) -> bool:
    """Whether a row has numbers as values. Years are as likely to name columns."""
    return any(looks_numeric(cell) and not YEAR.fullmatch(cell) for cell in row[1:])


def _values(rows: Rows) -> list[str]:
    return [cell for row in rows[1:] for cell in row[1:] if cell]


def with_decimal_points(rows: Grid, separator: str | None, decimal: Decimal) -> Grid:
    """Rewrites `1.234,5` as `1234.5` in a file that uses decimal commas."""
    if decimal == "point" or (decimal == "auto" and not _uses_decimal_commas(rows, separator)):
        return rows
    return [[cell if isinstance(cell, Exact) else with_point(cell) for cell in row] for row in rows]


def _uses_decimal_commas(rows: Rows, separator: str | None) -> bool:
    values = typed = [cell for cell in _values(rows) if not isinstance(cell, Exact)]
    if separator == ";":  # Only there is `1,5` as a label surer to be a number than a list.
        values = typed + [row[0] for row in rows[1:] if row]
    with_comma = [cell for cell in values if _COMMA_NUMBER.fullmatch(cell)]
    sure_comma = [cell for cell in with_comma if not _COMMA_GROUPS.fullmatch(cell)]
    sure_point = [
        cell
        for cell in typed
        if (_POINT_NUMBER.fullmatch(cell) and (separator == "," or not _POINT_GROUPS.fullmatch(cell)))
        or (_COMMA_GROUPS.fullmatch(cell) and cell.count(",") > 1)
    ]
    if sure_comma and sure_point:
        raise BadRecord(
            f"mixes decimal commas ({sure_comma[0]}) with decimal points ({sure_point[0]}). Use one kind, or pass "
            "--decimal point to keep every cell as it is written."
        )
    if sure_comma and separator != ";" and len(with_comma) >= 2 * len(sure_comma):
        grouped = next(cell for cell in with_comma if cell not in sure_comma)
        raise BadRecord(
            f"holds {sure_comma[0]} among numbers such as {grouped}, whose comma may mark decimals or thousands. "
            "Correct it, or pass --decimal comma or --decimal point."
        )
    # Semicolons are the separator of the countries that write a thousand as 1.000.
    doubtful = with_comma + [cell for cell in typed if separator == ";" and _POINT_GROUPS.fullmatch(cell)]
    if doubtful and not sure_comma and not sure_point and separator not in (",", None):
        raise BadRecord(
            f"holds {doubtful[0]}, whose {'comma' if with_comma else 'point'} may mark decimals or thousands. Pass "
            "--decimal comma or --decimal point."
        )
    return bool(sure_comma)


def with_point(cell: str) -> str:
    if number := _COMMA_NUMBER.fullmatch(cell):
        sign, whole, fraction, unit = number.groups()
        return f"{sign}{re.sub('[. ]', '', whole)}.{fraction}{unit}"
    grouped = re.sub(r"(?<=\d) (?=\d)", ".", cell)
    return grouped.replace(".", "") if _POINT_GROUPS.fullmatch(grouped) else cell
