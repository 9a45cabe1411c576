"""The folder that `predict --out` fills. Its journal says what was read from what, so a second run can go on."""

import hashlib
import heapq
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deplot_ft.console import log, plural
from deplot_ft.documents.found import Found
from deplot_ft.errors import BadInput
from deplot_ft.files import atomic_file, locked, require_version, write_text
from deplot_ft.report.page import CHARTS_SHOWN, REPORT_FILE, Card, CardList, write_report
from deplot_ft.report.review import PREVIEWS, REVIEW_FILE, doubt, write_review
from deplot_ft.tables import Table
from deplot_ft.tables.journal import FORMAT_VERSION, JOURNAL_FILE, WRITERS, is_as_written, json_line
from deplot_ft.tables.write import from_json


@dataclass(frozen=True)
class Reading:
    chart: Found
    table: Table
    sha256: str | None
    """Of the bytes that were read."""
    crop: bytes | None = None
    looks_like: str | None = None
    """What the picture shows, if no chart."""

    def line(self, image: Path | None, **more: Any) -> str:
        more = {**self.chart.place(), "not_a_chart": self.looks_like is not None, **more}
        return json_line(self.chart.name, image, self.table, **more)


class OutputFolder:
    """For the main process alone."""

    def __init__(self, path: Path, file_format: str) -> None:
        self.path, self.file_format, self.journal = path, file_format, path / JOURNAL_FILE

    @contextmanager
    def claimed(self) -> Iterator[None]:
        for page in (REPORT_FILE, REVIEW_FILE):
            if (self.path / page).exists() and not self.journal.exists():
                raise BadInput(f"--out {self.path} holds another command's {page}. Choose another folder.")
        with locked(self.path, 0, "is in use by another `predict`. Wait for it, or choose another."):
            self.journal.touch()
            yield

    def own_files(self) -> set[Path]:
        files = [self.path / name for name in (JOURNAL_FILE, REPORT_FILE, REVIEW_FILE)]
        for row in self._rows():
            files += [
                self.path / f"{row['name']}.{suffix}" for suffix in (*WRITERS, *["png"] * bool(row.get("document")))
            ]
        return {file.absolute() for file in (*files, *(self.path / PREVIEWS).glob("*"))}

    def still_to_read(self, charts: dict[str, Found], documents: dict[str, str], reader_id: str | None) -> list[Found]:
        """Also writes again, from the journal, any file of ours that has gone missing.

        `reader_id` stands for the model and the settings that decide what it writes.
        """
        done, changed = set(), set()
        for row in self._rows():
            name, source = row["name"], row.get("document") or row["image"]
            if reader_id and row["reader"] not in (reader_id, None):
                raise BadInput(
                    f"--out {self.path} holds predictions of another model or other settings. Choose another."
                )
            if documents.get(source, row["image_sha256"]) != row["image_sha256"]:
                changed.add(name)
            elif not (chart := charts.get(name)):
                continue
            elif row["image_sha256"] == (chart.document_sha256 or _digest(chart.file)):
                done.add(name)
                if (file := self._file(name)) and not file.exists():
                    self._write(name, from_json(row))
            elif source == str(chart.file.absolute()):
                changed.add(name)
            else:
                raise BadInput(f"{chart} and the earlier {source} would share the name {name}. Choose another --out.")
        if changed:
            self._forget(changed)
        foreign = {name for name in charts.keys() - done if (file := self._file(name)) and file.exists()}
        if foreign:
            log.warning(
                f"Leaving alone {plural(len(foreign), 'file')} that were there before, such as "
                f"{self._file(min(foreign))}."
            )
        return [chart for name, chart in charts.items() if name not in done and name not in foreign]

    def add(self, reading: Reading, reader_id: str | None) -> None:
        chart, image = reading.chart, None if reading.chart.table else reading.chart.file.absolute()
        if reading.crop:
            image = (self.path / f"{chart.name}.png").absolute()
            image.parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(image) as scratch:
                scratch.write_bytes(reading.crop)
        # The journal first: a missing file is written again from it, whereas a file that it lacks is not ours.
        with self.journal.open("a", encoding="utf-8") as file:
            file.write(reading.line(image, image_sha256=reading.sha256, reader=image and reader_id))
        self._write(chart.name, reading.table)

    def write_pages(self, heading: str, problems: list[str], prompt: str | None) -> None:
        def card(row: dict[str, Any]) -> Card:
            figure = "exact numbers from the file" if row.get("exact") else f"confidence {row['confidence']:.2f}"
            mark = "; does not look like a chart" * row.get("not_a_chart", False)
            return Card(row["name"], row["image"], figure + mark, from_json(row))

        total = sum(1 for _ in self._rows())
        cards = list(map(card, heapq.nsmallest(CHARTS_SHOWN, self._rows(), key=doubt)))
        summary = f"{plural(total, 'chart')} read, {len(problems):,} not read. Correct them in {REVIEW_FILE}."
        lists = [CardList("Least certain charts first", cards, total)]
        write_report(self.path, heading, summary, lists, problems=problems[:CHARTS_SHOWN])
        write_review(self.path, (row for row in self._rows() if row["image"]), prompt)

    def _file(self, name: str) -> Path | None:
        return self.path / f"{name}.{self.file_format}" if self.file_format in WRITERS else None

    def _write(self, name: str, table: Table) -> None:
        if file := self._file(name):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_text(file, WRITERS[self.file_format](table))

    def _forget(self, names: set[str]) -> None:
        for row in (row for row in self._rows() if row["name"] in names):
            files = [self.path / f"{row['name']}.{suffix}" for suffix in WRITERS]
            for file in files:  # Only what we wrote: the user may have corrected it, or have had it first.
                if is_as_written(file, from_json(row)):
                    file.unlink()
            if row.get("document") and not any(file.exists() for file in files):
                (self.path / f"{row['name']}.png").unlink(missing_ok=True)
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
