"""The errors that users are meant to read. Each message says where, what, and what to do."""

from typing import Self


class DeplotError(Exception):
    exit_status = 1
    # True when every process of a job raises this same error, so that only the main one prints it.
    shared = False

    def on_every_rank(self) -> Self:
        self.shared = True
        return self


class BadInput(DeplotError):
    """A file, flag or setting is wrong."""

    exit_status = 2


class BadRecord(BadInput):
    """One image or target is unusable. `kind` groups such faults in `deplot-ft check`."""

    def __init__(self, message: str, kind: str = "unreadable") -> None:
        super().__init__(message)
        self.kind = kind


class RemovedRecord(BadRecord):
    """The place of a record that the user has removed from the data of a run."""


class BrokenRun(DeplotError):
    """The model or the run is broken."""


def first_of(problems: list[str], total: int | None = None) -> str:
    """One message that stands for many faults of a data set."""
    others = (total or len(problems)) - 1
    return problems[0] + (f" {others:,} more like it; `deplot-ft check` lists them all." if others else "")
