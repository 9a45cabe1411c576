"""Rows in memory, in Parquet files or in a `datasets` folder, to `Records`."""

import glob
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deplot_ft.data.records import Record, Records, Target, name_key
from deplot_ft.sources.conversations import TURN_COLUMNS
from deplot_ft.sources.index import Entries, Index, Notes, cached_index
from deplot_ft.sources.public import NoTable, read_annotation
from deplot_ft.sources.rows import (
    find_columns,
    has_own_columns,
    image_name,
    record_name,
    split_column,
    to_record,
    to_targets,
)
from deplot_ft.sources.splits import SplitName, choose_split, split_in
from deplot_ft.sources.stored import StoredRecords, files_named_in
from deplot_ft.support.errors import BadInput, BadRecord
from deplot_ft.support.files import read_json
from deplot_ft.tables.read import TextFormat

ARROW_BATCH, KEY_BYTES = 1024, 1024
SAVED_DATASET_FILES = ("state.json", "dataset_info.json")
_COMPRESSED = (b"\x89PNG", b"\xff\xd8")


def is_saved_dataset(folder: Path) -> bool:
    return all((folder / name).exists() for name in SAVED_DATASET_FILES)


def open_dataset(path: Path, parquet_files: Sequence[Path], text_format: TextFormat, split: SplitName) -> StoredRecords:
    """Without Parquet files, `path` is a folder that `save_to_disk` wrote."""
    try:
        import datasets
    except ImportError as error:
        raise BadInput(f"{path} needs the datasets library. Run `pip install datasets`.") from error
    datasets.disable_progress_bars()
    try:
        patterns = [glob.escape(str(file)) for file in parquet_files]
        dataset = datasets.Dataset.from_parquet(patterns) if patterns else datasets.load_from_disk(str(path))
    except Exception as error:  # Arrow and `datasets` have no common base for their errors.
        raise BadInput(f"{path} is not a readable data set ({error}). Write it again.") from error
    files, rows = parquet_files or _saved_files(path), _undecoded_split(dataset, split, str(path))
    fetch_from = partial(_fetcher, rows, str(path), text_format)
    records = _of_dataset(fetch_from(files[0]))
    return StoredRecords.of(records, files, partial(files_named_in, files[0], fetch_from, len(rows)))


def _saved_files(folder: Path) -> list[Path]:
    tables = [each["filename"] for each in read_json(folder / "state.json")["_data_files"]]
    return [folder / name for name in (*SAVED_DATASET_FILES, *tables)]


def _fetcher(rows: Any, label: str, text_format: TextFormat, file: Path) -> "_ItemAt":
    return _ItemAt(rows, file.parent, label, text_format)


def open_sequence(rows: Any, text_format: TextFormat, label: str, split: SplitName) -> Records:
    if not (hasattr(rows, "__len__") and hasattr(rows, "__getitem__")) or isinstance(rows, Mapping):
        raise BadInput(f"{label} is a {type(rows).__name__}. Give a path, or a sequence of records.")
    if hasattr(rows, "itertuples"):  # A DataFrame, whose items are its columns.
        rows = rows.to_dict("records")
    if hasattr(rows, "cast_column"):
        return _of_dataset(_ItemAt(_undecoded_split(rows, split, label), Path(), label, text_format))
    fetch = _ItemAt(rows, Path(), label, text_format)
    # A lazy sequence may decode an image for each item, so its items go by their positions.
    names = map(fetch.image_name if isinstance(rows, list | tuple) else str, range(len(rows)))
    return Records(np.fromiter(map(name_key, names), np.uint64, len(rows)), fetch, label)


def _undecoded_split(rows: Any, split: SplitName, label: str) -> Any:
    """Its images stay bytes, which we decode with our limits and messages."""
    import datasets

    rows = rows.with_format(None)  # A copy.
    for feature in _leaves(rows.info.features):
        if isinstance(feature, datasets.Image):
            feature.decode = False  # `cast_column` would write a list of images to disk anew.
    if not (heading := split_column(rows.column_names)):
        return rows
    feature = rows.features[heading]
    splits = [split_in(str(_named_classes(value, feature))) for value in rows.select_columns(heading)[:][heading]]
    chosen = choose_split(set(splits), split, label)
    return rows.select([position for position, name in enumerate(splits) if name == chosen])


def _leaves(feature: Any) -> list[Any]:
    if isinstance(feature, Mapping):
        return [leaf for inner in feature.values() for leaf in _leaves(inner)]
    return _leaves(feature.feature) if hasattr(feature, "feature") else [feature]


def _of_dataset(fetch: "_ItemAt") -> Records:
    rows, label = fetch.rows, fetch.label
    if not _is_conversation(rows.column_names):
        image_column = find_columns(rows.column_names, label)[0]
        return Records(np.fromiter(_arrow_keys(rows, image_column), np.uint64, len(rows)), fetch, label)
    index, notes = cached_index(f"{label}\0conversations\0{rows._fingerprint}", partial(_with_tables, fetch))
    return Records(index.keys, partial(_fetch_indexed, index, fetch), label, left_out=notes.left_out)


def _is_conversation(headings: Collection[str]) -> bool:
    return any(column in headings for column in TURN_COLUMNS) and not has_own_columns(headings)


def _with_tables(fetch: "_ItemAt", notes: Notes) -> Entries:
    """The positions of the conversations that have one image and a table."""
    entries = Entries()
    for position in range(len(fetch.rows)):
        try:
            record = fetch(position)
        except NoTable as error:
            notes.left_out.append(str(error))
            continue
        key = _content_key(record.image) if isinstance(record.image, bytes) else name_key(record.name)
        entries.add(key, b"%d" % position)
    return entries


def _fetch_indexed(index: Index, fetch: "_ItemAt", place: int) -> Record:
    return fetch(int(index[place]))


def _arrow_keys(rows: Any, image_column: str) -> Iterator[int]:
    for batch in rows.select_columns(image_column).with_format("arrow").iter(ARROW_BATCH):
        for image in batch[image_column]:
            if image.is_valid and isinstance(image, Mapping):
                image = image["bytes"] if image["bytes"].is_valid else image["path"]
            yield _content_key(memoryview(image.as_buffer() if image.is_valid else b""))


def _content_key(content: bytes | memoryview) -> int:
    """A PNG or JPEG goes by its size and its end, so it is not read whole. Raw pixels all end in the same margin."""
    is_compressed = bytes(content[:4]).startswith(_COMPRESSED)
    return name_key(f"{len(content)} {content[-KEY_BYTES:].hex() if is_compressed else zlib.crc32(content)}")


@dataclass(frozen=True)
class _ItemAt:
    rows: Any
    base: Path
    label: str
    text_format: TextFormat

    def __call__(self, position: int) -> Record:
        item, where = self.rows[position], f"{self.label} item {position}"
        if isinstance(item, Record):
            if not isinstance(item.target, Target):
                try:
                    item = replace(item, target=to_targets(item.target, False, Path(), item.text_format))
                except BadRecord as error:
                    raise BadRecord(f"{where} {error}", error.kind) from error
            return item if item.name else replace(item, name=record_name(image_name(item.image), item.prompt, position))
        if isinstance(item, tuple) and len(item) == 2:
            item = {"image": item[0], "target": item[1]}
        if not isinstance(item, Mapping):
            raise BadRecord(f"{where} is a {type(item).__name__}. Give a Record, a dict or an (image, target) pair.")
        if _is_conversation(item):
            try:
                labelled = read_annotation(dict(item))
            except BadRecord as error:
                raise type(error)(f"{where} {error}", error.kind) from error
            assert labelled
            item = {"image": labelled.image, "target": labelled.table}
        elif features := getattr(self.rows, "features", None):
            item = {column: _named_classes(value, features.get(column)) for column, value in item.items()}
        return to_record(item, self.base, where, position, self.text_format)

    def image_name(self, position: int) -> str:
        try:
            record = self(position)
        except BadRecord:
            return str(position)  # Reported when the record is read.
        return record.name if record.prompt is None else image_name(record.image) or record.name


def _named_classes(value: Any, feature: Any) -> Any:
    """`datasets` gives a `ClassLabel` as its number, and -1 where it has none."""
    if isinstance(value, list) and hasattr(feature, "feature"):
        return [_named_classes(item, feature.feature) for item in value]
    if hasattr(feature, "int2str") and value is not None:
        return feature.int2str(value) if value >= 0 else None
    return value
