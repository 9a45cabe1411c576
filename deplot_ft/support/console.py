"""Logs and progress, always on stderr: a bar on a terminal, plain lines anywhere else."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

SECONDS_BETWEEN_LINES = 15
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With escapes for whatever a terminal would obey, and for bytes of a file's name that are not UTF-8."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"), text)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        try:
            # Looked up on each call, because a live bar and Jupyter both swap `sys.stderr`.
            print(printable(prefix + record.getMessage()), file=sys.stderr, flush=True)
        except (OSError, RuntimeError):  # A closed pipe, a full disk, or a signal handler's line amid another.
            self.handleError(record)


log = logging.getLogger("deplot_ft")
log.addHandler(_StderrHandler())
log.setLevel(logging.INFO)
log.propagate = False


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"


class Progress:
    """Counts work done and tells the time left."""

    def __init__(self, label: str, total: int, done: int, seconds_left: Callable[[], float] | None) -> None:
        """Without `seconds_left`, the pace so far is taken to hold."""
        self.label, self.total, self.done = label, total, done
        self.detail = ""
        self._first, self._started = done, time.monotonic()
        self._last_line, self._seconds_left = self._started, seconds_left or self._left_at_this_pace
        self._time_left = ""
        self._has_bar = False

    def advance(self, amount: int = 1, detail: str = "", announce: bool = False) -> None:
        """`announce` prints a plain line now, not only when one is due."""
        self.done += amount
        self.detail = detail
        self._time_left = f"{duration(self._seconds_left())} left"
        if not self._has_bar and (announce or time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES):
            self._last_line = time.monotonic()
            log.info(f"{self.label} {self.status()}")

    def status(self) -> str:
        return "  ".join(filter(None, [f"{self.done:,}/{self.total:,}", self.detail, self._time_left]))

    def _left_at_this_pace(self) -> float:
        return (time.monotonic() - self._started) / max(self.done - self._first, 1) * (self.total - self.done)

    def __rich__(self) -> object:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        line = Table.grid(padding=(0, 1))
        line.add_row(self.label, ProgressBar(self.total, self.done, width=24), self.status())
        return line


@contextmanager
def progress(
    label: str, total: int, done: int = 0, seconds_left: Callable[[], float] | None = None
) -> Iterator[Progress]:
    counter = Progress(label, total, done, seconds_left)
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
