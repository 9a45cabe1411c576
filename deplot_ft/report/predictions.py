"""The folder that `predict --out` fills. Its journal says what was read from what, so a second run can go on."""

import hashlib
import heapq
import json
import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from deplot_ft.console import log, plural
from deplot_ft.errors import BadInput
from deplot_ft.files import locked, require_version, write_text
from deplot_ft.report.page import CHARTS_SHOWN, REPORT_FILE, Card, CardList, write_report
from deplot_ft.tables import Table
from deplot_ft.tables.write import from_json, to_json, to_markdown

FORMAT_VERSION = 1
JOURNAL_FILE = "predictions.jsonl"
WRITERS = {"csv": Table.to_csv, "md": to_markdown}


def json_line(name: str, image: Path, table: Table, **more: Any) -> str:
    row = {"format_version": FORMAT_VERSION, "name": name, "image": str(image), **to_json(table), **more}
    # A file name that is not UTF-8 can only be written escaped.
    return json.dumps(row, ensure_ascii=any("\udc80" <= char <= "\udcff" for char in row["image"])) + "\n"


def read_journal(folder: Path) -> dict[str, Table]:
    """The tables of predictions.jsonl by name, for scoring. Another program's lines are passed over."""
    tables = {}
    with suppress(FileNotFoundError), (folder / JOURNAL_FILE).open("rb") as file:
        for line in file:
            with suppress(ValueError, KeyError, TypeError):
                row = json.loads(line)
                require_version(folder / JOURNAL_FILE, row["format_version"], FORMAT_VERSION)
                tables[unicodedata.normalize("NFC", row["name"])] = from_json(row)
    return tables


class OutputFolder:
    """For the main process alone."""

    def __init__(self, path: Path, file_format: str, reader_id: str) -> None:
        """`reader_id` stands for the model and the settings that decide what it writes."""
        self.path, self.file_format, self.reader_id = path, file_format, reader_id
        self.journal = path / JOURNAL_FILE

    @contextmanager
    def claimed(self) -> Iterator[None]:
        if (self.path / REPORT_FILE).exists() and not self.journal.exists():
            raise BadInput(f"--out {self.path} holds another command's {REPORT_FILE}. Choose another folder.")
        with locked(self.path, 0, "is in use by another `predict`. Wait for it, or choose another."):
            self.journal.touch()
            yield

    def still_to_read(self, images: dict[str, Path]) -> dict[str, Path]:
        """Also writes again, from the journal, any file of ours that has gone missing."""
        done, changed = set(), set()
        for row in self._rows():
            name = row["name"]
            if row["reader"] != self.reader_id:
                raise BadInput(
                    f"--out {self.path} holds predictions of another model or other settings. Choose another."
                )
            if name not in images:
                continue
            if row["image_sha256"] == _digest(images[name]):
                done.add(name)
                if (file := self._file(name)) and not file.exists():
                    self._write(name, from_json(row))
            elif row["image"] == str(images[name].absolute()):
                changed.add(name)
            else:
                raise BadInput(
                    f"{images[name]} and the earlier {row['image']} would share the name {name}. Choose another --out."
                )
        if changed:
            self._forget(changed)
        foreign = {name for name in images.keys() - done if (file := self._file(name)) and file.exists()}
        if foreign:
            log.warning(
                f"Leaving alone {plural(len(foreign), 'file')} that were there before, such as "
                f"{self._file(min(foreign))}."
            )
        return {name: image for name, image in images.items() if name not in done and name not in foreign}

    def add(self, name: str, image: Path, table: Table) -> None:
        # The journal first: a missing file is written again from it, whereas a file that it lacks is not ours.
        with self.journal.open("a", encoding="utf-8") as file:
            file.write(json_line(name, image.absolute(), table, image_sha256=_digest(image), reader=self.reader_id))
        self._write(name, table)

    def write_report(self, heading: str, problems: list[str]) -> None:
        total = sum(1 for _ in self._rows())
        least_sure = heapq.nsmallest(
            CHARTS_SHOWN, self._rows(), key=lambda row: (not row["truncated"], row["confidence"])
        )
        cards = [
            Card(row["name"], row["image"], f"confidence {row['confidence']:.2f}", from_json(row)) for row in least_sure
        ]
        summary = f"{plural(total, 'chart')} read, {len(problems):,} not read"
        lists = [CardList("Least certain charts first", cards, total)]
        write_report(self.path, heading, summary, lists, problems=problems[:CHARTS_SHOWN])

    def _file(self, name: str) -> Path | None:
        return self.path / f"{name}.{self.file_format}" if self.file_format in WRITERS else None

    def _write(self, name: str, table: Table) -> None:
        if file := self._file(name):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_text(file, WRITERS[self.file_format](table))

    def _forget(self, names: set[str]) -> None:
        for row in (row for row in self._rows() if row["name"] in names):
            for suffix, writer in WRITERS.items():
                file = self.path / f"{row['name']}.{suffix}"
                # Only what we wrote: the user may have corrected it, or have had it first.
                if file.exists() and file.read_bytes() == writer(from_json(row)).encode():
                    file.unlink()
        write_text(self.journal, "".join(json.dumps(row) + "\n" for row in self._rows() if row["name"] not in names))

    def _rows(self) -> Iterator[dict[str, Any]]:
        with self.journal.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if not line.endswith(b"\n") and line.startswith(b'{"format_version"'[: len(line)]):
                    os.truncate(self.journal, file.tell() - len(line))  # A kill cut it short.
                    return
                try:
                    row = json.loads(line)
                    require_version(self.journal, row["format_version"], FORMAT_VERSION)
                    row["reader"]
                except (ValueError, KeyError, TypeError) as error:
                    raise BadInput(
                        f"{self.journal} line {number} was not written by `predict --out`. Choose another --out."
                    ) from error
                yield row


def _digest(image: Path) -> str | None:
    try:
        with image.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
