"""The lines that earlier releases wrote in a folder's journals, as today's. Nothing else knows the old formats."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from deplot_ft.data.images import load_image
from deplot_ft.extract.results.content_keys import pixels_key, table_key
from deplot_ft.extract.results.csv_files import edited_table, is_as_written
from deplot_ft.extract.results.entry import PREDICTIONS_VERSION, SPARE_PICTURES, Entry
from deplot_ft.support.errors import BadRecord
from deplot_ft.support.files import sha256_of
from deplot_ft.tables import Table
from deplot_ft.tables.write import from_json

Row = dict[str, Any]
_FLAGS_IN_VERSION_1 = {"not_a_chart": "not_a_chart", "truncated": "cut_off"}


def migrated_prediction(row: Row, folder: Path) -> Row:
    if row["format_version"] == PREDICTIONS_VERSION:
        return row
    # Up to version 2, `image` was the file that was read or, for a document, the full path of the crop.
    source = None if row.get("document") else row["image"]
    if "id" not in row:
        row = _as_version_2(row, source)
    row = row | {"image": row["picture"], "source_image": source}
    return row | {"content_key": row["content_key"] or _content_key(row, folder)}


def _as_version_2(row: Row, source: str | None) -> Row:
    """Version 1 kept a document's crop beside its table, and no copy of an image."""
    own_id = hashlib.sha256(os.fsencode(row["name"])).hexdigest()[:16]
    picture = f"{SPARE_PICTURES}/{own_id}{Path(source).suffix}" if source else f"{row['name']}.png"
    optional = ("document", "page", "box", "image_sha256", "content_key", "reader", "picture_sha256", "prompt")
    return {
        **dict.fromkeys(optional),
        "id": own_id,
        "place": row["name"],
        "picture": row["image"] and picture,
        "origin": "file" if row.get("exact") else "model",
        "flags": [flag for field, flag in _FLAGS_IN_VERSION_1.items() if row.get(field)],
        **row,
    }


def _content_key(row: Row, folder: Path) -> str | None:
    if row["origin"] == "file":
        return table_key(from_json(row))
    with suppress(BadRecord):
        if row["image"] and (folder / row["image"]).is_file():
            return pixels_key(load_image(folder / row["image"]))
        if row["source_image"] and sha256_of(Path(row["source_image"])) == row["image_sha256"]:
            return pixels_key(load_image(row["source_image"]))
    return None


def migrated_corrections(rows: Iterable[Row], entries: Mapping[str, Entry]) -> Iterator[Row]:
    """One for each chart. Version 1 stored a CSV's text: the page's on each edit, the file's with each decision."""
    merged: dict[str, Row] = {}
    for row in rows:
        work = merged.setdefault(row["id"], {})
        work.update(row)
        if "csv" in row and "status" not in row:
            work["csv_from_page"] = row["csv"]
    for entry_id, work in merged.items():
        is_version_1 = entry_id in entries and "csv" in work and "rows" not in work
        yield _with_rows(work, entries[entry_id]) if is_version_1 else work


def _with_rows(work: Row, entry: Entry) -> Row:
    table = entry.chart.table
    with suppress(BadRecord):  # The file itself still holds such a text.
        if "csv_from_page" in work:
            table = edited_table(work["csv_from_page"].encode(), Table([]))
        if not is_as_written(content := work["csv"].encode(errors="surrogateescape"), table, entry.chart.flags):
            table = edited_table(content, table)
    title, status = work.get("title", table.title), work.get("status", "undecided")
    return {"id": entry.id, "rows": table.rows, "title": title, "status": status}
