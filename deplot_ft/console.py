"""Logs and progress, always on stderr: a bar on a terminal, plain lines anywhere else."""

import logging
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

MARKS_FOR_PACE = 120  # At least a second apart.
SECONDS_BETWEEN_LINES = 15


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        try:
            # Looked up on each call, because a live bar and Jupyter both swap `sys.stderr`.
            print(prefix + record.getMessage(), file=sys.stderr, flush=True)
        except (OSError, RuntimeError):  # A closed pipe, a full disk, or a signal handler's line amid another.
            self.handleError(record)


log = logging.getLogger("deplot_ft")
log.addHandler(_StderrHandler())
log.setLevel(logging.INFO)
log.propagate = False


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


class Progress:
    """Counts work done and tells the time left."""

    def __init__(self, label: str, total: int, done: int = 0) -> None:
        self.label, self.total, self.done = label, total, done
        self.detail = ""
        self._last_line = time.monotonic()
        # Only the recent pace counts: a frozen encoder's first epoch is several times slower than the rest.
        self._marks = deque([(self._last_line, done)], maxlen=MARKS_FOR_PACE)
        self._has_bar = False

    def advance(self, amount: int = 1, detail: str = "", announce: bool = False) -> None:
        """`announce` prints a plain line now, not only when one is due."""
        self.done += amount
        self.detail = detail
        if time.monotonic() - self._marks[-1][0] >= 1:
            self._marks.append((time.monotonic(), self.done))
        if not self._has_bar and (announce or time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES):
            self._last_line = time.monotonic()
            log.info(f"{self.label} {self.status()}")

    def status(self) -> str:
        parts = [f"{self.done:,}/{self.total:,}", self.detail]
        then, done_then = self._marks[0]
        if done_since := self.done - done_then:
            seconds_left = (time.monotonic() - then) / done_since * (self.total - self.done)
            parts.append(f"{timedelta(seconds=round(seconds_left))} left")
        return "  ".join(filter(None, parts))

    def __rich__(self) -> object:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        line = Table.grid(padding=(0, 1))
        line.add_row(self.label, ProgressBar(self.total, self.done, width=24), self.status())
        return line


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Progress]:
    counter = Progress(label, total, done)
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        yield counter
        return
    import rich
    from rich.live import Live

    if not rich.get_console().stderr:
        rich.reconfigure(stderr=True, markup=False, highlight=False)
    counter._has_bar = True
    with Live(counter, transient=True, redirect_stdout=False):  # type: ignore[arg-type]
        yield counter
