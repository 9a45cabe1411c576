"""The cells that a chart's formula stands for, as its workbook shows them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from openpyxl.formula import Tokenizer
from openpyxl.formula.tokenizer import Token, TokenizerError
from openpyxl.utils.cell import range_boundaries

from deplot_ft.support import limits
from deplot_ft.support.errors import BadRecord
from deplot_ft.tables.workbook import Cell, Sheet, Workbook

MOST_NESTED_NAMES = 8
_RANGE = re.compile(
    r"\$?[A-Z]{1,3}\$?\d+(:\$?[A-Z]{1,3}\$?\d+)?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+", re.IGNORECASE
)
_TABLE_COLUMN = re.compile(r"([^[]+)\[(?:\[(#\w+)\], *)?\[?((?:'.|[^][])+)\]?\]")


class Unresolved(Exception):
    """The formula names cells that are not in this workbook, or that only a spreadsheet could work out."""


class _Area(NamedTuple):
    sheet: Sheet
    rows: range
    columns: range
    is_endless: bool = False


@dataclass(frozen=True)
class Points:
    """Each point's cells: one, or for labels on several levels one for each, the outermost first."""

    cells: list[tuple[Cell | None, ...]]
    is_upright: bool
    is_endless: bool = False
    """Of whole columns or rows, which take in their heading."""


def points_of(book: Workbook, formula: str, visible_only: bool, is_upright: bool | None = None) -> Points:
    """`is_upright` says which way a block of several levels runs."""
    areas = list(_areas(book, formula, None, MOST_NESTED_NAMES))
    if sum(len(area.rows) * len(area.columns) for area in areas) > 10 * limits.MAX_CHART_VALUES:
        raise BadRecord(limits.TOO_MANY_VALUES, "too_large")
    if is_upright is None or all(
        min(len(area.rows), len(area.columns)) == 1 < max(len(area.rows), len(area.columns)) for area in areas
    ):
        is_upright = sum(len(area.rows) for area in areas) >= sum(len(area.columns) for area in areas)
    cells = []
    for sheet, rows, columns, _ in areas:
        is_hidden = sheet.is_hidden if visible_only else lambda *_: False
        lines = (
            ([(row, column) for column in columns] for row in rows)
            if is_upright
            else ([(row, column) for row in rows] for column in columns)
        )
        above: list[Cell | None] = []
        for line in lines:
            own = [sheet.cells.get(place) for place in line]
            # An outer label holds until the next, or until a label outside it begins.
            held = next((level for level, cell in enumerate(own) if cell), len(own) - 1)
            above = own = [*above[:held], *own[held:]] if above else own
            if shown := tuple(cell for cell, place in zip(own, line, strict=True) if not is_hidden(*place)):
                cells.append(shown)
    return Points(cells, is_upright, any(area.is_endless for area in areas))


def _areas(book: Workbook, formula: str, scope: str | None, depth: int) -> Iterator[_Area]:
    try:
        tokens = Tokenizer("=" + formula.strip().removeprefix("=")).items
    except (TokenizerError, IndexError):
        raise Unresolved from None
    if not depth or any(token.subtype != Token.RANGE and token.value.strip() not in "()," for token in tokens):
        raise Unresolved
    for token in tokens:
        if token.subtype == Token.RANGE:
            yield from _named(book, token.value, scope, depth)


def _named(book: Workbook, reference: str, scope: str | None, depth: int) -> Iterator[_Area]:
    found = re.fullmatch(r"(?:'((?:[^']|'')+)'!|([^'!]+)!)?(.+)", reference)
    if not found or re.match(r"\[[1-9]", owner := (found[1] or "").replace("''", "'") or found[2] or ""):
        raise Unresolved
    name, sheet_name = found[3], book.sheet_named(owner) or scope
    if _RANGE.fullmatch(name):
        if not (sheet_name := book.sheet_named(owner)):
            raise Unresolved
        sheet, (left, top, right, bottom) = book.sheet(sheet_name), range_boundaries(name)
        rows = range(min(top, bottom), max(top, bottom) + 1) if top else range(1, sheet.last_row + 1)
        columns = range(min(left, right), max(left, right) + 1) if left else range(1, sheet.last_column + 1)
        yield _Area(sheet, rows, columns, not (top and left))
    elif definition := book.defined_name(name, sheet_name):
        yield from _areas(book, definition, sheet_name, depth - 1)
    elif (parts := _TABLE_COLUMN.fullmatch(name)) and (table := book.tables.get(parts[1].casefold())):
        heading, which = re.sub("'(.)", r"\1", parts[3]).casefold(), (parts[2] or "#Data").casefold()
        if heading not in table.columns or which not in ("#data", "#headers"):
            raise Unresolved
        column = table.columns[heading]
        rows = table.rows if which == "#data" else range(table.rows.start - 1, table.rows.start)
        yield _Area(book.sheet(table.sheet), rows, range(column, column + 1))
    else:
        raise Unresolved
