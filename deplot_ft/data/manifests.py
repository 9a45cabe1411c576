"""Data sets described by one JSONL or CSV file, a row for each record."""

import csv
import itertools
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from deplot_ft.data.index import Entries, Index, Stamps, cached_index, stamp
from deplot_ft.data.records import Record, Records, name_key
from deplot_ft.data.rows import IMAGE_COLUMNS, column_name, find_columns, image_name, kind_columns, to_record
from deplot_ft.errors import BadInput
from deplot_ft.tables.delimited import SEPARATORS
from deplot_ft.tables.read import TextFormat

MANIFEST_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv")
LINES_ABOVE_HEADER = 20

NumberedRows = Iterator[tuple[int, dict[str, Any]]]


def open_manifest(path: Path, text_format: TextFormat) -> Records:
    def build(stamps: Stamps, _problems: list[str]) -> Entries:
        stamps[str(path.resolve())] = stamp(path)
        entries = Entries()
        with path.open(encoding=text_format.encoding, newline="") as file:
            rows = _csv_rows(file, path) if path.suffix.lower() in (".csv", ".tsv") else _json_rows(file, path)
            for position, (line, row) in enumerate(rows):
                columns = [column for column in find_columns(row, f"{path} line {line}") if column] + kind_columns(row)
                entry = json.dumps([line, position, {column: row[column] for column in columns}], ensure_ascii=False)
                entries.add(name_key(image_name(row[columns[0]], path.parent) or str(position)), entry.encode())
        return entries

    try:
        index, _ = cached_index(f"{path.resolve()}\0{text_format.encoding}", build)
    except UnicodeError as error:
        raise BadInput(
            f"{path} is not {text_format.encoding} text. Save it as UTF-8, or name its encoding with --encoding."
        ) from error
    except (OSError, csv.Error) as error:
        raise BadInput(f"{path} cannot be read ({error}). Check its rights and its quotation marks.") from error
    return Records(index.keys, partial(_fetch, index, path, text_format), str(path))


def _fetch(index: Index, path: Path, text_format: TextFormat, place: int) -> Record:
    line, position, row = json.loads(index[place])
    return to_record(row, path.parent, f"{path} line {line}", position, text_format)


def _json_rows(file: TextIO, path: Path) -> NumberedRows:
    for number, line in enumerate(file, start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_float=str)  # As written: the answer 1.50 is not 1.5.
        except ValueError as error:
            raise BadInput(f"{path} line {number} is not JSON ({error}). Write one object on each line.") from error
        if not isinstance(row, dict):
            raise BadInput(f"{path} line {number} is not a JSON object. Write one object on each line.")
        yield number, row


def _csv_rows(file: TextIO, path: Path) -> NumberedRows:
    header_line, separator, headings = _find_header(file, path)
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
    for cells in reader:
        line = header_line + reader.line_num
        if any(cell.strip() for cell in cells[len(headings) :]):
            raise BadInput(f"{path} line {line} has more cells than the header. Quote cells that hold {separator!r}.")
        if any(cell.strip() for cell in cells):
            yield line, dict(itertools.zip_longest(headings, cells[: len(headings)], fillvalue=""))


def _find_header(file: TextIO, path: Path) -> tuple[int, str, list[str]]:
    """The header is the first line that names an image column, under whichever separator reveals it."""
    for number, line in enumerate(itertools.islice(file, LINES_ABOVE_HEADER), start=1):
        for separator in SEPARATORS:
            headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [name for name in map(column_name, headings) if name]
            if len(names) > 1 and any(name in IMAGE_COLUMNS for name in names):
                if len(set(names)) < len(names):
                    raise BadInput(f"{path} line {number} names a column twice. Keep one of each.")
                return number, separator, headings
    raise BadInput(f"{path} has no header with an image column and a target column. Begin it with `image,target`.")
