"""Folders of results above or among the files that a command is given."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from deplot_ft.results.entry import PREDICTIONS_FILE
from deplot_ft.results.folder import ResultsFolder

_WORKBOOK = re.compile(r"tables(~\d+)?\.xlsx")
_EARLIER_PAGES = ("report.html", "review.html")


def results_around(folder: Path, names: Iterable[str]) -> Iterator[ResultsFolder]:
    """Those that hold the folder, and those that are among its files' `names`. Their paths are resolved."""
    real = folder.resolve()
    inside = [(real / name).parent.resolve() for name in names if os.path.basename(name) == PREDICTIONS_FILE]
    for path in filter(ResultsFolder.is_at, dict.fromkeys([real, *real.parents, *inside])):
        with (path / PREDICTIONS_FILE).open("rb") as file:
            start = file.read(100)
        if not start or b'"format_version"' in start:  # Or it is another program's file of that name.
            yield ResultsFolder(path)


def written_by_us(results: ResultsFolder) -> set[Path]:
    """A workbook of ours that was edited counts too."""
    workbooks = [file.name for file in results.path.glob("tables*.xlsx") if _WORKBOOK.fullmatch(file.name)]
    names = [*results.own_files(), *([*workbooks, *_EARLIER_PAGES] if results.entries else [])]
    real = results.path.resolve()
    return {real / name for name in names}


def real_place(file: Path) -> Path:
    """Without links among its folders. A link of the user's to one of our files stays theirs."""
    return file.parent.resolve() / file.name
