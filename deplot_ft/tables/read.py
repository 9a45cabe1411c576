"""Table files, as people save them, to `Table`."""

import codecs
import html
import re
from dataclasses import dataclass
from pathlib import Path

from deplot_ft import limits
from deplot_ft.errors import BadInput, BadRecord
from deplot_ft.tables.delimited import Decimal, Grid, looks_numeric, split_delimited, with_decimal_points
from deplot_ft.tables.layout import find_table
from deplot_ft.tables.table import FORMULA_START, ROW_BREAK, SEPARATOR, Table, clean_cell, split_cells, without_blank_rows
from deplot_ft.tables.workbook import read_workbook

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".xlsx")
_CODE_FENCE = re.compile(r"\A\s*```\w*\n(.*\n)```\s*\Z", re.DOTALL)  # Around a table copied from a chat.
_MARKDOWN_START = re.compile(r"\s*\|.*\n\|( ?:?-{2,}:? ?\|)+ *\n")
_MARKDOWN_RULE = re.compile(r"[ \t|:]*-[ \t|:-]*")


@dataclass(frozen=True)
class TextFormat:
    """What a table file cannot say about itself."""

    encoding: str = "utf-8-sig"
    decimal: Decimal = "auto"

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
            codecs.lookup(self.encoding)
        except LookupError:
            raise BadInput(f"--encoding {self.encoding} is unknown. Give a name such as cp949 or utf-16.") from None


DEFAULT_FORMAT = TextFormat()


@dataclass(frozen=True)
class TableFile:
    table: Table
    left_out: list[str]
    """Captions above the table and notes below it."""
    padded: bool
    """Whether some row was shorter than the header."""


def read_table(path: Path, text_format: TextFormat = DEFAULT_FORMAT) -> Table:
    return inspect_table(path, text_format).table


def inspect_table(path: Path, text_format: TextFormat = DEFAULT_FORMAT) -> TableFile:
    """Reads a reference table. Whatever could be misread raises `BadRecord`."""
    try:
        if (size := path.stat().st_size) > limits.MAX_TABLE_BYTES:
            raise BadRecord(
                f"has {size:,} bytes; the limit is {limits.MAX_TABLE_BYTES:,}. Keep what the chart shows.", "too_large"
            )
        if path.suffix.lower() == ".xlsx":
            return _assemble(read_workbook(path), None, text_format)
        return _assemble(*_split(path.read_text(text_format.encoding), path.suffix.lower()), text_format)
    except BadRecord as error:
        raise BadRecord(f"{path} {error}", error.kind) from error
    except UnicodeError as error:
        raise BadRecord(
            f"{path} is not {text_format.encoding} text. Save it as UTF-8, or name its encoding with --encoding."
        ) from error
    except OSError as error:
        raise BadRecord(f"{path} cannot be read ({error.strerror}). Restore or remove it.") from error


def parse_table(text: str, text_format: TextFormat = DEFAULT_FORMAT) -> Table:
    """Reads a reference that is given as text, by the rules of a .txt file."""
    return _assemble(*_split(text, ".txt"), text_format).table


def read_prediction(path: Path, decimal: Decimal = "auto") -> Table:
    """Reads a model's output, as UTF-8 whatever the references are. A malformed one is kept, to be scored."""
    with path.open(encoding=DEFAULT_FORMAT.encoding, errors="replace") as file:
        text = file.read(limits.MAX_TABLE_BYTES)
    try:
        grid, separator = _split(text, path.suffix.lower())
    except BadRecord:
        return Table.from_rows(line.split(",") for line in text.splitlines())
    try:
        if separator:
            grid = with_decimal_points([*map(list, without_blank_rows(grid))], separator, decimal)
    except BadRecord:
        return Table.from_rows(grid)
    return Table.from_rows(grid)


def _split(text: str, suffix: str) -> tuple[Grid, str | None]:
    """Each line's cells and, for delimited text, the separator."""
    if "\0" in text:
        raise BadRecord("holds NUL bytes, as UTF-16 does. Save it as UTF-8, or name its encoding with --encoding.")
    text = _CODE_FENCE.sub(r"\1", text.removeprefix("\ufeff").rstrip("\x1a"))
    lines = ROW_BREAK.split(text)
    if suffix == ".md" or (suffix == ".txt" and _MARKDOWN_START.match(text)):
        return _split_markdown(lines), None
    if suffix == ".txt" and "|" in text:
        spaced = " | " in text or any(SEPARATOR.search(line) and line.strip() != "|" for line in lines[:1])
        return [[*map(clean_cell, split_cells(line) if spaced else line.split("|"))] for line in lines], None
    if suffix == ".txt" and not _is_delimited(text):
        return [[clean_cell(line)] for line in lines], None
    grid, separator = split_delimited(text, "\t" if suffix == ".tsv" and "\t" in text else None)
    return [
        [cell[1:] if cell[:1] == "'" and FORMULA_START.match(cell) else cell for cell in row] for row in grid
    ], separator


def _is_delimited(text: str) -> bool:
    """Tells a spreadsheet's export from a caption or an answer, which may hold commas too."""
    try:
        grid, separator = split_delimited(text)
    except BadRecord:
        return False
    rows = [row for row in grid if len(row) > 1]
    has_numbers = any(looks_numeric(cell) for row in rows[1:] for cell in row[1:])
    is_prose = f"{separator} " in text and separator != "\t"  # There a space follows each comma.
    return len(rows) > 1 and (has_numbers or (not is_prose and len({len(row) for row in rows}) == 1))


def _split_markdown(lines: list[str]) -> Grid:
    # Only the line under a header is a rule: further down, dashes are missing values.
    rules = [
        number
        for number, line in enumerate(lines)
        if number and "|" in line and _MARKDOWN_RULE.fullmatch(line) and (number == 1 or "|" not in lines[number - 2])
    ]
    if len(rules) > 1:
        raise BadRecord("holds several Markdown tables. Keep one.")
    return [_markdown_cells(line.strip()) for number, line in enumerate(lines) if number not in rules]


def _markdown_cells(line: str) -> list[str]:
    cells = re.findall(r"((?:\\.|[^|\\]|\\$)*)(?:\||$)", line.removeprefix("|"))
    cells = cells[:-1] if len(cells) > 1 else cells  # `findall` adds an empty match at the end of the line.
    return [_without_markup(cell.strip()) for cell in cells]


def _without_markup(cell: str) -> str:
    if emphasis := re.fullmatch(r"(\*\*|__|\*|`)(.+)\1", cell):
        cell = emphasis[2]

    def plain(markup: re.Match[str]) -> str:
        return markup[1] or (html.unescape(markup[0]) if markup[0].startswith("&") else " ")

    return clean_cell(re.sub(r"\\([!-/:-@\[-`{-~])|<br ?/?>|&#?\w+;", plain, cell))


def _assemble(grid: Grid, separator: str | None, text_format: TextFormat) -> TableFile:
    if sum(bool(cell) for row in grid for cell in row) > limits.MAX_TABLE_CELLS:
        raise BadRecord(f"has more than {limits.MAX_TABLE_CELLS:,} cells. Keep what the chart shows.", "too_large")
    title, rows, left_out = find_table(grid)
    if not rows:
        raise BadRecord("holds no table. Fill it in, or remove it and its image.", "empty")
    if separator:
        rows = with_decimal_points(rows, separator, text_format.decimal)
    widths = [len(row) for row in grid if any(row)][-len(rows) :]
    return TableFile(Table(rows, title), left_out, padded=not left_out and min(widths) < len(rows[0]))
