"""Writes the workbook again after edits, so that saving an edit never waits for it."""

import threading
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from deplot_ft.extract.results.folder import ResultsFolder
from deplot_ft.support.console import log

if TYPE_CHECKING:
    from deplot_ft.extract.workbook import WorkbookWriter

QUIET_SECONDS = 0.5


class Refresher:
    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self._has_changed, self._is_ending = folder, True, False  # A CSV may have been edited by hand.
        self._wake, self._thread = threading.Event(), threading.Thread(target=self._work, daemon=True)
        self._writing = threading.Lock()

    def note_change(self) -> None:
        self._has_changed = True

    def write_workbook(self) -> Path:
        with self._writing:
            self._has_changed = False
            return self._writer.write()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Waits until the last edit has reached it."""
        self._is_ending = True
        self._wake.set()
        self._thread.join()

    @cached_property
    def _writer(self) -> "WorkbookWriter":
        from deplot_ft.extract.workbook import WorkbookWriter

        return WorkbookWriter(self.folder)

    def _work(self) -> None:
        self._wake.wait(QUIET_SECONDS)  # The page loads first.
        while self._has_changed or not self._is_ending:
            if self._has_changed:
                try:
                    self.write_workbook()
                except OSError as error:
                    log.warning(f"The workbook could not be written ({error.strerror}). The next review writes it.")
            self._wake.wait(QUIET_SECONDS)
