"""Writes the workbook and the report again after edits, so that saving an edit never waits for them."""

import threading
from contextlib import suppress
from typing import Self

from deplot_ft.results.folder import ResultsFolder
from deplot_ft.support.console import log

QUIET_SECONDS = 0.5


class Refresher:
    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self._has_changed, self._is_ending = folder, True, False  # A CSV may have been edited by hand.
        self._wake, self._thread = threading.Event(), threading.Thread(target=self._work, daemon=True)

    def note_change(self) -> None:
        self._has_changed = True

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Waits until the last edit has reached them."""
        self._is_ending = True
        self._wake.set()
        self._thread.join()

    def _work(self) -> None:
        self._wake.wait(QUIET_SECONDS)  # The page loads first.
        from deplot_ft.reading.workbook import WorkbookWriter
        from deplot_ft.report.predictions import write_predictions_report

        workbook = WorkbookWriter(self.folder)
        while self._has_changed or not self._is_ending:
            if self._has_changed:
                self._has_changed = False
                try:
                    workbook.write()
                except OSError as error:
                    log.warning(f"The workbook could not be written ({error.strerror}). The next review writes it.")
            self._wake.wait(QUIET_SECONDS)
        with suppress(OSError):
            write_predictions_report(self.folder)
