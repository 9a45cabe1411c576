"""predictions.jsonl: the folder's entries, by id, by place and by the files that they hold."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from deplot_ft.extract.results.entry import PREDICTIONS_FILE, PREDICTIONS_VERSION, Entry
from deplot_ft.extract.results.journal import Journal
from deplot_ft.extract.results.migrations import migrated_prediction
from deplot_ft.extract.results.names import folded
from deplot_ft.support.errors import BadInput


class Index:
    def __init__(self, folder: Path) -> None:
        self.journal, self._needs_rewrite = Journal(folder / PREDICTIONS_FILE, PREDICTIONS_VERSION), False
        self.by_id: dict[str, Entry] = {}
        self.by_place: dict[str, Entry] = {}
        self._by_file: dict[str, Entry] = {}
        for row in self.journal.rows():
            try:
                self._enter(Entry.from_json(migrated_prediction(row, folder)))
                self._needs_rewrite |= os.path.isabs(row["image"] or "")  # Or the folder could not be moved.
            except (KeyError, TypeError, ValueError) as error:
                raise BadInput(
                    f"{self.journal.path} has a line that `predict` did not write ({error}). Restore it."
                ) from error

    def owner_of(self, file: str) -> Entry | None:
        return self._by_file.get(folded(file))

    def write(self, entries: Sequence[Entry]) -> None:
        """All of them, or none. Each replaces an earlier line of the same id, and those that it names."""
        self.journal.extend([entry.to_json() for entry in entries])
        for entry in entries:
            self._enter(entry)

    def compact(self) -> None:
        """Leaves one line for each chart."""
        if self._needs_rewrite:
            entries = (replace(entry, replaces=(), replaced_files={}) for entry in self.by_id.values())
            self.journal.rewrite(entry.to_json() for entry in entries)

    def _enter(self, entry: Entry) -> None:
        for earlier in filter(None, (self.by_id.pop(each, None) for each in (entry.id, *entry.replaces))):
            self._needs_rewrite = True
            for index, key in self._keys(earlier):
                if index.get(key) is earlier:  # Unless another has just moved there.
                    del index[key]
        self.by_id[entry.id] = entry
        for index, key in self._keys(entry):
            index[key] = entry

    def _keys(self, entry: Entry) -> list[tuple[dict[str, Entry], str]]:
        places = [(self.by_place, entry.place)] if entry.place else []
        return [*places, *((self._by_file, folded(file)) for file in entry.files)]
