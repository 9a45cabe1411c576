"""Data sets described by one JSON, JSONL or CSV file, a row for each record."""

import codecs
import csv
import itertools
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import ijson

from deplot_ft.data.records import Record, Records, name_key
from deplot_ft.sources.index import Entries, Index, Notes, cached_index
from deplot_ft.sources.public import NoTable, read_annotation
from deplot_ft.sources.rows import (
    IMAGE_COLUMNS,
    column_name,
    find_columns,
    has_own_columns,
    image_name,
    kind_columns,
    split_column,
    to_record,
)
from deplot_ft.sources.splits import SplitName, choose_split, split_in
from deplot_ft.sources.stored import StoredRecords, files_named_in
from deplot_ft.support.errors import BadInput, BadRecord
from deplot_ft.support.files import require_version
from deplot_ft.support.listing import stamp
from deplot_ft.tables.cells import Exact
from deplot_ft.tables.delimited import SEPARATORS
from deplot_ft.tables.read import TextFormat

MANIFEST_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
LINES_ABOVE_HEADER = 20
REVIEWED_VERSION = 1
STREAMED_BYTES = 32 * 2**20  # PlotQA's list would not fit in memory.
_NUMBER = "$number"  # In the index, a JSON number as it was written: the answer 1.50 is not 1.5.

NumberedRows = Iterator[tuple[int, dict[str, Any]]]


def open_manifest(path: Path, text_format: TextFormat, split: SplitName) -> StoredRecords:
    try:
        index, notes = cached_index(
            f"{path.resolve()}\0{text_format.encoding}\0{split}", partial(_index, path, text_format, split)
        )
    except UnicodeError as error:
        raise BadInput(
            f"{path} is not {text_format.encoding} text. Save it as UTF-8, or name its encoding with --encoding."
        ) from error
    except (OSError, csv.Error) as error:
        raise BadInput(f"{path} cannot be read ({error}). Check its rights and its quotation marks.") from error
    fetch_from = partial(_fetcher, index, text_format)
    records = Records(index.keys, fetch_from(path), str(path), left_out=notes.left_out)
    return StoredRecords.of(records, [path], partial(files_named_in, path, fetch_from, len(records)))


def _index(path: Path, text_format: TextFormat, split: SplitName, notes: Notes) -> Entries:
    notes.stamps[str(path.resolve())] = stamp(path)
    by_split, image_folder = defaultdict[str, Entries](Entries), _ImageFolder(path)
    with path.open(encoding=text_format.encoding, newline="") as file:
        read = {".csv": _csv_rows, ".tsv": _csv_rows, ".json": _json_items}.get(path.suffix.lower(), _json_rows)
        for position, (line, row) in enumerate(read(file, path)):
            where, heading = _where(path, line), split_column(row)
            entries = by_split[split_in(str(row[heading])) if heading else ""]
            try:
                row = _our_row(row, path, image_folder)
            except NoTable as error:
                notes.left_out.append(f"{where} {error}")
                continue
            except BadRecord as error:
                raise BadInput(f"{where} {error}") from error
            columns = [column for column in find_columns(row, where) if column] + kind_columns(row)
            entry = json.dumps(
                [line, position, {column: _marked(row[column]) for column in columns}], ensure_ascii=False
            )
            key = name_key(image_name(row[columns[0]], path.parent) or str(position))
            entries.add(key, entry.encode(errors="surrogatepass"))
    return by_split[choose_split(by_split, split, path)]


def _our_row(row: dict[str, Any], path: Path, image_folder: "_ImageFolder") -> dict[str, Any]:
    if "format_version" in row:
        if "confidence" in row:
            raise BadRecord(
                "is an unreviewed prediction, whose errors a model would learn. Accept it with `deplot-ft review`, "
                "and give its folder."
            )
        require_version(path, row["format_version"], REVIEWED_VERSION)
        if row.get("truncated"):
            raise NoTable(f"({row.get('image')}) was cut off by the model, and accepted without a change")
    if not has_own_columns(row) and (labelled := read_annotation(row)):
        if not (labelled.image and isinstance(labelled.image, str)):
            raise BadRecord("names no image. Give the folder that holds the annotations and the images.")
        return {
            "image": image_folder.path_of(labelled.image),
            "target": labelled.table.to_rows(),
            "kind": labelled.kind,
        }
    return row


class _ImageFolder:
    """The public sets do not say where their images' paths begin. The first image that is found settles it."""

    def __init__(self, manifest: Path) -> None:
        self.base = manifest.parent
        self.candidates = ["", "images", "image", "png", manifest.stem, f"images/{manifest.stem}", "..", "../images"]

    def path_of(self, image: str) -> str:
        if image.startswith(("data:", "http://", "https://")):
            return image
        if len(self.candidates) > 1:
            found = [folder for folder in self.candidates if os.path.exists(self.base / folder / image)]
            self.candidates = found[:1] or self.candidates
        return os.path.join(self.candidates[0], image)


def _where(path: Path, number: int) -> str:
    return f"{path} {'item' if path.suffix.lower() == '.json' else 'line'} {number}"


def _marked(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_marked, value))
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    return {_NUMBER: str(value)} if isinstance(value, Exact | Decimal) else value


def _fetcher(index: Index, text_format: TextFormat, path: Path) -> Callable[[int], Record]:
    return partial(_fetch, index, path, text_format)


def _fetch(index: Index, path: Path, text_format: TextFormat, place: int) -> Record:
    line, position, row = json.loads(index[place], object_hook=lambda it: Exact(it[_NUMBER]) if _NUMBER in it else it)
    return to_record(row, path.parent, _where(path, line), position, text_format)


def _json_rows(file: TextIO, path: Path) -> NumberedRows:
    for number, line in enumerate(file, start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_float=Exact)
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} line {number} is not JSON ({error}). Write one object on each line.") from error
        if not isinstance(row, dict):
            raise BadInput(f"{path} line {number} is not a JSON object. Write one object on each line.")
        yield number, row


def _json_items(file: TextIO, path: Path) -> NumberedRows:
    """A list of objects, or one object after another."""
    is_list = file.read(4096).lstrip().startswith("[")
    file.seek(0)
    try:
        if is_list and path.stat().st_size < STREAMED_BYTES:  # Unlike ijson, json takes the NaN that Python writes.
            items = json.load(file, parse_float=Exact)
        else:
            as_utf8 = codecs.EncodedFile(file.buffer, "utf-8", file.encoding)
            items = ijson.items(as_utf8, "item" if is_list else "", multiple_values=True)
        for number, item in enumerate(items, start=1):
            if not isinstance(item, dict):
                raise BadInput(f"{path} item {number} is not a JSON object. Give a list of objects.")
            yield number, item
    except (json.JSONDecodeError, ijson.JSONError, ArithmeticError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON ({str(error).splitlines()[0]}). Give a list of objects.") from error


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
