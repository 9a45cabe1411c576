"""Whatever `--data` names, or Python hands over, to `Records`."""

import codecs
import os
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from deplot_ft.data.annotated import open_annotated
from deplot_ft.data.folders import list_files, open_folder, results_in
from deplot_ft.data.manifests import MANIFEST_SUFFIXES, open_manifest
from deplot_ft.data.records import Record, Records, Target, name_key
from deplot_ft.data.reviewed import open_results
from deplot_ft.data.rows import find_columns, image_name, record_name, to_record, to_targets
from deplot_ft.data.shards import SHARD_SUFFIXES, open_shards, shard_paths
from deplot_ft.settings.config import paths_in
from deplot_ft.support.console import log, plural
from deplot_ft.support.errors import BadInput, BadRecord, first_of
from deplot_ft.tables.read import DEFAULT_FORMAT, TextFormat

MANIFEST_NAMES = ("metadata.jsonl", "metadata.csv")
MOST_LISTS = 50
ARROW_BATCH, KEY_BYTES = 1024, 1024
_COMPRESSED = (b"\x89PNG", b"\xff\xd8")


def open_records(data: Any, text_format: TextFormat = DEFAULT_FORMAT, flag: str = "--data") -> Records:
    return Records.joined(open_sources(data, text_format, flag))


def open_sources(data: Any, text_format: TextFormat = DEFAULT_FORMAT, flag: str = "--data") -> dict[str, Records]:
    """Refuses a source that is empty or has unpaired files."""
    sources = find_sources(data, text_format, flag)
    for records in sources.values():
        if records.unpaired:
            raise BadInput(first_of(list(records.unpaired[:1]), len(records.unpaired)))
    return sources


def find_sources(data: Any, text_format: TextFormat = DEFAULT_FORMAT, flag: str = "--data") -> dict[str, Records]:
    """`data` is one source, a list of paths, or a dict of named sources."""
    paths = paths_in(data)
    if len(paths) > 1 and all(path.lower().endswith(SHARD_SUFFIXES) for path in paths):  # As a shell expands a range.
        _named(paths, flag)
        data = open_shards(
            [shard for path in paths for shard in shard_paths(Path(path).expanduser())], paths[0], text_format
        )
    elif paths:
        data = _named(paths, flag)
    sources = data if isinstance(data, Mapping) and data else {"": data}
    return {str(name): _find_records(source, text_format, flag) for name, source in sources.items()}


def _named(paths: tuple[str, ...], flag: str) -> dict[str, str]:
    """By as few of their last parts as tell them apart."""
    whole = [Path(os.path.abspath(os.path.expanduser(path))) for path in paths]
    if len({path.resolve() for path in whole}) < len(paths):
        raise BadInput(f"{flag} names one source twice. Name it once.")
    endings = (["/".join(path.parts[-depth:]) for path in whole] for depth in count(1))
    return dict(zip(next(names for names in endings if len(set(names)) == len(paths)), paths, strict=True))


def _find_records(source: Any, text_format: TextFormat, flag: str) -> Records:
    if isinstance(source, Records):
        records = source
    elif isinstance(source, str | Path):
        records = _open_path(Path(source).expanduser(), text_format, flag)
    else:
        records = _open_sequence(source, text_format, flag)
    if left_out := records.left_out:
        told = f"Leaving out {plural(len(left_out), 'chart')} of {records.label} without a whole table. {left_out[0]}."
        if len(records) == 0:
            raise BadInput(f"{told} No chart is left.")
        log.warning(told + " `deplot-ft check` names them all." * (len(left_out) > 1))
    if len(records) == 0 and not records.unpaired:
        raise BadInput(f"{records.label} holds no charts. Put images in images/ and their tables in targets/.")
    return records


def _open_path(path: Path, text_format: TextFormat, flag: str) -> Records:
    if path.is_file() and path.suffix.lower() in MANIFEST_SUFFIXES:
        return open_manifest(path, text_format)
    if path.is_file() and path.suffix.lower() == ".parquet":
        return _open_dataset(path, [path], text_format)
    if path.is_file() and path.suffix.lower() == ".pdf":
        return _open_reports(path.parent, [path.name], str(path))
    if path.name.lower().endswith(SHARD_SUFFIXES) and not path.is_dir():
        return open_shards(shard_paths(path), str(path), text_format)
    if not path.is_dir():
        cause = (
            "is not a folder, nor a .jsonl, .json, .csv, .parquet, .tar or .pdf file"
            if path.exists()
            else "does not exist"
        )
        raise BadInput(f"{flag} {path} {cause}. Give a folder that holds images/ and targets/, or a manifest.")
    if manifests := [path / name for name in MANIFEST_NAMES if (path / name).exists()]:
        if len(manifests) > 1:
            raise BadInput(f"{path} holds both {' and '.join(MANIFEST_NAMES)}. Name the right one in {flag}.")
        return open_manifest(manifests[0], text_format)
    if (path / "dataset_dict.json").exists():
        raise BadInput(f"{path} holds several splits. Name one of its folders in {flag}.")
    if (path / "state.json").exists() and (path / "dataset_info.json").exists():
        return _open_dataset(path, [], text_format)
    if results := results_in(path):
        return open_results(results)
    records = open_folder(path, text_format)
    if len(records) == 0 and (shards := sorted(path.glob("*.parquet"))):
        if len({shard.name.partition("-")[0] for shard in shards if "-of-" in shard.name}) > 1:
            raise BadInput(f"{path} holds the Parquet files of several splits. Give each split its own folder.")
        return _open_dataset(path, shards, text_format)
    if len(records):
        return records
    download = _open_download(path, text_format, flag)
    if download is None and not records.unpaired and (reports := sorted(list_files(path, (".pdf",)))):
        return _open_reports(path, reports, str(path))
    return records if download is None else download


def _open_reports(base: Path, names: list[str], label: str) -> Records:
    from deplot_ft.data.reports import open_reports

    return open_reports(base, names, label)


def _open_download(path: Path, text_format: TextFormat, flag: str) -> Records | None:
    """A public data set, as it comes."""
    if shards := sorted(list_files(path, SHARD_SUFFIXES)):
        return open_shards([path / shard for shard in shards], str(path), text_format)
    lists = [file for file in islice(path.glob("*.json*"), MOST_LISTS) if file.suffix == ".jsonl" or _is_list(file)]
    lists = [file for file in lists if not file.name.startswith("qa_pairs")] or lists  # PlotQA's questions.
    if len(lists) > 1:
        raise BadInput(f"{path} holds {lists[0].name} and {lists[1].name}. Name the right one in {flag}.")
    records = open_manifest(lists[0], text_format) if lists else open_annotated(path, text_format)
    if not (len(records) or records.left_out or records.unpaired):
        return None
    return records


def _is_list(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(256).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"[")


def _open_dataset(path: Path, parquet_files: list[Path], text_format: TextFormat) -> Records:
    try:
        import datasets
    except ImportError as error:
        raise BadInput(f"{path} needs the datasets library. Run `pip install datasets`.") from error
    datasets.disable_progress_bars()
    try:
        files = [str(file) for file in parquet_files]
        dataset = datasets.Dataset.from_parquet(files) if files else datasets.load_from_disk(str(path))
    except Exception as error:  # Arrow and `datasets` have no common base for their errors.
        raise BadInput(f"{path} is not a readable data set ({error}). Write it again.") from error
    return _open_sequence(dataset, text_format, str(path), path if path.is_dir() else path.parent)


def _open_sequence(rows: Any, text_format: TextFormat, label: str, base: Path = Path()) -> Records:
    if not (hasattr(rows, "__len__") and hasattr(rows, "__getitem__")) or isinstance(rows, Mapping):
        raise BadInput(f"{label} is a {type(rows).__name__}. Give a path, or a sequence of records.")
    if hasattr(rows, "itertuples"):  # A DataFrame, whose items are its columns.
        rows = rows.to_dict("records")
    if hasattr(rows, "cast_column"):
        import datasets

        rows = rows.with_format(None)
        image_column = find_columns(rows.column_names, label)[0]
        if isinstance(rows.features[image_column], datasets.Image):  # We decode, with our limits and messages.
            rows = rows.cast_column(image_column, datasets.Image(decode=False))
        keys = np.fromiter(_arrow_keys(rows, image_column), np.uint64, len(rows))
        return Records(keys, _ItemAt(rows, base, label, text_format), label)
    fetch = _ItemAt(rows, base, label, text_format)
    # A lazy sequence may decode an image for each item, so its items go by their positions.
    names = map(fetch.image_name if isinstance(rows, list | tuple) else str, range(len(rows)))
    return Records(np.fromiter(map(name_key, names), np.uint64, len(rows)), fetch, label)


def _arrow_keys(rows: Any, image_column: str) -> Iterator[int]:
    """A PNG or JPEG goes by its size and its end, so it is not read whole. Raw pixels all end in the same margin."""
    for batch in rows.select_columns(image_column).with_format("arrow").iter(ARROW_BATCH):
        for image in batch[image_column]:
            if image.is_valid and isinstance(image, Mapping):
                image = image["bytes"] if image["bytes"].is_valid else image["path"]
            content = memoryview(image.as_buffer() if image.is_valid else b"")
            is_compressed = bytes(content[:4]).startswith(_COMPRESSED)
            yield name_key(f"{len(content)} {content[-KEY_BYTES:].hex() if is_compressed else zlib.crc32(content)}")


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
        if features := getattr(self.rows, "features", None):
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
