"""Requests to stop: signals and the clock. Each is only noted here, and acted on where all ranks can agree."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

from deplot_ft.support.console import log
from deplot_ft.support.errors import DeplotError

STOP_SIGNALS = (signal.SIGTERM, signal.SIGUSR1, signal.SIGINT)


class Interrupted(DeplotError):
    """Cuts a step or an evaluation short, so that the checkpoint is written within a launcher's patience."""


class Stop:
    def __init__(self, max_minutes: float | None) -> None:
        self.started = time.monotonic()
        self._deadline = None if max_minutes is None else self.started + 60 * max_minutes
        self._signal: signal.Signals | None = None

    @property
    def reason(self) -> str | None:
        if self._signal:
            return self._signal.name
        return "--max-minutes" if self._deadline is not None and time.monotonic() >= self._deadline else None

    @property
    def seconds_passed(self) -> float:
        return time.monotonic() - self.started

    def check(self) -> None:
        if reason := self.reason:
            raise Interrupted(reason)

    def listening(self) -> AbstractContextManager[None]:
        return handling_stop_signals(self._note)

    def _note(self, number: int, _frame: FrameType | None) -> None:
        if number == signal.SIGINT and self._signal == signal.SIGINT:
            raise KeyboardInterrupt
        self._signal = signal.Signals(number)
        if number == signal.SIGINT:
            log.info("Saving a checkpoint before stopping. Interrupt again to stop without one.")


@contextmanager
def handling_stop_signals(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # Python delivers signals there alone.
        yield
        return
    before = {number: signal.signal(number, handler) for number in STOP_SIGNALS}
    # Our launcher starts workers with these blocked, so that one sent during start-up waits for this handler.
    mask = signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, earlier in before.items():
            signal.signal(number, signal.SIG_DFL if earlier is None else earlier)
