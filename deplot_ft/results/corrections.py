"""corrections.jsonl: each table as a person saved it, and what they decided."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from deplot_ft.results.csv_files import edited_table, is_as_written, table_with_header
from deplot_ft.results.entry import Entry
from deplot_ft.results.journal import Journal
from deplot_ft.support.errors import BadRecord
from deplot_ft.tables import Table

CORRECTIONS_FILE, CORRECTIONS_VERSION = "corrections.jsonl", 2

Status = Literal["undecided", "accepted", "rejected"]


class Corrections:
    def __init__(self, folder: Path, entries: Mapping[str, Entry]) -> None:
        self.journal, self._work = Journal(folder / CORRECTIONS_FILE, CORRECTIONS_VERSION), dict[str, dict[str, Any]]()
        self._has_repeats = False
        for row in self.journal.rows():
            work = self._work.setdefault(row["id"], {})
            work.update(row)
            if "csv" in row and "status" not in row:
                work["csv_from_page"] = row["csv"]
        for entry_id, work in self._work.items():
            if entry_id in entries and "csv" in work and "rows" not in work:
                self._work[entry_id] = _upgraded(work, entries[entry_id])

    def status(self, entry: Entry) -> Status:
        return self._work.get(entry.id, {}).get("status", "undecided")

    def table(self, entry: Entry) -> Table:
        """The one that was read, until a person has saved another. Its first row is its header."""
        work = self._work.get(entry.id, {})
        return table_with_header(work["rows"], work["title"]) if "rows" in work else entry.chart.table

    def note(self, entry: Entry, table: Table, status: Status) -> None:
        work = {"id": entry.id, "rows": table.rows, "title": table.title, "status": status}
        self.journal.append(work, durable=True)
        self._has_repeats |= entry.id in self._work
        self._work[entry.id] = work

    def compact(self) -> None:
        """The page saves a whole table at each key."""
        if self._has_repeats:
            self.journal.rewrite(self._work.values())


def _upgraded(work: dict[str, Any], entry: Entry) -> dict[str, Any]:
    """Version 1 stored the CSV's text: the page's on each edit, and the file's with each decision."""
    table = entry.chart.table
    with suppress(BadRecord):  # The file itself still holds such a text.
        if "csv_from_page" in work:
            table = edited_table(work["csv_from_page"].encode(), Table([]))
        if not is_as_written(content := work["csv"].encode(errors="surrogateescape"), table, entry.chart.flags):
            table = edited_table(content, table)
    title, status = work.get("title", table.title), work.get("status", "undecided")
    return {"id": entry.id, "rows": table.rows, "title": title, "status": status}
