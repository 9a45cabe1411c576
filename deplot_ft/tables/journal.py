"""predictions.jsonl: each table as the model wrote it, with what a CSV file cannot say."""

import json
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any

from deplot_ft.files import require_version
from deplot_ft.tables.table import Table
from deplot_ft.tables.write import from_json, to_json, to_markdown

FORMAT_VERSION = 1
JOURNAL_FILE = "predictions.jsonl"
WRITERS = {"csv": Table.to_csv, "md": to_markdown}


def json_line(name: str, image: Path | None, table: Table, **more: Any) -> str:
    row = {"format_version": FORMAT_VERSION, "name": name, "image": image and str(image), **to_json(table), **more}
    line = json.dumps(row, ensure_ascii=False)
    # A file's name may hold what a terminal obeys, or bytes that are not UTF-8.
    return (line if line.isprintable() else json.dumps(row)) + "\n"


def read_journal(folder: Path) -> dict[str, Table]:
    """The tables by name. Another program's lines are passed over."""
    tables = {}
    with suppress(FileNotFoundError), (folder / JOURNAL_FILE).open("rb") as file:
        for line in file:
            with suppress(ValueError, KeyError, TypeError):
                row = json.loads(line)
                require_version(folder / JOURNAL_FILE, row["format_version"], FORMAT_VERSION)
                tables[unicodedata.normalize("NFC", row["name"])] = from_json(row)
    return tables


def is_as_written(file: Path, table: Table) -> bool:
    """Whether the file is what we wrote for this table, and nobody has corrected it."""
    writer = WRITERS.get(file.suffix[1:])
    return bool(writer and file.is_file() and file.read_bytes() == writer(table).encode())
