"""The folder of results. Nothing else reads or writes its journals, tables and pictures.

predictions.jsonl has what was read, and corrections.jsonl what a person did since. A chart's CSV is its table as it
stands, whoever edited it. Every path is relative, so the folder can be moved.
"""

import hashlib
import os
import unicodedata
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from deplot_ft.results.chart import Chart
from deplot_ft.results.csv_files import csv_bytes, edited_table, is_as_written
from deplot_ft.results.journal import Journal
from deplot_ft.support.errors import BadInput, BadRecord
from deplot_ft.support.files import atomic_file, locked, read_versioned, write_text, write_versioned
from deplot_ft.tables import Table
from deplot_ft.tables.write import to_markdown

PREDICTIONS_FILE, PREDICTIONS_VERSION = "predictions.jsonl", 2
CORRECTIONS_FILE, CORRECTIONS_VERSION = "corrections.jsonl", 1
PROBLEMS_FILE, PROBLEMS_VERSION = "problems.json", 1
SPARE_PICTURES = ".pictures"  # For those whose own name is taken.
LONGEST_NAME = 251  # Bytes, before `.csv`.

Status = Literal["undecided", "accepted", "rejected"]


@dataclass(frozen=True)
class Entry:
    """A chart in the folder. Its `picture` lies in a file."""

    chart: Chart
    id: str
    """What a person's work on it is filed under. It stays when the chart moves."""
    place: str | None
    """The name that its source gives it; None once the source has changed."""
    reader: str | None
    """Stands for what read it: the model with its settings, or the version of our own code."""
    picture: str | None = None
    picture_sha256: str | None = None
    prompt: str | None = None

    @property
    def name(self) -> str:
        return self.chart.name


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._predictions = Journal(path / PREDICTIONS_FILE, PREDICTIONS_VERSION)
        self._corrections = Journal(path / CORRECTIONS_FILE, CORRECTIONS_VERSION)
        self.entries = {entry.id: entry for entry in map(self._entry, self._predictions.rows())}
        self._work: dict[str, dict[str, Any]] = {}
        for row in self._corrections.rows():
            self._work.setdefault(row["id"], {}).update(row)
        self._taken = {_folded(entry.name) for entry in self.entries.values()}

    @staticmethod
    def is_at(path: Path) -> bool:
        return (path / PREDICTIONS_FILE).is_file()

    @classmethod
    @contextmanager
    def claimed(cls, path: Path) -> Iterator["ResultsFolder"]:
        """For writing. Whatever a kill left undone is done first."""
        with locked(path, 0, "is in use by another `predict` or `review`. End that, or choose another."):
            folder = cls(path)
            folder._predictions.path.touch()
            for journal in (folder._predictions, folder._corrections):
                journal.mend()
            for entry in folder.entries.values():
                folder._restore(entry)
            yield folder

    def status(self, entry: Entry) -> Status:
        return self._work.get(entry.id, {}).get("status", "undecided")

    def csv_file(self, entry: Entry) -> Path:
        return self.path / f"{entry.name}.csv"

    def picture_file(self, entry: Entry) -> Path | None:
        """A folder of version 1 that nothing has written to since holds no copy of a plain image."""
        files = (entry.picture and self.path / entry.picture, entry.chart.image)
        own, original = (file if file and file.is_file() else None for file in files)
        return own or (original if original and sha256_of(original) == entry.chart.source_sha256 else None)

    def content(self, entry: Entry) -> bytes:
        """Of its CSV."""
        with suppress(FileNotFoundError):
            return self.csv_file(entry).read_bytes()
        saved = self._work.get(entry.id, {}).get("csv")
        return (
            csv_bytes(entry.chart.table, self.flags(entry)) if saved is None else saved.encode(errors="surrogateescape")
        )

    def is_edited(self, entry: Entry) -> bool:
        return not is_as_written(self.content(entry), entry.chart.table, entry.chart.flags)

    def is_touched(self, entry: Entry) -> bool:
        return self.status(entry) != "undecided" or self.is_edited(entry) or self._title(entry) != entry.chart.title

    def flags(self, entry: Entry) -> tuple[str, ...]:
        """A person's word settles them."""
        return () if self.status(entry) == "accepted" else entry.chart.flags

    def table(self, entry: Entry) -> Table:
        """As it stands now."""
        table = entry.chart.table
        if self.is_edited(entry):
            try:
                table = edited_table(self.content(entry), table)
            except BadRecord as error:
                raise BadRecord(f"{self.csv_file(entry)} {error}", error.kind) from error
        if "title" in self._work.get(entry.id, {}):
            table = replace(table, title=self._title(entry), has_title_row=False)
        return replace(table, doubtful=frozenset()) if self.status(entry) == "accepted" else table

    def save(self, entry: Entry, table: Table) -> None:
        """If this fails at any point, the table that was saved last still stands."""
        with self._markdown_kept_in_step(entry):
            self._save(entry, csv_bytes(table, self.flags(entry)), title=table.title)

    def decide(self, entry: Entry, status: Status) -> None:
        table, flags = self.table(entry), self.flags(entry)
        is_ours = self.content(entry) == csv_bytes(table, flags)
        content = (
            csv_bytes(table, () if status == "accepted" else entry.chart.flags) if is_ours else self.content(entry)
        )
        self._save(entry, content, status=status)

    def add(self, chart: Chart, reader: str | None, prompt: str | None = None) -> Entry:
        entry = self._placed(Entry(chart, uuid.uuid4().hex[:16], chart.name, reader, prompt=prompt))
        # The journal first: a missing file is written again from it, whereas a file that it lacks is not ours.
        self._predictions.append(self._row(entry))
        return self._keep(entry)

    def rearrange(
        self, gone: Sequence[Entry], outdated: Sequence[Entry], found_again: Sequence[tuple[Entry, Chart]]
    ) -> None:
        """Removes those that are `gone`, and takes the `outdated` out of their places.

        Each that is `found_again` goes to the chart's place, with all the work on it. If it is not gone from its old
        place, that is a copy.
        """
        unplaced, arrivals = {entry.id for entry in gone}, []
        for earlier, chart in found_again:
            own_id = earlier.id if earlier.id in unplaced else uuid.uuid4().hex[:16]
            unplaced.discard(earlier.id)
            if self.is_touched(earlier):  # Before its file goes.
                work = {"status": self.status(earlier), "title": self.table_title(earlier)}
                self._note(own_id, csv=self.content(earlier).decode(errors="surrogateescape"), **work)
            chart = replace(chart, table=earlier.chart.table, flags=earlier.chart.flags, origin=earlier.chart.origin)
            arrivals.append(Entry(chart, own_id, chart.name, earlier.reader, prompt=earlier.prompt))
        for entry in gone:
            self._delete(entry)
        self.entries |= {entry.id: replace(entry, place=None) for entry in outdated}
        arrivals = list(map(self._placed, arrivals))
        self._predictions.rewrite(map(self._row, (*self.entries.values(), *arrivals)))
        for entry in arrivals:
            self._keep(entry)

    def restore_picture(self, entry: Entry, content: bytes) -> None:
        if entry.picture and not (file := self.path / entry.picture).exists():
            _write(file, content)

    def write_markdown(self, entry: Entry) -> None:
        if not (file := self.path / f"{entry.name}.md").exists():
            write_text(file, to_markdown(self.table(entry)))

    @property
    def problems(self) -> dict[str, list[str]]:
        """Why files were not read, under their names."""
        file = self.path / PROBLEMS_FILE
        return read_versioned(file, PROBLEMS_VERSION)["problems"] if file.exists() else {}

    def note_problems(self, tried: Iterable[str], problems: Mapping[str, list[str]]) -> None:
        """A file's failure stands until that file is tried again."""
        tried = set(tried)
        if standing := {name: told for name, told in self.problems.items() if name not in tried} | dict(problems):
            write_versioned(self.path / PROBLEMS_FILE, PROBLEMS_VERSION, {"problems": standing})
        else:
            (self.path / PROBLEMS_FILE).unlink(missing_ok=True)

    def own_files(self) -> set[Path]:
        names = [PREDICTIONS_FILE, CORRECTIONS_FILE, PROBLEMS_FILE]
        for entry in self.entries.values():
            names += filter(None, (f"{entry.name}.csv", f"{entry.name}.md", entry.picture))
        return {(self.path / name).absolute() for name in names}

    def table_title(self, entry: Entry) -> str | None:
        with suppress(BadRecord):
            return self.table(entry).title
        return self._title(entry)

    def _title(self, entry: Entry) -> str | None:
        return self._work.get(entry.id, {}).get("title", entry.chart.title)

    def _save(self, entry: Entry, content: bytes, **work: Any) -> None:
        with atomic_file(self.csv_file(entry), durable=True) as scratch:
            scratch.write_bytes(content)
            self._note(entry.id, csv=content.decode(errors="surrogateescape"), **work)

    def _note(self, entry_id: str, **work: Any) -> None:
        self._corrections.append({"id": entry_id, **work}, durable=True)
        self._work.setdefault(entry_id, {}).update(work)

    def _own_markdown(self, entry: Entry) -> Path | None:
        file = self.path / f"{entry.name}.md"
        with suppress(OSError, BadRecord):
            if file.read_bytes() in (to_markdown(table).encode() for table in (entry.chart.table, self.table(entry))):
                return file
        return None

    @contextmanager
    def _markdown_kept_in_step(self, entry: Entry) -> Iterator[None]:
        file = self._own_markdown(entry)
        yield
        if file:
            write_text(file, to_markdown(self.table(entry)))

    def _placed(self, entry: Entry) -> Entry:
        """Under names that no other file has."""
        chart = entry.chart
        names = (_shortened(chart.name, f"~{number}" if number > 1 else "") for number in count(1))
        name = next(n for n in names if _folded(n) not in self._taken and not os.path.lexists(self.path / f"{n}.csv"))
        self._taken.add(_folded(name))
        entry = replace(entry, chart=replace(chart, name=name))
        if chart.picture is None:
            return entry
        digest, suffix = hashlib.sha256(chart.picture).hexdigest(), chart.image.suffix[:8] if chart.image else ".png"
        is_free = len(os.fsencode(Path(name).name + suffix)) <= 255 and not os.path.lexists(self.path / (name + suffix))
        picture = name + suffix if is_free and suffix else f"{SPARE_PICTURES}/{entry.id}{suffix}"
        return replace(entry, picture=picture, picture_sha256=digest)

    def _keep(self, entry: Entry) -> Entry:
        if entry.chart.picture is not None:
            self.restore_picture(entry, entry.chart.picture)
        self.entries[entry.id] = entry = replace(entry, chart=replace(entry.chart, picture=None))
        self._restore(entry)
        return entry

    def _restore(self, entry: Entry) -> None:
        if not self.csv_file(entry).exists():
            _write(self.csv_file(entry), self.content(entry))
        if entry.picture and not (self.path / entry.picture).exists() and (original := self.picture_file(entry)):
            self.restore_picture(entry, original.read_bytes())

    def _delete(self, entry: Entry) -> None:
        """Only what we wrote: the user may have put a picture of their own in its place."""
        files = [self._own_markdown(entry), self.csv_file(entry)]
        if entry.picture and entry.picture_sha256 in (None, sha256_of(self.path / entry.picture)):
            files.append(self.path / entry.picture)
        for file in filter(None, files):
            file.unlink(missing_ok=True)
        del self.entries[entry.id]
        self._taken.discard(_folded(entry.name))

    def _row(self, entry: Entry) -> dict[str, Any]:
        chart = entry.chart
        image = chart.image or (entry.picture and (self.path / entry.picture).absolute())
        stored = {
            name: getattr(entry, name) for name in ("picture", "picture_sha256", "id", "place", "reader", "prompt")
        }
        hashes = {"image_sha256": chart.source_sha256, "content_key": chart.content_key}
        return {**chart.to_json(), "image": image and str(image), **stored, **hashes}

    def _entry(self, row: dict[str, Any]) -> Entry:
        try:
            chart = Chart.from_json(row)
            if "id" in row:
                entry = Entry(
                    chart, *(row[key] for key in ("id", "place", "reader", "picture", "picture_sha256", "prompt"))
                )
            else:  # Version 1 kept a document's crop beside its table, and no copy of an image.
                own_id = hashlib.sha256(os.fsencode(chart.name)).hexdigest()[:16]
                picture = f"{SPARE_PICTURES}/{own_id}{chart.image.suffix}" if chart.image else f"{chart.name}.png"
                entry = Entry(chart, own_id, chart.name, row.get("reader"), picture if row["image"] else None)
            paths = map(PurePosixPath, (entry.name, entry.picture or ""))
            if any(path.is_absolute() or ".." in path.parts for path in paths):
                raise ValueError("it names a file outside the folder")
        except (KeyError, TypeError, ValueError) as error:
            raise BadInput(
                f"{self._predictions.path} has a line that `predict` did not write ({error}). Restore it."
            ) from error
        return entry


def printed_line(chart: Chart) -> str:
    """As in predictions.jsonl, without what only a folder needs."""
    return Journal(Path(), PREDICTIONS_VERSION).line(chart.to_json())


def sha256_of(file: Path) -> str | None:
    with suppress(OSError), file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
    return None


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with atomic_file(file) as scratch:
        scratch.write_bytes(content)


def _folded(name: str) -> str:
    """Many file systems ignore letter case and how accents are stored."""
    return unicodedata.normalize("NFC", name).casefold()


def _shortened(name: str, ending: str) -> str:
    folder, slash, own = name.rpartition("/")
    if len(os.fsencode(own + ending)) > LONGEST_NAME:
        digest = hashlib.sha256(os.fsencode(own)).hexdigest()[:8]
        own = f"{os.fsencode(own)[: LONGEST_NAME - 20].decode(errors='ignore')}-{digest}"
    return folder + slash + own + ending
