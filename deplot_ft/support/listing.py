"""The files under a folder, and whether they have changed."""

import os
from collections.abc import Iterator
from pathlib import Path

from deplot_ft.support.errors import BadInput

Stamps = dict[str, list[int]]


def stamp(path: str | Path) -> list[int]:
    status = os.stat(path)
    return [status.st_mtime_ns, status.st_ctime_ns, status.st_size]


def list_files(folder: Path, suffixes: tuple[str, ...] | None, stamps: Stamps | None = None) -> Iterator[str]:
    """Paths relative to the folder, in no order. Hidden files and the litter of Office and macOS are passed over."""

    def walk(path: str, prefix: str, above: tuple[str, ...]) -> Iterator[str]:
        if (real := os.path.realpath(path)) in above:
            return  # A link back to a parent.
        if stamps is not None:
            stamps[os.path.abspath(path)] = stamp(path)
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.name.startswith((".", "~$", "__MACOSX")):
                    continue
                # The suffix goes first, because asking whether a link is a folder costs a system call.
                if suffixes and entry.name.lower().endswith(suffixes) and not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name
                elif entry.is_dir():
                    yield from walk(entry.path, f"{prefix}{entry.name}/", (*above, real))
                elif suffixes is None:
                    yield prefix + entry.name

    try:
        yield from walk(str(folder), "", ())
    except OSError as error:
        raise BadInput(
            f"{error.filename} cannot be listed ({error.strerror}). Check the path and its rights."
        ) from error


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0]
